"""From a column's readings to one value a station and day."""

from typing import NamedTuple

import numpy as np

from ....common.errors import InputError, hint
from ...core.faults import Fault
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
    shape, first = (len(tables.ids), len(tables.days)), tables.days[0].astype(int)
    values, faults = np.full(shape, np.nan, np.float32), np.zeros(shape, np.int8)
    hours, readings = np.full(shape, COVERED, np.int8), gathered.readings
    ends = np.searchsorted(readings.station, np.arange(shape[0] + 1))
    leapt, bad = [readings.time[:0]], [gathered.bad]
    for station in np.flatnonzero(np.diff(ends)):
        _, time, value, whole = readings.at(slice(*ends[station : station + 2]))
        if limits and not whole.all():
            found = leaps(time.view(np.int64), value, limits)
            lost, at = found > 0, time[found > 0].astype("datetime64[D]").astype(int) - first
            values[station, at], faults[station, at] = value[lost], found[lost]
            leapt.append(time[lost & (found != Fault.IMPOSSIBLE)])
            bad.append(time[found == Fault.IMPOSSIBLE])
            time, value, whole = time[~lost], value[~lost], whole[~lost]
        days = by_day(time.view(np.int64), value, whole, how)
        at = days.day - first
        values[station, at], hours[station, at] = days.value, days.hour
        # A day that is left uncovered by faulty readings is named for those.
        cause = np.where(faults[station, at], faults[station, at], days.fault)
        faults[station, at] = np.where(days.fault, cause, Fault.NONE)
    gathered.bad = np.concatenate(bad)
    return AsRead(values.T, faults.T, hours.T), np.concatenate(leapt)


def sampling_of(
    read: AsRead, gathered: Gathered, past: np.ndarray, limit: np.datetime64, how: str
) -> Sampling:
    """`past` marks the days before `limit`."""
    known = ~np.isnan(read.values) & past[:, None]
    hours = read.hours[known & (read.faults == Fault.NONE)]
    if not len(hours):
        return Sampling(1, None, how)
    count = round(int((gathered.readings.time < limit).sum()) / int(known.sum()))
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
