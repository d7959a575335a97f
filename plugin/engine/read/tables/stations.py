"""A network of stations, from any number of tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import ChoiceError, InputError, name_some
from ....common.limits import MAX_DAYS, MAX_STATION_DAYS
from ....common.manifest import own_files
from ....common.quantities import Depth
from ....common.sources import TABLE_SUFFIXES
from ...core.history import day_range
from ...core.progress import Log
from .columns import Corrections, Layout, lay_out, units_for
from .daily import Readings, Sampling, convert, daily_values, possible, sampling, without_repeats
from .dates import table_times
from .places import id_key, locate, places_in, row_stations
from .roles import ROLES, TEMPERATURES, depth_of
from .table import read_table

_HOTTEST = 60  # °C; more than a few readings above it mean another unit


@dataclass
class Sheet:
    """A table of readings. With one column a station, `wide` gives each column's station."""

    layout: Layout
    times: np.ndarray
    stations: np.ndarray
    wide: dict[str, int]


def table_paths(inputs: Sequence[str]) -> list[Path]:
    paths = []
    for path in map(Path, dict.fromkeys(inputs)):
        if not path.is_dir():
            paths.append(path)
            continue
        skipped = (*own_files(path), ".", "~$", "README", "readme")
        paths += sorted(
            p for p in path.iterdir() if p.suffix.lower() in TABLE_SUFFIXES and not p.name.startswith(skipped)
        )
    return paths


