"""Leans a forecast towards persistence where a network has little to add: in the tropics, whose days
differ little and by chance, until the history is long enough to calibrate on."""

import numpy as np

from .series import Series

_TROPICS, _WARM, _YEAR = (24, 30), (15, 20), 365  # latitudes and °C over which it sets in
# By lead, the share of the change that is kept with no history at all.
_LEADS, _KEPT = (1, 2, 3, 5, 10, 21), (0.2, 0.5, 0.65, 0.65, 0.45, 0.3)


def kept_share(soil: Series, latitude: np.ndarray, days: np.ndarray, leads: int) -> np.ndarray:
    """Of a forecast's change from today, over (site, day, lead). An unknown latitude may be tropical."""
    tropical = np.nan_to_num(np.interp(np.abs(latitude), _TROPICS, (1, 0)), nan=0.5)[:, None]
    if not tropical.any():
        return np.ones((len(latitude), 1, 1), np.float32)
    young = np.clip(1 - soil.readings[:, days] / _YEAR, 0, 1)
    lean = (tropical * young * np.interp(soil.filled[:, days], _WARM, (0, 1))).astype(np.float32)
    return 1 - lean[..., None] * (1 - np.interp(np.arange(1, leads + 1), _LEADS, _KEPT)).astype(np.float32)
