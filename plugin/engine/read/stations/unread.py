"""Whether station tables hold weather and no soil temperature."""

from collections.abc import Collection

import numpy as np

from ....common.errors import Answer, hint, name_some
from ...core.progress import Log
from ..tables.cells import is_missing_code
from ..tables.columns import Columns
from ..tables.signs import is_elsewhere, is_other
from ..tables.stations import StationTables

_FIRST_READINGS = 400
WEATHER_ALONE = Answer("None: forecast from the weather", "column", "soil=")


def has_air(tables: StationTables) -> bool:
    return tables.has("tmean") or (tables.has("tmax") and tables.has("tmin"))


def is_blank(tables: StationTables, name: str, until: np.datetime64 | None) -> bool:
    end = (tables.days[-1] if until is None else until) + 1
    return all(
        (np.isnan(each.value) | is_missing_code(each.value) | (each.time >= end)).all()
        for each in tables.written("soil", name)
    )


def _follows_the_air(columns: Columns, name: str) -> bool:
    if not (air := columns.roles.get("tmean") or columns.roles.get("tmax")):
        return True  # a table of its own, so it was brought for a reason
    both = np.stack([columns.numbers(name), columns.numbers(air)])
    own, other = both[:, (np.isfinite(both) & ~is_missing_code(both)).all(axis=0)][:, :_FIRST_READINGS]
    return (
        len(own) > 2
        and 0.25 * other.std() < own.std() < 2.5 * other.std()
        and np.corrcoef(own, other)[0, 1] > 0.5
    )


def require_no_soil(tables: StationTables, guidance: Collection[str], log: Log) -> None:
    """A probe's column under a name that says nothing must not be passed over for the weather."""
    if "soil" in tables.sheets[0].columns.corrections.columns:
        return
    unknown = [
        (sheet.columns, name)
        for sheet in tables.sheets
        for name in sheet.columns.numeric_others()
        if name.casefold() not in guidance
        and not any(tells(sheet.columns.table.described(name)) for tells in (is_other, is_elsewhere))
    ]
    if names := list(dict.fromkeys(name for columns, name in unknown if _follows_the_air(columns, name))):
        raise tables.ask(
            f"No column looks like soil temperature, but {name_some(names)} may be. Name the one that "
            f"is{hint('variable')}, or say that none is{hint('column', 'soil=')}.",
            *(Answer(name, "variable", name) for name in names),
            WEATHER_ALONE,
        )
    if names := list(dict.fromkeys(name for _, name in unknown)):
        log.note(f"Not taken for soil temperature: {name_some(names)}. Name one if it is{hint('variable')}.")
