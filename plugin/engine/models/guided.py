"""An air temperature forecast, as inputs of the default network."""

from typing import Any

import numpy as np

from ...common.limits import USUAL_LEADS
from ..core.guidance import Ahead
from .components import squash
from .series import Series

HAS_GUIDANCE = slice(3 * USUAL_LEADS, 4 * USUAL_LEADS)  # the columns that say which leads have any
GUIDANCE_COUNT = HAS_GUIDANCE.stop + 1
_OFFSET_DAYS = 30
# What a weather model's daily mean is taken to miss by, °C: an offset that lasts, and an error that grows.
BIAS, FIRST_ERROR, ERROR_GROWTH, ERROR_MEMORY = 1.5, 1.0, 0.25, 0.7


def without_offset(guidance: Ahead, air: Series | None, dates: np.ndarray, issues: np.ndarray) -> np.ndarray:
    """Over (site, issue date, lead). Another model's hills give it an offset, which shared days reveal."""
    at = np.searchsorted(guidance.days, dates[issues])
    ahead = guidance.weather["tmean"][:, at, :USUAL_LEADS]
    if air is None or guidance.observed:
        return ahead
    offsets = guidance.today["tmean"] - air.observed[:, np.searchsorted(dates, guidance.days)]
    for i, day in enumerate(at):
        recent = offsets[:, max(0, day + 1 - _OFFSET_DAYS) : day + 1]
        ahead[:, i] -= (np.nansum(recent, axis=1) / (np.isfinite(recent).sum(axis=1) + 1))[:, None]
    return ahead


def guidance_inputs(
    ahead: np.ndarray, soil: Series, air: Series | None, at: tuple[np.ndarray, np.ndarray], observed: Any
) -> np.ndarray:
    """From (pair, lead) air temperatures `at` pairs of site and day, NaN where there are none.

    `observed` ones have no error.
    """
    sites, days = at
    today = np.full(len(sites), np.nan, np.float32)
    if air is not None:
        today = np.where(air.readings[sites, days] >= 5, air.observed[sites, days], np.nan)
    steps = np.diff(ahead, axis=1, prepend=today[:, None])
    groups = (ahead - today[:, None], ahead - soil.filled[sites, days, None], 2 * steps)
    exact = np.broadcast_to(observed, len(sites))[:, None]
    return np.hstack(
        [*(np.nan_to_num(squash(group / 5)) for group in groups), np.isfinite(ahead), exact]
    ).astype(np.float32)


def forecast_noise(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Synthetic errors of a weather forecast, over `shape` and then lead."""
    noise = rng.standard_normal((*shape, USUAL_LEADS))
    for lead in range(1, USUAL_LEADS):
        noise[..., lead] = (
            ERROR_MEMORY * noise[..., lead - 1] + np.sqrt(1 - ERROR_MEMORY**2) * noise[..., lead]
        )
    offset = BIAS * rng.standard_normal((*shape, 1))
    return noise * (FIRST_ERROR + ERROR_GROWTH * np.arange(USUAL_LEADS)) + offset
