"""How warm a day can be for its place and season. What lies above that is in °F."""

import numpy as np

from ...core.calendar import day_of_year, day_range

# By latitude, in °C: the yearly mean and swing of the hottest bare ground, with a margin.
_LATITUDES, _MEANS, _SWINGS = (0, 15, 33, 45, 55, 70), (42, 42, 38, 31, 26, 21), (3, 7, 13, 14, 11, 11)
_HOTTEST_DAY = 200
ANYWHERE = 50.0  # no daily mean on Earth is far above it


def ceiling(latitude: np.ndarray, days: np.ndarray) -> np.ndarray:
    """For daily means, over (day, site). It is ANYWHERE for a site whose latitude is NaN."""
    mean, swing = (np.interp(np.abs(latitude), _LATITUDES, each) for each in (_MEANS, _SWINGS))
    summer = np.cos(2 * np.pi * (day_of_year(days) - _HOTTEST_DAY) / 365).astype(np.float32)
    limit = mean.astype(np.float32) + summer[:, None] * (swing * np.sign(latitude)).astype(np.float32)
    return np.where(np.isnan(latitude), np.float32(ANYWHERE), limit)


def yearly_ceiling(latitude: np.ndarray) -> np.ndarray:
    """Over (day of the year, site)."""
    return ceiling(latitude, day_range(np.datetime64("2001-01-01"), np.datetime64("2001-12-31")))
