"""Rows whose year was mistyped. One such row would move the issue date, and leave the rest behind."""

from collections.abc import Iterator

import numpy as np

from ....common.errors import name_some
from ...core.progress import Log
from ...core.shelf import Blocks
from .table import Table

_FAR, _YEAR = 300, 365.25  # days
_ALONE, _TYPOS = 7, 3  # so many days after all others, at most so many days are suspect


def without_strays(times: Blocks, table: Table, until: np.datetime64 | None, log: Log) -> Blocks:
    """`times` are in the rows' order. Strays become NaT. Last days up to `until` are kept, since
    whether they are the last depends on later rows."""
    rows, near, ends = 0, 0, []
    for days, steps, own in _in_line(times):
        rows, near = rows + len(days), near + int((steps[: max(0, own.stop - 1)] <= 1).sum())
        ends += [days.min(), days.max()] if len(days) else []
    if rows < 10:
        return times
    in_order, start = near / (rows - 1) > 0.8, min(ends)

    def marked() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for days, steps, own in _in_line(times):
            yield days, _out_of_line(steps)[own] if in_order and len(days) else np.zeros(len(days), bool)

    counts = np.zeros(max(ends) - start + 1, int)
    for days, stray in marked():
        counts += np.bincount(days[~stray] - start, minlength=len(counts))
    used = np.flatnonzero(counts)
    first, last = start + used[0] + np.array(_span(counts[used[0] : used[-1] + 1]))
    last = max(last, last if until is None else until.astype(int))
    if counts[first - start : last - start + 1].sum() == rows:
        return times
    named: list[str] = []

    def mended() -> Iterator[np.ndarray]:
        for block, (own, (days, stray)) in enumerate(zip(map(np.array, times), marked(), strict=True)):
            at = np.flatnonzero(~np.isnat(own))[stray | (days < first) | (days > last)]
            lines = table.lines(block)
            named.extend(f"{own[row].astype('datetime64[D]')} in {table.where(lines[row])}" for row in at)
            own[at] = np.datetime64("NaT")
            yield own

    kept = Blocks(times.shelf, mended())
    log.note(f"These dates look mistyped, so far from the rest, and were set aside: {name_some(named, 4)}.")
    return kept


def _days(times: Blocks) -> Iterator[np.ndarray]:
    return (each[~np.isnat(each)].view(np.int64) // 86400 for each in times)


def _in_line(times: Blocks) -> Iterator[tuple[np.ndarray, np.ndarray, slice]]:
    """Of each block's dated rows: their days; the steps between them, with the row before and the row
    after; and which of all those rows are its own."""
    firsts, before = [each[:1].tolist() for each in _days(times)], list[int]()
    for block, days in enumerate(_days(times), 1):
        line = np.concatenate(
            [np.array(each, int) for each in (before, days, next(filter(None, firsts[block:]), []))]
        )
        yield days, np.abs(np.diff(line)), slice(len(before), len(before) + len(days))
        before = days[-1:].tolist() or before


def _out_of_line(steps: np.ndarray) -> np.ndarray:
    """In a table that is in order: rows far from both neighbours, but next to one in another year."""
    stray = np.zeros(len(steps) + 1, bool)
    far = np.flatnonzero(np.append(True, steps > _FAR) & np.append(steps > _FAR, True))
    beside = np.stack([steps[np.maximum(far - 1, 0)], steps[np.minimum(far, len(steps) - 1)]])
    stray[far] = (np.abs(beside - _YEAR * np.round(beside / _YEAR)) < 3).any(axis=0)
    return stray


def _span(counts: np.ndarray) -> tuple[int, int]:
    """Of a daily table in any order, by its rows on each day, without lone days before or after all the
    others."""
    used = np.flatnonzero(counts)
    gaps, first, last = np.diff(used), 0, len(used) - 1
    if len(used) < 10 or np.median(gaps) > 1:
        return used[first], used[last]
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
    return used[first], used[last]


def _fills_a_hole(day: int, counts: np.ndarray) -> bool:
    """Whether a day is missing a row on this date of an earlier year."""
    for earlier in np.arange(day - _YEAR, 2, -_YEAR).round().astype(int):
        around = counts[earlier - 2 : earlier + 3]
        if around[1:4].min() < around[[0, 4]].min():
            return True
    return False
