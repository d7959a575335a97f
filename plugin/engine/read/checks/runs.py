"""Faults in the daily temperatures of a table of runs. Series are over `spans.ROW`, in °C."""

import numpy as np
import pandas as pd

from ....common.errors import InputError, name_some
from ...core.progress import Log
from ...core.units import to_celsius

# °C. In three real archives no day stood 24 from those beside it, and no run 7 from the one before.
_SPIKE, _APART, _ALIKE = 25, 15, 7


def _named(rows: pd.Index, ids: list[str]) -> str:
    runs = dict.fromkeys((site, issued) for site, issued, *_ in rows)
    return name_some([f"{ids[site]}'s run of {np.datetime64(int(issued), 'D')}" for site, issued in runs], 3)


def without_spikes(values: pd.Series, name: str, ids: list[str], log: Log) -> pd.Series:
    """Each day is judged by the two nearest in its own run, so later runs have no say."""
    values = values.sort_index()
    run = values.groupby(level=["site", "issued"])
    beside = run.shift(1).fillna(run.shift(-2)), run.shift(-1).fillna(run.shift(2))
    spikes = (values - np.median([values, *beside], axis=0)).abs() > _SPIKE
    if spikes.any():
        log.note(
            f"{spikes.sum():,} day(s) of the guidance's {name} are over {_SPIKE} °C from the days beside "
            f"them, and were set aside: {_named(values.index[spikes], ids)}."
        )
    return values[~spikes]


def require_one_unit(mean: pd.Series, ids: list[str]) -> None:
    """Refuses a run that agrees with the one before only once the warmer is taken for °F."""
    mean = mean.sort_index()
    before = mean.groupby(level=["site", "date"]).shift().dropna()
    warm, cool = np.maximum(mean[before.index], before), np.minimum(mean[before.index], before)
    changed = (warm - cool > _APART) & (np.abs(to_celsius(warm, "F") - cool) < _ALIKE)
    runs = changed.groupby(level=["site", "issued"]).agg(["sum", "mean"])
    if len(switches := runs.index[(runs["sum"] > 1) & (runs["mean"] > 0.5)]):
        raise InputError(
            f"The guidance seems to change between °C and °F at {_named(switches, ids)}. Give all of its "
            "runs in one unit."
        )
