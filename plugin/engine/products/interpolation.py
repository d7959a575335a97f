"""From stations to a grid, with the error that interpolating adds."""

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.spatial import KDTree

from ...common.errors import InputError
from ..core.grid import WGS84, Grid

EARTH_KM, KM_A_DEGREE = 6371.0, 111.2
MIN_STATIONS, MAX_CELLS, FARTHEST_KM = 4, 4_000_000, 150.0
_NEIGHBOURS = 8


def on_sphere(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Points in km, so that distances hold near the poles and across 180°."""
    lon, lat = np.radians(lon).ravel(), np.radians(lat).ravel()
    return EARTH_KM * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1)


def nearest(
    stations: np.ndarray, points: np.ndarray, skip: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's neighbours, their inverse-square weights and the distance to the first."""
    distance, index = KDTree(stations).query(
        points, range(1 + skip, min(_NEIGHBOURS + skip, len(stations)) + 1)
    )
    weights = 1 / np.maximum(distance, 0.001) ** 2
    return index, weights / weights.sum(axis=1, keepdims=True), distance[:, 0]


def interpolate(
    places: pd.DataFrame,
    forecast: np.ndarray,
    error: np.ndarray,
    cell_km: float | None,
    reach_km: float | None,
) -> tuple[Grid, np.ndarray, np.ndarray, float]:
    """Forecast and error over (lead, row, column) from (lead, station), and their reach in km.

    Each station is predicted from the others. Those misses, as a function of the distance to the
    nearest station, are the interpolation's own error, which is added to the forecast's.
    """
    usable = np.isfinite(forecast).all(axis=0) & places.lat.notna().to_numpy()
    lon, lat, forecast, error = (
        places.lon.to_numpy()[usable],
        places.lat.to_numpy()[usable],
        forecast[:, usable],
        error[:, usable],
    )
    points = on_sphere(lon, lat)
    if len(np.unique(points, axis=0)) < MIN_STATIONS:
        raise InputError(
            f"Rasters need forecasts at {MIN_STATIONS} different places or more, to measure their own "
            "error. Turn them off."
        )
    index, weights, gap = nearest(points, points, skip=1)
    misses = ((forecast[:, index] * weights).sum(axis=2) - forecast) ** 2
    growth = np.array([nnls(np.stack([np.ones_like(gap), gap], axis=1), lead)[0] for lead in misses])
    reach = reach_km or min(FARTHEST_KM, 1.5 * float(np.median(gap[gap > 0])))
    grid = _grid_around(lon, lat, reach, cell_km)
    index, weights, gap = nearest(points, on_sphere(*grid.lon_lat()))
    near = gap <= max(reach, 0.71 * grid.dy * KM_A_DEGREE)  # a station's own cell always counts
    index, weights, gap = index[near], weights[near], gap[near]
    values = np.full((2, len(forecast), near.size), np.nan, np.float32)
    for lead, (constant, slope) in enumerate(growth):
        values[0, lead, near] = (forecast[lead, index] * weights).sum(axis=1)
        values[1, lead, near] = np.sqrt(
            (error[lead, index] ** 2 * weights).sum(axis=1) + constant + slope * gap
        )
    shaped = values.reshape(2, -1, *grid.shape)
    return grid, shaped[0], shaped[1], reach


def _grid_around(lon: np.ndarray, lat: np.ndarray, reach_km: float, cell_km: float | None) -> Grid:
    lon = min(lon, lon % 360, key=np.ptp)
    margin = reach_km / KM_A_DEGREE
    south, north = max(lat.min() - margin, -90), min(lat.max() + margin, 90)
    wide = margin / max(np.cos(np.radians(np.abs(lat).max())), 0.1)
    west, east = lon.min() - wide, lon.max() + wide
    cell = cell_km / KM_A_DEGREE if cell_km else max(east - west, north - south) / 400
    shape = int(np.ceil((north - south) / cell)), int(np.ceil((east - west) / cell))
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(f"The rasters would have over {MAX_CELLS:,} cells. Choose larger cells.")
    return Grid(float(west), float(north), float(cell), float(cell), shape, WGS84)
