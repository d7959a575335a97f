"""The sifting kernel. Each vector lane runs its own trial, and no lane's numbers depend on another's.

Envelopes are natural cubic splines through the extrema. Each ends at its nearest extremum's value,
or at the signal's if that lies further out. Two days in a row hold at most one peak and one trough,
so a sift goes by pairs of days, in four passes that have no branch, gather or scatter:

1. A pair in which any lane has a peak gets a row of the upper envelope's table; troughs likewise.
   Slow modes have few rows.
2. The tridiagonal solve sweeps down the rows. A lane with no knot in a row keeps its state.
3. The sweep back leaves each lane's cubic in every row.
4. Each pair of days takes its two cubics from the table.

Stored models expect these very numbers, and a last bit can move an extremum: fuse or reorder nothing.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .lanes import LANES, anywhere, blank, like, load, store, where

# A row holds a knot: its day (0 where a lane has none), its value, the gap and slope to the knot
# before, and c and d, where the curvature at the knot before is d - c × the curvature here.
_DAY, _VALUE, _GAP, _SLOPE, _C, _D = range(6)
# The cubic left of the knot replaces it, in days before its end. Nothing keeps its place, or LLVM
# would make a masked store of it, which is slow on AMD.
_END, _CONSTANT, _LINEAR, _SQUARE, _CUBE = range(1, 6)
_LOWER, _ROW = 6, 12  # the two envelopes' rows take turns
_ABOVE, _BELOW = 1, -1
_inlined = register_jitable(error_model="numpy", forceinline=True)


@_inlined
def room(days: int) -> tuple[int, int, int]:
    """The lengths of `take_mode`'s `mode`, `table` and `rows`."""
    pairs = (days + 1) // 2
    return days + 1, (pairs + 1) * _ROW, 2 * pairs


@_inlined
def _beyond(a: Any, b: Any, side: int) -> Any:
    return a > b if side == _ABOVE else b > a


@_inlined
def _choose(condition: Any, a: Any, b: Any) -> Any:
    return (
        where(condition, a[0], b[0]),
        where(condition, a[1], b[1]),
        where(condition, a[2], b[2]),
        where(condition, a[3], b[3]),
        where(condition, a[4], b[4]),
        where(condition, a[5], b[5]),
    )


@_inlined
def _turn(rise: Any, change: Any) -> Any:
    """Peak, trough and the next `rise`: the last change that was not zero, so that a plateau counts once."""
    zero = like(rise, 0)
    peak, trough = (rise > zero) & (zero > change), (zero > rise) & (change > zero)
    return peak, trough, where(change == zero, rise, change)


@_inlined
def _note(table: Any, at: int, day: Any, found: Any, value: Any) -> Any:
    """Write down a knot `found` on `day` or the next. Returns the row for the next pair."""
    store(table, at + _DAY, where(found[0], day, where(found[1], day + like(day, 1), like(day, 0))))
    store(table, at + _VALUE, value)
    return at + _ROW * anywhere(found[0] | found[1])


@_inlined
def _find_knots(x: Any, days: int, table: Any, rows: Any) -> Any:
    """Pairs are days 1 and 2, 3 and 4, and so on. Returns the first free row."""
    store(x, days, load(x, days - 1))  # so that the last day is no extremum
    first = load(x, 1)
    rise, day = first - load(x, 0), like(first, 1)
    upper, lower, pairs = _ROW, _ROW + _LOWER, (days - 1) // 2
    for pair in range(pairs):
        store(rows, 2 * pair, upper)
        store(rows, 2 * pair + 1, lower)
        second, third = load(x, 2 * pair + 2), load(x, 2 * pair + 3)
        peak, trough, rise = _turn(rise, second - first)
        next_peak, next_trough, rise = _turn(rise, third - second)
        upper = _note(table, upper, day, (peak, next_peak), where(first > second, first, second))
        lower = _note(table, lower, day, (trough, next_trough), where(second > first, first, second))
        first, day = third, day + like(day, 2)
    store(rows, 2 * pairs, upper)
    store(rows, 2 * pairs + 1, lower)
    # numba's min and max do not compile for a GPU, though its simulator runs them.
    short, end = (upper, lower - _LOWER) if upper < lower else (lower, upper)
    for at in range(short, end, _ROW):  # the envelope with fewer rows gets empty ones
        store(table, at + _DAY, like(day, 0))
    return end


@_inlined
def _add_knot(table: Any, at: int, last: Any, side: int) -> Any:
    """One row of the forward sweep. Returns each lane's last knot."""
    last_day, last_value, last_gap, last_slope, c, d = last
    day, value, zero = load(table, at + _DAY), load(table, at + _VALUE), like(c, 0)
    gap = day - last_day
    starts_level = (last_day == zero) & _beyond(value, last_value, side)
    slope = where(starts_level, zero, value - last_value) / gap
    pivot = like(day, 1) / (like(day, 2) * (last_gap + gap) - last_gap * c)
    c, d = gap * pivot, (slope - last_slope - last_gap * d) * pivot
    store(table, at + _GAP, gap)
    store(table, at + _SLOPE, slope)
    store(table, at + _C, c)
    store(table, at + _D, d)
    return _choose(day > zero, (day, value, gap, slope, c, d), last)


@_inlined
def _add_end(table: Any, at: int, last: Any, end: Any, side: int) -> None:
    day, value = end
    store(table, at + _DAY, day)
    store(table, at + _VALUE, where(_beyond(last[_VALUE], value, side), last[_VALUE], value))
    _add_knot(table, at, last, side)


