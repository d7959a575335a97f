"""Which column of a table plays which role: proposed from names, and corrected by the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ....common.errors import InputError
from ....jobs.shared import UNIT_LABELS
from ...core.units import temperature_unit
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
    return list(UNIT_LABELS if role in TEMPERATURES else FACTORS.get(role, ()))


@dataclass
class Columns:
    table: Table
    roles: dict[str, str]  # the column of each
    soil: list[str]  # a table may have several depths
    others: list[str]  # columns with no role
    corrections: Corrections

    @property
    def has_dates(self) -> bool:
        return bool({"date", "time"} & self.roles.keys()) or {"year", "month", "day"} <= self.roles.keys()

    def unit(self, role: str, column: str) -> str | None:
        return self.corrections.units.get(role) or unit_of(role, self.table.described(column))

    def numbers(self, column: str) -> np.ndarray:
        return numbers(self.table.frame[column], self.table.name, self.table.separator)

    def numeric_others(self) -> list[str]:
        named = [name for name in self.others if not name.startswith("unnamed")]
        return [name for name in named if np.isfinite(self.numbers(name)).any()]


def assign_roles(table: Table, corrections: Corrections) -> Columns:
    names = list(table.frame.columns)
    present = {name.casefold(): name for name in names}
    taken = {name.casefold() for name in corrections.columns.values()}
    ranked = sorted(
        (found[1], i, found[0])
        for i, name in enumerate(names)
        if (found := rank_of(name)) and name.casefold() not in taken
    )
    roles = {role: names[i] for _, i, role in reversed(ranked)}
    if LONGITUDE in names:
        roles |= {"lon": LONGITUDE, "lat": LATITUDE}
    if "day" in roles and not {"date", "month"} & roles.keys():
        roles["date"] = roles.pop("day")
    # A correction applies to each table that has its column; the caller checks that one does.
    chosen = {
        role: present.get(name.casefold(), "")
        for role, name in corrections.columns.items()
        if not name or name.casefold() in present
    }
    roles = {role: name for role, name in roles.items() if name not in chosen.values()} | chosen
    roles = {role: name for role, name in roles.items() if name}
    other_roles = {name for name in roles.values() if name != roles.get("soil")}
    soil = [name for name in names if role_of(name) == "soil" and name not in other_roles]
    if "soil" in chosen:
        soil = [chosen["soil"]] if chosen["soil"] else []
    plain = "temp" in roles.get("value", "").lower()
    if soil and plain and "tmean" not in roles and "tmean" not in chosen:
        roles["tmean"] = roles.pop("value")  # beside soil's, a plain temperature is the air's
    others = [name for name in names if name not in soil and name not in roles.values()]
    return Columns(table, roles, soil, others, corrections)
