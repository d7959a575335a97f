"""A column of station tables as checked daily values."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import cast

import numpy as np

from ....common.errors import InputError, hint
from ...core.faults import Episode, Fault
from ...core.guidance import DRIVERS
from ...core.progress import Log
from ...core.strips import by_station, each_station, strips
from ...core.units import to_celsius
from ...core.weather import EXTREME_OF, WATER
from ..checks.fahrenheit import unit_question
from ..checks.network import Network, UnclearUnitError
from ..checks.series import AIR, GUIDANCE, SOIL, Limits
from ..tables.roles import TEMPERATURES
from ..tables.stations import StationTables
from ..tables.units import RATES
from .readings import Gathered
from .reducing import AsRead, Sampling, match_statistic, reduce_to_days, sampling_of
from .reporting import report_days, report_readings


@dataclass
class Checked:
    values: np.ndarray  # (day, station)
    sampling: Sampling
    unit: str
    assumed: bool  # that it is in that unit
    episodes: list[Episode]

    @cached_property
    def known(self) -> np.ndarray:
        """Marks the days on which some station has a value."""
        found = (np.isfinite(self.values[:, strip]).any(axis=1) for strip in strips(self.values))
        return reduce(np.logical_or, found)


@dataclass
class CheckedSoil(Checked):
    """With what became of each day, which would be too much to keep of all weather."""

    read: AsRead
    doubts: np.ndarray  # the error that each day adds to a forecast issued on it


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
        self._told: set[tuple[str, str | None, str]] = set()
        self._middles: np.ndarray | None = None

    def checked(
        self, role: str, name: str | None = None, how: str = "mean", *, quiet: bool = False
    ) -> Checked:
        """Of a role's column, or the named one."""
        if (key := (role, name, how)) not in self._known:
            own = Log(naming=self._log.naming)
            self._known[key] = self._check(role, name, how, own), own
        found, own = self._known[key]
        if not quiet and key not in self._told:
            self._told.add(key)
            self._log.take(own)
        return found

    def soil(self, name: str, how: str, *, quiet: bool = False) -> CheckedSoil:
        return cast("CheckedSoil", self.checked("soil", name, how, quiet=quiet))

    def daily(self, role: str, name: str | None = None, how: str = "mean") -> np.ndarray:
        return self.checked(role, name, how).values

    def air(self, *, quiet: bool = False) -> np.ndarray | None:
        """The daily mean. Until a station has given one, the middle of the extremes stands in, so that
        neither later days nor other stations settle which is used."""
        if not self.tables.has("tmean"):
            return self._middle(quiet=quiet)
        self.checked("tmean", quiet=quiet)
        return self._mean_or_middle

    @cached_property
    def _mean_or_middle(self) -> np.ndarray:
        mean = self.checked("tmean", quiet=True).values
        begun = np.logical_or.accumulate(np.isfinite(mean))
        with suppress(InputError):  # the mean can do without them
            if not begun.all() and (middle := self._middle(quiet=True)) is not None:
                return np.where(begun, mean, middle)
        return mean

    def _middle(self, *, quiet: bool) -> np.ndarray | None:
        if not (self.tables.has("tmax") and self.tables.has("tmin")):
            return None
        highest, lowest = (self.checked(f"t{how}", how=how, quiet=quiet).values for how in ("max", "min"))
        if self._middles is None:
            self._middles = highest / 2 + lowest / 2
        return self._middles

    def optional(self, role: str, log: Log) -> np.ndarray | None:
        """Weather that a job can do without. What is wrong with it as a whole goes to `log`."""
        if not self.tables.has(role):
            return None
        try:
            for sheet in self.tables.sheets if role in WATER else ():
                sheet.columns.require_unit(role, fahrenheit=self.unstated_unit == "F")
            found = self.checked(role, how=EXTREME_OF.get(role, "mean"), quiet=True)
        except InputError as error:
            log.note(f"{role} was left out. {error.args[0]}")
            return None
        return found.values if found.known[self.past].any() else None

    def drivers(self, log: Log) -> dict[str, np.ndarray]:
        """Those of DRIVERS but the mean that are written. Extremes are not taken from readings through
        the day, so that those give the same forecast as their daily means."""
        return {name: values for name in DRIVERS[1:] if (values := self.optional(name, log)) is not None}

    def units(self) -> dict[str, str]:
        return {role: found.unit for (role, *_), (found, _) in self._known.items()}

    def assumed(self) -> bool:
        """Whether a temperature that was asked for gave no unit."""
        return any(found.assumed for found, _ in self._known.values())

    def _check(self, role: str, name: str | None, how: str, log: Log) -> Checked:
        label, tables, past = name or role, self.tables, int(self.past.sum())
        gathered = Gathered(tables, role, name, how, unstated=self.unstated_unit, limit=self._limit)
        unit, limits = next(iter(gathered.units), None), None
        if role in TEMPERATURES:
            limits = GUIDANCE if self._serves == "guidance" else SOIL if role == "soil" else AIR
            limits = limits._replace(zero=float(to_celsius(0, "F" if unit == "F" else "C")))
        is_total = role in ("sunshine", "rs", "precip") and unit not in RATES
        read, leapt = reduce_to_days(gathered, tables, "sum" if is_total else how, limits)
        unit, sampling = next(iter(gathered.units), None) or "C", sampling_of(read, gathered, past, how)
        if role == "soil":
            match_statistic(read, sampling, gathered, label, how)
        values = by_station(tables.scratch, read.values.shape, np.nan, np.float32)
        for at in strips(values, *read):
            np.copyto(values[:, at], read.values[:, at], where=read.faults[:, at] == Fault.NONE)
        doubts = by_station(tables.scratch, values.shape, 0, np.float32) if role == "soil" else None
        if limits:
            network = self._network(role, limits, None if None in gathered.units else unit, sampling)
            try:
                network.check(values, read.faults, self._air_beside(role), doubts)
            except UnclearUnitError:
                raise self._unit_question(role, label) from None
        report_days(read.faults[:past], read.values, label, tables, log)
        report_readings(gathered, leapt, label, tables.ids, log)
        found = (values, sampling, unit, gathered.assumed and unit != "K", log.episodes)
        return Checked(*found) if doubts is None else CheckedSoil(*found, read=read, doubts=doubts)

    def _air_beside(self, role: str) -> np.ndarray | None:
        with suppress(InputError):  # a job that needs the air will say what is wrong with it
            return self.air(quiet=True) if role == "soil" else None
        return None

    def _network(self, role: str, limits: Limits, unit: str | None, sampling: Sampling) -> Network:
        given = self.tables.sheets[0].columns.corrections
        return Network(
            days=self.tables.days,
            lon=self.tables.places.lon.to_numpy(),
            lat=self.tables.places.lat.to_numpy(),
            past=int(self.past.sum()),
            limits=limits,
            unit=unit,
            told=bool(given.unit or role in given.units),
            maxima=sampling.statistic == "max" or role == "tmax",
        )

    def _unit_question(self, role: str, label: str) -> InputError:
        # The unit of all temperatures would also be taken for another table's air, which may be in °C.
        apart = any(
            not each.sensors and each.columns.roles.keys() & {"tmean", "tmax"} for each in self.tables.sheets
        )
        own = self.tables.soil_columns and (role != "soil" or apart)
        message, answers = unit_question(label, self._serves or (role if own else None))
        return self.tables.ask(message, *answers)


def require_daily(values: np.ndarray, name: str) -> None:
    gaps = np.zeros(len(values) + 1, int)  # how many there are of each length
    for _, series in each_station(values):
        gaps += np.bincount(np.diff(np.flatnonzero(np.isfinite(series))), minlength=len(gaps))
    middle = np.searchsorted(gaps.cumsum(), [(gaps.sum() + 1) // 2, gaps.sum() // 2 + 1])
    if gaps.any() and (gap := int(middle.mean())) > 1:
        kind = "monthly data" if 28 <= gap <= 31 else f"one reading every {gap} days"
        raise InputError(
            f"{name} holds {kind}, not a daily series. Use daily data, or state the order of the "
            f"dates{hint('date_order')}."
        )
