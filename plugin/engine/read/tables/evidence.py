"""The roles that names suggest, checked against what the first rows hold."""

import re

from ...core.units import temperature_unit
from .cells import first_cells, looks_like_date
from .roles import MEASURED, TEMPERATURES, TIMING, bare, role_of
from .signs import is_other
from .table import LATITUDE, LONGITUDE, Table

Roles = dict[str, str]
_FIRST_ROWS = 50


def _mostly(table: Table, column: str, pattern: str) -> bool:
    cells = first_cells(table.frame[column])
    return 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > len(cells)


def holds_dates(table: Table, column: str) -> bool:
    cells = first_cells(table.frame[column]) if table.frame[column].dtype.kind != "f" else []
    return 2 * sum(map(looks_like_date, cells)) > len(cells)


def _settle_date(table: Table, roles: Roles, unused: list[str]) -> None:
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
    if ("time" not in roles and "start" not in table.facts) or "max" in map(bare, table.frame):
        roles.pop("minute", None)


def _varies_by_time(table: Table, roles: Roles, name: str) -> bool:
    """As a reading does, and a station or a sensor's depth does not."""
    timing = [roles[role] for role in TIMING if role in roles]
    first = table.frame.head(_FIRST_ROWS)
    return bool(timing) and first[name].nunique() > 9 and not first.duplicated(timing).any()


def _settle_stacking(table: Table, roles: Roles) -> None:
    """A column `sensor` may name what each row measures, `depth` be the snow's, and `unit` a field."""
    if "value" in roles and not roles.keys() & {"parameter", "soil"}:
        for name in (name for name in table.frame if table.frame[name].dtype.kind == "O"):
            kinds = {role_of(cell) or is_other(cell) for cell in first_cells(table.frame[name], _FIRST_ROWS)}
            if len(kinds - {False}) > 1 and kinds & {*TEMPERATURES, "value"} and name != roles.get("unit"):
                roles["parameter"] = name
                break
    for name in table.frame if "parameter" in roles else ():
        if re.fullmatch("val|(result|data|measured)value|result|measurement|observation|data", bare(name)):
            roles.setdefault("value", name)
    if "depth" in roles and _varies_by_time(table, roles, roles["depth"]):
        del roles["depth"]
    if "unit" in roles and "parameter" not in roles:
        cells = first_cells(table.frame[roles["unit"]])
        if 2 * sum(temperature_unit(cell) is not None for cell in cells) <= len(cells):
            del roles["unit"]


def _is_no_station(table: Table, roles: Roles, name: str) -> bool:
    """A column `id` may count rows, and `probe` hold readings."""
    counts = bare(name) == "id" and _varies_by_time(table, roles, name)
    reads = not roles.keys() & {*MEASURED, "lat"} and _mostly(table, name, r"-?\d+[.,]\d+")
    return counts or reads or table.frame[name].isna().all() or name == roles.get("parameter")


def proposed_roles(table: Table, names: list[str]) -> Roles:
    meanings = [table.meaning(name) for name in names]
    ranked = sorted((rank, i, role) for i, (role, rank) in enumerate(meanings) if role)
    roles = {role: names[i] for _, i, role in reversed(ranked)}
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