class StationNetwork:
    def __init__(
        self,
        inputs: Sequence[str],
        station_files: Sequence[str],
        corrections: Corrections,
        log: Log,
        variable: str | None = None,
    ) -> None:
        self._log = log
        self.units: dict[str, str] = {}
        self.sampling: dict[str, Sampling] = {}
        self._variable = (variable or "").casefold()
        layouts = [lay_out(read_table(path), corrections) for path in table_paths(inputs)]
        lists = [lay_out(read_table(path), corrections) for path in table_paths(station_files)]
        self._first = next((layout for layout in layouts if layout.has_dates), layouts[0])
        for name in filter(None, corrections.columns.values()):
            if not any(
                name.casefold() in map(str.casefold, layout.table.frame) for layout in layouts + lists
            ):
                self._first.table.find(name)
        lists += [layout for layout in layouts if not layout.has_dates and "lat" in layout.columns]
        for layout in layouts:
            if not layout.has_dates and ("lat" not in layout.columns or not self._first.has_dates):
                raise self.ask(
                    f"{layout.table.name} has no dates. Name the column that holds them (--column date=NAME)."
                )
        for layout in lists:
            if not {"lon", "lat", "station"} <= layout.columns.keys():
                raise InputError(
                    f"{layout.table.name} needs columns station_id, lon and lat. Name them so, or "
                    "correct them (--column)."
                )
        known = [places_in(layout) for layout in lists]
        listed = {id_key(name) for frame in known for name in frame.index}
        self._ids: dict[str, tuple[int, str]] = {}
        self.sheets = [self._sheet(layout, listed) for layout in layouts if layout.has_dates]
        self.ids = [name for _, name in self._ids.values()]
        self.places = locate(
            self.ids, known + [places_in(sheet.layout) for sheet in self.sheets if not sheet.wide]
        )
        ends = [end(sheet.times[~np.isnat(sheet.times)]) for sheet in self.sheets for end in (np.min, np.max)]
        self.days = day_range(*np.array([min(ends), max(ends)], "datetime64[D]"))
        if len(self.days) > MAX_DAYS or len(self.days) * len(self.ids) > MAX_STATION_DAYS:
            raise InputError(
                f"{len(self.ids):,} stations from {self.days[0]} to {self.days[-1]} pass the limits of "
                f"{MAX_DAYS // 366} years "
                f"and {MAX_STATION_DAYS:,} station-days. Check the station column and the dates."
            )

    def _number(self, name: str) -> int:
        return self._ids.setdefault(name.casefold(), (len(self._ids), name))[0]

    def _sheet(self, layout: Layout, listed: set[str]) -> Sheet:
        table = layout.table
        try:
            times = table_times(table, layout.columns, layout.corrections.date_order)
        except InputError as error:
            raise self.ask(str(error)) from error
        if times is None or np.isnat(times).all():
            raise self.ask(
                f"{table.name} has no dates. Name the column that holds them (--column date=NAME)."
            )
        for role in {"lon", "lat"} & layout.columns.keys():  # a row of totals has no place
            table.frame[layout.columns[role]] = table.frame[layout.columns[role]].mask(np.isnat(times))
        if "station" not in layout.columns:
            timing = {layout.columns.get(role) for role in ("date", "time", "year", "month", "day")}
            wide = [name for name in table.frame if id_key(name) in listed and name not in timing]
            named = self._variable in map(str.casefold, table.frame)  # then columns are variables
            if wide or not (
                named or layout.soil or layout.columns.keys() & {"value", "tmean", "tmax", "lon"}
            ):
                wide = list(dict.fromkeys([*wide, *layout.numeric_others()]))
            if wide:
                self._log.info(f"{table.name} has a column for each station: {name_some(wide)}.")
                return Sheet(layout, times, np.empty(0), {name: self._number(name) for name in wide})
        codes, names = row_stations(layout)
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
        return Sheet(layout, times, numbers[codes], {})

    def proposal(self) -> dict[str, Any]:
        """The first table's columns and what was made of them, for the user to correct."""
        layout = self._first
        roles = {role: name for role, name in layout.columns.items() if role in ROLES}
        units = {
            role: self.units.get(role) or layout.unit(role, name)
            for role, name in roles.items()
            if units_for(role)
        }
        choices = {role: units_for(role) for role in ROLES}
        return {
            "kind": "stations",
            "columns": list(layout.table.frame),
            "roles": roles,
            "role_units": units,
            "unit_choices": choices,
        }

    def ask(self, message: str) -> ChoiceError:
        return ChoiceError(message, self.proposal())

    @cached_property
    def soil_columns(self) -> dict[str, Depth | None]:
        return {
            name: depth_of(name, s.layout.table.described(name))
            for s in self.sheets
            for name in s.layout.soil
        }

    def has(self, role: str) -> bool:
        return any(role in sheet.layout.columns for sheet in self.sheets if not sheet.wide)

    def _columns(self, sheet: Sheet, role: str, name: str | None) -> list[tuple[str, np.ndarray]]:
        layout = sheet.layout
        if sheet.wide:
            return (
                [(c, np.full(len(sheet.times), n, np.int32)) for c, n in sheet.wide.items()]
                if role == "soil"
                else []
            )
        if name is None:
            return [(layout.columns[role], sheet.stations)] if role in layout.columns else []
        depths = self.soil_columns  # another service's file has another name for the same depth
        alike = [column for column in layout.soil if depths[column] and depths[column] == depths.get(name)]
        found = [column for column in layout.table.frame if column.casefold() == name.casefold()] or alike
        return [(column, sheet.stations) for column in found[:1]]

    def daily(
        self, role: str, name: str | None = None, how: str = "mean", until: np.datetime64 | None = None
    ) -> np.ndarray:
        """(day, station) of a role's column, or the named one. Only faults up to `until` are reported."""
        pieces = [Readings(np.empty(0, np.int32), np.empty(0, "datetime64[s]"), np.empty(0, np.float32))]
        label, undated = name or role, 0
        for sheet in self.sheets:
            for column, stations in self._columns(sheet, role, name):
                raw, dated = sheet.layout.numbers(column), ~np.isnat(sheet.times)
                undated += int((np.isfinite(raw) & ~dated).sum())
                at = dated & ~np.isnan(raw)
                values, self.units[role] = convert(
                    raw[at], sheet.times[at], role, sheet.layout.unit(role, column)
                )
                pieces.append(Readings(stations[at], sheet.times[at], values))
        station, time, value = (np.concatenate(part) for part in zip(*pieces, strict=True))
        del pieces
        limit = (self.days[-1] if until is None else until) + 1
        past, a_rate = time < limit, self.units.get(role) == "W/m2"
        good = value >= 0 if a_rate else possible(value, role)  # noon's W/m² pass what a day's mean can be
        too_hot = ((value > _HOTTEST) & (value < 900) & past).sum()
        if role in TEMPERATURES and too_hot > max(3, 0.02 * past.sum()):
            raise self.ask(
                f"{label} often passes {_HOTTEST}, too hot for °C. State its unit (--units), or convert "
                "it to degrees."
            )
        if bad := int((~good & past).sum()):
            self._log.note(
                f"{bad:,} reading(s) of {label} are missing codes or impossible, and were set aside."
            )
        if undated:
            self._log.note(f"{undated:,} row(s) with a value of {label} have no date, and were set aside.")
        readings, alike, clashing = without_repeats(Readings(station[good], time[good], value[good]))
        self._note_repeats(alike, limit, f"of {label} are repeated with the same value, and count once")
        self._note_repeats(
            clashing, limit, f"of {label} are repeated with different values, and were set aside"
        )
        self.sampling[role] = sampling(readings, limit)
        is_total = role in ("sunshine", "rs") and not a_rate
        return daily_values(readings, self.days, len(self.ids), "sum" if is_total else how)

    def _note_repeats(self, repeats: Readings, limit: np.datetime64, text: str) -> None:
        at = np.flatnonzero(repeats.time < limit)
        named = [
            f"{self.ids[repeats.station[i]]} at {str(repeats.time[i]).removesuffix('T00:00:00')}"
            for i in at[:5]
        ]
        if named:
            self._log.note(f"{len(at):,} reading(s) {text}, first {', '.join(named)}.")
