"""Stations and their readings, from any number of tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....common.errors import Answer, ChoiceError, InputError, hint, name_some
from ....common.limits import MAX_DAYS, MAX_STATION_DAYS
from ....common.manifest import own_files
from ....common.quantities import Depth
from ....common.sources import TABLE_SUFFIXES
from ...core.calendar import day_range
from ...core.progress import Log
from .columns import Columns, Corrections, assign_roles, units_for
from .dates import table_times
from .places import id_key, locate, places_in, row_stations
from .roles import ROLES, depth_of
from .strays import without_strays
from .table import Table, memory_table, read_table


class Written(NamedTuple):
    """One column as its table has it, row by row."""

    station: np.ndarray  # int32 positions in `ids`
    time: np.ndarray  # datetime64[s] on the station's clock, within the day that it tells of; NaT if undated
    value: np.ndarray  # float64; NaN where blank, -inf where unreadable or flagged as bad
    unit: str | None  # None for a temperature whose unit neither the table nor the user gives
    statistic: str | None = None  # "mean", "min" or "max" of a period, or "instant", where the table says


@dataclass
class Sheet:
    """A table of readings. With one column a station, `wide` gives each column's station."""

    columns: Columns
    times: np.ndarray
    stations: np.ndarray
    wide: dict[str, int]


def read_columns(sources: Sequence[Any], corrections: Corrections) -> list[Columns]:
    """Of each file, each table in a folder and each object in memory."""
    tables = [memory_table(source) for source in sources if not isinstance(source, str)]
    for path in dict.fromkeys(Path(source) for source in sources if isinstance(source, str)):
        skipped = (*own_files(path), ".", "~$", "README", "readme")
        paths = [
            p for p in path.glob("*") if p.suffix.lower() in TABLE_SUFFIXES and not p.name.startswith(skipped)
        ]
        tables += map(read_table, sorted(paths) if path.is_dir() else [path])
    if sources and not tables:
        raise InputError(f"{sources[0]} holds no tables. Pick a CSV, Excel or GeoPackage file.")
    return [assign_roles(table, corrections) for table in tables]


