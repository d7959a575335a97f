"""What the default network knows beyond a site's own depth and the air: other depths, sky and snow.

As in `features`, nothing depends on a later day. What an input lacks is left at zero.
"""

from enum import IntEnum

import numpy as np
from numba import njit

from .columns import as_numbers
from .drivers import SKY, snow_cover
from .features import daily_change, ratio, tame
from .series import Series
from .sites import Sites


@as_numbers
class Level(IntEnum):
    """The columns for another depth."""

    KNOWN, DISTANCE, GAP, QUICK_GAP, SLOW_GAP, CHANGE_0, CHANGE_1, LIVELINESS, SIGN = range(9)


@as_numbers
class Sky(IntEnum):
    """The columns for each of `SKY`."""

    KNOWN, TODAY, YESTERDAY, LATELY = range(4)


_LEVEL, _SKY = len(Level), len(Sky)
ABOVE, BELOW, DEEPEST, FIRST_SKY = range(0, 4 * _LEVEL, _LEVEL)
SNOW_KNOWN, SNOW, TILT, LAST_TILT, CONTEXT_COUNT = range(FIRST_SKY + len(SKY) * _SKY, 3 * _LEVEL + 17)


def site_context(sites: Sites) -> np.ndarray | None:
    """Over (site, day, CONTEXT_COUNT); None where the input has none of it."""
    soil, levels, sky, snow, tilt = sites.soil, sites.levels, sites.sky, sites.snow, sites.tilt
    if not levels and not sky and snow is None:
        return None
    rows = np.zeros((*soil.filled.shape, CONTEXT_COUNT), np.float32)
    # Each day takes the depths that have a reading on it, so later ones overwrite earlier ones.
    above, below = sorted(cm for cm in levels if cm < 0), sorted(cm for cm in levels if cm > 0)
    series = {cm: Series.of(values.T) for cm, values in levels.items()}
    for first, order in ((ABOVE, above), (BELOW, below[::-1]), (DEEPEST, below)):
        for cm in order:
            _level_columns(soil, series[cm], np.log1p(abs(cm) / 10), rows[..., first : first + _LEVEL])
    for name, values in sky.items():
        first = FIRST_SKY + SKY.index(name) * _SKY
        _sky_columns(values, rows[..., first : first + _SKY])
    if snow is not None:
        rows[..., SNOW_KNOWN], rows[..., SNOW] = np.isfinite(snow), 2 * np.nan_to_num(snow_cover(snow))
    if tilt is not None:
        rows[..., TILT] = np.nan_to_num(tilt).clip(-4, 4)
        rows[:, 1:, LAST_TILT] = rows[:, :-1, TILT]
    return rows


@njit(cache=True, nogil=True, error_model="numpy")
def _level_columns(soil: Series, other: Series, distance: float, rows: np.ndarray) -> None:
    for site in range(len(rows)):
        quick = slow = quick_weight = slow_weight = 0.0
        differs = False  # a copy of the soil's own depth says nothing
        for day in range(rows.shape[1]):
            if other.age[site, day]:
                continue
            row, inverse = rows[site, day], 1 / soil.scale[site, day]
            gap = other.filled[site, day] - soil.filled[site, day]
            if not soil.age[site, day]:
                differs = differs or abs(gap * slow_weight - slow) > 0.01 * slow_weight
                quick, quick_weight = quick * 0.85 + gap, quick_weight * 0.85 + 1
                slow, slow_weight = slow * 0.97 + gap, slow_weight * 0.97 + 1
            if slow_weight < 5 or not differs:
                continue
            larger = 1 / max(soil.scale[site, day], other.scale[site, day])
            row[Level.KNOWN], row[Level.DISTANCE], row[Level.GAP] = 1, distance, tame(gap * larger / 2)
            row[Level.QUICK_GAP] = tame((gap - quick / quick_weight) * larger)
            row[Level.SLOW_GAP] = tame((gap - slow / slow_weight) * larger)
            # The difference in change says where heat is heading, and is small between close depths.
            for back in range(2):
                own = daily_change(soil, site, day - back) * inverse
                theirs = daily_change(other, site, day - back) / other.scale[site, day]
                row[Level.CHANGE_0 + back] = tame(2 * (theirs - own))
            row[Level.LIVELINESS] = ratio(other.scale[site, day], soil.scale[site, day])
            row[Level.SIGN] = other.filled[site, day] / (1 + abs(other.filled[site, day]))


@njit(cache=True, nogil=True, error_model="numpy")
def _sky_columns(values: np.ndarray, rows: np.ndarray) -> None:
    for site in range(len(rows)):
        total = weight = before = lately = 0.0
        for day in range(rows.shape[1]):
            anomaly = 0.0
            if not np.isnan(values[site, day]):
                total, weight = total * 0.95 + values[site, day], weight * 0.95 + 1
                anomaly = tame((values[site, day] - total / weight) / 3)
                row = rows[site, day]
                row[Sky.KNOWN], row[Sky.TODAY], row[Sky.YESTERDAY], row[Sky.LATELY] = (
                    1,
                    anomaly,
                    before,
                    lately,
                )
            before, lately = anomaly, 0.8 * lately + 0.4 * anomaly
