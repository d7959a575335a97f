"""Past-only EEMD: each day's components come from the window that ends on that day."""

import numpy as np

from ...common.card import Card
from ..decompose.ensemble import Decomposition, decompose

_BATCH_VALUES = 500_000


def trailing_components(
    filled: np.ndarray, sites: np.ndarray, days: np.ndarray, card: Card, keep: int
) -> np.ndarray:
    """The last `keep` days of each component, as (pair, component, day), for pairs of site and day.

    Today's value is taken off the residue, so the components add up to the departure from today.
    """
    settings, window = Decomposition(**card.decomposition or {}), card.window
    out = np.empty((len(sites), settings.imfs + 1, keep), np.float32)
    back = np.arange(1 - window, 1)
    step = max(1, _BATCH_VALUES // window)
    for first in range(0, len(sites), step):
        batch = slice(first, first + step)
        windows = filled[sites[batch, None], np.maximum(days[batch, None] + back, 0)]
        out[batch] = decompose(windows - windows[:, -1:], settings)[:, :, -keep:]
    return out


def squash(values: np.ndarray) -> np.ndarray:
    """Leave ordinary values alone and tame the huge ones that a thaw gives after a quiet winter."""
    return values / np.sqrt(1 + np.abs(values) / 4)
