"""Adapts the default network to each site: a ridge regression on its own past misses.

Each site is fitted alone, so neither tiles nor the chosen area can change its forecast. With little
history the penalty keeps the correction near zero, and the network speaks for itself.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..decompose.lanes import LANES, load, store
from .features import Feature, Features, refit_days
from .series import Series

_SHARED = np.array(
    [
        *(Feature.CHANGE_0, Feature.CHANGE_1, Feature.MEAN_3, Feature.MEAN_15),
        *(Feature.ANOMALY, Feature.QUICK_AIR_GAP, Feature.AIR_CHANGE_0),
    ]
)
_CHANGE, _SHIFT, _WAY, _FIRST_SHARED = range(4)  # the terms of the regression
_SHARED_COUNT = len(_SHARED)
_TERMS = _MISS = _FIRST_SHARED + _SHARED_COUNT
_SIZE = _TERMS + 1
# The days of history that it takes to move a term half way: the network's change, its
# surroundings' share, the way to climatology, then the shared features.
_PRIOR_DAYS = np.array([400.0, 100.0, 80.0, *[600.0] * len(_SHARED)])
_PRIOR_GROWTH = 0.4  # a lead; longer forecasts overlap, so each past day tells less


class Guess(NamedTuple):
    """What the networks say, scaled, over (site, day, lead)."""

    change: np.ndarray  # NaN on days that were not forecast
    shift: np.ndarray  # by the surroundings
    spread: np.ndarray
    every: int = 1  # days from one guess to the next; each then counts for that many


class Calibration(NamedTuple):
    features: Features
    shift: np.ndarray
    refits: np.ndarray
    weights: np.ndarray  # (site, term, refit, lead)

    @classmethod
    def fit(
        cls, soil: Series, features: Features, guess: Guess, dates: np.ndarray, first: int
    ) -> "Calibration":
        """For the days from `first` on."""
        refits = refit_days(dates)
        refits = refits[max(0, np.searchsorted(refits, first, side="right") - 1) :]
        return cls(features, guess.shift, refits, _fit(soil, soil.ready(), features, guess, refits))

    def apply(self, change: np.ndarray, days: np.ndarray) -> np.ndarray:
        """The corrected change on `days`, each by the last fit up to it."""
        fits = np.searchsorted(self.refits, days, side="right") - 1
        return _apply(self, np.ascontiguousarray(change), days, fits)


@njit(cache=True, nogil=True, inline="always")
def _way_to_normal(has_normal: float, to_normal: float, change: float) -> float:
    """From the network's forecast to climatology's. It is bounded, since the scale is tiny in frozen soil."""
    return has_normal * min(max(to_normal - change, -5.0), 5.0)


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _fit(soil: Series, ready: np.ndarray, features: Features, guess: Guess, refits: np.ndarray) -> np.ndarray:
    """Day by day, each lead takes in the forecast that fell due. The leads run side by side, a lane each."""
    (rows, to_normal), (change, shift, spread, every) = features, guess
    observed, filled, scale = soil.observed, soil.filled, soil.scale
    sites, _, leads = change.shape
    weights = np.empty((sites, _TERMS, len(refits), leads))
    terms, trust = np.zeros((_SIZE, LANES), np.float32), np.zeros((1, LANES), np.float32)
    systems, counts = np.zeros((_SIZE, _SIZE, len(refits) * leads)), np.zeros((2, len(refits) * leads))
    for site in range(sites):
        for start in range(0, leads, LANES):
            gram, today = np.zeros((_SIZE * _SIZE, LANES), np.float32), 0
            cases, with_normal = np.zeros(LANES, np.float32), np.zeros(LANES, np.float32)
            lanes = min(LANES, leads - start)
            for fit, refit in enumerate(refits):
                while today <= refit:
                    outcome = observed[site, today]
                    for lane in range(min(lanes, today - start)):
                        lead, day = np.uintp(start + lane), np.uintp(today - start - lane - 1)
                        own, around = change[site, day, lead], shift[site, day, lead]
                        if not ready[site, day] or np.isnan(outcome + own):
                            trust[0, lane] = 0
                            continue
                        has_normal = rows[site, day, Feature.HAS_NORMAL]
                        way = _way_to_normal(has_normal, to_normal[site, day, lead], own + around)
                        miss = (outcome - filled[site, day]) / scale[site, day] - own - around
                        terms[_CHANGE, lane], terms[_SHIFT, lane] = own, around
                        terms[_WAY, lane], terms[_MISS, lane] = way, miss
                        for k in range(_SHARED_COUNT):
                            terms[_FIRST_SHARED + k, lane] = rows[site, day, _SHARED[k]]
                        # A wild miss, such as a thaw or a sensor's fault, must not steer the fit.
                        doubt = spread[site, day, lead] ** 2 + miss * miss * np.float32(0.04)
                        trust[0, lane] = np.float32(1) / doubt
                        cases[lane] += np.float32(1)
                        with_normal[lane] += has_normal
                    for i in range(_SIZE):
                        weighted = load(trust, 0) * load(terms, i)
                        for j in range(i + 1):
                            store(gram, i * _SIZE + j, load(gram, i * _SIZE + j) + weighted * load(terms, j))
                    today += 1
                for lane in range(lanes):
                    at = np.uintp(fit * leads + start + lane)
                    counts[0, at], counts[1, at] = cases[lane], with_normal[lane]
                    for i in range(_SIZE):
                        for j in range(i + 1):
                            systems[i, j, at] = gram[i * _SIZE + j, lane]
            trust[:] = 0
        _penalise(systems, counts, leads, every)
        _solve_all(systems, weights[site].reshape(_TERMS, -1))
    return weights


@njit(cache=True, nogil=True, error_model="numpy")
def _penalise(systems: np.ndarray, counts: np.ndarray, leads: int, every: int) -> None:
    growth = (1 + _PRIOR_GROWTH * (np.arange(systems.shape[2]) % leads)) / every
    for i in range(_TERMS):
        squares, days = systems[i, i], counts[1 if i == _WAY else 0]
        for n in range(len(squares)):
            # The floor holds back a term that has hardly varied yet.
            squares[n] += _PRIOR_DAYS[i] * growth[n] * (squares[n] / max(days[n], 1) + 0.02)


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _solve_all(systems: np.ndarray, out: np.ndarray) -> None:
    """As `seasons.solve`, but for many systems side by side on the last axis, which is several times as fast.

    The row after each lower triangle is its right side.
    """
    size, count = out.shape
    for j in range(size):
        for i in range(j, size + 1):
            for k in range(j):
                for n in range(count):
                    systems[i, j, n] -= systems[i, k, n] * systems[j, k, n]
        for n in range(count):
            systems[j, j, n] = 1 / np.sqrt(systems[j, j, n])
        for i in range(j + 1, size + 1):
            for n in range(count):
                systems[i, j, n] *= systems[j, j, n]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            for n in range(count):
                systems[size, i, n] -= systems[k, i, n] * out[k, n]
        for n in range(count):
            out[i, n] = systems[size, i, n] * systems[i, i, n]


@njit(cache=True, nogil=True, fastmath={"contract"})
def _apply(calibration: Calibration, change: np.ndarray, days: np.ndarray, fits: np.ndarray) -> np.ndarray:
    (rows, to_normal), shift, _, weights = calibration
    out = np.empty_like(change)
    for site in range(len(change)):
        for i in range(len(days)):
            day, fit = np.uintp(days[i]), fits[i]
            has_normal = rows[site, day, Feature.HAS_NORMAL]
            for lead in range(change.shape[2]):
                own, around = change[site, i, lead], shift[site, day, lead]
                total = np.float64(own + around)
                if fit >= 0:
                    way = _way_to_normal(has_normal, to_normal[site, day, lead], own + around)
                    total += (
                        weights[site, _CHANGE, fit, lead] * own + weights[site, _SHIFT, fit, lead] * around
                    )
                    total += weights[site, _WAY, fit, lead] * way
                    for k in range(_SHARED_COUNT):
                        total += weights[site, _FIRST_SHARED + k, fit, lead] * rows[site, day, _SHARED[k]]
                out[site, i, lead] = total
    return out
