"""The names of a user's columns: which one names a place, and those that a GeoPackage can hold."""

from __future__ import annotations

import re
from collections.abc import Collection

_NAMING = (  # the best first
    r"((field|station|site|plot|paddock|parcel|block)_?)?name",
    r"field|paddock|parcel|plot|block|site|label|title",
    r"((field|plot|paddock|parcel|block)_?)(id|no|nr|number)",
    r"id",
)


def plain_name(column: str) -> str:
    """Depth (cm) becomes depth_cm."""
    return re.sub(r"[\W_]+", "_", str(column).casefold()).strip("_")


def name_column(columns: Collection[str]) -> str | None:
    return next((each for text in _NAMING for each in columns if re.fullmatch(text, plain_name(each))), None)


def distinct_names(given: Collection[str], reserved: Collection[str]) -> list[str]:
    """Changed only where they would clash, in any letter case, with the reserved ones or each other."""
    names: dict[str, str] = {}
    present = {name.casefold() for name in given}
    for own in given:
        name = stem = f"field_{own}" if own.casefold() in reserved else own
        number = 1
        while name.casefold() in names or (name != own and name.casefold() in present):
            name = f"{stem}_{(number := number + 1)}"
        names[name.casefold()] = name
    return list(names.values())
