"""The weather that moves soil temperature, in the forms that the default model reads."""

from collections.abc import Mapping

import numpy as np
from numba import njit

SKY = ("range", "rs", "rain")  # what tells a clear day from a dull or wet one
_HALF_COVER_CM = 5.0
_CM_A_MM = 0.5  # of settled snow, for its water
_MELT_CM_A_DEGREE_DAY = 1.5


def sky(weather: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Those of `SKY` that `guidance.DRIVERS` give, each scaled to vary by about 3 from day to day."""
    found = {}
    if "tmax" in weather and "tmin" in weather:
        spread = weather["tmax"] - weather["tmin"]
        found["range"] = np.where(spread >= 0, spread, np.nan)
    if "rs" in weather:
        found["rs"] = 0.6 * weather["rs"]
    if "precip" in weather:
        found["rain"] = 2 * np.sqrt(weather["precip"].clip(0, 100))
    return found


@njit(cache=True, nogil=True, inline="always")
def snow_next(depth: float, measured: float, air: float, precip: float) -> float:
    """A day's snow depth in cm: as measured, or else by what fell in frost and what melted."""
    if not np.isnan(measured):
        return max(measured, 0.0)
    if np.isnan(air):
        return depth * 0.9
    fallen = 0.0 if np.isnan(precip) else max(precip, 0.0) * _CM_A_MM * min(max((1.5 - air) / 3, 0.0), 1.0)
    return max(0.99 * depth + fallen - _MELT_CM_A_DEGREE_DAY * max(air, 0.0), 0.0)


@njit(cache=True, nogil=True)
def snow_depths(start: np.ndarray, measured: np.ndarray, air: np.ndarray, precip: np.ndarray) -> np.ndarray:
    """Over (series, day), from each series' depth at the `start`."""
    depths = np.empty(air.shape, np.float32)
    for i in range(len(air)):
        depth = start[i]
        for day in range(air.shape[1]):
            depth = depths[i, day] = snow_next(depth, measured[i, day], air[i, day], precip[i, day])
    return depths


def snow_cover(depth: np.ndarray) -> np.ndarray:
    """How far snow cuts the soil off from the air, from 0 to 1."""
    return depth / (depth + np.float32(_HALF_COVER_CM))
