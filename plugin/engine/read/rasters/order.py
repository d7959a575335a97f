"""From a file's coordinates to a grid."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from rasterio.crs import CRS

from ....common.errors import InputError
from ...core.grid import WGS84, Grid
from ...core.window import Window

LONE_CELL_DEGREES = 0.1  # ERA5-Land's; for a single cell whose file gives no size


@dataclass(frozen=True)
class CellOrder:
    """A grid, and the file's row and column for each of its own."""

    grid: Grid
    rows: np.ndarray
    columns: np.ndarray

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    def covered(self) -> np.ndarray:
        """The cells that the file has a place for."""
        return np.ones(self.grid.shape, bool)

    def stored(self, window: Window) -> Window:
        """The file's rows and columns that hold a window."""
        rows, columns = self.rows[window.slices[0]], self.columns[window.slices[1]]
        return Window(rows.min(), rows.max() + 1, columns.min(), columns.max() + 1)

    def arranged(self, block: np.ndarray, window: Window, stored: Window) -> np.ndarray:
        rows, columns = self.rows[window.slices[0]], self.columns[window.slices[1]]
        if (np.diff(rows) != 1).any():
            block = block[:, rows - stored.top]
        return block if (np.diff(columns) == 1).all() else block[:, :, columns - stored.left]


def cell_order(
    x: np.ndarray, y: np.ndarray, crs: CRS, size: tuple[float, float] | None, path: str
) -> CellOrder:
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
    if crs.is_projected and not _on_earth(x[len(x) // 2], y[len(y) // 2], crs.to_wkt()):
        raise InputError(f"{path} has coordinates that lie outside its projection. Assign it its true CRS.")
    return CellOrder(grid, rows[::-1], columns)


@lru_cache(maxsize=8)  # every file of a folder has the same
def _on_earth(x: float, y: float, wkt: str) -> bool:
    from pyproj import Proj

    return bool(np.isfinite(Proj(wkt)(x, y, inverse=True)).all())


def not_placed(path: str) -> InputError:
    return InputError(
        f"{path} has no regular grid of longitude and latitude, nor coordinates with a CRS: nothing says "
        "where its cells are. Add either, or export it on such a grid."
    )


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
