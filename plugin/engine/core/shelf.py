"""Arrays that are put aside until they are needed, so that memory holds only the one in hand."""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .scratch import discard

_IN_MEMORY_BYTES = 2**24


class Shelf:
    """Past a few megabytes it is a file with no name. Without a scratch folder it stays in memory."""

    def __init__(self, scratch: Path | None) -> None:
        self.scratch, self._lock = scratch, threading.Lock()
        size, folder = (_IN_MEMORY_BYTES, str(scratch)) if scratch else (0, None)
        self._file = tempfile.SpooledTemporaryFile(size, dir=folder)  # noqa: SIM115
        weakref.finalize(self, discard, self._file)

    def put(self, values: np.ndarray) -> "Shelved":
        """Of one dimension, and no objects."""
        with self._lock:
            start = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(values).view(np.uint8).data)
        return Shelved(self, start, values.nbytes, values.dtype)

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class Shelved(NamedTuple):
    shelf: Shelf
    start: int
    size: int
    dtype: np.dtype

    def get(self) -> np.ndarray:
        """It is read-only."""
        return np.frombuffer(self.shelf.read(self.start, self.size), self.dtype)


class Blocks:
    """A value for each row of a table, block by block."""

    def __init__(self, shelf: Shelf, blocks: Iterable[np.ndarray]) -> None:
        self.shelf, self._blocks = shelf, list(map(shelf.put, blocks))

    def __len__(self) -> int:
        return len(self._blocks)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (each.get() for each in self._blocks)

    def whole(self) -> np.ndarray:
        return np.concatenate(list(self))
