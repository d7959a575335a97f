"""Adapts the default network to each site: a ridge regression on its own past misses.

Each site is fitted alone, so neither tiles nor the chosen area can change its forecast. With little
history the penalty keeps the correction near zero, and the network speaks for itself.
"""

import numpy as np
from numba import njit

from ..decompose.lanes import LANES, load, store
from .features import AIR, ANOMALY, CHANGES, MEANS, Features, refit_days
from .seasons import solve
from .series import Series

_SHARED = np.array([CHANGES, CHANGES + 1, MEANS, MEANS + 2, ANOMALY, AIR + 1, AIR + 4])
_HAS_NORMAL = ANOMALY + 5
_TERMS = 3 + len(_SHARED)
# The days of history that it takes to move a term half way: the network's change, its
# surroundings' share, the way to climatology, then the shared features.
_PRIOR_DAYS = np.array([400.0, 100.0, 80.0, *[600.0] * len(_SHARED)])
_PRIOR_GROWTH = 0.4  # a lead; longer forecasts overlap, so each past day tells less


class Calibration:
    def __init__(
        self,
        soil: Series,
        features: Features,
        change: np.ndarray,
        shift: np.ndarray,
        spread: np.ndarray,
        dates: np.ndarray,
        first: int,
    ) -> None:
        """`change`, `shift` and `spread` are scaled, over (site, day, lead). Fit from day `first`."""
        refits = refit_days(dates)
        self._refits = refits[max(0, np.searchsorted(refits, first, side="right") - 1) :]
        self._features, self._shift = features, shift
        self._weights = _fit(
            soil, soil.ready(), *features, change, shift, spread, self._refits, _PRIOR_DAYS, _PRIOR_GROWTH
        )

    def apply(self, change: np.ndarray, days: np.ndarray) -> np.ndarray:
        """The corrected change on `days`, each by the last fit up to it."""
        fit = np.searchsorted(self._refits, days, side="right") - 1
        return _apply(*self._features, change, self._shift, days, fit, self._weights)


@njit(cache=True, nogil=True, inline="always")
def _way_to_normal(has_normal: float, to_normal: float, change: float) -> float:
    """From the network's forecast to climatology's. It is bounded, since the scale is tiny in frozen soil."""
    return has_normal * min(max(to_normal - change, -5.0), 5.0)


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _fit(
    soil: Series,
    ready: np.ndarray,
    rows: np.ndarray,
    to_normal: np.ndarray,
    change: np.ndarray,
    shift: np.ndarray,
    spread: np.ndarray,
    refits: np.ndarray,
    prior: np.ndarray,
    growth: float,
) -> np.ndarray:
    """Day by day, each lead takes in the forecast that fell due. The leads run side by side, a lane each."""
    sites, _, leads = change.shape
    weights, size = np.zeros((sites, len(refits), leads, _TERMS)), _TERMS + 1
    terms, trust = (
        np.zeros((size, LANES), np.float32),
        np.zeros((1, LANES), np.float32),
    )  # the last term is the miss
    work, right = np.empty((_TERMS, _TERMS)), np.empty(_TERMS)
    for site in range(sites):
        gram, count, today = np.zeros((size * size, LANES), np.float32), np.zeros((2, leads)), 0
        for fit, refit in enumerate(refits):
            while today <= refit:
                outcome = soil.observed[site, today]
                for lead in range(leads):
                    day, trust[0, lead] = today - lead - 1, 0
                    if day < 0 or not ready[site, day] or np.isnan(outcome):
                        continue
                    terms[0, lead], terms[1, lead] = change[site, day, lead], shift[site, day, lead]
                    terms[2, lead] = _way_to_normal(
                        rows[site, day, _HAS_NORMAL],
                        to_normal[site, day, lead],
                        terms[0, lead] + terms[1, lead],
                    )
                    for k in range(len(_SHARED)):
                        terms[3 + k, lead] = rows[site, day, _SHARED[k]]
                    miss = (
                        (outcome - soil.filled[site, day]) / soil.scale[site, day]
                        - terms[0, lead]
                        - terms[1, lead]
                    )
                    terms[_TERMS, lead] = miss
                    # A wild miss, such as a thaw or a sensor's fault, must not steer the fit.
                    trust[0, lead] = 1 / (spread[site, day, lead] ** 2 + miss * miss * np.float32(0.04))
                    count[0, lead] += 1
                    count[1, lead] += rows[site, day, _HAS_NORMAL]
                for i in range(size):
                    weighted = load(trust, 0) * load(terms, i)
                    for j in range(i + 1):
                        store(gram, i * size + j, load(gram, i * size + j) + weighted * load(terms, j))
                today += 1
            for lead in range(leads):
                if count[0, lead]:
                    for i in range(_TERMS):
                        for j in range(i + 1):
                            work[i, j] = gram[i * size + j, lead]
                        days = max(count[1 if i == 2 else 0, lead], 1)  # climatology needs a year first
                        # The floor holds back a term that has hardly varied yet.
                        work[i, i] += prior[i] * (1 + growth * lead) * (work[i, i] / days + 0.02)
                        right[i] = gram[_TERMS * size + i, lead]
                    solve(work, right, weights[site, fit, lead])
    return weights


@njit(cache=True, nogil=True)
def _apply(
    rows: np.ndarray,
    to_normal: np.ndarray,
    change: np.ndarray,
    shift: np.ndarray,
    days: np.ndarray,
    fit: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    out = np.empty_like(change)
    for site in range(len(change)):
        for i, day in enumerate(days):
            for lead in range(change.shape[2]):
                total = change[site, i, lead] + shift[site, day, lead]
                way = _way_to_normal(rows[site, day, _HAS_NORMAL], to_normal[site, day, lead], total)
                if fit[i] >= 0:
                    w = weights[site, fit[i], lead]
                    total += w[0] * change[site, i, lead] + w[1] * shift[site, day, lead]
                    total += w[2] * way
                    for k in range(len(_SHARED)):
                        total += w[3 + k] * rows[site, day, _SHARED[k]]
                out[site, i, lead] = total
    return out
