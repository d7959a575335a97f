"""A table's cells on a shelf, in blocks of rows, so that millions of rows need not be in memory."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.shelf import Shelf, Shelved


class _Cells(NamedTuple):
    """One column of one block."""

    values: Shelved  # numbers, or positions among the texts; -1 is blank
    texts: Shelved | None  # as JSON

    def distinct(self) -> np.ndarray:
        return np.array(json.loads(self.texts.get().tobytes()) if self.texts else [], object)

    def get(self) -> np.ndarray:
        return np.append(self.distinct(), np.nan)[self.values.get()] if self.texts else self.values.get()


class ShelvedFrame:
    """Like a DataFrame, it lists its columns' names and gives any one column whole."""

    def __init__(self, shelf: Shelf, blocks: Iterable[pd.DataFrame]) -> None:
        self.shelf, self.columns = shelf, pd.Index([])
        self.lines: list[pd.Index] = []  # of each block
        self._cells: dict[str, list[_Cells]] = {}
        for block in blocks:
            self.columns = block.columns
            self.lines.append(block.index)
            for name, cells in block.items():
                self._cells.setdefault(name, []).append(self._put(cells))

    def _put(self, cells: pd.Series) -> _Cells:
        if cells.dtype.kind != "O":
            return _Cells(self.shelf.put(cells.to_numpy()), None)
        codes, texts = pd.factorize(cells)
        written = np.frombuffer(json.dumps(texts.tolist()).encode(), np.uint8)
        return _Cells(self.shelf.put(codes.astype(np.int32)), self.shelf.put(written))

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __contains__(self, name: str) -> bool:
        return name in self._cells

    def __len__(self) -> int:
        return sum(map(len, self.lines))

    def __getitem__(self, name: str) -> pd.Series:
        return pd.concat(self.pieces(name))

    def kinds(self, name: str) -> set[str]:
        return {"O" if each.texts else each.values.dtype.kind for each in self._cells[name]}

    def texts(self, name: str) -> Iterator[np.ndarray]:
        """Each block's distinct cells, unless all of them are numbers."""
        return (each.distinct() for each in self._cells[name] if each.texts)

    def piece(self, name: str, block: int, rows: np.ndarray | slice = slice(None)) -> pd.Series:
        values = self._cells[name][block].get()[rows]
        return pd.Series(values, self.lines[block][rows], values.dtype, name, copy=False)

    def pieces(self, name: str) -> Iterator[pd.Series]:
        return (self.piece(name, block) for block in range(len(self.lines)))

    def coded(self, name: str, block: int) -> tuple[np.ndarray, np.ndarray]:
        """As `pd.factorize` gives it."""
        cells = self._cells[name][block]
        return (cells.values.get(), cells.distinct()) if cells.texts else pd.factorize(cells.get())

    def rows(self, block: int, rows: np.ndarray | slice, names: Iterable[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self.piece(name, block, rows) for name in names}, self.lines[block][rows])

    def blank(self, name: str, block: int, rows: np.ndarray) -> None:
        self._cells[name][block] = self._put(self.piece(name, block).mask(rows))
