"""Pulls an estimate to a site's own readings: a Kalman filter on their difference, run forwards only."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit

from .estimator_inputs import fading_mean

_LASTING, _STATES = 8, 9  # all but the last outlast a forecast
_FOLLOWED_A_DAY = 0.08  # of what the filter has learned and the history does not show yet
_NOISE = 0.1  # °C, of a daily mean
_WILD = 16  # a squared miss of more variances than this is doubted
_LATER_DAYS = 10
_GAP_DAYS = 4.0  # a half-life
_SHARED_CM = 60  # over which one depth's departure from its estimate stops telling of another's


class Prior(NamedTuple):
    """How sites differ from an estimate, as spreads in proportion. `benchmarks/column.py fit` measures it."""

    offset: float = 0.85  # a quarter over what is measured, where each sensor stands beside its weather
    season: float = 0.92  # for each 10 °C from the annual mean
    summer: float = 1.2  # the same above it alone, as bare or shaded ground shows
    frost: float = 0.87  # for each 5 °C below zero, which snow keeps off
    coupling: float = 0.41  # for each 2 °C from the last days' mean
    cover: float = 1.0  # for each 2 °C between bare soil and a forest's
    gap: float = 0.51  # for each 2 °C by which the estimate has lately lain above the air
    slow: float = 0.3
    quick: float = 0.79
    slow_days: float = 39
    quick_days: float = 1.2
    lasting_days: float = 410


PRIOR = Prior()
FADING = float(np.exp(-1 / PRIOR.quick_days))  # what is left of the quick part after a day


class Guess(NamedTuple):
    """What is to be pulled, over (day, site). Only one from the weather has the last two."""

    values: np.ndarray
    error: np.ndarray
    bareness: np.ndarray | None = None
    air: np.ndarray | None = None


class Pulled(NamedTuple):
    """Over (day, site). The first three add up to each day's best shift, in °C."""

    followed: np.ndarray  # has no jumps, so that a model may rehearse on it
    lasting: np.ndarray
    fading: np.ndarray
    left: np.ndarray  # the share of the estimate's squared error that remains
    later: np.ndarray  # the same, once the fading part is gone
    hindsight: np.ndarray  # the shift by all that the last day knows to last

    @property
    def shift(self) -> np.ndarray:
        return self.followed + self.lasting + self.fading


def day_wave(depth: float) -> float:
    """About how far one reading lies from its day's mean, in °C. The wave dies out with depth."""
    return float(2.5 * np.exp(-depth / 12))


def _patterns(guess: Guess, latitude: np.ndarray) -> np.ndarray:
    """(site, day, state): what each state adds to each day."""
    estimate = guess.values
    known, values = np.isfinite(estimate), np.nan_to_num(estimate).astype(np.float64)
    usual = np.interp(np.abs(np.nan_to_num(latitude, nan=40)), (15, 70), (27, -1))  # counts as 60 days
    year = (60 * usual + values.cumsum(axis=0)) / (60 + known.cumsum(axis=0))
    season, one = (values - year) / 10, np.ones_like(values)
    lately = (values - _recent(np.ascontiguousarray(estimate, np.float64))) / 2
    cover, gap = one, 0 * one  # with nothing to shape it, the cover's part is an offset
    if guess.bareness is not None and guess.air is not None:
        above = fading_mean(np.ascontiguousarray(estimate - guess.air, np.float32), _GAP_DAYS)
        cover, gap = np.nan_to_num(guess.bareness) / 2, np.nan_to_num(above) / 2
    columns = (one, season, np.maximum(season, 0), np.minimum(values, 0) / 5, lately, cover, gap, one, one)
    return np.stack([each.T for each in columns], -1)


def pull(
    guess: Guess,
    readings: np.ndarray,
    latitude: np.ndarray,
    depth: float,
    *,
    prior: Prior = PRIOR,
) -> Pulled:
    """From arrays over (day, site). The spreads are scaled to add up to the estimate's error."""
    spread = np.array(prior[:_STATES], float)
    # The offset never fades: a field may lie higher than its weather station, and a thermometer be off.
    lives = np.inf, *[prior.lasting_days] * (_LASTING - 2), prior.slow_days, prior.quick_days
    kept = np.exp(-1 / np.array(lives))
    # A reading with none the day before may be of any hour.
    lone = np.isnan(np.pad(readings, ((1, 0), (0, 0)), constant_values=np.nan)[:-1])
    noise = _NOISE**2 + lone * day_wave(depth) ** 2
    patterns = _patterns(guess, latitude)
    scale = (patterns**2 @ spread**2).T / guess.error**2  # from °C² to the filter's own variances
    daily = np.ascontiguousarray(np.stack([(readings - guess.values).T, noise.T, scale.T]), np.float64)
    return Pulled(*_filter(daily, patterns, spread**2, kept).transpose(0, 2, 1))


