"""Column names that a GeoPackage can hold."""

from collections.abc import Collection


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
