"""Scores estimators side by side, station by station."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...jobs.designs import TREE_METHODS
from ..core.progress import Log
from ..models.estimator_inputs import PAPER_SETS, richest_set
from ..train.estimator_training import Design, Samples, held_out_estimates
from .scores import squared_correlation

OURS, PERSISTENCE, AIR = "XGBoost with memory", "Persistence (yesterday's soil reading)", "Air temperature"
STAND_INS = {
    "wind": 2.0,
    "rh": 70.0,
    "rs": 0.0,
}  # for a variable that is missing altogether; trees ignore a constant


@dataclass
class Comparison:
    samples: Samples
    estimates: dict[str, np.ndarray]  # by model, for each sample; NaN on those used to train

    def by_station(self, ids: list[str]) -> pd.DataFrame:
        rows = []
        for model, estimate in self.estimates.items():
            for at in self.samples.stations():
                at = at[np.isfinite(estimate[at] + self.estimates[OURS][at])]
                miss = estimate[at] - self.samples.soil[at]
                if len(at):
                    found = (
                        np.sqrt(np.mean(miss**2)),
                        np.abs(miss).mean(),
                        miss.mean(),
                        squared_correlation(estimate[at], self.samples.soil[at]),
                    )
                    rows.append((ids[self.samples.station[at[0]]], model, len(at), *map(float, found)))
        return pd.DataFrame(rows, columns=["station_id", "model", "n", "rmse", "mae", "bias", "r2"])


def compare(
    weather: dict[str, np.ndarray], soil: np.ndarray, split: str, seed: int, threads: int, log: Log
) -> Comparison:
    """The paper's three methods with its six input sets, and ours, all on the same days.

    Split in time, each station has its own model, as in the paper.
    """
    weather, memory = dict(weather), richest_set(weather)
    days = np.isfinite(weather["tmean"] + soil)
    for name, value in STAND_INS.items():
        if np.isfinite(weather[name][days]).sum() < 0.3 * days.sum():
            weather[name] = np.full_like(weather[name], value)
            log.note(
                f"The stations have little or no {name}, so input sets with it score as they would "
                "without it."
            )
    if np.isfinite(weather["tmax"][days]).sum() < 0.3 * days.sum():
        weather["tmax"] = weather["tmin"] = weather["tmean"]
        log.note("The stations have no daily extremes, so set 5 scores as set 2.")
    samples = Samples.of(weather, soil, {"tmean", "tmax", "tmin", *STAND_INS})
    designs = {OURS: ("xgboost", memory)}
    designs |= {
        f"{TREE_METHODS[method]} {name}": (method, name) for method in TREE_METHODS for name in PAPER_SETS
    }
    estimates = {}
    for done, (title, (method, input_set)) in enumerate(designs.items()):
        log.progress(done / len(designs), f"Training {title}")
        estimates[title] = held_out_estimates(
            samples, Design(method, input_set, split == "time", seed, threads), split
        )
    air = weather["tmean"][samples.day, samples.station]
    return Comparison(samples, estimates | {AIR: air, PERSISTENCE: samples.yesterday})


def principal_components(table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Each standardised column's correlation with the principal components, and their shares of variance."""
    variances, vectors = np.linalg.eigh(table.corr().to_numpy())
    variances, vectors = variances[::-1].clip(0), vectors[:, ::-1]
    loadings = vectors * np.where(vectors[0] < 0, -1, 1) * np.sqrt(variances)
    return pd.DataFrame(
        loadings, table.columns, [f"PC{k + 1}" for k in range(len(variances))]
    ), variances / variances.sum()
