"""Cells that are given by a longitude and latitude each, and grids about a rotated pole."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ....common.errors import InputError
from ....common.limits import MAX_CELLS
from ...core.grid import METRES_PER_DEGREE, WGS84, Grid
from ...core.sphere import on_sphere
from ...core.window import Window
from .order import LONE_CELL_DEGREES, CellOrder, cell_order, not_placed

_STRAIGHT = 0.02  # of a cell: how far a row or column may stray and still count as one


@dataclass(frozen=True)
class ScatteredOrder(CellOrder):
    """Its rows and columns are by cell, and -1 where the file has none."""

    resampled: bool

    @property
    def notes(self) -> tuple[str, ...]:
        text = "The input's grid is rotated or curved. Each cell of the maps takes the nearest of its cells."
        return (text,) if self.resampled else ()

    def covered(self) -> np.ndarray:
        return self.rows >= 0

    def stored(self, window: Window) -> Window:
        rows, columns = self.rows[window.slices], self.columns[window.slices]
        if not (there := rows >= 0).any():
            return Window(0, 1, 0, 1)
        return Window(rows[there].min(), rows.max() + 1, columns[there].min(), columns.max() + 1)

    def arranged(self, block: np.ndarray, window: Window, stored: Window) -> np.ndarray:
        rows, columns = self.rows[window.slices], self.columns[window.slices]
        picked = block[:, (rows - stored.top).clip(0), (columns - stored.left).clip(0)]
        return np.where(rows >= 0, picked, np.nan)


def is_rotated(crs: Any) -> bool:
    return crs.is_geographic and "DERIVINGCONVERSION" in crs.to_wkt(version="WKT2_2019")


def rotated_order(x: np.ndarray, y: np.ndarray, crs: Any, path: str) -> CellOrder:
    """A GeoTIFF cannot hold a rotated pole, so such a grid is resampled."""
    to_degrees = _to_degrees(crs.to_wkt(version="WKT2_2019"))
    lon, lat = to_degrees.transform(*np.meshgrid(x, y))
    return curved_order(lon, lat, None, path)


@lru_cache(maxsize=2)
def _to_degrees(wkt: str) -> Any:
    from pyproj import Transformer

    return Transformer.from_crs(wkt, "OGC:CRS84", always_xy=True)


def curved_order(lon: np.ndarray, lat: np.ndarray, crs: Any, path: str) -> CellOrder:
    """From arrays over the file's rows and columns. `crs` is a projection in which they may be regular."""
    degrees = np.array([lon, lat], np.float64)
    if not (order := _curved_order(degrees.tobytes(), degrees.shape, crs and crs.to_wkt())):
        raise not_placed(path)
    return order


@lru_cache(maxsize=2)  # every file of a folder has the same
def _curved_order(degrees: bytes, shape: tuple[int, ...], wkt: str | None) -> CellOrder | None:
    lon, lat = np.frombuffer(degrees).reshape(shape)
    if not (known := (np.abs(lat) <= 90) & (np.abs(lon) <= 360)).any():
        return None
    if known.all() and min(lon.shape) > 1:
        if order := _straight(np.unwrap(np.unwrap(lon, period=360), period=360, axis=0), lat, WGS84):
            return order
        if wkt and (order := _projected(lon, lat, wkt)):
            return order
    cells, points = np.argwhere(known), (_unbroken(lon[known]), lat[known])
    return _on_lattice(cells, *points) or (_nearest(cells, *points) if min(lon.shape) > 1 else None)


def _straight(x: np.ndarray, y: np.ndarray, crs: Any) -> CellOrder | None:
    axes = [np.linspace(each[:, 0].mean(), each[:, -1].mean(), each.shape[1]) for each in (x, y.T)]
    for values, axis in zip((x, y.T), axes, strict=True):
        if not np.abs(values - axis).max() < _STRAIGHT * abs(axis[1] - axis[0]):
            return None
    return cell_order(axes[0].round(5), axes[1].round(5), crs, None, "The input")


def _projected(lon: np.ndarray, lat: np.ndarray, wkt: str) -> CellOrder | None:
    from pyproj import Proj
    from rasterio.crs import CRS

    return _straight(*Proj(wkt)(lon, lat), CRS.from_wkt(wkt))


def _unbroken(lon: np.ndarray) -> np.ndarray:
    """From -180 to 180, or past 180 where that is the narrower."""
    return min((lon + 180) % 360 - 180, lon % 360, key=lambda each: round(np.ptp(each), 3))


def _grid(lon: np.ndarray, lat: np.ndarray, dx: float, dy: float) -> Grid:
    shape = round(np.ptp(lat) / dy) + 1, round(np.ptp(lon) / dx) + 1
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(f"On a regular grid the input would pass {MAX_CELLS:,} cells. Use a part of it.")
    return Grid(float(lon.min() - dx / 2), float(lat.max() + dy / 2), float(dx), float(dy), shape, WGS84)


def _on_lattice(cells: np.ndarray, lon: np.ndarray, lat: np.ndarray) -> CellOrder | None:
    """Land models such as JULES list only the land cells of a regular grid."""
    steps = []
    for values in (lon, lat):
        lines = np.unique(values.round(4))
        if (least := np.diff(lines).min(initial=360)) < 0.005:
            return None
        steps.append(np.ptp(lines) / max(1, np.round(np.diff(lines) / least).sum()))
        if steps[-1] and np.abs(((lines - lines[0]) / steps[-1] + 0.5) % 1 - 0.5).max() > _STRAIGHT:
            return None
    grid = _grid(lon, lat, *(step or max(steps) or LONE_CELL_DEGREES for step in steps))
    found = np.full((*grid.shape, 2), -1)
    found[grid.cells_at(lon, lat)[1:]] = cells
    return ScatteredOrder(grid, found[..., 0], found[..., 1], resampled=False)


def _nearest(cells: np.ndarray, lon: np.ndarray, lat: np.ndarray) -> CellOrder:
    from scipy.spatial import KDTree

    tree = KDTree(on_sphere(lon, lat))
    # To the nearest and the third nearest cell: the short and the long side of one.
    short, long = np.median(tree.query(tree.data[:: 1 + len(lon) // 1000], [2, 4])[0], axis=0)
    dy = float(f"{short * 1000 / METRES_PER_DEGREE:.2g}")
    grid = _grid(lon, lat, float(f"{dy / np.cos(np.radians(np.abs(lat).mean())):.2g}"), dy)
    centres = on_sphere(*map(np.ravel, grid.lon_lat()))
    at = tree.query(centres, distance_upper_bound=0.6 * np.hypot(short, long))[1]
    found = np.vstack([cells, [-1, -1]])[at].reshape(*grid.shape, 2)
    return ScatteredOrder(grid, found[..., 0], found[..., 1], resampled=True)
