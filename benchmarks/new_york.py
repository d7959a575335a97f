"""Guidance for other places, made from the archived runs for New York."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from common import DATA
from soilcast.plugin.common.limits import MAX_LEADS
from soilcast.plugin.engine.core.calendar import day_range
from soilcast.plugin.engine.core.guidance import Ahead, Guidance, rehearsed_from
from soilcast.plugin.engine.core.history import Opened
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.scratch import Cube
from soilcast.plugin.engine.core.window import Area
from soilcast.plugin.engine.models.seasons import fit_seasons, harmonics
from soilcast.plugin.engine.models.series import Series

FOLDER = DATA / "forecasts/open-meteo-new-york"
UNSEEN_FROM = "2025-04-01"  # the model's prior trust was measured on the days before
_RANGES = np.arange(MAX_LEADS + 1)


def _normal(values: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Of (day, site)."""
    return (
        harmonics(days) @ fit_seasons(Series.of(values).observed, days, np.array([len(days) - 1]))[0][:, 0].T
    )


@cache
def anomalies() -> tuple[np.ndarray, np.ndarray]:
    """What was forecast and what came, over (run, range from 0). Runs end at 13 days, so the later
    ranges are those of a run of half a year away: as lively, and with no skill at all."""
    observed = pd.read_csv(FOLDER / "observed.csv.gz", parse_dates=["date"], index_col="date").tmean.asfreq(
        "D"
    )
    normal = pd.Series(
        _normal(observed.to_numpy()[:, None], observed.index.to_numpy("datetime64[D]"))[:, 0], observed.index
    )
    runs = pd.read_csv(FOLDER / "forecasts.csv.gz", parse_dates=["issue_date", "valid_date"])
    runs["anomaly"] = runs.tmean - normal.reindex(runs.valid_date).to_numpy()
    said = runs.pivot_table("anomaly", "issue_date", "lead").loc[UNSEEN_FROM:]
    came = np.stack([(observed - normal).reindex(said.index + pd.Timedelta(days=k)) for k in _RANGES], axis=1)
    whole = np.hstack([said, np.roll(said, 180, axis=0)[:, said.shape[1] - len(_RANGES) :]])
    known = np.isfinite(whole + came).all(axis=1)
    return whole[known], came[known]


@dataclass
class OneRun(Guidance):
    """Each issue date has its own run and no earlier one, as when a user brings only today's."""

    def ahead(self, sites: Area, days: np.ndarray, leads: int) -> Ahead:
        found = super().ahead(sites, days, leads)
        return found._replace(
            today={n: np.full_like(v, np.nan) for n, v in found.today.items()}, has_runs=False
        )


def drawn_guidance(opened: Opened, issues: np.ndarray, *, added: bool, earlier: bool = True) -> Guidance:
    """Each place takes New York's runs in their order, from a start of its own.

    Their errors are `added` to its observed air. Or else it keeps as much of its own anomaly as those runs
    kept of New York's, and takes the rest of theirs, which is how real forecasts lose their skill.
    """
    source, window = opened.source, opened.area.window
    days = day_range(rehearsed_from(issues[0]) if earlier else issues[0] - 365, issues[-1] + MAX_LEADS)
    cube = source.load(days, issues[-1], window, Log(), air=True).air
    if cube is None:
        raise RuntimeError("guidance is drawn about the observed air")
    air, (said, came) = cube.read(window).reshape(len(days), -1), anomalies()
    normal, runs = _normal(air, days), len(days) - MAX_LEADS
    kept = np.ones(len(_RANGES)) if added else (said * came).sum(axis=0) / (came**2).sum(axis=0)
    size = 1 if added else np.nanstd(air - normal, axis=0) / came.std()
    starts, rest = np.random.default_rng(0).integers(len(said), size=air.shape[1]), said - kept * came
    rows = (
        normal[run + _RANGES]
        + kept[:, None] * (air[run + _RANGES] - normal[run + _RANGES])
        + size * rest[(starts + run) % len(rest)].T
        for run in range(runs)
    )
    values = {"tmean": Cube(source.scratch, window, rows)}
    dates, issued = (days[:runs, None] + _RANGES).ravel(), np.repeat(days[:runs], len(_RANGES))
    return (Guidance if earlier else OneRun)(dates, issued, dict(values))
