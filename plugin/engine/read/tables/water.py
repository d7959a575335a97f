"""Columns of rain and snow. No job needs them, so they have no say in what the other columns are."""

import re

from .roles import bare
from .table import Table

_OF_A_PERIOD = r"(daily|hourly|total|tot|sum|amount)*"
_UNIT = r"(in)?(mm|cm|m|in|inch(es)?)?(h|hr|day|d)?"
_NAMES = {
    "precip": rf"{_OF_A_PERIOD}(precip(itation)?|rain(fall)?|prcp|ppt|apcp(surface)?|prectot(corr)?"
    rf"|niederschlag){_UNIT}{_OF_A_PERIOD}{_UNIT}|p(daily)?calc|rsk|(일)?강수량",
    "snow": rf"(snow(depth|height|onground|ongrnd|waterequivalent)?|depthofsnow|snwd|snod|sde|swe|weasd)"
    rf"{_UNIT}|shktag|schneehöhe|(일최심)?적설",
}
# Elsewhere these are phosphorus and a standard deviation.
_OF_ECMWF = {"tp": "precip", "sd": "snow"}
_ECMWF_NAMES = r"stl[1-4]|t2m|2t|skt|ssrd"


def water_roles(table: Table, names: list[str]) -> dict[str, str]:
    """Among `names`, which have no other role."""
    found: dict[str, str] = {}
    by_ecmwf = any(re.fullmatch(_ECMWF_NAMES, bare(name)) for name in table.frame)
    # In the tables that have SNWD or PRCP, SNOW is what fell.
    fallen = {"snow"} if {"snwd", "prcp"} & set(map(bare, table.frame)) else set()
    for name in names:
        plain = bare(table.plain_name(name))
        role = next((role for role, pattern in _NAMES.items() if re.fullmatch(pattern, plain)), None)
        role = role or (_OF_ECMWF.get(plain) if by_ecmwf else None)
        if role and plain not in fallen and (role not in found or bare(found[role]) in ("rain", "swe", "sd")):
            found[role] = name
    return found
