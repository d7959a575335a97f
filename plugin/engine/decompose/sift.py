"""The sifting kernel: no branch depends on the data, so each vector lane runs its own trial.

Envelopes are natural cubic splines through the extrema. Their tridiagonal solve steps over every
day and changes its state only at a knot. No day is both a peak and a trough, so the two envelopes
share that work. Each envelope ends at its nearest extremum's value, or at the signal's if that
lies further out.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .lanes import LANES, like, load, store, where

WORK_ARRAYS = 6


@register_jitable(error_model="numpy")
def _choose(condition: Any, a: Any, b: Any) -> Any:
    return (
        where(condition, a[0], b[0]),
        where(condition, a[1], b[1]),
        where(condition, a[2], b[2]),
        where(condition, a[3], b[3]),
        where(condition, a[4], b[4]),
        where(condition, a[5], b[5]),
    )


@register_jitable(error_model="numpy")
def _add_knot(last: Any, day: Any, value: Any, side: Any) -> Any:
    """One row of the forward sweep. A knot is (day, value, gap and slope to the knot before, c, d),
    where the curvature at the knot before is d - c × the curvature here. `side` is +1 above, -1 below.
    """
    zero = like(day, 0)
    last_day, last_value, last_gap, last_slope, c, d = last
    inner = last_day > zero
    last_value = where(inner | ((last_value - value) * side > zero), last_value, value)
    gap = day - last_day
    slope = (value - last_value) / gap
    pivot = where(inner, like(day, 1) / (like(day, 2) * (last_gap + gap) - last_gap * c), zero)
    return day, value, gap, slope, gap * pivot, (slope - last_slope - last_gap * d) * pivot


@register_jitable(error_model="numpy")
def _piece(knot: Any, curvature: Any) -> Any:
    """The cubic left of a knot, in days before it, and last the curvature at its left end.

    Curvature is a sixth of the second derivative throughout.
    """
    day, value, gap, slope, c, d = knot
    left = d - c * curvature
    linear = like(day, 0) - slope - gap * (curvature + curvature + left)
    return day, value, linear, like(day, 3) * curvature, (left - curvature) / gap, left


@register_jitable(error_model="numpy")
def _height(piece: Any, day: Any) -> Any:
    back = piece[0] - day
    return piece[1] + back * (piece[2] + back * (piece[3] + back * piece[4]))


@register_jitable(error_model="numpy")
def _sift(x: Any, knots: Any) -> Any:
    """Subtract the mean envelope from x, where it has three extrema or more. Returns their number."""
    sides, gaps, slopes, cs, ds = knots
    last_index = len(x) - 1
    here = load(x, 0)
    zero, one, minus = like(here, 0), like(here, 1), like(here, -1)
    upper = lower = (zero, here, zero, zero, zero, zero)
    rise = load(x, 1) - here  # the last change that was not zero, so that a plateau counts once
    extrema = day = zero
    for i in range(1, last_index):
        day = day + one
        here = load(x, i)
        change = load(x, i + 1) - here
        peak, trough = (rise > zero) & (zero > change), (zero > rise) & (change > zero)
        rise = where((change > zero) | (zero > change), change, rise)
        side = where(peak, one, where(trough, minus, zero))
        knot = _add_knot(_choose(peak, upper, lower), day, here, side)
        upper, lower = _choose(peak, knot, upper), _choose(trough, knot, lower)
        extrema = extrema + side * side
        store(sides, i, side)
        store(gaps, i, knot[2])
        store(slopes, i, knot[3])
        store(cs, i, knot[4])
        store(ds, i, knot[5])

    day = day + one
    here = load(x, last_index)
    above = _piece(_add_knot(upper, day, where(upper[1] > here, upper[1], here), one), zero)
    below = _piece(_add_knot(lower, day, where(here > lower[1], lower[1], here), minus), zero)
    half = where(extrema > like(here, 2), like(here, 0.5), zero)
    store(x, last_index, here - half * (above[1] + below[1]))
    for i in range(last_index - 1, 0, -1):
        day = day - one
        here, side = load(x, i), load(sides, i)
        peak, trough = side > zero, zero > side
        knot = (day, here, load(gaps, i), load(slopes, i), load(cs, i), load(ds, i))
        piece = _piece(knot, where(peak, above[5], below[5]))
        above, below = _choose(peak, piece, above), _choose(trough, piece, below)
        store(x, i, here - half * (_height(above, day) + _height(below, day)))
    store(x, 0, load(x, 0) - half * (_height(above, zero) + _height(below, zero)))
    return extrema


@register_jitable(error_model="numpy")
def take_mode(rest: Any, work: Any, sifts: int) -> None:
    """Move the fastest mode of `rest` into `work[0]`. A series that no longer swings gives zeros."""
    mode, knots = work[0], (work[1], work[2], work[3], work[4], work[5])
    for i in range(len(rest)):
        store(mode, i, load(rest, i))
    extrema = zero = like(load(rest, 0), 0)
    for sift in range(sifts):
        found = _sift(mode, knots)
        if sift == 0:
            extrema = found
    swings = extrema > like(zero, 2)
    for i in range(len(rest)):
        value = where(swings, load(mode, i), zero)
        store(mode, i, value)
        store(rest, i, load(rest, i) - value)


@njit(cache=True, nogil=True, error_model="numpy")
def mean_modes(signals: np.ndarray, noise: np.ndarray, imfs: int, sifts: int) -> np.ndarray:
    """The first modes of each (series, day) signal, averaged over the (trial, day) noise added to it."""
    count, days = signals.shape
    trials = len(noise)
    total = np.zeros((count, imfs, days), np.float32)
    rest = np.zeros((days, LANES), np.float32)
    work = np.zeros((WORK_ARRAYS, days, LANES), np.float32)
    for first in range(0, count * trials, LANES):
        used = min(LANES, count * trials - first)
        for lane in range(used):
            series, trial = divmod(first + lane, trials)
            for i in range(days):
                rest[i, lane] = signals[series, i] + noise[trial, i]
        for imf in range(imfs):
            take_mode(rest, work, sifts)
            for lane in range(used):
                row = total[(first + lane) // trials, imf]
                for i in range(days):
                    row[i] += work[0, i, lane]
    return total / np.float32(trials)