def pull_from_others(
    found: Pulled,
    readings: np.ndarray,
    others: dict[float, np.ndarray],
    guess_at: Callable[[float], Guess],
    *,
    latitude: np.ndarray,
    depth: float,
) -> Pulled:
    """Until a site has `readings` at the depth itself, the nearest of the other depths that has one pulls."""
    unread = ~np.logical_or.accumulate(np.isfinite(readings))
    for other in sorted(others, key=lambda each: (abs(each - depth), each)):
        if (serves := unread & np.logical_or.accumulate(np.isfinite(others[other]))).any():
            there = pull(guess_at(other), others[other], latitude, other)
            share = np.exp(-abs(other - depth) / _SHARED_CM)
            left, later = (1 - share**2 * (1 - each) for each in (there.left, there.later))
            passed = Pulled(*share * np.array(there))._replace(left=left, later=later)
            hindsight = np.where(serves[-1], passed.hindsight, found.hindsight)
            found = Pulled(*np.where(serves, passed, found))._replace(hindsight=hindsight)
            unread &= ~serves
    return found


@njit(cache=True, nogil=True)
def _recent(values: np.ndarray) -> np.ndarray:
    out, mean = np.zeros_like(values), np.full(values.shape[1], np.nan)
    for day in range(len(values)):
        for site in range(values.shape[1]):
            value = values[day, site]
            if not np.isnan(value):
                mean[site] = value if np.isnan(mean[site]) else 0.85 * mean[site] + 0.15 * value
                out[day, site] = mean[site]
    return out


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def _filter(daily: np.ndarray, patterns: np.ndarray, variance: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """`learned` is the prior covariance less the present one, and so only fades between readings."""
    misses, noise, scale, kept_later = daily[0], daily[1], daily[2], kept**_LATER_DAYS
    out, gain = np.zeros((6, *misses.shape), np.float32), np.empty(_STATES)
    for site in range(len(misses)):
        state, shown, learned = np.zeros(_STATES), np.zeros(_STATES), np.zeros((_STATES, _STATES))
        first = 0
        while first < misses.shape[1] and np.isnan(misses[site, first]):
            first += 1
        out[3:5, site, :first] = 1
        for day in range(first, misses.shape[1]):
            pattern, miss, total = patterns[site, day], misses[site, day], noise[site, day] * scale[site, day]
            for a in range(_STATES):
                state[a] *= kept[a]
                gain[a] = variance[a] * pattern[a]
                for b in range(_STATES):
                    learned[a, b] *= kept[a] * kept[b]
                    gain[a] -= learned[a, b] * pattern[b]
                miss, total = miss - state[a] * pattern[a], total + gain[a] * pattern[a]
            if not np.isnan(miss):
                total = max(total, miss**2 * scale[site, day] / _WILD)
                for a in range(_STATES):
                    state[a] += gain[a] * miss / total
                    for b in range(_STATES):
                        learned[a, b] += gain[a] * gain[b] / total
            whole = now = later = 0.0
            for a in range(_STATES):
                if a < _LASTING:
                    shown[a] += _FOLLOWED_A_DAY * (state[a] - shown[a])
                out[0, site, day] += shown[a] * pattern[a]
                out[1 if a < _LASTING else 2, site, day] += (state[a] - shown[a]) * pattern[a]
                whole += variance[a] * pattern[a] ** 2
                for b in range(_STATES):
                    part = pattern[a] * learned[a, b] * pattern[b]
                    now, later = now + part, later + part * kept_later[a] * kept_later[b]
            out[3, site, day], out[4, site, day] = 1 - now / whole, 1 - later / whole
        for day in range(misses.shape[1]):
            for a in range(_LASTING - 1):
                out[5, site, day] += state[a] * patterns[site, day, a]
    return out
