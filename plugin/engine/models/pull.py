"""Pulls an estimate to a site's own readings: a Kalman filter on their difference, run forwards only."""

from typing import NamedTuple

import numpy as np
from numba import njit

_LASTING, _STATES = 6, 7  # all but the last outlast a forecast
_FOLLOWED_A_DAY = 0.08  # of what the filter has learned and the history does not show yet
_WILD = 16  # a squared miss of more variances than this is doubted
_LATER_DAYS = 10


class Prior(NamedTuple):
    """How sites differ from an estimate, as spreads in °C. `benchmarks/column.py fit` measures it."""

    offset: float = 0.9
    season: float = 0.9  # for each 10 °C from the annual mean
    summer: float = 0.9  # the same above it alone, as bare or shaded ground shows
    frost: float = 1.0  # for each 5 °C below zero, which snow keeps off
    coupling: float = 0.4  # for each 2 °C from the last days' mean
    slow: float = 0.7
    quick: float = 0.6
    slow_days: float = 60
    quick_days: float = 4
    lasting_days: float = 3000
    noise: float = 0.1  # of a daily mean


PRIOR = Prior()
FADING = float(np.exp(-1 / PRIOR.quick_days))  # what is left of the quick part after a day


class Pulled(NamedTuple):
    """Over (day, site). The first three add up to each day's best shift, in °C."""

    followed: np.ndarray  # has no jumps, so that a model may rehearse on it
    lasting: np.ndarray
    fading: np.ndarray
    left: np.ndarray  # the share of the estimate's squared error that remains
    later: np.ndarray  # the same, once the fading part is gone
    hindsight: np.ndarray  # the shift by all that the last day knows to last


def _patterns(estimate: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """(site, day, state): what each state adds to each day."""
    known, values = np.isfinite(estimate), np.nan_to_num(estimate).astype(np.float64)
    usual = np.interp(np.abs(np.nan_to_num(latitude, nan=40)), (15, 70), (27, -1))  # counts as 60 days
    year = (60 * usual + values.cumsum(axis=0)) / (60 + known.cumsum(axis=0))
    season, one = (values - year) / 10, np.ones_like(values)
    lately = (values - _recent(np.ascontiguousarray(estimate, np.float64))) / 2
    columns = (one, season, np.maximum(season, 0), np.minimum(values, 0) / 5, lately, one, one)
    return np.stack([each.T for each in columns], -1)


def pull(
    estimate: np.ndarray, readings: np.ndarray, latitude: np.ndarray, depth: float, prior: Prior = PRIOR
) -> Pulled:
    """From arrays over (day, site)."""
    spread = np.array(prior[:_STATES], float)
    kept = np.exp(-1 / np.array([*[prior.lasting_days] * 5, prior.slow_days, prior.quick_days]))
    # A reading with none the day before may be of any hour, and the day's wave dies out with depth.
    lone = np.isnan(np.pad(readings, ((1, 0), (0, 0)), constant_values=np.nan)[:-1])
    noise = prior.noise**2 + lone * (1.5 * np.exp(-depth / 12)) ** 2
    misses, noise = (np.ascontiguousarray(each.T, np.float64) for each in (readings - estimate, noise))
    return Pulled(*_filter(misses, noise, _patterns(estimate, latitude), spread**2, kept).transpose(0, 2, 1))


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
def _filter(
    misses: np.ndarray, noise: np.ndarray, patterns: np.ndarray, variance: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    """`learned` is the prior covariance less the present one, and so only fades between readings."""
    out, gain = np.zeros((6, *misses.shape), np.float32), np.empty(_STATES)
    kept_later = kept**_LATER_DAYS
    for site in range(len(misses)):
        state, shown, learned = np.zeros(_STATES), np.zeros(_STATES), np.zeros((_STATES, _STATES))
        for day in range(misses.shape[1]):
            pattern, miss, total = patterns[site, day], misses[site, day], noise[site, day]
            for a in range(_STATES):
                state[a] *= kept[a]
                gain[a] = variance[a] * pattern[a]
                for b in range(_STATES):
                    learned[a, b] *= kept[a] * kept[b]
                    gain[a] -= learned[a, b] * pattern[b]
                miss, total = miss - state[a] * pattern[a], total + gain[a] * pattern[a]
            if not np.isnan(miss):
                total = max(total, miss**2 / _WILD)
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
