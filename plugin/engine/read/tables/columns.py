"""Which column of a table plays which role: proposed from names and cells, and corrected by the user."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....common.errors import InputError
from ...core.weather import WATER
from .cells import first_cells, numbers
from .corrections import Corrections
from .evidence import holds_dates, holds_numbers, proposed_roles
from .roles import BY_WORDS, MEASURED, PERHAPS, TEMPERATURES
from .table import Table
from .thinning import thinned
from .units import spelled_unit, stated_unit, weather_unit
from .water import water_roles
from .words import words

_DESCRIPTIVE = ("elevation", "depth", "depth_to", "parameter", "unit")  # these may be facts or groups too


@dataclass
class Columns:
    table: Table
    roles: dict[str, str]  # the column of each
    soil: list[str]  # a table may have several depths
    others: list[str]  # columns that hold no time, place or known reading
    corrections: Corrections

    @property
    def has_dates(self) -> bool:
        roles = self.roles.keys()
        by_parts = {"year", "month", "day"} <= roles or {"year", "doy"} <= roles
        return (
            bool({"date", "time"} & roles) or by_parts or ("minute" in roles and "start" in self.table.facts)
        )

    @property
    def has_readings(self) -> bool:
        return bool(self.soil or (self.roles.keys() & MEASURED) - {*WATER})

    def named(self, *roles: str) -> list[str]:
        """The columns of those that it has."""
        return [self.roles[role] for role in roles if role in self.roles]

    def stated_unit(self, column: str) -> str | None:
        """Of a temperature. Among Probe A to Probe F, a letter is no unit."""
        table, name = self.table, self.table.plain_name(column)
        lettered = re.fullmatch(r"(.*[\W_])[cfkCFK]", name)
        if lettered and any(
            re.fullmatch(rf"{re.escape(lettered[1])}[abdegABDEG]", other) for other in table.frame
        ):
            name = ""
        stated = stated_unit("soil", table.described(column), name)
        if not stated and "O" in table.kinds(column):  # as in 43.2 °F
            cells = " ".join(first_cells(table.first(column, 20)))
            stated = spelled_unit(re.sub(r"(?<=\d) ?([CFK])\b", r" (\1)", cells))
        return stated or stated_unit("soil", table.layout.unit) or spelled_unit(self.unit_in_head(column))

    def unit_in_head(self, column: str) -> str:
        """The line that gives the unit of a temperature."""
        return self.table.facts.get("soil_unit" if column in self.soil else "unit", "")

    def unit(self, role: str, column: str) -> str | None:
        """None for a temperature whose unit neither the table nor the user gives."""
        given = self.corrections
        if role in given.units:
            return given.units[role]
        if role not in TEMPERATURES:
            return weather_unit(role, self.table.described(column))
        stated = self.stated_unit(column)
        if not (stated and given.unit) or role == "guidance":
            return stated or given.unit
        # Where some column lacks a unit, that is the one that the user speaks of.
        temperatures = [
            *self.soil,
            *(self.roles[each] for each in (*TEMPERATURES, "value") if each in self.roles),
        ]
        return given.unit if role == "soil" or all(map(self.stated_unit, temperatures)) else stated

    def require_unit(self, role: str, *, fahrenheit: bool = False) -> None:
        """Of rain or snow, which stand in inches beside °F, and in tenths beside tenths."""
        name = self.roles.get(role)
        if not name or role in self.corrections.units or stated_unit(role, self.table.described(name)):
            return
        units = {self.unit(each, self.roles[each]) for each in TEMPERATURES if each in self.roles}
        if fahrenheit or "F" in units or self.table.layout.unit.startswith(("?", "0.1")):
            raise InputError(f"{name} gives no unit. Add it to the name, as in {name} (in).")

    def numbers(self, column: str) -> np.ndarray:
        return np.concatenate(list(self.numbers_by_block(column)))

    def numbers_by_block(self, column: str) -> Iterator[np.ndarray]:
        table = self.table
        # Whether a comma is a decimal one is settled by the whole column.
        if len(table.sizes) > 1 and any("," in "".join(map(str, each)) for each in table.frame.texts(column)):
            few = thinned(table, [column])
            return few.spread(numbers(few.table.frame[column], table.name, table.separator))
        return (numbers(cells, table.name, table.separator) for cells in table.pieces(column))

    def numeric_others(self) -> list[str]:
        named = [
            name for name in self.others if not name.startswith("unnamed") and name not in self.roles.values()
        ]
        plain = self.roles.get("tmean", "")
        if not self.soil and {"temp", "air"} & set(words(self.table.described(plain))) == {"temp"}:
            named.insert(0, plain)  # it was only taken for the air's
        return [
            name for name in named if any(np.isfinite(each).any() for each in self.numbers_by_block(name))
        ]

    def dated_others(self) -> list[str]:
        return [name for name in self.others if holds_dates(self.table, name)]


def assign_roles(table: Table, corrections: Corrections) -> Columns:
    names = list(table.frame.columns)
    present = {name.casefold(): name for name in names}
    taken = {name.casefold() for name in corrections.columns.values()}
    roles = proposed_roles(table, [name for name in names if name.casefold() not in taken])
    # A correction applies to each table that has its column; the caller checks that one does.
    chosen = {
        role: present.get(name.casefold(), "")
        for role, name in corrections.columns.items()
        if not name or name.casefold() in present
    }
    if chosen.get("doy") and "date" not in chosen:
        chosen = {"date": "", "day": ""} | chosen
    roles = {role: name for role, name in roles.items() if name not in chosen.values()} | chosen
    roles = {role: name for role, name in roles.items() if name}
    other_roles = {name for name in roles.values() if name != roles.get("soil")}
    soil = [name for name in names if table.meaning(name).role == "soil" and name not in other_roles]
    sure = [name for name in soil if table.meaning(name).rank < PERHAPS]
    if len(sure) < len(soil) and any(holds_numbers(table, name) for name in sure):
        soil = sure
    if "soil" in chosen:
        soil = [chosen["soil"]] if chosen["soil"] else []
    if soil:
        roles.setdefault("soil", soil[0])
    value = roles.get("value", "")
    plain = "temp" in value.lower() and table.meaning(value).rank < BY_WORDS and "value" not in chosen
    beside = soil or (roles.keys() & {"rh", "wind", "sunshine"} and "depth" not in roles)
    if plain and beside and "tmean" not in roles and "tmean" not in chosen:
        roles["tmean"] = roles.pop("value")  # beside soil's, or among the weather, it is the air's
    used = {name for role, name in roles.items() if role not in (*_DESCRIPTIVE, *WATER)}
    spare = [name for name in names if name not in (*soil, *roles.values()) and name.casefold() not in taken]
    roles = {role: name for role, name in water_roles(table, spare).items() if role not in chosen} | roles
    return Columns(
        table, roles, soil, [name for name in names if name not in soil and name not in used], corrections
    )
