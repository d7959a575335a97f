"""A regular grid, always north up and west to east."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from rasterio import warp
from rasterio.crs import CRS
from rasterio.transform import Affine

from .window import Window

WGS84 = CRS.from_epsg(4326)
METRES_PER_DEGREE = 111_000
_PLACES = 8  # decimals of a cell, so that a point on an edge falls the same way whatever the corner
_NO_VALUE = np.int32(1 - 2**31)  # as NetCDF marks it; of a CRS only the attributes count
_AXES = {
    "latitude": {"units": "degrees_north", "standard_name": "latitude"},
    "longitude": {"units": "degrees_east", "standard_name": "longitude"},
    "y": {"standard_name": "projection_y_coordinate"},
    "x": {"standard_name": "projection_x_coordinate"},
}


@dataclass(frozen=True)
class Grid:
    west: float
    north: float
    dx: float
    dy: float
    shape: tuple[int, int]
    crs: CRS

    @property
    def transform(self) -> Affine:
        return Affine(self.dx, 0, self.west, 0, -self.dy, self.north)

    @property
    def x(self) -> np.ndarray:
        return np.round(self.west + (np.arange(self.shape[1]) + 0.5) * self.dx, 9)

    @property
    def y(self) -> np.ndarray:
        return np.round(self.north - (np.arange(self.shape[0]) + 0.5) * self.dy, 9)

    @property
    def axes(self) -> dict[str, np.ndarray]:
        names = ("latitude", "longitude") if self.crs.is_geographic else ("y", "x")
        return dict(zip(names, (self.y, self.x), strict=True))

    @property
    def ids(self) -> list[str]:
        return []

    @property
    def coords(self) -> dict[str, Any]:
        crs = ((), _NO_VALUE, dict.fromkeys(("crs_wkt", "spatial_ref"), self.crs.to_wkt()))
        return {name: (name, values, _AXES[name]) for name, values in self.axes.items()} | {"crs": crs}

    def variable(self, axes: Sequence[str], values: Any, attributes: dict[str, Any]) -> xr.Variable:
        return xr.Variable((*axes, *self.axes), values, attributes, {"grid_mapping": "crs"})

    @property
    def degrees(self) -> float:
        """A cell's height in degrees of latitude, roughly so for projected grids."""
        if self.crs.is_geographic:
            return self.dy
        return self.dy * self.crs.linear_units_factor[1] / METRES_PER_DEGREE

    @property
    def wraps(self) -> bool:
        return self.crs.is_geographic and abs(self.shape[1] * self.dx - 360) < self.dx / 2

    @property
    def size_text(self) -> str:
        unit = "°" if self.crs.is_geographic else f" {self.crs.linear_units}"
        cell = " × ".join(dict.fromkeys(f"{size:.4g}{unit}" for size in (self.dx, self.dy)))
        return f"{self.shape[0]} × {self.shape[1]} cells of {cell}"

    def part(self, window: Window) -> "Grid":
        west, north = self.west + window.left * self.dx, self.north - window.top * self.dy
        return Grid(west, north, self.dx, self.dy, window.shape, self.crs)

    def lon_lat(self) -> tuple[np.ndarray, np.ndarray]:
        return self.centres(*np.indices(self.shape))

    def centres(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The longitudes and latitudes of some cells."""
        x, y = self.x[columns], self.y[rows]
        if self.crs.is_geographic:
            return x, y
        lon, lat = warp.transform(self.crs, WGS84, x.ravel(), y.ravel())
        return np.reshape(lon, x.shape), np.reshape(lat, x.shape)

    def position(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns of points, as fractions counted from the north-west corner."""
        if self.crs.is_geographic:
            return (self.north - lat) / self.dy, np.round(lon - self.west, 12) % 360 / self.dx
        x, y = (np.reshape(v, lon.shape) for v in warp.transform(WGS84, self.crs, lon.ravel(), lat.ravel()))
        return (self.north - y) / self.dy, (x - self.west) / self.dx

    def cells_at(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which points lie on the grid, and the rows and columns of those."""
        rows, columns = np.floor(np.round(self.position(lon, lat), _PLACES))
        on_grid = (rows >= 0) & (rows < self.shape[0]) & (columns >= 0) & (columns < self.shape[1])
        return on_grid, rows[on_grid].astype(int), columns[on_grid].astype(int)

    def at(self, lon: float, lat: float) -> np.ndarray:
        inside = np.zeros(self.shape, bool)
        inside[self.cells_at(np.array([lon]), np.array([lat]))[1:]] = True
        return inside

    def touched(self, shapes: Any) -> np.ndarray:
        inside = np.zeros(self.shape, bool)
        for cells, _ in self.shares(shapes, inside):
            inside.flat[cells] = True
        return inside

    def shares(self, shapes: Any, known: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The share of each cell that a shape covers, however small it is."""
        turns = (0, 360, -360) if self.crs.is_geographic else (0,)
        for shape in shapes.to_crs(self.crs.to_wkt()):
            found = [self._covered(shape, turn) for turn in turns if shape] or [
                (np.empty(0, int), np.empty(0))
            ]
            cells, shares = map(np.concatenate, zip(*found, strict=True))
            yield cells, shares

    def _covered(self, shape: Any, turn: float) -> tuple[np.ndarray, np.ndarray]:
        import shapely

        corner, size = (self.west - turn, self.north), (self.dx, -self.dy)
        in_cells = shapely.make_valid(
            shapely.transform(shape, lambda xy: ((xy - corner) / size).round(_PLACES))
        )
        left, top, right, bottom = np.floor(np.nan_to_num(in_cells.bounds, nan=-1).clip(-1, 1e9)).astype(int)
        down = np.arange(max(top, 0), min(bottom + 1, self.shape[0]))
        across = np.arange(max(left, 0), min(right + 1, self.shape[1]))
        rows, columns = map(np.ravel, np.meshgrid(down, across))
        cells = shapely.box(columns, rows, columns + 1, rows + 1)
        shapely.prepare(in_cells)
        share = np.where(shapely.contains(in_cells, cells), 1.0, 0.0)
        edge = shapely.intersects(in_cells, cells) & (share == 0)
        share[edge] = shapely.area(shapely.intersection(in_cells, cells[edge])) if in_cells.area else 1
        keep = share > 1e-9 * min(in_cells.area, 1)
        return (rows * self.shape[1] + columns)[keep], share[keep]

    def matches(self, other: "Grid") -> bool:
        return (
            self.shape == other.shape
            and self.crs == other.crs
            and np.allclose(self.x, other.x, rtol=0, atol=self.dx / 20)
            and np.allclose(self.y, other.y, rtol=0, atol=self.dy / 20)
        )
