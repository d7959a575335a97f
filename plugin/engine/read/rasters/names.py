"""What the names and descriptions of raster variables say: quantity, depth and statistic."""

import re
from functools import lru_cache

from ....common.quantities import (
    AIR,
    ERA5_LEVELS,
    LAND_MASK,
    SPELLINGS,
    Depth,
    depth_text,
    is_soil_temperature,
    name_within,
)

UNNAMED = "values"
EXTREMES = {"min": "minimum", "max": "maximum"}
CENTIMETRES = {"mm": 0.1, "cm": 1, "m": 100, "km": 100_000, "in": 2.54, "ft": 30.48}

# Of models' output. In a logger's table the same names mean other things.
_MODEL_NAMES = {
    AIR: r"t_2m|2t|tsa|tair_f_(inst|tavg)|tmp_2maboveground",
    LAND_MASK: r"landmask|sftlf|fr_?land",
}
_SOIL = r"^(tsl|tslb|tsoi|t_so|sot)(?![a-z])|soil_?t(mp|_)|sub-?surface temp|temp.* below (ground|land)"
_OTHER_THAN_SOIL = (
    r"anomal|standard.(dev|err)|error|uncertain|spread|tendency|increment|flag|ice landunits|below lake"
    r"|lower boundary|_(sd|std|stdev|qc|qa)\b"
)
_OTHER_QUANTITIES = r"moisture|(?<![a-z])(vwc|swc)(?![a-z])"
_EXTREME = (
    r"(?:(?<![a-z])|(?<=[a-z]{2}temp)|(?<![a-z])(?:t|ts|tas|tsl|t?soilt?|day|daily|temp|c?m))"
    r"(max|min)(?:imum)?(?=[^a-z]|$|soil|temp)"
)
_MINUTES = r"(?<![a-z\d])(?<!\d_)(5|10|15|20|30|60)[ _-]?min"
_EDGES = r"(?<![a-z])(l(at|on)[ _-]?m(in|ax)|m(in|ax)[ _-]?l(at|on))(?![a-z])"  # of an area
_NUMBER = r"\d+(?:\.\d+)?"
_DEPTH = re.compile(
    # A small number before an underscore counts layers or sensors, as in tsoil_1_5cm.
    rf"(?<![\d.])(?:(?P<top>{_NUMBER})(?: ?c?m)?[ _]?(?:-|–|to)[ _]?"
    r"|(?P<joined>0+|[5-9]|\d\d\d?)_|(?P<all>top ))?"
    rf"(?P<bottom>{_NUMBER})[ _]?(?P<unit>[cm]?m|(?<! )in|in(?=ch))(?:ch(?:es)?)?(?![a-z]|[ _]?(?:res|grid))",
    re.I,
)


@lru_cache(maxsize=1024)  # every file of a folder has the same names
def known_name(name: str) -> str:
    """ERA5's short name for a variable, whichever statistic of it this is; else the name itself."""
    for each in (name, re.sub(r"_?(max|min|mean)(imum)?$", "", name, flags=re.I)):
        for short, spelling in (*_MODEL_NAMES.items(), *SPELLINGS.items()):
            if re.fullmatch(spelling, each, re.I):
                return short
    return name


def name_in_file_name(stem: str) -> str:
    name = name_within(stem) or name_within(re.sub(r"_m(in|ax)", "_", stem, flags=re.I))
    if name and not (name in ("tmax", "tmin") and "soil" in stem.lower()):
        return name
    if (other := re.search(_OTHER_QUANTITIES, stem, re.I)) and not re.search("temp|tsoil", stem, re.I):
        return f"soil_{other[0].lower()}"
    # In a file's name, metres are the size of a cell.
    return (
        soil_name(depth_in(stem)) if re.search(r"\d([ _]?([cm]m|inch)|in(?![a-z]))", stem, re.I) else UNNAMED
    )


def soil_name(depth: Depth | None) -> str:
    return "soil_temperature" + ("_{:g}_to_{:g}_cm".format(*depth) if depth else "")


def depth_label(depth: Depth) -> str:
    return depth_text(depth).replace("–", "-").replace(" ", "")


def is_other_quantity(name: str) -> bool:
    return bool(re.search(_OTHER_QUANTITIES, name, re.I))


def is_soil(name: str, description: str) -> bool:
    text = f"{name} {description}".lower()
    found = is_soil_temperature(name, description) or re.search(_SOIL, text)
    return bool(found) and not re.search(_OTHER_THAN_SOIL, text)


def depth_in(text: str) -> Depth | None:
    if not (found := _DEPTH.search(text)):
        return None
    top = 0 if found["all"] else found["top"] or found["joined"] or found["bottom"]
    return in_centimetres(float(top), float(found["bottom"]), found["unit"].lower())


@lru_cache(maxsize=1024)
def depth_of(name: str, description: str) -> Depth | None:
    return ERA5_LEVELS.get(name) or depth_in(description) or depth_in(name)


def in_centimetres(one: float, other: float, unit: str) -> Depth:
    top, bottom = sorted(round(abs(float(end)) * CENTIMETRES[unit], 2) for end in (one, other))
    return top, bottom


def length_unit(text: object) -> str | None:
    """A key of CENTIMETRES, from a spelling such as 'Meters'."""
    short = {
        "kilo": "k",
        "centi": "c",
        "milli": "m",
        "met(er|re)s?": "m",
        "inch(es)?": "in",
        "f(ee|oo)t": "ft",
    }
    unit = re.sub(r"[ _](below|under)\b.*", "", str(text).strip().lower())
    for spelling, letters in short.items():
        unit = re.sub(spelling, letters, unit)
    return unit if unit in CENTIMETRES else None


@lru_cache(maxsize=1024)
def statistic_in(text: str) -> str | None:
    """Over time. A bare "mean" may be one over a layer or an ensemble, so it does not count."""
    text = re.sub(f"{_MINUTES}|{_EDGES}", "", text.lower())
    if len(extremes := set(re.findall(_EXTREME, text))) == 1:
        return extremes.pop()
    if re.search(r"(daily|day)[ _-]?(mean|average|avg)|mean daily|_tavg|(_|2m)mean\b", text):
        return "mean"
    return "instant" if re.search(r"_inst\b|instantaneous", text) else None
