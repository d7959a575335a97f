"""One station's readings as daily values. A day counts when its readings cover it."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...core.faults import Fault

DAY, HOUR = 86400, 3600
MEAN, MIN, MAX, SUM = range(4)
COVERED = -1  # in place of an hour

_BIAS = 0.12  # of the daily cycle's amplitude: the most that uneven readings may shift a mean
_FIRST_DAYS, _LOGGER_DAYS, _BY_HAND = 7, 3, 3


class Days(NamedTuple):
    """Of the days that have readings."""

    day: np.ndarray  # since 1970
    value: np.ndarray  # also where the day does not count
    hour: np.ndarray  # of the one reading that stands for the day, or COVERED
    fault: np.ndarray


@njit(cache=True, nogil=True)
def leaps(time: np.ndarray, value: np.ndarray, low: float, high: float) -> np.ndarray:
    """A Fault for each temperature that leaps away from those around it on its day.

    A downpour is a step, which a running median follows. A lone reading is left to the checks of days.
    """
    faults, good, start = np.zeros(len(time), np.int8), -1, 0
    while start < len(time):
        end = _day_end(time, start)
        # What loggers write for an error may go on for hours, so a median does not find it.
        for i in range(start, end):
            if end - start > 1 and (value[i] == 0 or not low <= value[i] <= high):
                again = i > 0 and faults[i - 1] > 0 and value[i] == value[i - 1]
                if again or (
                    good >= 0 and abs(value[i] - value[good]) > 3 + 2 * (time[i] - time[good]) / HOUR
                ):
                    faults[i] = Fault.ZERO if value[i] == 0 else Fault.IMPOSSIBLE
            good = good if faults[i] else i
        at = start + np.flatnonzero(faults[start:end] == 0)
        today, steps = value[at], np.abs(value[at[1:]] - value[at[:-1]])
        if len(at) >= 6 and steps.max() > 3:
            limit = 3 + 2 * (time[at[-1]] - time[at[0]]) / len(steps) / HOUR + 5 * np.median(steps)
            for i in range(len(at)):
                first = max(0, min(i - 3, len(at) - 7))
                if abs(today[i] - np.median(today[first : first + 7])) > limit:
                    faults[at[i]] = Fault.JUMP
        start = end
    return faults


@njit(cache=True, nogil=True)
def _day_end(time: np.ndarray, start: int) -> int:
    end, midnight = start + 1, (time[start] // DAY + 1) * DAY
    while end < len(time) and time[end] < midnight:
        end += 1
    return end


@njit(cache=True, nogil=True)
def _of_day(time: np.ndarray, value: np.ndarray, how: int) -> tuple[float, bool, float]:
    """The statistic of two or more readings, whether they cover their day, and their usual step.

    Each counts for the time around it, the day being closed into a ring.
    """
    gaps = time[1:] - time[:-1]
    night, step = DAY - (time[-1] - time[0]), np.median(gaps)
    mean = across = along = 0.0
    for i in range(len(time)):
        weight = ((gaps[i - 1] if i else night) + (gaps[i] if i < len(gaps) else night)) / (2 * DAY)
        mean += weight * value[i]
        angle = 2 * np.pi * (time[i] % DAY) / DAY
        across, along = across + weight * np.cos(angle), along + weight * np.sin(angle)
    finished = DAY - time[-1] % DAY <= max(3 * HOUR, 1.1 * gaps.max())
    covered = finished and np.hypot(across, along) <= _BIAS
    if how == SUM:
        return mean * DAY / step if covered else value.sum(), covered, step
    return value.min() if how == MIN else value.max() if how == MAX else mean, covered, step


@njit(cache=True, nogil=True)
def by_day(time: np.ndarray, value: np.ndarray, whole: np.ndarray, how: int) -> Days:
    """From rising times in seconds. `whole` marks readings that are known to stand for their day."""
    firsts = np.flatnonzero(np.diff(np.append(-(2**40), time // DAY)))
    counts = np.diff(np.append(firsts, len(time)))
    values, spans = value[firsts], np.full(len(firsts), float(DAY))
    hours, covered = (time[firsts] % DAY // HOUR).astype(np.int8), np.zeros(len(firsts), np.bool_)
    for i in np.flatnonzero(counts > 1):
        at = slice(firsts[i], firsts[i] + counts[i])
        values[i], covered[i], step = _of_day(time[at], value[at], how)
        spans[i] = min(DAY, step * counts[i])
    faults = np.zeros(len(firsts), np.int8)
    # No forecast is issued in a station's first days, so they may be judged together.
    logger, in_a_row = covered[:_FIRST_DAYS].sum() >= _LOGGER_DAYS, 0
    usual_span, habit = np.median(spans[:_FIRST_DAYS]), np.zeros(24)
    for i in range(len(firsts)):
        in_a_row = in_a_row + 1 if covered[i] else 0
        logger = logger or in_a_row >= _LOGGER_DAYS
        if covered[i] or (how == SUM and counts[i] > 1 and spans[i] >= 0.9 * usual_span):
            hours[i] = COVERED  # sunshine is often logged by day only
        elif counts[i] == 1 and whole[firsts[i]]:
            habit[0] = 30
        elif logger or counts[i] > (_BY_HAND if how == MEAN else 1) or (how == SUM and usual_span < DAY):
            faults[i] = Fault.UNCOVERED
        else:  # read by hand: the first reading stands for the day, if it is at the usual hour
            usual = habit.argmax()
            if habit[usual] > max(5, 0.6 * habit.sum()) and 3 < (hours[i] - usual) % 24 < 21:
                faults[i] = Fault.UNCOVERED
            values[i] = value[firsts[i]]
            habit *= 0.98
            habit[hours[i]] += 1
        usual_span += 0.1 * (spans[i] - usual_span)
    return Days(time[firsts] // DAY, values, hours, faults)
