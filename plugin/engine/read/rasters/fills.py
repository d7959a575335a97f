"""Cells that hold one constant in place of no data, as when the sea is stored as 0 °C."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.grid import Grid
from ...core.progress import Log
from ...core.window import Window
from .coast import land_share

_APART = 2.0  # °C beyond every cell that varies
_FREEZING = 1.0  # °C about zero, where soil rests as it freezes or thaws
_NO_THAW_DAYS = 330  # soil may rest there for months, but not for this long
_FEWEST_LOOKS, _SAMPLE = 3, 2000


class Filled(NamedTuple):
    cells: np.ndarray  # flat positions
    values: np.ndarray


_NONE = Filled(np.empty(0, int), np.empty(0, np.float32))


@dataclass
class _Unchanged:
    """The cells of a strip that still have their first value, and which of them are surely fills."""

    strip: Window
    cells: np.ndarray
    values: np.ndarray
    sure: np.ndarray
    asked: bool = False  # of the land mask

    def look(self, grid: Grid, layer: np.ndarray, *, judge: bool, long: bool) -> None:
        offset = self.strip.top * grid.shape[1] + self.strip.left
        now = layer[self.cells - offset]
        kept = (now == self.values) | np.isnan(now)
        self.cells, self.values, self.sure = self.cells[kept], self.values[kept], self.sure[kept]
        layer[self.cells - offset] = np.nan
        if not judge or self.sure.all() or not len(varying := np.flatnonzero(np.isfinite(layer))):
            return
        low, high = layer[varying].min() - _APART, layer[varying].max() + _APART
        self.sure |= long | (self.values < low) | (self.values > high)
        # The mask is not asked about an island that it does not know.
        if not self.asked and land_share(grid, varying[:: 1 + len(varying) // _SAMPLE] + offset).mean() > 0.5:
            share, self.asked = land_share(grid, self.cells), True
            could_be_soil = (share == 1) & (np.abs(self.values) < _FREEZING)
            self.sure |= ~could_be_soil & np.isin(self.values, self.values[share <= 0.5])


class Fills:
    """Looks at a few days, ever further apart, for as long as any cell has not changed. Such a cell is a
    fill if it has the sea's constant, stands apart from all that vary, or stays so for nearly a year."""

    def __init__(
        self,
        grid: Grid,
        strips: list[Window],
        days: np.ndarray,
        read: Callable[[np.datetime64, Window], np.ndarray],
    ) -> None:
        """`read` gives one reading of a day."""
        self._grid, self._strips, self._read, self._found = grid, strips, read, [_NONE]
        self._days = days[[at for at in (0, 1, 3, 7, 15, 29, *range(60, len(days), 30)) if at < len(days)]]
        self._looks = self._look()
        self.empty: np.ndarray | None = None  # on the first day that has values, once it has been looked at

    def until(self, day: np.datetime64) -> Filled:
        """No later day is read."""
        looks = int(np.searchsorted(self._days, day, side="right"))
        while len(self._found) <= looks:
            self._found.append(next(self._looks, self._found[-1]))
        return self._found[looks]

    def blank(self, values: np.ndarray, window: Window, until: np.datetime64) -> None:
        """In values over (..., row, column). Only the constant goes, so a cell that comes to life is kept."""
        filled = self.until(until)
        if len(filled.cells):
            rows, columns = np.divmod(filled.cells, self._grid.shape[1])
            inside = (rows >= window.top) & (rows < window.bottom)
            inside &= (columns >= window.left) & (columns < window.right)
            constant = np.full(window.shape, np.nan, np.float32)
            constant[rows[inside] - window.top, columns[inside] - window.left] = filled.values[inside]
            values[np.abs(values - constant) < 1e-4] = np.nan

    def note(self, name: str, until: np.datetime64, log: Log) -> None:
        if len((filled := self.until(until)).cells):
            log.note(
                f"{len(filled.cells):,} cell(s) of {name} never change, most of them from "
                f"{np.median(filled.values):.1f} °C. They were taken for sea or no data, and left empty."
            )

    def _look(self) -> Iterator[Filled]:
        """What is known after each of the days. A large grid is judged strip by strip."""
        strips, days = self._strips, iter(self._days)
        for start in days:
            yield _NONE
            if any(np.isfinite(self._read(start, strip)).any() for strip in strips):
                break
        else:
            return
        self.empty = empty = np.ones(self._grid.shape, bool)
        pending: Iterable[_Unchanged] = (self._first(start, strip, empty) for strip in strips)
        for looks, day in enumerate(days, 2):
            left, long = [], bool(day - start >= _NO_THAW_DAYS)
            for each in filter(lambda each: len(each.cells), pending):
                each.look(
                    self._grid, self._read(day, each.strip).ravel(), judge=looks >= _FEWEST_LOOKS, long=long
                )
                left.append(each)
            # A strip of open sea has no cells that vary, and follows the others.
            constants = np.unique(np.concatenate([_NONE.values, *(each.values[each.sure] for each in left)]))
            for each in left:
                each.sure |= len(each.cells) == each.strip.size and np.isin(each.values, constants)
            found = [_NONE, *((each.cells[each.sure], each.values[each.sure]) for each in left)]
            yield Filled(*map(np.concatenate, zip(*found, strict=True)))
            if long or not (pending := left):
                return

    def _first(self, day: np.datetime64, strip: Window, empty: np.ndarray) -> _Unchanged:
        layer = self._read(day, strip)
        empty[strip.slices] = np.isnan(layer)
        at = np.flatnonzero(np.isfinite(layer))
        offset = strip.top * self._grid.shape[1] + strip.left
        return _Unchanged(strip, at + offset, layer.ravel()[at], np.zeros(len(at), bool))
