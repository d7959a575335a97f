"""From stations to a grid, with the error that interpolating adds."""

from typing import NamedTuple

import numpy as np

from ...common.errors import InputError
from ...common.limits import MAX_INTERPOLATED_CELLS
from ..core.grid import WGS84, Grid
from ..core.places import Places
from ..core.sphere import Neighbours, nearest, on_sphere

KM_A_DEGREE, MIN_STATIONS, FARTHEST_KM = 111.2, 4, 150.0


class Interpolated(NamedTuple):
    grid: Grid
    forecast: np.ndarray
    error: np.ndarray
    reach: float  # km


def interpolate(
    places: Places, forecast: np.ndarray, error: np.ndarray, cell_km: float | None, reach_km: float | None
) -> Interpolated:
    """Forecast and error over (lead, row, column) from (lead, station), and their reach in km.

    Each station is predicted from the others. Those misses, as a function of the distance to the
    nearest station, are the interpolation's own error, which is added to the forecast's.
    """
    from scipy.optimize import nnls

    lon, lat = map(np.ravel, places.lon_lat())
    usable = np.isfinite(forecast).all(axis=0) & np.isfinite(lat)
    lon, lat, forecast, error = (values[..., usable] for values in (lon, lat, forecast, error))
    points = on_sphere(lon, lat)
    if len(np.unique(points, axis=0)) < MIN_STATIONS:
        raise InputError(
            f"Rasters need forecasts at {MIN_STATIONS} different places or more, to measure their own "
            "error. Turn them off."
        )
    others = nearest(points, points, skip=1)
    misses, gap = (others.mean(forecast) - forecast) ** 2, others.gap
    growth = np.array([nnls(np.stack([np.ones_like(gap), gap], axis=1), lead)[0] for lead in misses])
    reach = reach_km or min(FARTHEST_KM, 1.5 * float(np.median(gap[gap > 0])))
    grid = _grid_around(lon, lat, reach, cell_km)
    around = nearest(points, on_sphere(*grid.lon_lat()))
    near = around.gap <= max(reach, 0.71 * grid.dy * KM_A_DEGREE)  # a station's own cell always counts
    around = Neighbours(*(values[near] for values in around))
    means, errors = np.full((2, len(forecast), near.size), np.nan, np.float32)
    for lead, (constant, slope) in enumerate(growth):
        means[lead, near] = around.mean(forecast[lead])
        errors[lead, near] = np.sqrt(around.mean(error[lead] ** 2) + constant + slope * around.gap)
    return Interpolated(grid, means.reshape(-1, *grid.shape), errors.reshape(-1, *grid.shape), reach)


def _grid_around(lon: np.ndarray, lat: np.ndarray, reach_km: float, cell_km: float | None) -> Grid:
    lon = min(lon, lon % 360, key=np.ptp)
    margin = reach_km / KM_A_DEGREE
    south, north = max(lat.min() - margin, -90), min(lat.max() + margin, 90)
    wide = margin / max(np.cos(np.radians(np.abs(lat).max())), 0.1)
    west, east = lon.min() - wide, lon.max() + wide
    cell = cell_km / KM_A_DEGREE if cell_km else max(east - west, north - south) / 400
    shape = int(np.ceil((north - south) / cell)), int(np.ceil((east - west) / cell))
    if shape[0] * shape[1] > MAX_INTERPOLATED_CELLS:
        raise InputError(
            f"The rasters would have over {MAX_INTERPOLATED_CELLS:,} cells. Choose larger cells."
        )
    return Grid(float(west), float(north), float(cell), float(cell), shape, WGS84)
