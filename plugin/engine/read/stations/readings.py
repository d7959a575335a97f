"""A column's readings from all tables, in the models' units and in order."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.units import HOTTEST_FAHRENHEIT, to_celsius
from ...core.weather import POSSIBLE
from ..tables.cells import is_missing_code
from ..tables.roles import FACTORS, TEMPERATURES
from ..tables.stations import Written
from ..tables.units import RATES

_FIRST_READINGS = 15


class Readings(NamedTuple):
    station: np.ndarray
    time: np.ndarray  # datetime64[s]
    value: np.ndarray
    whole: np.ndarray  # whether it comes from a table of days, and so stands for its day

    def at(self, which: np.ndarray | slice) -> "Readings":
        return Readings(*(each[which] for each in self))


@dataclass
class Gathered:
    readings: Readings
    bad: np.ndarray  # the times of missing codes and impossible readings
    alike: Readings  # repeats that agree
    clashing: Readings
    undated: int = 0
    units: list[str | None] = field(default_factory=list)  # of each table; None where °C is only assumed
    statistics: set[str | None] = field(default_factory=set)


def _in_kelvin(readings: Readings) -> np.ndarray:
    """Marks the readings of stations whose first ones are too warm for any other unit."""
    if not (readings.value > HOTTEST_FAHRENHEIT).any():
        return np.zeros(len(readings.value), bool)
    frame = pd.DataFrame(readings._asdict()).query("0 < value < 400").sort_values("time", kind="stable")
    first = frame.groupby("station").head(_FIRST_READINGS).groupby("station").value.median()
    return np.isin(readings.station, first.index[first > HOTTEST_FAHRENHEIT])


def _converted(column: Written, role: str) -> tuple[Readings, np.ndarray, str | None]:
    """The dated readings, which of them to go on with, and their unit. Temperatures are judged later."""
    at = ~np.isnat(column.time) & ~np.isnan(column.value)
    time, value, unit = column.time[at], column.value[at], column.unit
    daily = np.full(len(time), not (time.view(np.int64) % 86400).any())
    readings, real = Readings(column.station[at], time, value, daily), ~is_missing_code(value)
    if role not in TEMPERATURES:
        value = value * FACTORS[role][unit or ""]
        low, high = (0, np.inf) if unit in RATES else POSSIBLE[role]  # noon's W/m² pass a day's mean
        real &= (value >= low) & (value <= high)
    elif unit in (None, "C") and (kelvin := _in_kelvin(readings)).any():
        value, unit = np.where(kelvin, to_celsius(value, "K"), value), "K" if kelvin.all() else unit
    else:
        value = to_celsius(value, unit or "C")
    return readings._replace(value=value.astype(np.float32)), real, unit


def gather(columns: Iterable[Written], role: str) -> Gathered:
    none = Readings(*(np.empty(0, kind) for kind in (np.int32, "datetime64[s]", np.float32, bool)))
    found, pieces, bad = Gathered(none, none.time, none, none), [none], [none.time]
    for column in columns:
        readings, real, unit = _converted(column, role)
        pieces.append(readings if real.all() else readings.at(real))
        bad.append(readings.time[~real])
        found.undated += int((np.isfinite(column.value) & np.isnat(column.time)).sum())
        found.units.append(unit)
        found.statistics.add(column.statistic)
    joined = Readings(*(np.concatenate(part) for part in zip(*pieces, strict=True)))
    del pieces
    found.bad, (found.readings, found.alike, found.clashing) = np.concatenate(bad), _without_repeats(joined)
    return found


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
