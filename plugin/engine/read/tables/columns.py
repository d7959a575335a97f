"""Which column of a table plays which role: proposed from names and cells, and corrected by the user."""

import re
from dataclasses import dataclass

import numpy as np

from .cells import first_cells, looks_like_date, numbers
from .corrections import Corrections
from .roles import BY_WORDS, MEASURED, TEMPERATURES, TIMING, bare, is_other, role_of
from .table import LATITUDE, LONGITUDE, Table
from .units import stated_unit, weather_unit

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
        return bool(self.soil or self.roles.keys() & MEASURED)

    def stated_unit(self, column: str) -> str | None:
        """Of a temperature. Among Probe A to Probe F, a letter is no unit."""
        table, name = self.table, self.table.plain_name(column)
        lettered = re.fullmatch(r"(.*[\W_])[cfkCFK]", name)
        if lettered and any(
            re.fullmatch(rf"{re.escape(lettered[1])}[abdegABDEG]", other) for other in table.frame
        ):
            name = ""
        stated = stated_unit("soil", table.described(column), name)
        return stated or stated_unit("soil", table.layout.unit) or table.facts.get("unit")

    def unit(self, role: str, column: str) -> str | None:
        """None for a temperature whose unit neither the table nor the user gives."""
        given = self.corrections
        if role in given.units:
            return given.units[role]
        if role not in TEMPERATURES:
            return weather_unit(role, self.table.described(column))
        stated = self.stated_unit(column)
        if not (stated and given.unit and given.overrides) or role == "guidance":
            return stated or given.unit
        # Where some column lacks a unit, that is the one that the user speaks of.
        temperatures = [
            *self.soil,
            *(self.roles[each] for each in (*TEMPERATURES, "value") if each in self.roles),
        ]
        return given.unit if role == "soil" or all(map(self.stated_unit, temperatures)) else stated

    def numbers(self, column: str) -> np.ndarray:
        return numbers(self.table.frame[column], self.table.name, self.table.separator)

    def numeric_others(self) -> list[str]:
        named = [
            name for name in self.others if not name.startswith("unnamed") and name not in self.roles.values()
        ]
        return [name for name in named if np.isfinite(self.numbers(name)).any()]

    def dated_others(self) -> list[str]:
        return [name for name in self.others if _holds_dates(self.table, name)]


def _mostly(table: Table, column: str, pattern: str) -> bool:
    cells = first_cells(table.frame[column])
    return 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > len(cells)


def _holds_dates(table: Table, column: str) -> bool:
    cells = first_cells(table.frame[column]) if table.frame[column].dtype.kind != "f" else []
    return 2 * sum(map(looks_like_date, cells)) > len(cells)


def _settle_time(table: Table, roles: dict[str, str], unused: list[str]) -> None:
    if "day" in roles and not {"date", "month"} & roles.keys():
        if not _mostly(table, roles["day"], r"-?\d{1,4}([.,]\d+)?"):
            roles["date"] = roles.pop("day")
        elif "year" in roles and "doy" not in roles:
            roles["doy"] = roles.pop("day")
    for name in (name for name in table.frame if bare(name) == "ts"):  # a timestamp, unless it is the soil's
        if _holds_dates(table, name) or _mostly(table, name, r"1\d{9}(\d{3})?"):
            roles.setdefault("date", name)
    is_list = "lat" in roles and not roles.keys() & MEASURED  # its dates are when stations opened
    if not roles.keys() & {"date", "day", "doy"} and not is_list:
        dated = [name for name in unused if _holds_dates(table, name)]
        if len(dated) == 1 and not ("time" in roles and _holds_dates(table, roles["time"])):
            roles["date"] = dated[0]
    if "date" in roles and "time" not in roles:
        following = list(table.frame)[table.frame.columns.get_loc(roles["date"]) + 1 :][:1]
        for name in following:
            if (
                name in unused
                and re.search("time|^unnamed|^column", name, re.I)
                and _mostly(table, name, r"\d\d?:\d\d.*")
            ):
                roles["time"] = name
    if ("time" not in roles and "start" not in table.facts) or "max" in map(bare, table.frame):
        roles.pop("minute", None)


def _settle_station(table: Table, roles: dict[str, str]) -> None:
    """A column `id` may count rows, `probe` hold readings, and `sensor` name what each row measures."""
    if "value" in roles and "parameter" not in roles and "soil" not in roles:
        for name in (name for name in table.frame if table.frame[name].dtype.kind == "O"):
            kinds = {role_of(cell) or is_other(cell) for cell in first_cells(table.frame[name], 50)}
            if len(kinds - {False}) > 1 and kinds & {*TEMPERATURES, "value"} and name != roles.get("unit"):
                roles["parameter"] = name
                break
    if (name := roles.get("station")) is None:
        return
    when = table.frame[roles.get("date") or roles.get("time") or name]
    counts = (
        bare(name) == "id"
        and when.name != name
        and when.head(50).nunique() > 9
        and table.frame[name].is_unique
    )
    reads = not roles.keys() & {*MEASURED, "lat"} and _mostly(table, name, r"-?\d+[.,]\d+")
    if counts or reads or name == roles.get("parameter"):
        del roles["station"]


def _proposed(table: Table, names: list[str]) -> dict[str, str]:
    meanings = [table.meaning(name) for name in names]
    ranked = sorted((rank, i, role) for i, (role, rank) in enumerate(meanings) if role)
    roles = {role: names[i] for _, i, role in reversed(ranked)}
    if sum(role == "value" for role, _ in meanings) > 1 and table.meaning(roles["value"]).rank:
        del roles["value"]  # of several plain temperatures, none is more likely the soil's
    if LONGITUDE in names:
        roles |= {"lon": LONGITUDE, "lat": LATITUDE}
    _settle_time(table, roles, [name for name, (role, _) in zip(names, meanings, strict=True) if not role])
    _settle_station(table, roles)
    if not roles.keys() & TIMING and "elevation" not in roles:
        roles |= {"elevation": name for name in names if re.fullmatch("height(m|ft)?", bare(name))}
    return {role: name for role, name in roles.items() if role != "soil" or name != roles.get("date")}


def assign_roles(table: Table, corrections: Corrections) -> Columns:
    names = list(table.frame.columns)
    present = {name.casefold(): name for name in names}
    taken = {name.casefold() for name in corrections.columns.values()}
    roles = _proposed(table, [name for name in names if name.casefold() not in taken])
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
    if "soil" in chosen:
        soil = [chosen["soil"]] if chosen["soil"] else []
    if soil:
        roles.setdefault("soil", soil[0])
    value = roles.get("value", "")
    plain = "temp" in value.lower() and table.meaning(value).rank < BY_WORDS and "value" not in chosen
    beside = soil or (roles.keys() & {"rh", "wind", "sunshine"} and "depth" not in roles)
    if plain and beside and "tmean" not in roles and "tmean" not in chosen:
        roles["tmean"] = roles.pop("value")  # beside soil's, or among the weather, it is the air's
    used = {name for role, name in roles.items() if role not in _DESCRIPTIVE}
    return Columns(
        table, roles, soil, [name for name in names if name not in soil and name not in used], corrections
    )
