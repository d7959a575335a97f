"""A table as named columns, with what its head and its publisher's layout say of them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from ....common.errors import InputError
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
    frame: pd.DataFrame  # its index is each row's line in the file
    preamble: str = ""  # what stands above the header, with two spaces between cells
    separator: str = ""
    legend: dict[str, str] = field(default_factory=dict)  # by column, from the rows around the header
    folder: str = ""  # tells it from other files of its name

    def __post_init__(self) -> None:
        if self.frame.empty:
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
