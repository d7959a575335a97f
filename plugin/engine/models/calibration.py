"""Adapts the default network to each site: a ridge regression on its own past misses.

Each site is fitted alone, so neither tiles nor the chosen area can change its forecast. With little
history the penalty keeps the correction near zero, and the network speaks for itself.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..decompose.lanes import LANES, load, store
from .features import Feature, Features, refit_days
from .seasons import solve
from .series import Series

_SHARED = np.array(
    [
        *(Feature.CHANGE_0, Feature.CHANGE_1, Feature.MEAN_3, Feature.MEAN_15),
        *(Feature.ANOMALY, Feature.QUICK_AIR_GAP, Feature.AIR_CHANGE_0),
    ]
)
_CHANGE, _SHIFT, _WAY, _FIRST_SHARED = range(4)  # the terms of the regression
_TERMS = _MISS = _FIRST_SHARED + len(_SHARED)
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
    weights: np.ndarray  # (site, refit, lead, term)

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
        return _apply(self, change, days, np.searchsorted(self.refits, days, side="right") - 1)


@njit(cache=True, nogil=True, inline="always")
def _way_to_normal(has_normal: float, to_normal: float, change: float) -> float:
    """From the network's forecast to climatology's. It is bounded, since the scale is tiny in frozen soil."""
    return has_normal * min(max(to_normal - change, -5.0), 5.0)


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _fit(soil: Series, ready: np.ndarray, features: Features, guess: Guess, refits: np.ndarray) -> np.ndarray:
    """Day by day, each lead takes in the forecast that fell due. The leads run side by side, a lane each."""
    (rows, to_normal), (change, shift, spread, every) = features, guess
    sites, _, leads = change.shape
    weights, size = np.zeros((sites, len(refits), leads, _TERMS)), _TERMS + 1
    terms, trust = np.zeros((size, LANES), np.float32), np.zeros((1, LANES), np.float32)
    prior = _PRIOR_DAYS / every
    work, right = np.empty((_TERMS, _TERMS)), np.empty(_TERMS)
    for site, start in np.ndindex(sites, -(-leads // LANES)):
        gram, today = np.zeros((size * size, LANES), np.float32), 0
        cases, with_normal = np.zeros(LANES), np.zeros(LANES)
        lanes = min(LANES, leads - start * LANES)
        for fit, refit in enumerate(refits):
            while today <= refit:
                outcome = soil.observed[site, today]
                for lane in range(lanes):
                    lead = start * LANES + lane
                    day, trust[0, lane] = today - lead - 1, 0
                    if day < 0 or not ready[site, day] or np.isnan(outcome + change[site, day, lead]):
                        continue
                    has_normal = rows[site, day, Feature.HAS_NORMAL]
                    own, around = change[site, day, lead], shift[site, day, lead]
                    terms[_CHANGE, lane], terms[_SHIFT, lane] = own, around
                    terms[_WAY, lane] = _way_to_normal(has_normal, to_normal[site, day, lead], own + around)
                    for k in range(len(_SHARED)):
                        terms[_FIRST_SHARED + k, lane] = rows[site, day, _SHARED[k]]
                    miss = (outcome - soil.filled[site, day]) / soil.scale[site, day] - own - around
                    terms[_MISS, lane] = miss
                    # A wild miss, such as a thaw or a sensor's fault, must not steer the fit.
                    trust[0, lane] = 1 / (spread[site, day, lead] ** 2 + miss * miss * np.float32(0.04))
                    cases[lane] += 1
                    with_normal[lane] += has_normal
                for i in range(size):
                    weighted = load(trust, 0) * load(terms, i)
                    for j in range(i + 1):
                        store(gram, i * size + j, load(gram, i * size + j) + weighted * load(terms, j))
                today += 1
            for lane in range(lanes):
                if cases[lane]:
                    lead = start * LANES + lane
                    for i in range(_TERMS):
                        for j in range(i + 1):
                            work[i, j] = gram[i * size + j, lane]
                        days = max(with_normal[lane] if i == _WAY else cases[lane], 1)
                        # The floor holds back a term that has hardly varied yet.
                        work[i, i] += prior[i] * (1 + _PRIOR_GROWTH * lead) * (work[i, i] / days + 0.02)
                        right[i] = gram[_MISS * size + i, lane]
                    solve(work, right, weights[site, fit, lead])
    return weights


@njit(cache=True, nogil=True)
def _apply(calibration: Calibration, change: np.ndarray, days: np.ndarray, fit: np.ndarray) -> np.ndarray:
    (rows, to_normal), shift, _, weights = calibration
    out = np.empty_like(change)
    for site in range(len(change)):
        for i, day in enumerate(days):
            for lead in range(change.shape[2]):
                total = change[site, i, lead] + shift[site, day, lead]
                way = _way_to_normal(rows[site, day, Feature.HAS_NORMAL], to_normal[site, day, lead], total)
                if fit[i] >= 0:
                    w = weights[site, fit[i], lead]
                    total += w[_CHANGE] * change[site, i, lead] + w[_SHIFT] * shift[site, day, lead]
                    total += w[_WAY] * way
                    for k in range(len(_SHARED)):
                        total += w[_FIRST_SHARED + k] * rows[site, day, _SHARED[k]]
                out[site, i, lead] = total
    return out
