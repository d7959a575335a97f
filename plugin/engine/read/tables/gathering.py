"""Which of the tables at hand are readings, which are lists of stations, and which are neither."""

from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from ....common.errors import InputError, hint, name_some
from ...core.progress import Log
from ...core.shelf import Shelf
from .columns import Columns, assign_roles
from .corrections import Corrections
from .files import find_tables
from .places import id_key, places_in

_PLACED = {"station", "lon", "lat"}


def read_columns(
    sources: Sequence[Any],
    corrections: Corrections,
    log: Log,
    *,
    dated: bool = False,
    shelf: Shelf | None = None,
) -> list[tuple[Columns, bool]]:
    """Of each table, with whether the user named its file. `dated` tables are sought in subfolders too."""
    found = find_tables(
        sources, lambda table: not dated or assign_roles(table, corrections).has_dates, shelf, log
    )
    return [(assign_roles(table, corrections), named) for table, _, named in found]


def is_list(columns: Columns) -> bool:
    return not columns.has_dates and "lat" in columns.roles


def _without_bystanders(
    found: list[tuple[Columns, bool]], wanted: Collection[str], log: Log
) -> list[Columns]:
    """A folder also holds legends, logs and other variables. `wanted` has ids and names of columns."""

    def tells(columns: Columns) -> bool:
        return columns.has_readings or any(id_key(name) in wanted for name in columns.table.frame)

    any_dated = any(columns.has_dates for columns, _ in found)
    any_telling = any(columns.has_dates and tells(columns) for columns, _ in found)
    kept, skipped = [], []
    for columns, named in found:
        if columns.has_dates:
            idle = any_telling and not tells(columns)
        else:
            idle = any_dated and not columns.soil and not columns.roles.keys() >= _PLACED
        if idle and not named:
            skipped.append(columns.table.name)
        else:
            kept.append(columns)
    if skipped:
        log.note(f"Skipped, as they hold no dated temperatures or weather: {name_some(skipped)}.")
    return kept


def listed_ids(places: Sequence[pd.DataFrame]) -> set[str]:
    return {id_key(name) for frame in places for name in frame.index}


def gather(
    inputs: Sequence[Any],
    station_files: Sequence[Any],
    corrections: Corrections,
    variable: str,
    log: Log,
    *,
    shelf: Shelf,
) -> tuple[list[Columns], list[Columns], list[pd.DataFrame]]:
    """The input's tables, the lists of stations among and beside them, and the places in each list."""
    if not (found := read_columns(inputs, corrections, log, dated=True, shelf=shelf)):
        raise InputError(f"The input is missing{hint('inputs')}.")
    beside = read_columns(station_files, corrections, log)
    lists = [columns for columns, named in beside if named or "lat" in columns.roles]
    for columns in lists:
        if not columns.roles.keys() >= _PLACED:
            advice = f"Name them so, or correct them{hint('column')}."
            raise InputError(f"{columns.table.name} needs columns station_id, lon and lat. {advice}")
    lists += [columns for columns, _ in found if is_list(columns) and columns.roles.keys() >= _PLACED]
    places = [places_in(columns) for columns in lists]
    return _without_bystanders(found, {*listed_ids(places), id_key(variable)}, log), lists, places
