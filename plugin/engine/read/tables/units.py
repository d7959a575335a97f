"""The unit and scale that a column's name or legend states."""

import re

from ...core.radiation import WIND_10_TO_2_M
from ...core.units import temperature_unit
from ...core.weather import SNOW_DENSITY, WATER
from .words import normal, words

# How much one of each is in the unit that the models take: %, MJ/m²/day, m/s at 2 m, hours, mm, cm.
_SPEEDS = {"m/s": 1, "km/h": 1 / 3.6, "kt": 0.514444, "mph": 0.44704}
_MILLIMETRES = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4}
FACTORS: dict[str, dict[str, float]] = {
    "rh": {"%": 1, "fraction": 100},
    "rs": {"MJ/m2": 1, "W/m2": 0.0864, "J/cm2": 0.01, "kWh/m2": 3.6, "J/m2": 1e-6},
    "wind": {**_SPEEDS, **{f"{unit} at 10 m": factor * WIND_10_TO_2_M for unit, factor in _SPEEDS.items()}},
    "sunshine": {"h": 1, "min": 1 / 60},
    "precip": {**_MILLIMETRES, "mm/day": 1, "mm/h": 24, "in/h": 24 * 25.4, "mm/s": 86400},
    "snow": {
        **{unit: _MILLIMETRES[unit] / 10 for unit in ("cm", "mm", "m", "in")},
        **{f"{unit} of water": factor * 100 / SNOW_DENSITY for unit, factor in _MILLIMETRES.items()},
    },
}
RATES = ("W/m2", "mm/day", "mm/h", "in/h", "mm/s")  # a day has their mean, not their sum
_MASS = r"kg[ /(]*m[*^]*[-−]?2\)?"  # of water on a square metre, which is a millimetre
_LENGTHS = {
    "mm": rf"\bmm\b|millimet|{_MASS}",
    "cm": r"\bcm\b|centimet",
    "m": r"\b(m|met(er|re)s?)\b",
    "in": r"\binch|\bin\b(?! \w)",
}
_AS_WATER = rf"water|\b(sd|sdwe|swe|snw|weasd)\b|{_MASS}"
_LANGLEYS, _J_CM2_IN_A_LANGLEY = r"\b(lys?|langleys?)\b", 4.184
_SIGNS = {
    "rh": {},
    "rs": {
        "kWh/m2": "kwh",
        "MJ/m2": "mj",
        "W/m2": r"w.?m|w/\(m",
        "J/cm2": rf"j.?cm|{_LANGLEYS}",
        "J/m2": r"\bk?j.?m|w\*s/m",
    },
    "wind": {
        "km/h": "km.?h|kph",
        "kt": r"\b(kts?|kn)\b|knot",
        "mph": "mph|mi(les)?(/| per )h",
        "m/s": r"\bm.?s\b|meters/sec",
    },
    "sunshine": {"min": r"\bmin", "h": r"\bh"},
    "precip": {
        "mm/s": rf"({_MASS}|\bmm)[ /]s\b",
        "mm/h": r"\bmm ?(/| |per) ?h(r|our)?\b",
        "in/h": r"\bin(ch(es)?)? ?/ ?h",
        "mm/day": r"\bmm ?(/| |per) ?d(ay)?\b",
        **_LENGTHS,
    },
    "snow": _LENGTHS,
}
_OWN_UNITS = {r"(tp|sde?|snod)\b": "m", r"(swe|weasd|snwd)\b": "mm"}  # of names that one publisher uses
_SPELLED = (
    r"(?:°|(?<![a-z])deg(?:rees?)?|graden)[\s_.;]{0,2}([cfk])(?![a-z])|(celsius|centigrade|fahrenheit|kelvin)"
    r"|[(\[]\s*o?([cfk])\s*[)\]]|deg([cf])(?![a-z])"
)
_AFTER_A_LETTER = ("mean", "max", "min", "cm", "in", "m")


def spelled_unit(text: str) -> str | None:
    """K, C or F where it cannot be anything else."""
    found = re.search(_SPELLED, normal(text).lower())
    return temperature_unit(found[found.lastindex or 0]) if found else None


def _letter(name: str) -> str | None:
    """As in soil_5cm_F or Temp_C_Avg. In FLUXNET's TA_F, it means that gaps were filled."""
    found = [word for word in words(re.sub(r"[(\[].*| #\d+$", "", name)) if not word[0].isdigit()]
    while found and found[-1] in _AFTER_A_LETTER:
        found.pop()
    is_letter = len(words(name)) > 1 and found and found[-1] in ("c", "f", "k")
    is_label = {"plot", "site", "block"} & set(found[-2:-1]) or re.match(r"T[AS]_F\b", name)
    return found[-1].upper() if is_letter and not is_label else None


def stated_unit(role: str, described: str, name: str | None = None) -> str | None:
    """A lone letter counts only in `name`, which by default is all of the text."""
    if role not in FACTORS:
        return spelled_unit(described) or _letter(described if name is None else name)
    text = normal(described).lower().replace("_", " ")
    unit = next((unit for unit, sign in _SIGNS[role].items() if re.search(sign, text)), None)
    return f"{unit} of water" if unit and role == "snow" and re.search(_AS_WATER, text) else unit


def weather_unit(role: str, described: str) -> str:
    if role in WATER and not stated_unit(role, described):
        own = next((unit for name, unit in _OWN_UNITS.items() if re.match(name, described, re.I)), "")
        described += f" ({own})"
    unit = stated_unit(role, described) or next(iter(FACTORS[role]))
    # Met Éireann and KMA measure wind at 10 m.
    high = role == "wind" and re.search(r"10(?![ -]?min)|wdsp|풍속", described.lower())
    return f"{unit} at 10 m" if high else unit


def scale_of(described: str) -> float:
    """What a written number is multiplied by to be in its unit."""
    text = normal(described).lower()
    if re.search(_LANGLEYS, text):
        return _J_CM2_IN_A_LANGLEY
    if re.search(r"(?<![a-z])k[jw].?m", text):  # radiation
        return 1000
    if re.search(r"nearest|resolution|offset|accura|precision|±", text):
        return 1
    unit = r"\s*(?:°|deg|grad|c\b|k\b|m/s|mm\b|hour|uur)"
    times = r"(?:[cf]\)?\s*[x×*]\s*|_x)"
    if re.search(rf"tenths|(?:(?<![\d.])0[.,]1|1/10){unit}|{times}10\b", text):
        return 0.1
    return 0.01 if re.search(rf"hundredths|(?:(?<![\d.])0[.,]01|1/100){unit}|{times}100\b", text) else 1
