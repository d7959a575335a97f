"""Arrays too large for memory. Their files have no name, so even a killed run leaves none behind."""

import mmap
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import InputError, hint
from ...common.limits import MAX_CELL_DAYS
from .window import Area, Window
from .workspace import require_space


def require_room(scratch: Path, days: int, window: Window, variables: int = 1) -> None:
    """Refuse a job that is too large before anything is read or allocated for it."""
    if (size := days * window.size) > MAX_CELL_DAYS:
        raise InputError(
            f"The job has {size:,} cell-days; the limit is {MAX_CELL_DAYS:,}. Choose a smaller "
            f"area{hint('area')}."
        )
    require_space(scratch, 4 * size * variables)


class _ScratchArray:
    dtype = np.dtype(np.float32)
    shape: tuple[int, ...]
    chunks: tuple[int, ...]

    def __init__(self, scratch: Path) -> None:
        self.scratch, self._file = scratch, tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        weakref.finalize(self, discard, self._file)

    def _append(self, values: np.ndarray) -> None:
        self._file.seek(0, os.SEEK_END)  # on Windows, mapping a file rewinds it
        self._file.write(np.ascontiguousarray(values, np.float32).data)
        self._file.flush()

    def _mapped(self, *shape: int, access: int = mmap.ACCESS_READ) -> np.ndarray:
        """Anew each time, so that touched pages do not pile up. np.memmap seeks, which threads must not."""
        return np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=access), np.float32).reshape(-1, *shape)

    def block(self, at: tuple[slice, ...]) -> np.ndarray:
        raise NotImplementedError

    def lazy(self) -> Any:
        import dask.array

        meta = np.empty((0,) * len(self.shape), np.float32)
        return dask.array.from_array(self, self.chunks, name=False, getitem=type(self).block, meta=meta)

    @property
    def ndim(self) -> int:
        return len(self.shape)


def discard(file: Any) -> None:
    with suppress(OSError):  # closing tries once more to write to a full disk
        file.close()


class Cube(_ScratchArray):
    """(day, row, column). Inputs are stored by time and work goes by tile, so each is decoded into this."""

    def __init__(self, scratch: Path, window: Window, slabs: Iterable[np.ndarray]) -> None:
        super().__init__(scratch)
        self.window, self.shape = window, (0, *window.shape)
        for slab in slabs:
            self.extend(slab)
        self.slab_days = max(1, 2**22 // window.size)
        self.chunks = (self.slab_days, -1, -1)

    @classmethod
    def blank(cls, scratch: Path, window: Window, days: int) -> "Cube":
        """All NaN, to be written piece by piece."""
        step = max(1, 2**22 // window.size)
        lengths = (min(step, days - first) for first in range(0, days, step))
        return cls(scratch, window, (np.full((n, *window.shape), np.nan, np.float32) for n in lengths))

    def write(self, window: Window, values: np.ndarray) -> None:
        for first in range(0, len(values), step := 2 * self.slab_days):
            at = (slice(first, first + step), *window.within(self.window).slices)
            self._mapped(*self.window.shape, access=mmap.ACCESS_WRITE)[at] = values[first : first + step]

    def part(self, window: Window, days: np.ndarray) -> "Cube":
        """A copy of some places at rising positions, NaN at those that it does not hold."""

        def slab(at: np.ndarray) -> np.ndarray:
            values = np.full((len(at), *window.shape), np.nan, np.float32)
            held = (at >= 0) & (at < self.shape[0])
            if len(at := at[held]):
                values[held] = self.read(window, slice(at[0], at[-1] + 1))[at - at[0]]
            return values

        step = max(1, 2**22 // window.size)
        return Cube(self.scratch, window, (slab(days[n : n + step]) for n in range(0, len(days), step)))

    def extend(self, slab: np.ndarray) -> None:
        self._append(slab)
        self.shape = (self._file.tell() // (4 * self.window.size), *self.window.shape)

    def slabs(self) -> Iterator[np.ndarray]:
        starts = range(0, self.shape[0], self.slab_days)
        return (self.read(self.window, slice(first, first + self.slab_days)) for first in starts)

    def block(self, at: tuple[slice, ...]) -> np.ndarray:
        return np.array(self._mapped(*self.window.shape)[at])

    def read(self, window: Window, days: slice = slice(None)) -> np.ndarray:
        """`window` counts in the whole input's rows and columns."""
        wanted, step = range(self.shape[0])[days], 2 * self.slab_days
        values = np.empty((len(wanted), *window.shape), np.float32)
        for first in range(0, len(wanted), step):
            some = wanted[first : first + step]
            at = (slice(some.start, some.stop), *window.within(self.window).slices)
            values[first : first + step] = self._mapped(*self.window.shape)[at]
        return values


class SiteStore(_ScratchArray):
    """(first axis, second axis, row, column), filled tile by tile. Only sites with values take room."""

    def __init__(self, scratch: Path, axes: tuple[int, int], window: Window) -> None:
        super().__init__(scratch)
        self.window, self.shape, self._count = window, (*axes, *window.shape), 0
        # Whole chunks of the NetCDF file that it becomes, of about 4 MB.
        self.chunks = (16 * max(1, 64 // axes[1]), 64, 32, 32)
        self._records = np.full(window.shape, -1)

    def write(self, sites: Area, values: np.ndarray, at: Any = slice(None)) -> None:
        """`values` are (site, positions `at` on the first axis, second axis)."""
        place, wanted = sites.window.within(self.window).slices, sites.inside
        records = self._sites(self._records[place][wanted], slice(None), slice(None))
        records[:, at] = values
        self._append(records)
        self._records[place][wanted] = self._count + np.arange(len(records))
        self._count += len(records)

    def _sites(self, records: np.ndarray, first: slice, second: slice) -> np.ndarray:
        sizes = len(range(self.shape[0])[first]), len(range(self.shape[1])[second])
        values = np.full((*records.shape, *sizes), np.nan, np.float32)
        if (known := records >= 0).any():
            values[known] = self._mapped(*self.shape[:2])[records[known], first, second]
        return values

    def block(self, at: tuple[slice, ...]) -> np.ndarray:
        return self._sites(self._records[at[2:]], at[0], at[1]).transpose(2, 3, 0, 1)
