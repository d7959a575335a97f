"""The models' grids and time steps, as the bucket stores them."""

from typing import NamedTuple

import numpy as np

from ...core.sphere import EARTH_KM
from .service import ERA5, IFS, IFS025, LAND, Points

_MOST_COLUMNS = 20  # looked at on each side; only beside a pole would more be in reach


class Grid(NamedTuple):
    """Evenly spaced rows, each of evenly spaced cells around the globe. Cells are numbered row by row."""

    shape: tuple[int, int]  # in a file
    first_lat: float
    row_degrees: float  # negative if the rows go south
    first_lon: float
    counts: np.ndarray  # of cells in each row

    def shapes(self, steps: int) -> tuple[tuple[int, ...], ...]:
        """Of a new file and of an old one."""
        return (*self.shape, steps), (self.shape[0] * self.shape[1], steps)

    def own(self, points: Points) -> np.ndarray:
        """The nearest cell of the nearest row."""
        rows = self._row(points.lat)
        return self._starts()[rows] + self._column(points.lon, rows) % self.counts[rows]

    def centres(self, cells: np.ndarray) -> Points:
        rows = np.searchsorted(self._starts(), cells, "right") - 1
        lon = self.first_lon + 360 * (cells - self._starts()[rows]) / self.counts[rows]
        return Points((lon + 180) % 360 - 180, self.first_lat + rows * self.row_degrees)

    def around(self, points: Points, km: float) -> np.ndarray:
        """(point, cell) within `km`, the nearest first, and then -1."""
        reach = np.degrees(km / EARTH_KM)
        up = int(reach / abs(self.row_degrees) + 0.5)
        rows = np.clip(self._row(points.lat)[:, None] + np.arange(-up, up + 1), 0, len(self.counts) - 1)
        lat, counts = np.radians(self.first_lat + rows * self.row_degrees), self.counts[rows]
        out = int(min((reach * counts / 360 / np.cos(lat)).max(initial=0) + 1, _MOST_COLUMNS))
        columns = self._column(points.lon[:, None], rows)[..., None] + np.arange(-out, out + 1)
        lat, counts, here = lat[..., None], counts[..., None], np.radians(points.lat)[:, None, None]
        east = np.radians(self.first_lon + columns * 360 / counts - points.lon[:, None, None])
        haversine = np.sin((lat - here) / 2) ** 2 + np.cos(lat) * np.cos(here) * np.sin(east / 2) ** 2
        cells = self._starts()[rows][..., None] + columns % counts
        cells[haversine > np.sin(km / EARTH_KM / 2) ** 2] = -1
        flat = (len(rows), (2 * up + 1) * (2 * out + 1))
        return np.take_along_axis(cells.reshape(flat), haversine.reshape(flat).argsort(kind="stable"), 1)

    def _starts(self) -> np.ndarray:
        return self.counts.cumsum() - self.counts

    def _row(self, lat: np.ndarray) -> np.ndarray:
        return np.clip(_rounded((lat - self.first_lat) / self.row_degrees), 0, len(self.counts) - 1)

    def _column(self, lon: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return _rounded((lon - self.first_lon) * self.counts[rows] / 360)


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.floor(values + 0.5).astype(np.int64)


def _regular(degrees: float) -> Grid:
    rows, columns = round(180 / degrees) + 1, round(360 / degrees)
    return Grid((rows, columns), -90, degrees, -180, np.full(rows, columns))


def _octahedral(half: int) -> Grid:
    counts, degrees = 20 + 4 * np.r_[:half, half - 1 : -1 : -1], 180 / (2 * half + 0.5)
    return Grid((1, int(counts.sum())), (half - 0.5) * degrees, -degrees, 0, counts)


class Model(NamedTuple):
    grid: Grid
    reach_km: float  # how far land is looked for; 0 takes only a point's own cell
    step_hours: int
    chunk_steps: int


MODELS = {
    LAND: Model(_regular(0.1), 0, 1, 504),
    ERA5: Model(_regular(0.25), 40, 1, 504),
    IFS: Model(_octahedral(1280), 30, 1, 504),
    IFS025: Model(_regular(0.25), 40, 3, 104),
}
