"""Readings that leap away from those around them on their day."""

import numpy as np
import pandas as pd

from ...core.faults import Fault
from ...core.units import HOTTEST_FAHRENHEIT, POSSIBLE_CELSIUS
from .cover import DAY, HOUR
from .series import Limits

_WINDOW = 7  # readings


def leaps(time: np.ndarray, value: np.ndarray, limits: Limits) -> np.ndarray:
    """A Fault for each of one station's temperatures, at rising times in seconds.

    A lone reading of a day is left to the checks of days.
    """
    faults, shares = np.zeros(len(time), np.int8), np.diff(time // DAY) == 0
    coded = _error_codes(time, value, limits) & (np.append(shares, False) | np.append(False, shares))
    faults[coded] = np.where(np.abs(value[coded] - limits.zero) < 1e-3, Fault.ZERO, Fault.IMPOSSIBLE)
    if len(rest := np.flatnonzero(~coded)) >= _WINDOW:
        faults[rest[_spikes(time[rest], value[rest])]] = Fault.JUMP
    return faults


def _allowed(seconds: np.ndarray) -> np.ndarray:
    return 3 + 2 * seconds / HOUR


def _error_codes(time: np.ndarray, value: np.ndarray, limits: Limits) -> np.ndarray:
    """What loggers write for an error may go on for hours, so a median does not find it."""
    suspect = (np.abs(value - limits.zero) < 1e-3) | (value < limits.low) | (value > limits.high)
    at, position = np.flatnonzero(suspect), np.arange(len(value))
    if len(at):
        before = np.maximum.accumulate(np.where(suspect, 0, position))[at]
        start = np.maximum.accumulate(np.where(np.diff(value, prepend=np.nan) != 0, position, 0))[at]
        suspect[at] = np.abs(value[at] - value[before]) > _allowed(time[start] - time[before])
    return suspect | (value < POSSIBLE_CELSIUS[0]) | (value > HOTTEST_FAHRENHEIT)


def _spikes(time: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Positions. A downpour is a step, which a running median follows."""
    day, steps = time // DAY, np.abs(np.diff(value))
    within = np.diff(day) == 0
    at = np.flatnonzero(np.isin(day, day[1:][within & (steps > _allowed(np.diff(time)))]))
    first, end = (np.searchsorted(day, day[at], side) for side in ("left", "right"))
    at, first, end = (each[end - first >= 3] for each in (at, first, end))
    # On a day of few readings a spike makes most of the steps, so the smallest stands for the usual.
    by_day = pd.Series(steps[np.minimum(at, end - 2)]).groupby(first)
    usual = np.where(end - first >= _WINDOW, 5 * by_day.transform("median"), 2 * by_day.transform("min"))
    window = np.maximum(np.minimum(at - _WINDOW // 2, end - _WINDOW), first)[:, None] + np.arange(_WINDOW)
    around = np.where(window < end[:, None], value[np.minimum(window, len(value) - 1)], np.nan)
    limit = _allowed((time[end - 1] - time[first]) / (end - first - 1)) + usual
    return at[np.abs(value[at] - np.nanmedian(around, axis=1)) > limit]
