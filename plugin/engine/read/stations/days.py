"""A column of station tables as checked daily values."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ....common.errors import InputError, hint
from ...core.faults import Episode, Fault
from ...core.progress import Log
from ..checks import cover
from ..checks.fahrenheit import unit_question
from ..checks.leaps import leaps
from ..checks.network import Network, UnclearUnitError
from ..checks.series import AIR, GUIDANCE, SOIL, Limits
from ..tables.roles import TEMPERATURES
from ..tables.stations import StationTables
from .readings import Gathered, gather
from .reporting import report_days, report_readings


class Sampling(NamedTuple):
    readings_a_day: int
    hour: int | None  # of a lone reading a day, unless it is a mean
    statistic: str
    summed_up: bool = False  # by the logger, whatever hour it is stamped with


@dataclass
class Checked:
    """Arrays are (day, station)."""

    as_read: np.ndarray  # also on days that do not count
    faults: np.ndarray
    hours: np.ndarray  # of a lone reading, or COVERED
    values: np.ndarray = field(init=False)
    doubts: np.ndarray = field(init=False)  # the error that each day adds to a forecast issued on it
    sampling: Sampling = field(init=False)
    episodes: list[Episode] = field(init=False)
    unit: str = ""
    assumed: bool = False  # that it is in that unit


class StationDays:
    """Questions and notes concern the days up to `until` alone.

    Tables beside the job's input name the role that they `serve` in, which is how their unit is stated.
    """

    def __init__(
        self, tables: StationTables, log: Log, until: np.datetime64 | None = None, serves: str | None = None
    ) -> None:
        self.tables, self._log, self._serves = tables, log, serves
        self.unstated_unit: str | None = None  # for temperatures that give none, in place of °C
        self._limit = (tables.days[-1] if until is None else until) + 1
        self.past = tables.days < self._limit
        self._known: dict[tuple[str, str | None, str], tuple[Checked, Log]] = {}

    def checked(
        self, role: str, name: str | None = None, how: str = "mean", *, quiet: bool = False
    ) -> Checked:
        """Of a role's column, or the named one."""
        if (key := (role, name, how)) not in self._known:
            own = Log(naming=self._log.naming)
            self._known[key] = self._check(role, name, how, own), own
        found, own = self._known[key]
        if not quiet:
            self._log.take(own)
        return found

    def daily(self, role: str, name: str | None = None, how: str = "mean") -> np.ndarray:
        return self.checked(role, name, how).values

    def air(self, *, quiet: bool = False) -> np.ndarray | None:
        """The daily mean where it is given, else the mean of the extremes."""
        if self.tables.has("tmean"):
            return self.checked("tmean", quiet=quiet).values
        if not (self.tables.has("tmax") and self.tables.has("tmin")):
            return None
        highest, lowest = (self.checked(f"t{how}", how=how, quiet=quiet).values for how in ("max", "min"))
        return highest / 2 + lowest / 2

    def units(self) -> dict[str, str]:
        return {role: found.unit for (role, *_), (found, _) in self._known.items()}

    def assumed(self) -> bool:
        """Whether a temperature that was asked for gave no unit."""
        return any(found.assumed for found, _ in self._known.values())

    def _check(self, role: str, name: str | None, how: str, log: Log) -> Checked:
        label, columns = name or role, list(self.tables.written(role, name, how))
        assumed = role in TEMPERATURES and any(column.unit is None for column in columns)
        gathered = gather((each._replace(unit=each.unit or self.unstated_unit) for each in columns), role)
        del columns
        limits = GUIDANCE if self._serves == "guidance" else SOIL if role == "soil" else AIR
        unit = gathered.units[0] if gathered.units else None
        is_total = role in ("sunshine", "rs") and unit != "W/m2"
        found, leapt = self._by_day(
            gathered, "sum" if is_total else how, limits if role in TEMPERATURES else None
        )
        found.unit, found.sampling = unit or "C", self._sampling(found, gathered, how)
        found.assumed = assumed and unit != "K"
        if role == "soil":
            self._match_statistic(found, gathered, label, how)
        found.values = np.where(found.faults == Fault.NONE, found.as_read, np.float32(np.nan))
        if role in TEMPERATURES:
            try:
                found.doubts = self._judge(found, role, limits, None if None in gathered.units else unit)
            except UnclearUnitError:
                raise self._unit_question(role, label) from None
        report_days(found.faults[self.past], found.as_read, label, self.tables, log)
        report_readings(gathered, leapt, label, self.tables.ids, self._limit, log=log)
        found.episodes = log.episodes
        return found

    def _by_day(self, gathered: Gathered, how: str, limits: Limits | None) -> tuple[Checked, np.ndarray]:
        """With the times of the readings that leapt."""
        shape, first = (len(self.tables.ids), len(self.tables.days)), self.tables.days[0].astype(int)
        as_read, faults = np.full(shape, np.nan, np.float32), np.zeros(shape, np.int8)
        hours, readings = np.full(shape, cover.COVERED, np.int8), gathered.readings
        ends, leapt = np.searchsorted(readings.station, np.arange(shape[0] + 1)), [readings.time[:0]]
        for station in np.flatnonzero(np.diff(ends)):
            _, time, value, whole = readings.at(slice(*ends[station : station + 2]))
            if limits and not whole.all():
                found = leaps(time.view(np.int64), value, limits.low, limits.high)
                lost, at = found > 0, time[found > 0].astype("datetime64[D]").astype(int) - first
                as_read[station, at], faults[station, at] = value[lost], found[lost]
                leapt.append(time[lost])
                time, value, whole = time[~lost], value[~lost], whole[~lost]
            days = cover.by_day(time.view(np.int64), value, whole, how)
            at = days.day - first
            as_read[station, at], hours[station, at] = days.value, days.hour
            # A day that is left uncovered by faulty readings is named for those.
            cause = np.where(faults[station, at], faults[station, at], days.fault)
            faults[station, at] = np.where(days.fault, cause, Fault.NONE)
        return Checked(as_read.T, faults.T, hours.T), np.concatenate(leapt)

    def _sampling(self, found: Checked, gathered: Gathered, how: str) -> Sampling:
        read = ~np.isnan(found.as_read) & self.past[:, None]
        hours = found.hours[read & (found.faults == Fault.NONE)]
        if not len(hours):
            return Sampling(1, None, how)
        count = round(int((gathered.readings.time < self._limit).sum()) / int(read.sum()))
        (stated,) = gathered.statistics if len(gathered.statistics) == 1 else (None,)
        if hours.max() == cover.COVERED or (hours.min() == cover.COVERED and how != "mean"):
            return Sampling(count, None, how)
        if stated in ("mean", "min", "max"):
            return Sampling(count, None, stated, summed_up=True)
        # Daily means are stamped at midnight, so only its table can say that such a reading is not one.
        lone = hours.min() == hours.max() and (hours[0] > 0 or stated == "instant")
        return Sampling(count, int(hours[0]) if lone else None, "mean")

    def _match_statistic(self, found: Checked, gathered: Gathered, label: str, how: str) -> None:
        """A day's one value is its extreme only where its table says so."""
        lone = (found.hours != cover.COVERED) & (found.faults == Fault.NONE)
        if lone.any() and len(gathered.statistics) > 1 and gathered.statistics & {"min", "max"}:
            raise InputError(f"The tables mix daily extremes of {label} with other values. Use one kind.")
        if how != "mean" and found.sampling.statistic != how:
            raise InputError(
                f"{label} has one value a day, which is not its {how}imum. Use readings through the day, or "
                f"leave the statistic out{hint('statistic')}."
            )
        if how != "mean" and gathered.statistics != {how}:
            found.faults[lone] = Fault.UNCOVERED

    def _judge(self, found: Checked, role: str, limits: Limits, unit: str | None) -> np.ndarray:
        air, places = None, self.tables.places
        with suppress(InputError):  # a job that needs the air will say what is wrong with it
            air = self.air(quiet=True) if role == "soil" else None
        network = Network(
            days=self.tables.days,
            lon=places.lon.to_numpy(),
            lat=places.lat.to_numpy(),
            past=int(self.past.sum()),
            limits=limits,
            unit=unit,
            maxima=found.sampling.statistic == "max" or role == "tmax",
        )
        return network.check(found.values, found.faults, air)

    def _unit_question(self, role: str, label: str) -> InputError:
        beside_soil = role != "soil" and self.tables.soil_columns
        message, answers = unit_question(label, self._serves or (role if beside_soil else None))
        return self.tables.ask(message, *answers)


def require_daily(values: np.ndarray, name: str) -> None:
    gaps = np.concatenate([np.diff(np.flatnonzero(np.isfinite(series))) for series in values.T])
    if len(gaps) and (gap := int(np.median(gaps))) > 1:
        kind = "monthly data" if 28 <= gap <= 31 else f"one reading every {gap} days"
        raise InputError(
            f"{name} holds {kind}, not a daily series. Use daily data, or state the order of the "
            f"dates{hint('date_order')}."
        )
