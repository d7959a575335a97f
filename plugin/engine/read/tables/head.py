"""What the lines above a header say: a legend of the columns, the station, its place and its depth."""

import re
from collections.abc import Sequence
from typing import Any

from .depths import depth_of, length_unit
from .roles import role_of
from .units import spelled_unit
from .words import words

_NUMBER = r"[-+−]?\d+(?:[.,]\d+)?"
_IS = r" *(\([^)]*\)|\[[^]]*\]|_[a-z]+)? *[:=]? *"  # after a label, with any unit
_SIDE = r"(?:[NSEW]|north|south|east|west)\b"
_PART = r"\d\d?(?:[.,]\d+)?"
_MINUTES = (
    rf"(?: *(?:[°º]|deg) *{_PART} *['′’](?: *{_PART} *(?:[\"″”]|''))?"
    rf"|(?:(?:[ :]|[°º] ?){_PART}){{1,2}}(?= *{_SIDE}|  |$))"
)
ANGLE = rf"((?:[NSEW] ?)?{_NUMBER}{_MINUTES}? *(?:[°º]|deg(?:rees)?\.?)? *(?:{_SIDE})?)"
_START = r"(?:^|(?<=[,;:] )|(?<=  ))[#* \t]*"
_HEIGHT = rf"(?:\b(?:elevation|elev|altitude|station height)|{_START}height)"
_DEPTH = rf"(?:{_START}|(?<=\d )(?=depth=))(?:(?:soil|sensor|probe|measurement|installation)[ _])?depth"
_LON, _LAT = r"\blon(?:g|gitude)?", r"\blat(?:itude)?"
_PAIRS = {
    rf"{_LAT} ?[/,] ?{_LON} *[:=]? *{ANGLE}[,;/ ]+{ANGLE}": ("lat", "lon"),
    rf"{_LON} ?[/,] ?{_LAT} *[:=]? *{ANGLE}[,;/ ]+{ANGLE}": ("lon", "lat"),
    r"(?<![\d.])(\d+\.\d+ ?°? ?[NS])[,;/ ]+(\d+\.\d+ ?°? ?[EW])\b": ("lat", "lon"),
}
_LABELLED = {
    "lon": rf"{_LON}{_IS}{ANGLE}",
    "lat": rf"{_LAT}{_IS}{ANGLE}",
    "elevation": rf"{_HEIGHT}{_IS}({_NUMBER} ?(?:ft|feet)?)",
    "depth": rf"{_DEPTH}{_IS}([-\d.,– ]*\d ?[a-z\"]*)",
    "missing": r"\b(?:missing|no ?data|fill)\b()[^\n]*?[:=]\s*(-\d+(?:\.\d+)?)",
}
_STATION = (
    r"station(?:[ _]name|[ _]id)?\s*:\s*(.+?)\s*(?:  |,? lat|$)",
    r"^[#\s]*(?:station|site)(?:[ _]name|[ _]id)?(?:\s*[:=]|  )\s*(\S.*?)\s*(?:  |,? lat|$)",
)
_SEVERAL_DEPTHS = re.compile(
    r"(?<![\d.])\d{1,3} ?(cm|mm?|in\w*|\")?[ ,/&]+(and )?-?\d{1,3} ?(cm|mm?\b|in|\")"
)
_PLACE = ("station", "lon", "lat", "elevation")


def _legend_line(column: str) -> str:
    return rf"^[#\s]*(?:long_name  )?{re.escape(column)}(?:\s*[:=]| \s)[ \t]*-?[ \t]*(.+)"


def head_legend(head: str, column: str) -> str:
    found = re.search(_legend_line(column), head, re.M) if column in head else None
    return found[1].strip() if found else ""


def is_south_or_west(text: str) -> bool:
    """Of an angle or its unit. One that names both sides, or a sign, only explains."""
    sides = {
        side[0]
        for side in re.findall(
            r"(?<![a-z])(?<![a-z]['’])([nsew]|north|south|east|west)(?![a-z])", text.lower()
        )
    }
    return sides in ({"s"}, {"w"}) and not re.search("(?i)neg|minus", text)


def degrees(text: str) -> float:
    """From -7.75, 7,75 W or 7°45'W."""
    parts = [float(part.replace(",", ".")) for part in re.findall(r"\d+(?:[.,]\d+)?", text)]
    return (-1 if re.search("[-−]", text) or is_south_or_west(text) else 1) * sum(
        part / 60**i for i, part in enumerate(parts)
    )


def metres_in(text: str) -> float:
    """Of the unit of a height."""
    return 0.3048 if re.search(r"(?<![a-z])(ft|feet)\b", text, re.I) else 1


def _cells(line: str) -> list[str]:
    return re.split(r"\s{2,}", line.strip("# \t"))


def head_places(head: str) -> list[dict[str, str]]:
    """The rows of a small table of places within the head."""
    lines, places = head.splitlines(), []
    for number, line in enumerate(lines):
        names = _cells(line) if re.search("lat", line, re.I) else []
        roles = [role_of(name) for name in names]
        if not {"lon", "lat"} <= set(roles):
            continue
        at = {role: roles.index(role) for role in _PLACE if role in roles}
        for cells in map(_cells, lines[number + 1 :]):
            if len(cells) <= max(at.values()) or not re.fullmatch(_NUMBER, cells[at["lat"]]):
                break
            place = {role: cells[i].rstrip(":") for role, i in at.items()}
            if "elevation" in place:
                place["elevation"] += f" {names[at['elevation']]}"
            places.append(place)
    return places


def _only(found: Sequence[Any]) -> list[Any]:
    return list(found[:1]) if len(set(found)) == 1 else []


def head_facts(head: str, columns: Sequence[str]) -> dict[str, str]:
    legends = [_legend_line(column) for column in columns if column in head]
    lines = [line for line in head.splitlines() if not any(re.match(each, line) for each in legends)]
    facts, text = {}, "\n".join(lines)
    # A title that names one unit or one depth of its temperatures speaks for all of them.
    said = [re.sub(r"[:= ] *([CFK])$", r" (\1)", line) for line in lines if re.search("(?i)temp|unit", line)]
    said = [line for line in said if spelled_unit(line)]
    of_soil = [line for line in said if "soil" in words(line) or "air" not in words(line)]
    for name, stating in (("unit", said), ("soil_unit", of_soil)):
        if len(set(map(spelled_unit, stating))) == 1:
            facts[name] = stating[0]
    titles = [re.sub(r"(?i)\b(plot|site|station|field) \d+ (?=in\b)", "", line) for line in lines]
    titles = [title for title in titles if role_of(title) == "soil" and depth_of("", title)]
    for title in _only(titles):
        if not _SEVERAL_DEPTHS.search(title):
            facts["depth"] = title
    for name, pattern in _LABELLED.items():
        for found in _only(re.findall(pattern, text, re.I | re.M)):
            unit = (length_unit(found[0]) or "") if name == "depth" else re.sub(r"[\d_-]", "", found[0])
            facts[name] = f"{found[1]} {unit}".strip()
    for pattern, names in _PAIRS.items():
        for pair in _only(re.findall(pattern, text, re.I)):
            facts |= dict(zip(names, pair, strict=True))
    places = head_places(head)
    if places and len({place.get("station") for place in places}) == 1:
        facts |= places[-1]  # where a station has moved, the last position counts
    for pattern in _STATION:
        if not places and (named := re.search(pattern, text, re.I | re.M)) and not role_of(named[1]):
            facts.setdefault("station", named[1])
    return facts
