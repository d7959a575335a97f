"""The roles that names suggest, checked against what the first rows hold."""

import re

import pandas as pd

from ...core.units import temperature_unit
from .cells import first_cells, looks_like_date, looks_like_value
from .depths import stated_depth
from .roles import MEASURED, TEMPERATURES, TIMING, bare, role_of
from .signs import is_other, label_of
from .table import LATITUDE, LONGITUDE, Table
from .units import spelled_unit

Roles = dict[str, str]
_FIRST_ROWS = 50
_PLACE = "station|stn|site|location|plot"
_DECIMAL = r"-?\d+[.,]\d+"


def _mostly(table: Table, column: str, pattern: str) -> bool:
    cells = first_cells(table.first(column))
    return 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > len(cells)


def holds_dates(table: Table, column: str) -> bool:
    cells = first_cells(table.first(column)) if table.kinds(column) - {"f"} else []
    return 2 * sum(map(looks_like_date, cells)) > len(cells)


def holds_numbers(table: Table, column: str) -> bool:
    return any(map(looks_like_value, first_cells(table.first(column, kept=pd.Series.dropna))))


def _settle_date(table: Table, roles: Roles, unused: list[str]) -> None:
    for role in {"month", "day"} & roles.keys() if "date" in roles else ():
        if _mostly(table, roles[role], _DECIMAL):  # a station such as MO
            del roles[role]
    if "doy" in roles and "year" not in roles and _mostly(table, roles["doy"], r"(19|20)\d{5}"):
        roles.setdefault("date", roles.pop("doy"))
    if "day" in roles and not {"date", "month"} & roles.keys():
        if not _mostly(table, roles["day"], r"-?\d{1,4}([.,]\d+)?"):
            roles["date"] = roles.pop("day")
        elif "year" in roles and "doy" not in roles:
            roles["doy"] = roles.pop("day")
    for name in (name for name in table.frame if name.lower() in ("ts", "t", "dt")):
        if holds_dates(table, name) or _mostly(table, name, r"1\d{9}(\d{3})?"):
            for role in [role for role in roles if roles[role] == name]:
                del roles[role]
            roles.setdefault("date", name)
    is_list = "lat" in roles and not roles.keys() & MEASURED  # its dates are when stations opened
    if not roles.keys() & {"date", "day", "doy"} and not is_list:
        dated = [name for name in unused if holds_dates(table, name)]
        if len(dated) == 1 and not ("time" in roles and holds_dates(table, roles["time"])):
            roles["date"] = dated[0]


def _settle_clock(table: Table, roles: Roles, unused: list[str]) -> None:
    if "date" in roles and "time" not in roles:
        for name in list(table.frame)[table.frame.columns.get_loc(roles["date"]) + 1 :][:1]:
            fits = name in unused and re.search("time|^unnamed|^column", name, re.I) and not is_other(name)
            if fits and _mostly(table, name, r"\d\d?:\d\d.*"):
                roles["time"] = name
    if {"time", "month"} <= roles.keys() and "date" not in roles:  # YYYY MM DD hh mm
        for name in list(table.frame)[table.frame.columns.get_loc(roles["time"]) + 1 :][:1]:
            if bare(name) == "mm" and name != roles["month"]:
                roles.setdefault("minute", name)
    if ("time" not in roles and "start" not in table.facts) or "max" in map(bare, table.frame):
        roles.pop("minute", None)


def _varies_by_time(table: Table, roles: Roles, name: str) -> bool:
    """As a reading does, and a station or a sensor's depth does not."""
    timing = [roles[role] for role in TIMING if role in roles]
    first = table.head(_FIRST_ROWS, [name, *timing])
    return bool(timing) and first[name].nunique() > 9 and not first.duplicated(timing).any()


def _names_parameters(table: Table, name: str) -> bool:
    """Rows may be sorted by it, so its first names are sought in all of them. Remarks leave blanks."""
    if re.search(_PLACE, bare(name)) or table.first(name, _FIRST_ROWS).isna().mean() > 0.2:
        return False
    cells = first_cells(table.first(name, _FIRST_ROWS, pd.Series.drop_duplicates))
    kinds = {role_of(cell) or is_other(cell) for cell in cells} & {*MEASURED, True}
    at_depths = all(role_of(cell) == "soil" and stated_depth(cell) and not label_of(cell) for cell in cells)
    return bool(kinds & {*TEMPERATURES, "value"}) and (len(kinds) > 1 or at_depths)


def _settle_stacking(table: Table, roles: Roles) -> None:
    """A column `sensor` may name what each row measures, `depth` be the snow's, and `unit` a field."""
    if "value" in roles and not roles.keys() & {"parameter", "soil"}:
        for name in (name for name in table.frame if "O" in table.kinds(name)):
            if name not in map(roles.get, (*TIMING, "unit", "depth", "value")) and _names_parameters(
                table, name
            ):
                roles["parameter"] = name
                break
    for name in table.frame if "parameter" in roles else ():
        if re.fullmatch("val|(result|data|measured)value|result|measurement|observation|data", bare(name)):
            roles.setdefault("value", name)
    for role in {"depth", "elevation"} & roles.keys():
        if _varies_by_time(table, roles, roles[role]) and (role == "depth" or "lat" not in roles):
            del roles[role]
    if "unit" in roles and "parameter" not in roles:
        cells = first_cells(table.first(roles["unit"]))
        if 2 * sum(bool(temperature_unit(cell) or spelled_unit(cell)) for cell in cells) <= len(cells):
            del roles["unit"]


def _is_no_station(table: Table, roles: Roles, name: str) -> bool:
    """A column `id` may count rows, and `probe` hold readings."""
    counts = bare(name) == "id" and _varies_by_time(table, roles, name)
    reads = not roles.keys() & {*MEASURED, "lat"} and _mostly(table, name, _DECIMAL)
    blank = table.first(name, 1, pd.Series.dropna).empty
    return counts or reads or blank or name == roles.get("parameter")


def proposed_roles(table: Table, names: list[str]) -> Roles:
    meanings = [table.meaning(name) for name in names]
    ranked = sorted(
        (rank, "utc" in names[i].lower(), i, role) for i, (role, rank) in enumerate(meanings) if role
    )
    roles = {role: names[i] for *_, i, role in reversed(ranked)}
    if LONGITUDE in names:
        roles |= {"lon": LONGITUDE, "lat": LATITUDE}
    unused = [name for name, (role, _) in zip(names, meanings, strict=True) if not role]
    _settle_date(table, roles, unused)
    _settle_clock(table, roles, unused)
    plain = [name for name, (role, _) in zip(names, meanings, strict=True) if role == "value"]
    if plain := [name for name in plain if name != roles.get("date")]:
        best = min(plain, key=lambda name: table.meaning(name).rank)
        roles["value"] = best
        # Of several plain temperatures, none is more likely the soil's.
        if len(plain) > 1 and bare(best) not in ("forecast", "estimate", "value"):
            del roles["value"]
    _settle_stacking(table, roles)
    if "station" in roles and _is_no_station(table, roles, roles["station"]):
        del roles["station"]
    for name in () if roles.keys() & TIMING else names:  # among readings, a height is the sensor's
        if re.fullmatch("height(m|ft)?", bare(name)):
            roles.setdefault("elevation", name)
    return roles
