"""Cells that hold one constant in place of no data, as when the sea is stored as 0 °C."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.progress import Log
from ...core.window import Window
from .coast import land_share

if TYPE_CHECKING:
    from .stack import Stack

_APART = 2.0  # °C beyond every cell that varies
_FREEZING = 1.0  # °C about zero, where soil rests as it freezes or thaws
_NO_THAW_DAYS = 330  # soil may sit at its freezing point for months, but not for this long
_FEWEST_LOOKS = 3


class Filled(NamedTuple):
    cells: np.ndarray  # flat positions
    values: np.ndarray


_NONE = Filled(np.empty(0, int), np.empty(0, np.float32))


class Fills:
    """Looks at a few days, ever further apart, for as long as any cell has not changed. Such a cell is a
    fill if it has the sea's constant, stands apart from all that vary, or stays so for nearly a year."""

    def __init__(self, stack: "Stack") -> None:
        self._stack, self._found = stack, [_NONE]
        count = len(stack.days)
        self._days = stack.days[[at for at in (0, 1, 3, 7, 15, 29, *range(60, count, 30)) if at < count]]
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
            rows, columns = np.divmod(filled.cells, self._stack.grid.shape[1])
            inside = (rows >= window.top) & (rows < window.bottom)
            inside &= (columns >= window.left) & (columns < window.right)
            constant = np.full(window.shape, np.nan, np.float32)
            constant[rows[inside] - window.top, columns[inside] - window.left] = filled.values[inside]
            values[np.abs(values - constant) < 1e-4] = np.nan

    def note(self, until: np.datetime64, log: Log) -> None:
        if len((filled := self.until(until)).cells):
            log.note(
                f"{len(filled.cells):,} cell(s) of {self._stack.name} never change, most of them from "
                f"{np.median(filled.values):.1f} °C. They were taken for sea or no data, and left empty."
            )

    def _layer(self, day: np.datetime64) -> np.ndarray:
        time = self._stack.times[[np.searchsorted(self._stack.times, day)]]
        return np.concatenate([self._stack.readings(time, strip).ravel() for strip in self._stack.strips()])

    def _look(self) -> Iterator[Filled]:
        days = iter(self._days)
        for start in days:
            if np.isfinite(first := self._layer(start)).any():
                self.empty = np.isnan(first)
                break
            yield _NONE
        else:
            return
        yield _NONE
        cells, sure, share = np.flatnonzero(~self.empty), np.zeros(len(first), bool), None
        for looks, day in enumerate(days, 2):
            layer = self._layer(day)
            cells = cells[(layer[cells] == first[cells]) | np.isnan(layer[cells])]
            layer[cells] = np.nan
            varying, values = np.flatnonzero(np.isfinite(layer)), first[cells]
            if not len(cells):
                yield _NONE
                return
            long = day - start >= _NO_THAW_DAYS
            if len(varying) and looks >= _FEWEST_LOOKS:
                if share is None:
                    share = self._shares(cells, varying)
                could_be_soil = (share[cells] == 1) & (np.abs(values) < _FREEZING)
                at_sea = ~could_be_soil & np.isin(values, values[share[cells] <= 0.5])
                apart = (values < np.nanmin(layer) - _APART) | (values > np.nanmax(layer) + _APART)
                sure[cells] |= at_sea | apart | long
            yield Filled(cells[sure[cells]], values[sure[cells]])
            if long:
                return

    def _shares(self, cells: np.ndarray, varying: np.ndarray) -> np.ndarray:
        """Of land. The mask is not asked about an island that it does not know."""
        grid = self._stack.grid
        share = np.ones(grid.shape[0] * grid.shape[1], np.float32)
        if land_share(grid, varying[:: 1 + len(varying) // 2000]).mean() > 0.5:
            share[cells] = land_share(grid, cells)
        return share