@_inlined
def _make_cubics(table: Any, start: int, end: int) -> None:
    """One envelope's sweep back. Curvature is a sixth of the second derivative throughout."""
    zero = like(load(table, start), 0)
    piece = (zero, zero, zero, zero, zero, zero)  # a cubic, and last the curvature at its left end
    for row in range(end // _ROW, 0, -1):
        at, curvature = start + row * _ROW, piece[5]
        day, value, gap = load(table, at + _DAY), load(table, at + _VALUE), load(table, at + _GAP)
        left = load(table, at + _D) - load(table, at + _C) * curvature
        linear = zero - load(table, at + _SLOPE) - gap * (curvature + curvature + left)
        square, cube = like(day, 3) * curvature, (left - curvature) / gap
        piece = _choose(day > zero, (day, value, linear, square, cube, left), piece)
        store(table, at + _END, piece[0])
        store(table, at + _CONSTANT, piece[1])
        store(table, at + _LINEAR, piece[2])
        store(table, at + _SQUARE, piece[3])
        store(table, at + _CUBE, piece[4])
    store(table, start + _END, like(zero, -1))  # no knot comes before the first row


@_inlined
def _heights(table: Any, at: int, day: Any) -> Any:
    """On an even day and the next. They share a cubic, unless the first is a knot of the row before."""
    constant, linear = load(table, at + _CONSTANT), load(table, at + _LINEAR)
    square, cube = load(table, at + _SQUARE), load(table, at + _CUBE)
    back = load(table, at + _END) - day
    first = constant + back * (linear + back * (square + back * cube))
    back = back - like(day, 1)
    second = constant + back * (linear + back * (square + back * cube))
    return where(load(table, at - _ROW + _END) == day, load(table, at - _ROW + _CONSTANT), first), second


@_inlined
def _sift(x: Any, days: int, table: Any, rows: Any) -> Any:
    """Subtract the mean envelope from x where it swings, with three extrema or more. Returns where."""
    end = _find_knots(x, days, table, rows)
    first = load(x, 0)
    zero = like(first, 0)
    # This c makes the first pivot zero, and so the curvature on day 0.
    upper = lower = (zero, first, like(zero, 1), zero, like(zero, -np.inf), zero)
    for at in range(_ROW, end, _ROW):  # together, so that one works while the other waits on a division
        upper, lower = _add_knot(table, at, upper, _ABOVE), _add_knot(table, at + _LOWER, lower, _BELOW)
    # Peaks and troughs take turns, so three extrema are two of a kind.
    swings = (upper[_DAY] - upper[_GAP] > zero) | (lower[_DAY] - lower[_GAP] > zero)
    if not anywhere(swings):
        return swings

    last = like(zero, days - 1), load(x, days - 1)
    _add_end(table, end, upper, last, _ABOVE)
    _add_end(table, end + _LOWER, lower, last, _BELOW)
    for start in range(0, _ROW, _LOWER):  # apart, since both would not fit in sixteen registers
        _make_cubics(table, start, end)
    half, day = where(swings, like(zero, 0.5), zero), zero
    for pair in range((days + 1) // 2):
        i = 2 * pair
        above, below = _heights(table, load(rows, i), day), _heights(table, load(rows, i + 1), day)
        store(x, i, load(x, i) - half * (above[0] + below[0]))
        store(x, i + 1, load(x, i + 1) - half * (above[1] + below[1]))
        day = day + like(day, 2)
    return swings


@_inlined
def take_mode(rest: Any, mode: Any, table: Any, rows: Any, sifts: int) -> Any:
    """Move the fastest mode of `rest` into `mode`. A series that no longer swings gives zeros.

    Returns whether any did swing. `rows` are whole numbers that the lanes share.
    """
    days = len(rest)
    for i in range(days):
        store(mode, i, load(rest, i))
    kept = like(load(rest, 0), 0)
    for _ in range(sifts):
        swings = _sift(mode, days, table, rows)
        if not anywhere(swings):
            break
        kept = where(swings, like(kept, 1), kept)
    for i in range(days):
        value = load(mode, i) * kept
        store(mode, i, value)
        store(rest, i, load(rest, i) - value)
    return anywhere(kept > like(kept, 0))


@njit(cache=True, nogil=True, error_model="numpy")
def mean_modes(signals: np.ndarray, noise: np.ndarray, imfs: int, sifts: int) -> np.ndarray:
    """The first modes of each (series, day) signal, averaged over the (trial, day) noise added to it.

    The trials of one series follow those of the last in the lanes, so none idles until the very end.
    """
    count, days = signals.shape
    trials, lengths = len(noise), room(days)
    total = np.zeros((count, imfs, days), np.float32)
    rest, mode, table, rows = blank(days), blank(lengths[0]), blank(lengths[1]), np.zeros(lengths[2], np.intp)
    for first in range(0, count * trials, LANES):
        used = min(LANES, count * trials - first)
        for lane in range(used):
            series, trial = divmod(first + lane, trials)
            for i in range(days):
                rest[i, lane] = signals[series, i] + noise[trial, i]
        for imf in range(imfs):
            if not take_mode(rest, mode, table, rows, sifts):
                break
            for lane in range(used):  # in the order of the trials, however many lanes there are
                series = (first + lane) // trials
                for i in range(days):
                    total[series, imf, i] += mode[i, lane]
    sums = total.reshape(total.size)
    for i in range(len(sums)):
        sums[i] /= np.float32(trials)
    return total