class StationTables:
    def __init__(
        self,
        inputs: Sequence[Any],
        station_files: Sequence[Any],
        corrections: Corrections,
        log: Log,
        variable: str | None = None,
    ) -> None:
        self._log = log
        self._variable = (variable or "").casefold()
        found, lists = read_columns(inputs, corrections), read_columns(station_files, corrections)
        self._first = next((columns for columns in found if columns.has_dates), found[0])
        for name in filter(None, corrections.columns.values()):
            if not any(
                name.casefold() in map(str.casefold, columns.table.frame) for columns in found + lists
            ):
                self._first.table.find(name)
        lists += [columns for columns in found if not columns.has_dates and "lat" in columns.roles]
        for columns in found:
            if not columns.has_dates and ("lat" not in columns.roles or not self._first.has_dates):
                raise self._undated(columns.table)
        for columns in lists:
            if not {"lon", "lat", "station"} <= columns.roles.keys():
                advice = f"Name them so, or correct them{hint('column')}."
                raise InputError(f"{columns.table.name} needs columns station_id, lon and lat. {advice}")
        known = [places_in(columns) for columns in lists]
        listed = {id_key(name) for frame in known for name in frame.index}
        self._ids: dict[str, tuple[int, str]] = {}
        self.sheets = [self._sheet(columns, listed) for columns in found if columns.has_dates]
        self.ids = [name for _, name in self._ids.values()]
        self.places = locate(
            self.ids, known + [places_in(sheet.columns) for sheet in self.sheets if not sheet.wide]
        )
        ends = [end(sheet.times[~np.isnat(sheet.times)]) for sheet in self.sheets for end in (np.min, np.max)]
        self.days = day_range(*np.array([min(ends), max(ends)], "datetime64[D]"))
        if len(self.days) > MAX_DAYS or len(self.days) * len(self.ids) > MAX_STATION_DAYS:
            raise InputError(
                f"{len(self.ids):,} stations from {self.days[0]} to {self.days[-1]} pass the limits of "
                f"{MAX_DAYS // 366} years and {MAX_STATION_DAYS:,} station-days. Check the station column "
                "and the dates."
            )

    def _undated(self, table: Table) -> ChoiceError:
        advice = f"Name the column that holds them{hint('column', 'date=NAME')}."
        return self.ask(f"{table.name} has no dates. {advice}")

    def _number(self, name: str) -> int:
        return self._ids.setdefault(name.casefold(), (len(self._ids), name))[0]

    def _sheet(self, columns: Columns, listed: set[str]) -> Sheet:
        table = columns.table
        try:
            times = table_times(table, columns.roles, columns.corrections.date_order)
        except InputError as error:
            raise self.ask(error.args[0]) from error
        if times is None or np.isnat(times).all():
            raise self._undated(table)
        times = without_strays(times, table, self._log)
        for role in {"lon", "lat"} & columns.roles.keys():  # a row of totals has no place
            table.frame[columns.roles[role]] = table.frame[columns.roles[role]].mask(np.isnat(times))
        if "station" not in columns.roles:
            timing = {columns.roles.get(role) for role in ("date", "time", "year", "month", "day")}
            wide = [name for name in table.frame if id_key(name) in listed and name not in timing]
            named = self._variable in map(str.casefold, table.frame)  # then columns are variables
            if wide or not (
                named or columns.soil or columns.roles.keys() & {"value", "tmean", "tmax", "lon"}
            ):
                wide = list(dict.fromkeys([*wide, *columns.numeric_others()]))
            if wide:
                self._log.info(f"{table.name} has a column for each station: {name_some(wide)}.")
                return Sheet(columns, times, np.empty(0), {name: self._number(name) for name in wide})
        codes, names = row_stations(columns)
        dated = ~np.isnat(times)
        if (nameless := dated & (codes < 0)).any():
            raise InputError(
                f"The station is blank in {table.where(table.frame.index[nameless.argmax()])}. Fill it "
                "in on every row."
            )
        used = np.bincount(codes[dated], minlength=len(names)) > 0  # not a total's or a repeated header's
        numbers = np.array(
            [*(self._number(name) if use else -1 for name, use in zip(names, used, strict=True)), -1],
            np.int32,
        )
        return Sheet(columns, times, numbers[codes], {})

    def proposal(self) -> dict[str, Any]:
        """The first table's columns and what was made of them, for the user to correct."""
        columns = self._first
        roles = {role: name for role, name in columns.roles.items() if role in ROLES}
        units = {role: columns.unit(role, name) for role, name in roles.items() if units_for(role)}
        choices = {role: units_for(role) for role in ROLES}
        return {
            "kind": "stations",
            "columns": list(columns.table.frame),
            "roles": roles,
            "role_units": units,
            "unit_choices": choices,
        }

    def ask(self, message: str, *answers: Answer) -> ChoiceError:
        return ChoiceError(message, self.proposal(), answers)

    @cached_property
    def soil_columns(self) -> dict[str, Depth | None]:
        return {
            name: depth_of(name, s.columns.table.described(name))
            for s in self.sheets
            for name in s.columns.soil
        }

    def has(self, role: str) -> bool:
        return any(role in sheet.columns.roles for sheet in self.sheets if not sheet.wide)

    def _columns(self, sheet: Sheet, role: str, name: str | None) -> list[tuple[str, np.ndarray]]:
        columns = sheet.columns
        if sheet.wide:
            wide = sheet.wide if role == "soil" else {}
            return [(column, np.full(len(sheet.times), n, np.int32)) for column, n in wide.items()]
        if name is None:
            return [(columns.roles[role], sheet.stations)] if role in columns.roles else []
        depths = self.soil_columns  # another service's file has another name for the same depth
        alike = [column for column in columns.soil if depths[column] and depths[column] == depths.get(name)]
        found = [column for column in columns.table.frame if column.casefold() == name.casefold()] or alike
        return [(column, sheet.stations) for column in found[:1]]

    def written(self, role: str, name: str | None = None, statistic: str = "mean") -> Iterator[Written]:
        """From each table, a role's column or the named one. Where a table has a column for each of a
        day's statistics, `statistic` chooses."""
        for sheet in self.sheets:
            for column, stations in self._columns(sheet, role, name):
                unit = sheet.columns.unit(role, column)
                yield Written(stations, sheet.times, sheet.columns.numbers(column), unit)
