"""Arrays over (day, station) that lie in a scratch file, and are worked on a strip of stations at a time.

Any code may use them as it would others, but the pages that it touches count as memory until they are
released.
"""

import mmap
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .scratch import Cube
from .window import Window
from .workspace import require_space

_STRIP_VALUES = 2**19


def by_station(scratch: Path | None, shape: tuple[int, int], value: float, dtype: Any) -> np.ndarray:
    """Full of `value`. One strip, or an array with no scratch folder, stays in memory."""
    if scratch is None or shape[0] * shape[1] <= _STRIP_VALUES:
        return np.full(shape, value, dtype, "F")
    require_space(scratch, shape[0] * shape[1] * np.dtype(dtype).itemsize)
    with tempfile.TemporaryFile(dir=scratch) as file:
        # Written out, since a full disk kills a process that finds it by touching a page.
        file.writelines([np.full(shape[0], value, dtype).tobytes()] * shape[1])
        file.flush()
        return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), 0), order="F")


def release(*arrays: Any) -> None:
    for owner in arrays:
        while isinstance(owner, np.ndarray):
            owner = owner.base
        if isinstance(owner, mmap.mmap) and hasattr(owner, "madvise"):  # Windows trims them by itself
            owner.madvise(mmap.MADV_DONTNEED)


def strip_width(values_a_station: int) -> int:
    return max(1, _STRIP_VALUES // max(1, values_a_station))


def strips(values: np.ndarray, *beside: np.ndarray | None) -> Iterator[slice]:
    """Stations, in order. The arrays are released after each strip."""
    step = strip_width(len(values))
    for first in range(0, values.shape[1], step):
        try:
            yield slice(first, min(first + step, values.shape[1]))
        finally:
            release(values, *beside)


def each_station(values: np.ndarray, *beside: np.ndarray | None) -> Iterator[tuple[int, np.ndarray]]:
    """Its position, and its days in `values`."""
    for strip in strips(values, *beside):
        yield from enumerate(values.T[strip], strip.start)


class StationCube(Cube):
    """Reads such an array where it lies. A copy by day would be read whole for every few stations."""

    def __init__(self, scratch: Path, window: Window, values: np.ndarray) -> None:
        super().__init__(scratch, window, [])
        self._values, self.shape = values[:, window.slices[0]], (len(values), *window.shape)

    def block(self, at: tuple[slice, ...]) -> np.ndarray:
        wanted = self._values[:, at[1]]
        found = np.empty(wanted[at[0]].shape, np.float32)
        for strip in strips(wanted):
            found[:, strip] = wanted[at[0], strip]
        return found[:, :, None][:, :, at[2]]

    def read(self, window: Window, days: slice = slice(None)) -> np.ndarray:
        return self.block((days, *window.within(self.window).slices))
