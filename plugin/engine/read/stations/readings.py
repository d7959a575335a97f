"""A column's readings from all tables, in the models' units and in order, some stations at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.shelf import Shelf, Shelved
from ...core.strips import strip_width
from ...core.units import HOTTEST_FAHRENHEIT, to_celsius
from ...core.weather import POSSIBLE
from ..tables.cells import is_missing_code
from ..tables.roles import FACTORS, TEMPERATURES
from ..tables.stations import StationTables, Written
from ..tables.units import RATES

_FIRST_READINGS, _NAMED = 15, 5


class Readings(NamedTuple):
    station: np.ndarray
    time: np.ndarray  # datetime64[s]
    value: np.ndarray
    whole: np.ndarray  # whether it comes from a table of days, and so stands for its day

    def at(self, which: np.ndarray | slice) -> "Readings":
        return Readings(*(each[which] for each in self))


_NONE = Readings(*(np.empty(0, kind) for kind in (np.int32, "datetime64[s]", np.float32, bool)))


@dataclass
class Repeats:
    count: int = 0
    first: list[tuple[int, np.datetime64]] = field(default_factory=list)  # station and time

    def add(self, found: Readings, limit: np.datetime64) -> None:
        found = found.at(found.time < limit)
        self.count += len(found.time)
        self.first += islice(zip(found.station, found.time, strict=True), _NAMED - len(self.first))


@dataclass
class _Column:
    """Of one table."""

    unit: str | None
    daily: bool = True
    found: set[str | None] = field(default_factory=set)  # the unit that each strip of it was taken in


class Gathered:
    """Rows may come in any order, so they are sorted onto a shelf by strip of stations. The counts concern
    the times before `limit`, and are complete once all strips have been taken."""

    def __init__(
        self,
        tables: StationTables,
        role: str,
        name: str | None,
        how: str,
        *,
        unstated: str | None,
        limit: np.datetime64,
    ) -> None:
        self._role, self.limit, self._stations = role, limit, len(tables.ids)
        self.count = self.undated = 0
        self.bad = 0  # missing codes and impossible readings
        self.alike, self.clashing = Repeats(), Repeats()
        self.daily, self.assumed = True, False  # that all readings stand for days; that a unit was unstated
        self.statistics: set[str | None] = set()
        rows = sum(len(each.columns.table.frame) * max(1, len(each.wide)) for each in tables.sheets)
        self._width = strip_width(max(len(tables.days), rows // self._stations))
        self._shelf, self._columns = Shelf(tables.scratch), list[_Column]()
        self._pieces: dict[int, dict[int, list[list[Shelved]]]] = defaultdict(lambda: defaultdict(list))
        for number, blocks in enumerate(tables.by_table(role, name, how)):
            for block in blocks:
                if number == len(self._columns):
                    self._columns.append(_Column(block.unit or unstated))
                self._put(block, number)

    def _put(self, block: Written, column: int) -> None:
        self.undated += int((np.isfinite(block.value) & np.isnat(block.time)).sum())
        self.assumed |= self._role in TEMPERATURES and block.unit is None
        self.statistics.add(block.statistic)
        at = np.flatnonzero(~np.isnat(block.time) & ~np.isnan(block.value))
        self._columns[column].daily &= not (block.time[at].view(np.int64) % 86400).any()
        strip = block.station[at] // self._width
        order = np.argsort(strip.astype(np.min_scalar_type(strip.max(initial=0))), kind="stable")
        for rows in np.split(at[order], np.flatnonzero(np.diff(strip[order])) + 1) if len(at) else ():
            piece = [self._shelf.put(each[rows]) for each in (block.station, block.time, block.value)]
            self._pieces[block.station[rows[0]] // self._width][column].append(piece)

    @property
    def units(self) -> list[str | None]:
        """Of each table; None where °C is only assumed. Kelvin may be found only as strips are taken."""
        return ["K" if each.found == {"K"} else each.unit for each in self._columns]

    def _of_table(self, column: _Column, pieces: list[list[Shelved]]) -> Readings:
        station, time, value = (
            np.concatenate([each.get() for each in part]) for part in zip(*pieces, strict=True)
        )
        written = Readings(station, time, value, np.full(len(time), column.daily))
        readings, real, unit = _converted(written, column.unit, self._role)
        column.found.add(unit)
        self.bad += int((time[~real] < self.limit).sum())
        return readings if real.all() else readings.at(real)

    def strips(self) -> Iterator[tuple[slice, Readings]]:
        """Stations, and their sorted readings: one a station and time."""
        for strip, columns in sorted(self._pieces.items()):
            parts = (self._of_table(self._columns[number], pieces) for number, pieces in columns.items())
            readings, alike, clashing = _without_repeats(
                Readings(*map(np.concatenate, zip(_NONE, *parts, strict=True)))
            )
            self.alike.add(alike, self.limit)
            self.clashing.add(clashing, self.limit)
            self.count += int((readings.time < self.limit).sum())
            self.daily &= bool(readings.whole.all())
            yield slice(strip * self._width, min((strip + 1) * self._width, self._stations)), readings


def _in_kelvin(readings: Readings) -> np.ndarray:
    """Marks the readings of stations whose first ones are too warm for any other unit."""
    if not (readings.value > HOTTEST_FAHRENHEIT).any():
        return np.zeros(len(readings.value), bool)
    frame = pd.DataFrame(readings._asdict()).query("0 < value < 400").sort_values("time", kind="stable")
    first = frame.groupby("station").head(_FIRST_READINGS).groupby("station").value.median()
    return np.isin(readings.station, first.index[first > HOTTEST_FAHRENHEIT])


def _converted(readings: Readings, unit: str | None, role: str) -> tuple[Readings, np.ndarray, str | None]:
    """With which of them to go on with, and their unit. Temperatures are judged later."""
    value, real = readings.value, ~is_missing_code(readings.value)
    if role not in TEMPERATURES:
        value = value * FACTORS[role][unit or ""]
        low, high = (0, np.inf) if unit in RATES else POSSIBLE[role]  # noon's W/m² pass a day's mean
        real &= (value >= low) & (value <= high)
    elif unit in (None, "C") and (kelvin := _in_kelvin(readings)).any():
        value, unit = np.where(kelvin, to_celsius(value, "K"), value), "K" if kelvin.all() else unit
    else:
        value = to_celsius(value, unit or "C")
    return readings._replace(value=value.astype(np.float32)), real, unit


def _without_repeats(readings: Readings) -> tuple[Readings, Readings, Readings]:
    """Sorted readings, one a station and time; then the repeats that agree, and those that do not."""
    key = readings.station.astype(np.int64) * 2**36 + readings.time.view(np.int64)
    if (np.diff(key) < 0).any():
        order = np.argsort(key, kind="stable")
        key, readings = key[order], readings.at(order)
    again = np.flatnonzero(key[1:] == key[:-1]) + 1
    differs = np.abs(readings.value[again] - readings.value[again - 1]) > 1e-4
    keep = ~np.isin(key, key[again[differs]])
    keep[again] = False
    kept = readings.at(keep) if len(again) else readings
    return kept, readings.at(again[~differs]), readings.at(again[differs])
