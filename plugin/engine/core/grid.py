"""A regular grid, always north up and west to east, and windows on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rasterio import warp
from rasterio.crs import CRS
from rasterio.transform import Affine

from ...common.errors import InputError

WGS84 = CRS.from_epsg(4326)
METRES_PER_DEGREE = 111_000
LONE_CELL_DEGREES = 0.1  # ERA5-Land's; for a single cell whose file gives no size


class Window(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> "Window":
        return cls(0, shape[0], 0, shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, cells: int, limit: "Window") -> "Window":
        return Window(
            max(self.top - cells, limit.top),
            min(self.bottom + cells, limit.bottom),
            max(self.left - cells, limit.left),
            min(self.right + cells, limit.right),
        )

    def within(self, outer: "Window") -> "Window":
        """The same cells, counted from `outer`'s corner."""
        return Window(
            self.top - outer.top, self.bottom - outer.top, self.left - outer.left, self.right - outer.left
        )

    def pieces(self, cells: int) -> list["Window"]:
        """Strips of at most about `cells` cells that cover it."""
        width = max(1, min(self.shape[1], cells))
        height = max(1, cells // width)
        return [
            Window(row, min(row + height, self.bottom), column, min(column + width, self.right))
            for row in range(self.top, self.bottom, height)
            for column in range(self.left, self.right, width)
        ]

    def in_blocks(self, size: int) -> "Window":
        """The blocks of size × size cells that this window touches."""
        return Window(self.top // size, -(-self.bottom // size), self.left // size, -(-self.right // size))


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
    def degrees(self) -> float:
        """A cell's height in degrees of latitude, roughly so for projected grids."""
        if self.crs.is_geographic:
            return self.dy
        return self.dy * self.crs.linear_units_factor[1] / METRES_PER_DEGREE

    @property
    def size_text(self) -> str:
        unit = "°" if self.crs.is_geographic else f" {self.crs.linear_units}"
        cell = " × ".join(dict.fromkeys(f"{size:.4g}{unit}" for size in (self.dx, self.dy)))
        return f"{self.shape[0]} × {self.shape[1]} cells of {cell}"

    def part(self, window: Window) -> "Grid":
        west, north = self.west + window.left * self.dx, self.north - window.top * self.dy
        return Grid(west, north, self.dx, self.dy, window.shape, self.crs)

    def lon_lat(self) -> tuple[np.ndarray, np.ndarray]:
        x, y = np.meshgrid(self.x, self.y)
        if self.crs.is_geographic:
            return x, y
        lon, lat = warp.transform(self.crs, WGS84, x.ravel(), y.ravel())
        return np.reshape(lon, self.shape), np.reshape(lat, self.shape)

    def position(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns of points, as fractions counted from the north-west corner."""
        if self.crs.is_geographic:
            return (self.north - lat) / self.dy, (lon - self.west) % 360 / self.dx
        x, y = (np.reshape(v, lon.shape) for v in warp.transform(WGS84, self.crs, lon.ravel(), lat.ravel()))
        return (self.north - y) / self.dy, (x - self.west) / self.dx

    def matches(self, other: "Grid") -> bool:
        return (
            self.shape == other.shape
            and self.crs == other.crs
            and np.allclose(self.x, other.x, rtol=0, atol=self.dx / 20)
            and np.allclose(self.y, other.y, rtol=0, atol=self.dy / 20)
        )


@dataclass(frozen=True)
class Layout:
    """A grid, and the file's row and column for each of its own."""

    grid: Grid
    rows: np.ndarray
    columns: np.ndarray


def lay_out(x: np.ndarray, y: np.ndarray, crs: CRS, size: tuple[float, float] | None, path: str) -> Layout:
    """Put cell centres in map order. `size` (dx, dy) is the file's word, needed for an axis of one cell."""
    x, y = _decimal(x), _decimal(y)
    if not (x.size and y.size and np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError(f"{path} has missing coordinates. Download or export it again.")
    if crs.is_geographic:
        if np.abs(y).max() > 90.01 or np.abs(x).max() > 361:
            raise InputError(f"{path} has coordinates that are not degrees. Assign it its true CRS.")
        crs = WGS84  # GRIB names a sphere, but its degrees are used as WGS 84's
        x, columns = _unbroken_longitudes(x)
    else:
        x, columns = np.unique(x, return_index=True)
    y, rows = np.unique(y, return_index=True)
    steps = [_step(axis, path) for axis in (x, y)]
    size = size or (max(steps) or LONE_CELL_DEGREES,) * 2
    dx, dy = steps[0] or size[0], steps[1] or size[1]
    grid = Grid(float(x[0] - dx / 2), float(y[-1] + dy / 2), dx, dy, (len(y), len(x)), crs)
    return Layout(grid, rows[::-1], columns)


def _decimal(axis: np.ndarray) -> np.ndarray:
    """22.3 stored as float32 is read as 22.3."""
    return np.atleast_1d(axis).astype(str).astype(np.float64)


def _unbroken_longitudes(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Longitudes that start in -180..180 and rise without a jump; across 180° they go on past it."""
    x, columns = np.unique(np.round(x + 180, 7) % 360 - 180, return_index=True)
    gaps = np.diff(x, prepend=x[-1] - 360)
    start = int(np.argmax(gaps)) if gaps.max() > 1.5 * gaps[0] else 0
    return np.round(np.concatenate([x[start:], x[:start] + 360]), 7), np.roll(columns, -start)


def _step(axis: np.ndarray, path: str) -> float:
    if len(axis) == 1:
        return 0.0
    step = round(float(axis[-1] - axis[0]) / (len(axis) - 1), 10)
    if np.abs(np.diff(axis) - step).max() > 0.05 * step:
        raise InputError(f"The cells of {path} are unevenly spaced. Resample it to a regular grid.")
    return step
