"""What each message of a GRIB file holds: parameter, level, statistic and period."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....common.quantities import ERA5_LEVELS, Depth
from .messages import Message
from .names import in_centimetres

_ELEMENTS = {
    **{"ST": "stl1", "DST": "stl2", "CDST": "stl3", "STL4": "stl4", "SKT": "skt", "SKINT": "skt"},
    **{"2T": "t2m", "2D": "d2m", "10U": "u10", "10V": "v10", "SSRD": "ssrd", "LSM": "lsm", "LAND": "lsm"},
    **{"TMP 2-HTGL": "t2m", "DPT 2-HTGL": "d2m", "UGRD 10-HTGL": "u10", "VGRD 10-HTGL": "v10"},
    **{"TMAX 2-HTGL": "tmax", "TMIN 2-HTGL": "tmin"},
    **{"TP": "tp", "SD": "sd", "SNOD": "sde"},
}
# GRIB 2's codes. A parameter is its discipline, category and number.
_SOIL = {(2, 0, 2), (2, 3, 18)}
_ECMWF_SOIL = {(192, 128, number): f"stl{n}" for n, number in enumerate((139, 170, 183, 236), 1)}
# At the surface, by parameter: the name, the unit, and the unit of a total. GDAL gives a total its rate's.
_WATER: dict[tuple[int, ...], tuple[str, str, str]] = {
    (0, 1, 8): ("apcp", "mm", "mm"),
    **dict.fromkeys([(0, 1, 7), (0, 1, 52)], ("prate", "mm/s", "mm")),
    **dict.fromkeys([(0, 4, 7), (0, 4, 192)], ("dswrf", "W/m2", "J/m2")),
    **dict.fromkeys([(0, 1, 13), (0, 1, 60)], ("weasd", "mm", "mm")),
    (0, 1, 11): ("sde", "m", "m"),
}
_ECMWF_WATER: dict[tuple[int, ...], tuple[str, str, str]] = {
    (0, 1, 193): ("tp", "m", "m"),
    (0, 1, 254): ("sd", "m", "m"),
}
_GROUND = 1
_BELOW_LAND, _SOIL_LEVEL, _MISSING = 106, 151, 255
_PROCESSES = {0: "mean", 1: "sum", 2: "max", 3: "min"}
_PERIOD_AT = {8: 15, 11: 18, 12: 17}  # by template: where the end of the period stands among its values
_PLAIN, _OF_AN_ENSEMBLE, _ENSEMBLE_MEANS = (0, 1, 8, 11), (2, 12), (0, 1, 6)
_UNIT_SECONDS = {0: 60, 1: 3600, 2: 86400, 3: 30 * 86400, 10: 3 * 3600, 11: 6 * 3600, 12: 12 * 3600, 13: 1}


class Field(NamedTuple):
    """What the bands of one variable share."""

    name: str
    description: str
    units: str
    statistic: str | None
    seconds: int = 0  # of the period that ends at a band's time
    depth: Depth | None = None
    layer: int | None = None


def grib_fields(
    messages: list[Message], bands: list[dict[str, str]]
) -> Iterator[tuple[Field, np.datetime64, np.datetime64]]:
    """From GDAL's tags: each band's field, the time at which it ends, and that of its run. A GeoTIFF
    that was made from GRIB has the tags, and no messages."""
    ranges = (_first_edition_range(message.head) for message in messages if message.edition == 1)
    for tags in bands:
        end, issued = (np.datetime64(int(tags[f"GRIB_{k}_TIME"].split()[0]), "s") for k in ("VALID", "REF"))
        element, level = tags["GRIB_ELEMENT"], tags["GRIB_SHORT_NAME"]
        name = _ELEMENTS.get(element) or _ELEMENTS.get(f"{element} {level}") or f"{element} {level}"
        units = tags.get("GRIB_UNIT", "").strip("[]")
        # GDAL labels GRIB temperatures [C] even where it leaves them in kelvin.
        field = Field(name, tags.get("GRIB_COMMENT", ""), "K" if units == "C" and messages else units, None)
        if "GRIB_PDS_PDTN" in tags:
            yield _second_edition(field, tags), end, issued
            continue
        statistic, start, stop = next(ranges, (None, 0, 0))
        if below := re.fullmatch(r"(\d+)(?:-(\d+))?-DBL[LY]", level):
            field = field._replace(depth=in_centimetres(float(below[1]), float(below[2] or below[1]), "cm"))
        if statistic == "range":
            statistic = {"tmax": "max", "tmin": "min"}.get(name, "range")
        field = field._replace(
            statistic=statistic, seconds=stop - start, depth=ERA5_LEVELS.get(name, field.depth)
        )
        yield field, issued + stop if stop else end, issued


def _second_edition(field: Field, tags: dict[str, str]) -> Field:
    template = int(tags["GRIB_PDS_PDTN"])
    values = [int(value) for value in tags.get("GRIB_PDS_TEMPLATE_ASSEMBLED_VALUES", "").split()]
    if template not in _PLAIN and not (template in _OF_AN_ENSEMBLE and values[15] in _ENSEMBLE_MEANS):
        # A spread, a chance or a percentile.
        return field._replace(name=f"template {template} of {field.name}", description="spread")
    field = field._replace(statistic="instant")
    if at := _PERIOD_AT.get(template):
        process, _, unit, length = values[at + 8 : at + 12]
        seconds = length * _UNIT_SECONDS.get(unit, 365 * 86400)
        field = field._replace(statistic=_PROCESSES.get(process, "other"), seconds=seconds)
        if field.statistic == "other" and field.name in ("tmax", "tmin"):  # NCEP leaves the process missing
            field = field._replace(statistic=field.name[1:])
        elif field.statistic == "other":
            return field._replace(name=f"process {process} of {field.name}", description="spread")
    parameter, surface = (int(tags["GRIB_DISCIPLINE"].split("(")[0]), *values[:2]), values[9]
    top = values[11] / 10 ** max(values[10], 0)
    bottom = top if values[12] == _MISSING else values[14] / 10 ** max(values[13], 0)
    by_ecmwf = tags.get("GRIB_IDS", "").startswith("CENTER=98(")
    if surface == _GROUND and (known := (_WATER | (_ECMWF_WATER if by_ecmwf else {})).get(parameter)):
        name, units, of_a_total = known
        if field.name not in _ELEMENTS.values():
            return field._replace(name=name, units=of_a_total if field.statistic == "sum" else units)
    soil = field._replace(description="Soil temperature", units="C" if field.units == "C" else "K")
    if parameter in _SOIL and surface == _SOIL_LEVEL:
        level = f"stl{bottom:g}"
        if by_ecmwf and level in ERA5_LEVELS:
            return soil._replace(name=level, depth=ERA5_LEVELS[level])
        return soil._replace(name=f"sot[soilLayer={bottom:g}]", layer=int(bottom))
    if by_ecmwf and parameter in _ECMWF_SOIL:
        return soil._replace(name=_ECMWF_SOIL[parameter], depth=ERA5_LEVELS[_ECMWF_SOIL[parameter]])
    if parameter in (*_SOIL, (0, 0, 0)) and surface == _BELOW_LAND:
        return soil._replace(depth=in_centimetres(top, bottom, "m") if min(top, bottom) >= 0 else None)
    return field


def _first_edition_range(head: bytes) -> tuple[str | None, int, int]:
    """A GRIB 1 message's statistic, and its period in seconds after the run. GDAL reports neither."""
    unit, first, second, kind = _UNIT_SECONDS.get(head[25], 0), *head[26:29]
    if kind in (2, 3):
        return "range" if kind == 2 else "mean", first * unit, second * unit
    if kind in (113, 123):  # the mean of several runs, `second` apart
        return "mean", first * unit, (first + second * int.from_bytes(head[29:31], "big")) * unit
    return "instant" if kind in (0, 1, 10) else None, 0, 0
