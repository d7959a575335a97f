"""A table as named columns, with what its head and its publisher's layout say of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ....common.errors import InputError
from .blocks import ShelvedFrame
from .depths import stated_depth
from .head import head_facts, head_legend
from .layouts import Layout, layout_of
from .roles import MEASURED, Meaning, meaning_of, meaning_with

LONGITUDE, LATITUDE = "longitude (geometry)", "latitude (geometry)"


class NoTableError(InputError):
    """The file is sound, but holds prose or nothing."""


@dataclass
class Table:
    name: str
    frame: Any  # a DataFrame or a ShelvedFrame; its index is each row's line in the file
    preamble: str = ""  # what stands above the header, with two spaces between cells
    separator: str = ""
    legend: dict[str, str] = field(default_factory=dict)  # by column, from the rows around the header
    folder: str = ""  # tells it from other files of its name

    def __post_init__(self) -> None:
        if not len(self.frame) or not len(self.frame.columns):
            raise NoTableError(
                f"{self.name} has no rows of data. Check the file, or the layer's filter and selection."
            )

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.name, self.preamble, list(self.frame.columns))

    @cached_property
    def facts(self) -> dict[str, str]:
        """What holds for all rows, as text: station, lon, lat, elevation, depth, unit, soil_unit, missing."""
        return head_facts(self.preamble, list(self.frame.columns)) | self.layout.facts

    @property
    def is_shelved(self) -> bool:
        return isinstance(self.frame, ShelvedFrame)

    @property
    def sizes(self) -> list[int]:
        """Of its blocks of rows. A table in memory is one block."""
        return list(map(len, self.frame.lines)) if self.is_shelved else [len(self.frame)]

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """A value for each row, by block."""
        return np.split(values, np.cumsum(self.sizes)[:-1])

    def pieces(self, name: str) -> Iterator[pd.Series]:
        """A column, block by block."""
        return self.frame.pieces(name) if self.is_shelved else iter([self.frame[name]])

    def kinds(self, name: str) -> set[str]:
        """Of the dtypes of a column's blocks."""
        return self.frame.kinds(name) if self.is_shelved else {self.frame[name].dtype.kind}

    def first(self, name: str, count: int = 200, kept: Callable[[Any], Any] = pd.Series.copy) -> pd.Series:
        """A column's first cells, or the first that `kept` leaves of it."""
        found: list[pd.Series] = []
        for cells in self.pieces(name):
            found = [kept(pd.concat([*found, cells]) if found else cells).head(count)]
            if len(found[0]) == count:
                break
        return found[0]

    def head(self, count: int, names: Iterable[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self.first(name, count) for name in names})

    def rows(self, marks: Iterable[np.ndarray], names: Iterable[str] = ()) -> pd.DataFrame:
        """Those that are marked in each block, with the named columns or all."""
        names = list(dict.fromkeys(names or self.frame))
        if not self.is_shelved:
            return self.frame.loc[next(iter(marks)), names]
        found = [self.frame.rows(block, own, names) for block, own in enumerate(marks) if own.any()]
        return pd.concat(found) if found else pd.DataFrame(columns=names)

    def lines(self, block: int) -> pd.Index:
        return self.frame.lines[block] if self.is_shelved else self.frame.index

    def blank(self, name: str, block: int, rows: np.ndarray) -> None:
        if self.is_shelved:
            self.frame.blank(name, block, rows)
        else:
            self.frame[name] = self.frame[name].mask(rows)

    def with_frame(self, frame: Any) -> "Table":
        """Other rows or fewer columns, read by the same layout and head."""
        table = copy(self)
        table.frame, table.layout, table.facts = frame, self.layout, self.facts
        return table

    def in_memory(self) -> "Table":
        if not self.is_shelved:
            return self
        return self.with_frame(self.rows(np.ones(size, bool) for size in self.sizes))

    def where(self, line: object) -> str:
        return f"line {line} of {self.name}"

    def explained(self, column: str) -> str:
        return f"{self.legend.get(column, '')} {head_legend(self.preamble, column)}".strip()

    def plain_name(self, column: str) -> str:
        """A publisher's code in words."""
        return self.layout.explain(column) or column

    def described(self, column: str) -> str:
        return f"{self.plain_name(column)} {self.explained(column)}".strip()

    def meaning(self, column: str) -> Meaning:
        if plain := self.layout.explain(column):
            return meaning_of(plain)
        own = meaning_with(column, self.explained(column))
        spelled_out = own.role == "soil" and stated_depth(column)  # someone has added it
        return Meaning(None) if plain == "" and own.role in MEASURED and not spelled_out else own

    def find(self, column: str) -> str:
        for name in sorted(self.frame.columns, key=lambda name: name != column):
            if name.casefold() == column.strip().casefold():
                return name
        raise InputError(f"{self.name} has no column {column}. It has {', '.join(self.frame.columns[:30])}.")


def unique_names(names: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for number, name in enumerate(names, 1):
        seen[name] += 1
        unique.append(
            f"unnamed {number}" if not name else name if seen[name] == 1 else f"{name} #{seen[name]}"
        )
    return unique
