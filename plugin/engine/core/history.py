"""The daily values that a job works on, whether they came from a grid or from stations."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ...common.quantities import Quantity
from .grid import Window
from .progress import Log


class Cube:
    """(day, row, column) float32 in a scratch file.

    Inputs are stored by time and work goes by tile, so each is decoded once, into this.
    """

    def __init__(self, path: Path, window: Window, slabs: Iterable[np.ndarray]) -> None:
        self.path, self.window = path, window
        with path.open("wb") as file:
            for slab in slabs:
                file.write(np.ascontiguousarray(slab, np.float32).data)
        self._days = path.stat().st_size // (4 * window.shape[0] * window.shape[1])

    def slabs(self) -> Iterator[np.ndarray]:
        step = max(1, 2**22 // (self.window.shape[0] * self.window.shape[1]))
        return (self.read(self.window, slice(first, first + step)) for first in range(0, self._days, step))

    def read(self, window: Window, days: slice = slice(None)) -> np.ndarray:
        """`window` counts in the whole input's rows and columns."""
        rows, columns = window.within(self.window).slices
        wanted = range(self._days)[days]
        values = np.empty((len(wanted), *window.shape), np.float32)
        step = max(1, 2**23 // (self.window.shape[0] * self.window.shape[1]))
        for first in range(0, len(wanted), step):  # mapped anew, so that touched pages do not pile up
            mapped = np.memmap(self.path, np.float32, "r", shape=(self._days, *self.window.shape))
            some = wanted[first : first + step]
            values[first : first + step] = mapped[some.start : some.stop, rows, columns]
        return values


@dataclass
class History:
    days: np.ndarray  # every day from first to last, datetime64[D]
    soil: Cube
    air: Cube | None = None


class Source(Protocol):
    """An opened input. Stations stand in one column, a row each."""

    scratch: Path
    shape: tuple[int, int]
    degrees: float | None  # a cell's size; None for stations, which have no neighbours
    stale_days: int  # how old a site's newest reading may be on the issue date
    synthetic: bool
    credit: str  # for the data, where its terms ask for one
    first_day: np.datetime64

    def lon_lat(self, window: Window) -> tuple[np.ndarray, np.ndarray]: ...

    def axes(self, window: Window) -> tuple[dict[str, np.ndarray], str | None]:
        """Coordinates for a NetCDF result, and a grid's CRS."""

    def quantity(self, issue: np.datetime64) -> Quantity: ...

    def last_day(self) -> np.datetime64:
        """The last complete day."""

    def issue_days(self) -> np.ndarray:
        """The days that were complete as they came in."""

    def check_issue(self, issue: np.datetime64, log: Log) -> None:
        """Refuse an issue date that cannot be forecast from, and note what the days before it lack."""

    def regime(self, issue: np.datetime64) -> Hashable:
        """Issue dates with one regime see the same daily values, so a backtest may share their history."""

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        """Daily °C, made by the rules that held on `issue`."""

    def levels(self) -> dict[float, "Source"]:
        """The input's soil temperatures by depth in cm. A layer stands for its middle."""

    def summary(self) -> dict[str, Any]:
        """What was found, for the panel and for run.json."""


def day_range(first: np.datetime64, last: np.datetime64) -> np.ndarray:
    return np.arange(first, last + 1, dtype="datetime64[D]")
