"""The figures that go on a new model's card."""

from typing import Any

import numpy as np

from ...common.errors import InputError


def validation_scores(
    miss: np.ndarray, change: np.ndarray, spread: np.ndarray, dates: np.ndarray
) -> tuple[dict[str, Any], list[float]]:
    """Scores by lead (the last axis) beside persistence's, whose miss is the change itself,
    and the factor that turns `spread` into an expected error."""

    def by_lead(values: np.ndarray) -> list[float]:
        squares = values.reshape(-1, values.shape[-1]).astype(np.float64) ** 2
        if np.isnan(squares).all(axis=0).any():
            raise InputError(
                "The last days of the input are too few or too gappy to validate on. Add more days."
            )
        return np.sqrt(np.nanmean(squares, axis=0)).round(4).tolist()

    scores = {
        "start": str(dates.min()),
        "end": str(dates.max()),
        "rmse": by_lead(miss),
        "persistence_rmse": by_lead(change),
    }
    return scores, by_lead(miss / spread)
