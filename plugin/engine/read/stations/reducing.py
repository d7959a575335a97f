"""From a column's readings to one value a station and day."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ....common.errors import InputError, hint
from ...core.faults import Fault
from ...core.strips import by_station, release, strips
from ..checks.cover import COVERED, by_day
from ..checks.leaps import leaps
from ..checks.series import Limits
from ..tables.stations import StationTables
from .readings import Gathered


class AsRead(NamedTuple):
    """Arrays are (day, station)."""

    values: np.ndarray  # also on days that do not count
    faults: np.ndarray
    hours: np.ndarray  # of a lone reading, or COVERED


class Sampling(NamedTuple):
    readings_a_day: int
    hour: int | None  # of a lone reading a day, unless it is a mean
    statistic: str
    summed_up: bool = False  # by the logger, whatever hour it is stamped with


def reduce_to_days(
    gathered: Gathered, tables: StationTables, how: str, limits: Limits | None
) -> tuple[AsRead, np.ndarray]:
    """With the times of the temperatures that leapt. Impossible ones join the bad readings."""
    shape, first = (len(tables.days), len(tables.ids)), tables.days[0].astype(int)
    blanks = (np.nan, np.float32), (Fault.NONE, np.int8), (COVERED, np.int8)
    values, faults, hours = read = AsRead(*(by_station(tables.scratch, shape, *each) for each in blanks))
    leapt = [np.empty(0, "datetime64[s]")]
    for strip, readings in gathered.strips():
        ends = np.searchsorted(readings.station, np.arange(strip.start, strip.stop + 1))
        for own in np.flatnonzero(np.diff(ends)):
            station, (_, time, value, whole) = strip.start + own, readings.at(slice(*ends[own : own + 2]))
            if limits and not whole.all():
                found = leaps(time.view(np.int64), value, limits)
                lost, at = found > 0, time[found > 0].astype("datetime64[D]").astype(int) - first
                values[at, station], faults[at, station] = value[lost], found[lost]
                leapt.append(time[lost & (found != Fault.IMPOSSIBLE)])
                gathered.bad += int((time[found == Fault.IMPOSSIBLE] < gathered.limit).sum())
                time, value, whole = time[~lost], value[~lost], whole[~lost]
            days = by_day(time.view(np.int64), value, whole, how)
            at = days.day - first
            values[at, station], hours[at, station] = days.value, days.hour
            # A day that is left uncovered by faulty readings is named for those.
            cause = np.where(faults[at, station], faults[at, station], days.fault)
            faults[at, station] = np.where(days.fault, cause, Fault.NONE)
        release(*read)
    return read, np.concatenate(leapt)


def sampling_of(read: AsRead, gathered: Gathered, past: int, how: str) -> Sampling:
    """By the first `past` days."""
    days, hours = 0, np.empty(0, np.int8)
    for strip in strips(*read):
        values, faults, stamps = (each[:past, strip].T for each in read)
        known = ~np.isnan(values)
        days += int(known.sum())
        hours = np.union1d(hours, pd.unique(stamps[known & (faults == Fault.NONE)]))
    if not len(hours):
        return Sampling(1, None, how)
    count = round(gathered.count / days)
    (stated,) = gathered.statistics if len(gathered.statistics) == 1 else (None,)
    if hours.max() == COVERED or (hours.min() == COVERED and how != "mean"):
        return Sampling(count, None, how)
    if stated in ("mean", "min", "max"):
        return Sampling(count, None, stated, summed_up=True)
    # Daily means are stamped at midnight, so only its table can say that such a reading is not one.
    lone = hours.min() == hours.max() and (hours[0] > 0 or stated == "instant")
    return Sampling(count, int(hours[0]) if lone else None, "mean")


def match_statistic(read: AsRead, sampling: Sampling, gathered: Gathered, label: str, how: str) -> None:
    """A day's one value is its extreme only where its table says so."""
    lone = (read.hours != COVERED) & (read.faults == Fault.NONE)
    if lone.any() and len(gathered.statistics) > 1 and gathered.statistics & {"min", "max"}:
        raise InputError(f"The tables mix daily extremes of {label} with other values. Use one kind.")
    if how != "mean" and sampling.statistic != how:
        raise InputError(
            f"{label} has one value a day, which is not its {how}imum. Use readings through the day, or "
            f"leave the statistic out{hint('statistic')}."
        )
    if how != "mean" and gathered.statistics != {how}:
        read.faults[lone] = Fault.UNCOVERED
