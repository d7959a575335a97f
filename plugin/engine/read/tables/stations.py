"""Stations and their readings, from any number of tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....common.errors import Answer, ChoiceError, InputError, name_some
from ....common.limits import MAX_DAYS, MAX_STATION_DAYS
from ....common.quantities import Depth
from ...core.calendar import day_range
from ...core.progress import Log
from ...core.shelf import Shelf
from .cells import is_missing_code
from .columns import Columns
from .corrections import Corrections
from .gathering import gather, listed_ids
from .lining import Source, part_namesakes, role_sources, soil_sources
from .measures import measured_by_block
from .places import file_id, id_key, locate, places_above, places_in, without_period
from .proposal import proposal
from .roles import TEMPERATURES
from .sensors import column_statistic
from .sheets import make_sheet, time_span, undated
from .turns import Turns
from .wide import Setting


class Written(NamedTuple):
    """A block of one column as its table has it, row by row."""

    station: np.ndarray  # int32 positions in `ids`
    time: np.ndarray  # datetime64[s] on the station's clock, within the day that it tells of; NaT if undated
    value: np.ndarray  # float64; NaN where blank, -inf where unreadable or flagged as bad
    unit: str | None  # None for a temperature whose unit neither the table nor the user gives
    statistic: str | None = None  # "mean", "min" or "max" of a period, or "instant", where the table says


def _loose_readings(dated: list[Columns], setting: Setting) -> Columns | None:
    """The only table of soil, if it names no place. Beside one station's weather, it is that station's."""
    soil = [columns for columns in dated if columns.soil]
    if len(soil) != 1 or id_key(file_id(soil[0].table)) in setting.listed:
        return None
    own = soil[0].roles.keys() | soil[0].table.facts.keys()
    return None if own & {"station", "lon", "lat", "tmean", "tmax"} else soil[0]


class StationTables:
    def __init__(
        self,
        inputs: Sequence[Any],
        station_files: Sequence[Any],
        corrections: Corrections,
        log: Log,
        variable: str | None = None,
        *,
        until: np.datetime64 | None = None,
        scratch: Path | None = None,
    ) -> None:
        """With a `scratch` folder, long tables and their daily values are kept there, and not in memory."""
        self.scratch, shelf = scratch, Shelf(scratch)
        self._log, self._variable = log, (variable or "").casefold()
        self._ids: dict[str, tuple[int, str]] = {}
        self._aliases: dict[str, int] = {}  # files that are no station of their own
        tables, lists, known = gather(inputs, station_files, corrections, self._variable, log, shelf=shelf)
        dated = [columns for columns in tables if columns.has_dates]
        self._first = next((columns for columns in dated if columns.soil), (dated or tables)[0])
        for columns in tables:
            if not columns.has_dates and not (dated and any(columns is each for each in lists)):
                with self._asking(columns):
                    raise undated(columns)
        self.sheets = []
        setting = Setting(
            listed_ids(known),
            self._variable,
            Counter(tuple(columns.table.frame) for columns in dated),
            Counter(without_period(file_id(columns.table)) for columns in dated),
            until,
        )
        loose = _loose_readings(dated, setting)
        for columns in sorted(dated, key=lambda each: each is loose):
            if columns is loose and len(self._ids) == 1:
                self._aliases[file_id(columns.table)] = 0
            with self._asking(columns):
                self.sheets.append(make_sheet(columns, setting, self._number, shelf, log))
        self._check_named(corrections, [*tables, *lists, *(sheet.columns for sheet in self.sheets)])
        self.ids = [name for _, name in self._ids.values()]
        known += [places_in(each.columns, (each.stations, self.ids)) for each in self.sheets if not each.wide]
        self.places = locate(self.ids, known + [places_above(columns) for columns in dated])
        self.sheets.sort(key=lambda sheet: (not sheet.sensors, "value" not in sheet.columns.roles))
        part_namesakes(self.sheets)
        self.days = self._days()

    @contextmanager
    def _asking(self, columns: Columns) -> Iterator[None]:
        """What goes wrong in a table is shown with that table."""
        try:
            yield
        except InputError as error:
            raise ChoiceError(error.args[0], proposal(columns) | getattr(error, "found", {})) from error

    def _check_named(self, corrections: Corrections, tables: list[Columns]) -> None:
        present = {name.casefold() for columns in tables for name in columns.table.frame}
        for name in filter(None, corrections.columns.values()):
            if name.casefold() not in present:
                with self._asking(self._first):
                    self._first.table.find(name)

    def _number(self, name: str) -> int:
        if name in self._aliases:
            return self._aliases[name]
        return self._ids.setdefault(name.casefold(), (len(self._ids), name))[0]

    def _days(self) -> np.ndarray:
        days = day_range(
            *time_span(each for sheet in self.sheets for each in sheet.times).astype("datetime64[D]")
        )
        if len(days) > MAX_DAYS or len(days) * len(self.ids) > MAX_STATION_DAYS:
            raise InputError(
                f"{len(self.ids):,} stations from {days[0]} to {days[-1]} pass the limits of "
                f"{MAX_DAYS // 366} years and {MAX_STATION_DAYS:,} station-days. Check the station column "
                "and the dates."
            )
        return days

    def proposal(self) -> dict[str, Any]:
        """The first table's columns and what was made of them, for the user to correct."""
        return proposal(self._first)

    def ask(self, message: str, *answers: Answer) -> ChoiceError:
        return ChoiceError(message, self.proposal(), answers)

    @cached_property
    def soil_columns(self) -> dict[str, Depth | None]:
        """Another table's name for a depth that is already here counts only if the user gave it."""
        found: dict[str, Depth | None] = {}
        for sheet in self.sheets:
            earlier, own = set(found.values()), [sensor.depth for sensor in sheet.sensors]
            for sensor in sheet.sensors:
                if (
                    sensor.depth not in earlier
                    or own.count(sensor.depth) > 1
                    or sensor.name.casefold() == self._variable
                ):
                    found.setdefault(sensor.name, sensor.depth)
        return found

    def has(self, role: str) -> bool:
        return any(role in sheet.columns.roles for sheet in self.sheets if not sheet.wide)

    def _read(self, source: Source, role: str) -> Iterator[Written]:
        columns, names = source.sheet.columns, source.columns
        unit, statistic = columns.unit(role, names[0]), {"tmax": "max", "tmin": "min"}.get(role)
        if len(names) > 1:
            statistic = "mean"
        elif role in TEMPERATURES and not source.sheet.wide:
            statistic = statistic or column_statistic(columns.table, names[0])
        with self._asking(columns):
            read = [measured_by_block(columns, role, name) for name in names]
            for stations, times, values, *other in zip(
                source.stations(), source.sheet.times, *read, strict=True
            ):
                if other:
                    lost = is_missing_code(values) | is_missing_code(other[0])
                    values = np.where(lost, -np.inf, (values + other[0]) / 2)
                yield Written(stations, times, values, unit, statistic)

    def _in_turn(self, source: Source, turns: Turns) -> Iterator[Written]:
        blocks = list(self._read(source, "soil"))
        stations, times, values = (np.concatenate([each[field] for each in blocks]) for field in range(3))
        if (taken := turns.taken(source.columns[0], stations, times, values)).any():
            at = name_some([self.ids[station] for station in np.unique(stations[taken])])
            what = f"{source.columns[0]} of {source.sheet.columns.table.name}"
            self._log.note(f"At {at}, {what} was left out while another sensor ran at its depth.")
        yield blocks[0]._replace(station=stations, time=times, value=np.where(taken, np.nan, values))

    def by_table(self, role: str, name: str | None, statistic: str) -> list[Iterator[Written]]:
        """From each table, a role's column or the named one, to be read in this order. Where a table has
        a column for each of a day's statistics, `statistic` chooses."""
        if role != "soil":
            return [self._read(source, role) for source in role_sources(self.sheets, role, name)]
        sources, turns = (
            soil_sources(self.sheets, name or next(iter(self.soil_columns), ""), statistic),
            Turns(),
        )
        several = len(self.sheets) > 1
        return [self._in_turn(each, turns) if several else self._read(each, role) for each in sources]

    def written(self, role: str, name: str | None = None, statistic: str = "mean") -> Iterator[Written]:
        return chain.from_iterable(self.by_table(role, name, statistic))
