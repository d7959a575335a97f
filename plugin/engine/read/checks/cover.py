"""One station's readings as daily values. A day counts when its readings cover it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.faults import Fault

DAY, HOUR = 86400, 3600
COVERED = -1  # in place of an hour

_BIAS = 0.12  # of the daily cycle's amplitude: the most that uneven readings may shift a mean
_FIRST_DAYS, _USUAL_DAYS, _LOGGER_DAYS, _BY_HAND = 7, 31, 3, 3


class Days(NamedTuple):
    """Of the days that have readings."""

    day: np.ndarray  # since 1970
    value: np.ndarray  # also where the day does not count
    hour: np.ndarray  # of the one reading that stands for the day, or COVERED
    fault: np.ndarray


def by_day(time: np.ndarray, value: np.ndarray, whole: np.ndarray, how: str) -> Days:
    """The "mean", "min", "max" or "sum" of each day, from rising times in seconds.

    `whole` marks readings that are known to stand for their day.
    """
    day, second = np.divmod(time, DAY)
    if whole.all():
        return Days(day, value, np.zeros(len(day), np.int8), np.zeros(len(day), np.int8))
    firsts = np.flatnonzero(np.diff(day, prepend=day[0] - 1))
    counts, hours = np.diff(firsts, append=len(day)), second[firsts] // HOUR
    weights, covered = _weights(second, firsts, counts)
    values = np.add.reduceat(weights * value, firsts)
    by_hand = ~_is_logger(covered) & (counts <= (_BY_HAND if how == "mean" else 1))
    if how == "sum":
        steps = pd.Series(np.diff(time, append=time[-1])).groupby(day).median().to_numpy().clip(1)
        spans = np.where(counts > 1, np.minimum(steps * counts, DAY), DAY)
        usual = _lately(spans)
        values = np.where(covered, values * DAY / steps, np.add.reduceat(value, firsts))
        # Sunshine is often logged by day only.
        covered, by_hand = covered | ((counts > 1) & (spans >= 0.9 * usual)), by_hand & (usual == DAY)
    elif how != "mean":
        values = (np.minimum if how == "min" else np.maximum).reduceat(value, firsts)
    lone = ~covered & by_hand
    lone[lone] = _at_the_usual_hour(hours[lone])
    lone |= (counts == 1) & whole[firsts]
    faults = np.where(covered | lone, Fault.NONE, Fault.UNCOVERED)
    return Days(day[firsts], np.where(lone, value[firsts], values), np.where(covered, COVERED, hours), faults)


def _weights(second: np.ndarray, firsts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each reading's share of its day, which is closed into a ring; and whether each day is covered."""
    lasts, after = firsts + counts - 1, np.diff(second, append=0)
    after[lasts] = 0
    finished = DAY - second[lasts] <= np.maximum(3 * HOUR, 1.1 * np.maximum.reduceat(after, firsts))
    after[lasts] = DAY - second[lasts] + second[firsts]
    before = np.roll(after, 1)
    before[firsts] = after[lasts]
    weights, angle = (before + after) / (2 * DAY), (second * (2 * np.pi / DAY)).astype(np.float32)
    bias = np.hypot(*(np.add.reduceat(weights * wave(angle), firsts) for wave in (np.cos, np.sin)))
    return weights, finished & (bias <= _BIAS)


def _is_logger(covered: np.ndarray) -> np.ndarray:
    """From when a station has shown that it covers its days. Its first days are judged together, as no
    forecast is issued within them."""
    in_a_row = np.convolve(covered, np.ones(_LOGGER_DAYS, int))[: len(covered)] == _LOGGER_DAYS
    return np.logical_or.accumulate(in_a_row) | (covered[:_FIRST_DAYS].sum() >= _LOGGER_DAYS)


def _lately(values: np.ndarray) -> np.ndarray:
    return pd.Series(values).rolling(_USUAL_DAYS, min(_FIRST_DAYS, len(values))).median().bfill().to_numpy()


def _at_the_usual_hour(hours: np.ndarray) -> np.ndarray:
    """Where a station has lately been read at one hour, a reading hours away from it is another thing."""
    if len(np.unique(hours)) < 2:
        return np.ones(len(hours), bool)
    shares = (
        pd.DataFrame(np.eye(24)[hours]).ewm(halflife=_USUAL_DAYS, min_periods=_FIRST_DAYS).mean().fillna(0)
    )
    away = (hours - shares.to_numpy().argmax(axis=1)) % 24
    return (shares.to_numpy().max(axis=1) < 0.6) | (away <= 3) | (away >= 21)
