"""From stations to a grid, with the error that interpolating adds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError, hint, name_some
from ...common.limits import MAX_INTERPOLATED_CELLS
from ...jobs.forecasts import Forecast
from ..core.grid import WGS84, Grid
from ..core.places import Stations
from ..core.sphere import Neighbours, nearest, on_sphere

KM_A_DEGREE, MIN_STATIONS, FARTHEST_KM = 111.2, 4, 150.0
_USUAL_LAPSE, _LAPSE_SPREAD = -0.005, 0.002  # °C a metre


class Interpolated(NamedTuple):
    grid: Grid
    forecast: np.ndarray
    error: np.ndarray
    reach: float  # km
    lapse: float | None  # °C a metre up, where a terrain was given


def interpolate(
    places: Stations,
    forecast: np.ndarray,
    error: np.ndarray,
    job: Forecast,
    terrain: Callable[[Grid], np.ndarray | None],
) -> Interpolated:
    """Forecast and error over (lead, row, column) from (lead, station), and their reach in km.

    Each station is predicted from the others. Those misses, as a function of the distance to the
    nearest station, are the interpolation's own error, which is added to the forecast's.
    """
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
    reach = job.reach or min(FARTHEST_KM, 1.5 * float(np.median(others.gap[others.gap > 0])))
    grid = _grid_around(lon, lat, reach, job.cell)
    around = nearest(points, on_sphere(*grid.lon_lat()))
    near = around.gap <= max(reach, 0.71 * grid.dy * KM_A_DEGREE)  # a station's own cell always counts
    around = Neighbours(*(values[near] for values in around))
    # How far each station, and each cell, lies above the stations that it is predicted from.
    station_rise, cell_rise, heights = np.zeros(len(lon)), np.full(near.sum(), np.nan), terrain(grid)
    if heights is not None:
        own = _station_heights(Stations(places.frame[usable]), grid, heights)
        station_rise, cell_rise = own - others.mean(own), heights.ravel()[near] - around.mean(own)
    means, errors = np.full((2, len(forecast), near.size), np.nan, np.float32)
    flat, lapses = np.isnan(cell_rise), []
    for lead, values in enumerate(forecast):
        misses, rise = values - others.mean(values), np.nan_to_num(cell_rise)
        lapse, doubt = _lapse_rate(misses, station_rise)
        plain, left = (
            _growth(each, others.gap, around.gap) for each in (misses, misses - lapse * station_rise)
        )
        means[lead, near] = around.mean(values) + lapse * rise
        added = np.where(flat, plain, left + (doubt * rise) ** 2)
        errors[lead, near] = np.sqrt(around.mean(error[lead] ** 2) + added)
        lapses.append(lapse)
    means, errors = (each.reshape(-1, *grid.shape) for each in (means, errors))
    return Interpolated(grid, means, errors, reach, None if heights is None else float(np.mean(lapses)))


def _growth(misses: np.ndarray, gaps: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The squared miss to expect `at` distances from the nearest station."""
    from scipy.optimize import nnls

    constant, slope = nnls(np.stack([np.ones_like(gaps), gaps], axis=1), misses**2)[0]
    return constant + slope * at


def _lapse_rate(misses: np.ndarray, rise: np.ndarray) -> tuple[float, float]:
    """In °C a metre, with its error. Stations of much the same height leave it at the usual one."""
    noise = max(float(np.mean((misses - _USUAL_LAPSE * rise) ** 2)), 0.25)
    precision = rise @ rise / noise + _LAPSE_SPREAD**-2
    return (misses @ rise / noise + _USUAL_LAPSE / _LAPSE_SPREAD**2) / precision, precision**-0.5


def _station_heights(places: Stations, grid: Grid, terrain: np.ndarray) -> np.ndarray:
    """Their own, or else the terrain's there."""
    on_grid, rows, columns = grid.cells_at(*map(np.ravel, places.lon_lat()))
    ground, own = np.full(len(on_grid), np.nan), places.heights
    ground[on_grid] = terrain[rows, columns]
    if np.isnan(terrain).all() or (lacking := np.isnan(own) & np.isnan(ground)).any():
        at = "any station" if np.isnan(terrain).all() else name_some(np.array(places.ids)[lacking].tolist())
        raise InputError(
            f"The terrain has no height at {at}. Pick one that covers the stations{hint('terrain')}."
        )
    both = (own > 100) & (ground > 100)
    if both.any() and not 0.5 < (ratio := np.median(ground[both] / own[both])) < 2:
        raise InputError(
            f"The terrain is {ratio:.1f} times as high as the stations that stand on it. Give both in metres."
        )
    return np.where(np.isnan(own), ground, own)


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
