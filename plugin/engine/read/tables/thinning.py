"""A long table cut down to the rows that differ, so that what is settled by all rows needs few of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.shelf import Blocks, Shelf
from .cells import labels
from .table import Table

_FIRST_ROWS = 2000  # by which the form of a column is judged
_THE_REST = ""  # no column of a table is called so


class Thinned(NamedTuple):
    table: Table
    keys: Iterable[np.ndarray | slice] = (slice(None),)  # of the long table's rows; alike ones share a key
    rows: np.ndarray | slice = slice(None)  # that stands for each key

    def spread(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """From a value for each of its rows to one for each of the long table's, block by block."""
        by_key = values[self.rows]
        return (by_key[key] for key in self.keys)


def _numbered(coded: tuple[np.ndarray, np.ndarray], seen: dict[Any, int]) -> np.ndarray:
    """From a block's codes and values to the codes of all blocks, which count up as values first occur."""
    codes, distinct = coded
    return np.array([*(seen.setdefault(each, len(seen)) for each in distinct.tolist()), -1])[codes]


def thinned(table: Table, names: Sequence[str], *, with_the_rest: bool = False) -> Thinned:
    """The first rows, and each later one whose cells in these columns are new. It has no other columns.
    `with_the_rest` adds one in their place, which is blank where they all are."""
    if len(table.sizes) == 1:
        return Thinned(table)
    frame, rows, places = table.frame, list[pd.DataFrame](), list[int]()
    seen: list[tuple[dict[Any, int], dict[Any, int]]] = [({}, {}) for _ in names]

    def keyed() -> Iterator[np.ndarray]:
        taken = 0
        for block, size in enumerate(table.sizes):
            key = np.zeros(size, np.int64)
            for name in set(frame) - set(names) if with_the_rest else ():
                if not key.all():
                    key |= frame.piece(name, block).notna().to_numpy()
            rest = np.where(key, 1, np.nan)
            for name, (cells, keys) in zip(names, seen, strict=True):
                own = _numbered(frame.coded(name, block), cells)
                key = _numbered(pd.factorize((key << 32) + own), keys)
            new = key > np.maximum.accumulate(np.append(len(places) - 1, key[:-1]))
            kept = np.flatnonzero(new | (np.arange(size) < _FIRST_ROWS - taken))
            places.extend((taken + np.flatnonzero(new[kept])).tolist())
            if len(kept):
                rows.append(frame.rows(block, kept, names))
                if with_the_rest:
                    rows[-1][_THE_REST] = rest[kept]
            taken += len(kept)
            yield key.astype(np.int32)

    keys = Blocks(Shelf(frame.shelf.scratch), keyed())
    return Thinned(table.with_frame(pd.concat(rows)), keys, np.array(places))


def labels_by_block(table: Table, name: str) -> tuple[Iterator[np.ndarray], list[str]]:
    few = thinned(table, [name])
    codes, names = labels(few.table.frame[name])
    return few.spread(codes), names
