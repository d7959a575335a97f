"""Which column of a table plays which role: proposed from names, and corrected by the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ....common.errors import InputError
from ...core.units import UNITS, temperature_unit
from .cells import numbers
from .roles import FACTORS, ROLES, TEMPERATURES, rank_of, role_of, unit_of
from .table import LATITUDE, LONGITUDE, Table


@dataclass
class Corrections:
    columns: dict[str, str] = field(default_factory=dict)  # by role; "" leaves a role empty
    units: dict[str, str] = field(default_factory=dict)
    date_order: str | None = None

    @classmethod
    def parse(cls, entries: Sequence[str], unit: str | None, date_order: str | None) -> "Corrections":
        """From ROLE=COLUMN and ROLE.unit=UNIT. `unit` is that of all temperatures."""
        corrections = cls(units=dict.fromkeys(TEMPERATURES, unit) if unit else {}, date_order=date_order)
        for entry in entries:
            key, equals, value = (part.strip() for part in entry.partition("="))
            role = key.lower().removesuffix(".unit")
            if not equals or role not in ROLES:
                raise InputError(
                    f"{entry} is not ROLE=COLUMN or ROLE.unit=UNIT. The roles are {', '.join(ROLES)}."
                )
            if role == key.lower():
                corrections.columns[role] = value
                continue
            known = {name.lower(): name for name in units_for(role)}
            spelled = (temperature_unit(value) or value).lower()
            if spelled not in known:
                raise InputError(
                    f"{value} is no unit of {role}. Choose from: {', '.join(known.values()) or 'none'}."
                )
            corrections.units[role] = known[spelled]
        return corrections


def units_for(role: str) -> list[str]:
    return list(UNITS if role in TEMPERATURES else FACTORS.get(role, ()))


@dataclass
class Layout:
    table: Table
    columns: dict[str, str]  # by role
    soil: list[str]  # a table may have several depths
    others: list[str]  # columns with no role
    corrections: Corrections

    @property
    def has_dates(self) -> bool:
        return bool({"date", "time"} & self.columns.keys()) or {"year", "month", "day"} <= self.columns.keys()

    def unit(self, role: str, column: str) -> str | None:
        return self.corrections.units.get(role) or unit_of(role, self.table.described(column))

    def numbers(self, column: str) -> np.ndarray:
        return numbers(self.table.frame[column], self.table.name, self.table.separator)

    def numeric_others(self) -> list[str]:
        return [
            name
            for name in self.others
            if not name.startswith("unnamed") and np.isfinite(self.numbers(name)).any()
        ]


def lay_out(table: Table, corrections: Corrections) -> Layout:
    names = list(table.frame.columns)
    present = {name.casefold(): name for name in names}
    taken = {name.casefold() for name in corrections.columns.values()}
    ranked = sorted(
        (found[1], i, found[0])
        for i, name in enumerate(names)
        if (found := rank_of(name)) and name.casefold() not in taken
    )
    columns = {role: names[i] for _, i, role in reversed(ranked)}
    if LONGITUDE in names:
        columns |= {"lon": LONGITUDE, "lat": LATITUDE}
    if "day" in columns and not {"date", "month"} & columns.keys():
        columns["date"] = columns.pop("day")
    # A correction applies to each table that has its column; the caller checks that one does.
    chosen = {
        role: present.get(name.casefold(), "")
        for role, name in corrections.columns.items()
        if not name or name.casefold() in present
    }
    columns = {role: name for role, name in columns.items() if name not in chosen.values()} | chosen
    columns = {role: name for role, name in columns.items() if name}
    soil = [
        name
        for name in names
        if role_of(name) == "soil" and (name == columns.get("soil") or name not in columns.values())
    ]
    if "soil" in chosen:
        soil = [chosen["soil"]] if chosen["soil"] else []
    if (
        soil
        and "value" in columns
        and "tmean" not in columns
        and "tmean" not in chosen
        and "temp" in columns["value"].lower()
    ):
        columns["tmean"] = columns.pop("value")  # beside soil's, a plain temperature is the air's
    others = [name for name in names if name not in soil and name not in columns.values()]
    return Layout(table, columns, soil, others, corrections)
