"""Depths in names and cells."""

import re
from collections.abc import Collection
from functools import lru_cache

from ....common.quantities import ERA5_LEVELS, Depth, standard_name
from .words import spaced

CENTIMETRES = {"cm": 1, "mm": 0.1, "m": 100, "in": 2.54, "ft": 30.48}
_DEEPEST = 2000  # cm. More than that, in a name, is a height above the sea.
_SPELLINGS = {
    "cm": "cm|centimet(?:er|re)s?",
    "mm": "mm|millimet(?:er|re)s?",
    "m": "m|met(?:er|re)s?",
    "in": 'in|ins|inch(?:es)?|"|”|′′',
    "ft": "ft|feet|foot",
}
_UNIT = rf"({'|'.join(_SPELLINGS.values())})(?![a-z/])"
_SIZE = r"\d+(?:[.,]\d+)?|\.\d+"
_SPAN = rf"(?:({_SIZE}) ?(?:cm ?)?(?:-|–|to) ?-?)?({_SIZE})"
_DEPTH = re.compile(rf"{_SPAN}[ (\[-]*{_UNIT}")


def _unit(spelled: str) -> str:
    return next(unit for unit, spelling in _SPELLINGS.items() if re.fullmatch(spelling, spelled))


def _span(top: str | None, bottom: str, unit: str) -> Depth:
    ends = [round(float(end.replace(",", ".")) * CENTIMETRES[unit], 1) for end in (top or bottom, bottom)]
    return float(min(ends)), float(max(ends))


def length_unit(text: str) -> str | None:
    """Of a column of depths: depth_cm, or Depth in m."""
    found = re.findall(rf"(?<![a-z]){_UNIT}", spaced(text))
    return _unit(found[-1]) if found else None


def _decimal(fraction: re.Match) -> str:
    return str(int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3]))


@lru_cache(maxsize=4096)
def stated_depth(text: str) -> Depth | None:
    """From a number with its unit, such as -2in or 0_to_7cm."""
    text = re.sub(r"(?<![\d.])(?:(\d) )?([13])[/⁄]([24])(?= ?(in|\"))", _decimal, spaced(text))
    found = _DEPTH.search(text)
    return _span(found[1], found[2], _unit(found[3])) if found else None


def without_depth(text: str) -> str:
    return _DEPTH.sub(" ", spaced(text))


def bare_depth(text: str, unit: str) -> Depth | None:
    """From a number or a span whose unit is known otherwise."""
    found = re.fullmatch(rf"[-+−]?{_SPAN}", text.strip())
    return _span(found[1], found[2], unit) if found else None


def are_centimetres(numbers: Collection[float]) -> bool:
    """Such as 5, 10, 20: no count of sensors, and no usual set of inches or millimetres."""
    usual = all(number % 5 == 0 or number in (2, 2.5) for number in numbers)
    return len(set(numbers)) > 1 and usual and bool({5, 10} & set(numbers))


def depth_of(name: str, described: str) -> Depth | None:
    """`described` is the name with its legend."""
    for spelling in (re.sub(r"\s*[(\[].*", "", name), re.sub(r"[\W_]|[(\[].*|_[ck]$", "", name.lower())):
        if (level := standard_name(spelling)) in ERA5_LEVELS:
            return ERA5_LEVELS[level]
    if standard_name(name) == "skt" or "지면" in name:
        return 0, 0
    depth = stated_depth(described)
    if depth and depth[1] > _DEEPEST:
        return None
    return depth or ((0, 0) if "surface" in spaced(name) else None)
