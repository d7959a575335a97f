"""Rows whose year was mistyped. One such row would move the issue date, and leave the rest behind."""

import numpy as np

from ....common.errors import name_some
from ...core.progress import Log
from .table import Table

_FAR, _YEAR = 300, 365.25  # days
_ALONE, _TYPOS = 7, 3  # so many days after all others, at most so many days are suspect


def without_strays(times: np.ndarray, table: Table, until: np.datetime64 | None, log: Log) -> np.ndarray:
    """`times` are in the rows' order. Strays become NaT. Last days up to `until` are kept, since
    whether they are the last depends on later rows."""
    rows = np.flatnonzero(~np.isnat(times))
    days = times[rows].view(np.int64) // 86400
    if len(days) < 10:
        return times
    stray = _out_of_line(days)
    first, last = _span(days[~stray])
    stray |= (days < first) | (days > max(last, last if until is None else until.astype(int)))
    if not stray.any():
        return times
    at = rows[stray]
    named = [f"{times[row].astype('datetime64[D]')} in {table.where(table.frame.index[row])}" for row in at]
    log.note(f"These dates look mistyped, so far from the rest, and were set aside: {name_some(named, 4)}.")
    times = times.copy()
    times[at] = np.datetime64("NaT")
    return times


def _out_of_line(days: np.ndarray) -> np.ndarray:
    """In a table that is in order: rows far from both neighbours, but next to one in another year."""
    steps = np.abs(np.diff(days))
    stray = np.zeros(len(days), bool)
    if np.mean(steps <= 1) > 0.8:
        far = np.flatnonzero(np.append(True, steps > _FAR) & np.append(steps > _FAR, True))
        beside = np.stack([steps[np.maximum(far - 1, 0)], steps[np.minimum(far, len(steps) - 1)]])
        stray[far] = (np.abs(beside - _YEAR * np.round(beside / _YEAR)) < 3).any(axis=0)
    return stray


def _span(days: np.ndarray) -> tuple[int, int]:
    """Of a daily table in any order, without lone days before or after all the others."""
    counts = np.bincount(days - days.min())
    used = np.flatnonzero(counts)
    gaps, first, last = np.diff(used), 0, len(used) - 1
    if len(used) < 10 or np.median(gaps) > 1:
        return days.min(), days.max()
    usual = np.median(counts[used[-30:]])
    while gaps[first] > _FAR and counts[used[first]] == 1:
        first += 1
    for _ in range(_TYPOS):
        back = next((n for n in range(1, _TYPOS + 1) if gaps[last - n] > _ALONE), 0)
        tail = used[last - back + 1 : last + 1]
        few = usual >= 3 and counts[tail].max(initial=0) <= max(1, usual / 5)
        if not back or not (few or gaps[last - back] > _FAR or _fills_a_hole(tail[0], counts)):
            break
        last -= back
    return days.min() + used[first], days.min() + used[last]


def _fills_a_hole(day: int, counts: np.ndarray) -> bool:
    """Whether a day is missing a row on this date of an earlier year."""
    for earlier in np.arange(day - _YEAR, 2, -_YEAR).round().astype(int):
        around = counts[earlier - 2 : earlier + 3]
        if around[1:4].min() < around[[0, 4]].min():
            return True
    return False
