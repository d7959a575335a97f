"""Weighs the guided network's correction once more: by its range, and by each site's past misses."""

import numpy as np
from numba import njit

_DAY_LEFT = 0.5 ** (1 / 50)
_PRIOR_DAYS, _PRIOR_GROWTH = 35.0, 0.4  # as in `calibration`
_FAR_LEADS, _FAR_DOUBT = (9, 20), (0, 0.6)


def tapered(correction: np.ndarray, recent_trust: np.ndarray) -> np.ndarray:
    """Far ahead the network makes too much of guidance that is hardly trusted, and could lose to none."""
    doubt = np.interp(np.arange(1, correction.shape[2] + 1), _FAR_LEADS, _FAR_DOUBT).astype(np.float32)
    return correction * (1 - doubt * (1 - recent_trust).clip(0))


@njit(cache=True, nogil=True, error_model="numpy")
def reweighed(correction: np.ndarray, spread: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The guidance's `correction` with an offset and a gain, fitted to the forecasts that had fallen due.

    Arrays are (site, day, lead) on days in a row. `wanted` is what the unguided forecast missed by.
    """
    out = correction.copy()
    for site, lead in np.ndindex(len(out), out.shape[2]):
        prior = _PRIOR_DAYS * (1 + _PRIOR_GROWTH * lead)
        count = total = squares = missed = together = 0.0
        for day in range(lead + 1, out.shape[1]):
            count, total, squares = count * _DAY_LEFT, total * _DAY_LEFT, squares * _DAY_LEFT
            missed, together, due = missed * _DAY_LEFT, together * _DAY_LEFT, day - lead - 1
            said = correction[site, due, lead] / spread[site, due, lead]
            miss = wanted[site, due, lead] / spread[site, due, lead] - said
            if not np.isnan(miss):
                miss = min(max(miss, -3.0), 3.0)
                count, total, squares = count + 1, total + said, squares + said * said
                missed, together = missed + miss, together + said * miss
            # The gain is learned as fast whether the guidance says much or little.
            days, spans = count + prior, squares + prior * (squares + 1) / (count + 1)
            size = days * spans - total * total
            offset, gain = (
                (spans * missed - total * together) / size,
                (days * together - total * missed) / size,
            )
            out[site, day, lead] += offset * spread[site, day, lead] + gain * correction[site, day, lead]
    return out
