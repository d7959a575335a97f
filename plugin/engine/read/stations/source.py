"""Stations as the input of a forecast."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import Answer, ChoiceError, InputError, hint, name_some
from ....common.limits import MIN_HISTORY_DAYS
from ....common.quantities import Quantity, describe, from_sowing_depth, standard_name, stands_for
from ....jobs.shared import UNIT_LABELS
from ...core.calendar import on_days
from ...core.faults import OF_THE_SENSOR, Fault, latest_faults
from ...core.history import Checks, History, Source
from ...core.places import Stations
from ...core.progress import Log
from ...core.scratch import Cube
from ...core.window import Window
from ..tables.roles import depth_of
from ..tables.stations import StationTables
from .days import StationDays, require_daily
from .reporting import preview


def soil_choices(tables: StationTables, depth: float | None = None) -> list[str]:
    """Soil columns, the default first. Without any, the one column that could be it."""
    depths = tables.soil_columns
    if depths:
        return sorted(
            depths,
            key=lambda name: (name == "skt", from_sowing_depth(depths[name], depth), depths[name] == (0, 0)),
        )
    columns = tables.sheets[0].columns
    if tables.sheets[0].wide:
        return ["soil temperature"]
    return [columns.roles["value"]] if "value" in columns.roles else []


def _variables(names: list[str]) -> list[Answer]:
    return [Answer(name, "variable", name) for name in names]


class StationSource:
    stale_days = 3
    synthetic = False
    tags: Sequence[str] = ()

    def __init__(
        self,
        days: StationDays,
        scratch: Path,
        log: Log,
        variable: str | None,
        statistic: str | None = None,
        *,
        depth: float | None = None,
    ) -> None:
        tables = self.tables = days.tables
        self.days, self.scratch, self._how = days, scratch, statistic or "mean"
        self.credit = "Data: the user's stations."
        self.places, self.first_day = Stations(tables.places), tables.days[0]
        self._choices, depths = soil_choices(tables, depth), tables.soil_columns
        best = [name for name in self._choices if depth is None or stands_for(depths.get(name), depth)]
        if variable and not tables.sheets[0].wide and variable.casefold() not in map(str.casefold, depths):
            tables.sheets[0].columns.table.find(variable)
        elif not variable and not self._choices:
            raise tables.ask(
                f"No column looks like soil temperature. Name the one that is{hint('variable')}.",
                *_variables(tables.sheets[0].columns.numeric_others()),
            )
        elif (
            not variable
            and len(tables.sheets[0].columns.soil) > 1
            and len(best) > 1
            and depths[best[0]] == depths[best[1]]
        ):
            message = f"The input leaves a choice of {name_some(self._choices)}. Name one{hint('variable')}."
            raise ChoiceError(
                message, tables.proposal() | {"variables": self._choices}, _variables(self._choices)
            )
        names = [variable] if variable else self._choices
        self.name = self._first_usable(names)
        self.checked = days.soil(self.name, self._how)
        if not self.checked.known.any():
            cause = f"{name_some(names)} has no usable readings."
            raise tables.ask(" ".join([cause, *log.notes[-2:], "Check the column and its unit."]))
        if len(names) > 1:
            log.info(f"Using {self.name}, of {name_some(names)}.")
        self._depth = depths.get(self.name) or depth_of(self.name, self.name)
        if self.checked.sampling.statistic != self._how:
            log.note(f"{self.name} holds each day's {self.checked.sampling.statistic}imum, not its mean.")

    def _first_usable(self, names: list[str]) -> str:
        """Judged by the days up to the issue date: one with history enough, or else the fullest."""
        most = {}
        for name in names:
            values = self.days.soil(name, self._how, quiet=True).values[self.days.past]
            most[name] = np.isfinite(values).sum(axis=0).max()
            if most[name] >= MIN_HISTORY_DAYS:
                break
        return max(most, key=most.__getitem__)

    @property
    def soil(self) -> np.ndarray:
        return self.checked.values

    def quantity(self, issue: np.datetime64) -> Quantity:
        label, sampling = describe(standard_name(self.name)).label, self.checked.sampling
        return Quantity(self.name, label, self._depth, sampling.hour, "local time", sampling.statistic)

    def regime(self, issue: np.datetime64) -> Hashable:
        return None  # each day's value was settled by the days before it

    def issue_days(self) -> np.ndarray:
        return self.tables.days[self.checked.known]

    def last_day(self) -> np.datetime64:
        return self.issue_days()[-1]

    def usual_issue(self) -> np.datetime64:
        # Going back to the last sound day would pass off an old forecast as today's.
        came = np.isfinite(self.soil) | np.isin(self.checked.read.faults, OF_THE_SENSOR)
        return self.tables.days[came.any(axis=1)][-1]

    def check_issue(self, issue: np.datetime64, log: Log, served: np.ndarray | None = None) -> None:
        """Stations that are `served` get their forecast from something else."""
        past = self.soil[self.tables.days <= issue]
        served = np.zeros(past.shape[1], bool) if served is None else served
        if not served.any():
            require_daily(past, self.name)
        known, ids = np.isfinite(past), np.array(self.tables.ids)
        recent = known[self.tables.days[: len(past)] >= issue - self.stale_days].any(axis=0)
        recent &= ~np.isinf(self.checked.doubts[self.tables.days == issue]).any(axis=0)
        short = known.sum(axis=0) < MIN_HISTORY_DAYS
        aside = [each for each in self.checked.episodes if each.fault != Fault.CONVERTED]
        causes = latest_faults(aside, self.tables.ids, issue - self.stale_days, issue)
        faulty = ~recent & (causes != "")
        named = np.array([f"{name} ({cause})" for name, cause in zip(ids, causes, strict=True)])
        going = (served | (recent & ~short)).any()
        if faulty.any() and not going:
            raise InputError(
                f"No forecast can be issued on {issue}, as the latest readings are not sound: "
                f"{name_some(named[faulty].tolist(), 3)}. Check the sensor, or choose an earlier "
                f"day{hint('issue_date')}."
            )
        if short.all() and not going:
            raise InputError(
                f"The history is too short: no station has {MIN_HISTORY_DAYS} complete days up to "
                f"{issue}. Add earlier days; a year or more is best."
            )
        if not going:
            raise InputError(
                f"No station has a reading on {issue}. They run from {self.first_day} to "
                f"{self.last_day()}; choose a day within."
            )
        today = np.isfinite(self.soil[self.tables.days == issue]).any(axis=0)
        idle = f"have no reading in the {self.stale_days + 1} days up to {issue}, and get no forecast"
        notes = {
            f"have under {MIN_HISTORY_DAYS} days of readings, and get no forecast": short & ~faulty,
            idle: ~short & ~recent & ~faulty,
            "have no sound reading to start from, and get no forecast": faulty,
            f"have no reading on {issue}, so their last one was carried forward": ~short & recent & ~today,
        }
        for text, which in notes.items():
            if listed := np.where(causes != "", named, ids)[which & ~served].tolist():
                log.note(f"{len(listed):,} station(s) {text}: {name_some(listed, 20)}.")
        self._note_lone_readings(issue, log)

    def _note_lone_readings(self, issue: np.datetime64, log: Log) -> None:
        hours = self.checked.read.hours[self.tables.days == issue].max(axis=0, initial=0)
        lone = np.flatnonzero((hours > 0) & np.isfinite(self.soil[self.tables.days == issue]).any(axis=0))
        if len(lone) and self.checked.sampling.hour is None and not self.checked.sampling.summed_up:
            named = name_some([f"{self.tables.ids[i]} at {hours[i]:02d}" for i in lone])
            log.note(f"At these stations a day is one reading, not a mean, and so is its forecast: {named}.")

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        found = [self.soil, self.days.air() if air else None]
        values = [on_days(v[:, window.slices[0], None], self.first_day, days) for v in found if v is not None]
        cubes = [Cube(self.scratch, window, [each]) for each in values]
        at, checked = (slice(None), window.slices[0], None), self.checked
        faults, as_read, doubts = (
            on_days(values[at].astype(np.float32, copy=False), self.first_day, days)
            for values in (checked.read.faults, checked.read.values, checked.doubts)
        )
        return History(days, *cubes, checks=Checks(np.nan_to_num(faults).astype(np.int8), as_read, doubts))

    def weather(self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log) -> dict[str, Cube]:
        found = {name: values[:, window.slices[0], None] for name, values in self.days.drivers(log).items()}
        return {n: Cube(self.scratch, window, [on_days(v, self.first_day, days)]) for n, v in found.items()}

    def levels(self, *, quiet: bool = True) -> dict[float, Source]:
        found: dict[float, Source] = {}
        for name, depth in self.tables.soil_columns.items():
            if depth and name != "skt":
                with suppress(*[InputError] * quiet):
                    if (checked := self.days.soil(name, self._how, quiet=quiet)).known.any():
                        level = found[sum(depth) / 2] = copy(self)
                        level.name, level.checked, level._depth = name, checked, depth
        return found

    def summary(self) -> dict[str, Any]:
        proposal, unplaced = self.tables.proposal(), int(self.tables.places.lat.isna().sum())
        proposal["roles"] |= {"soil": self.name} if self.name in proposal["columns"] else {}
        self.days.air(quiet=True)  # for any question that a forecast would stop at
        proposal["role_units"]["soil"] = self.checked.unit
        return proposal | {
            "variable": self.name,
            "variables": self._choices or [self.name],
            "title": self.quantity(self.last_day()).title,
            "units": UNIT_LABELS[self.checked.unit],
            "first_day": str(self.issue_days()[0]),
            "last_day": str(self.last_day()),
            "readings_a_day": self.checked.sampling.readings_a_day,
            "size": f"{len(self.tables.ids):,} station(s)"
            + (f", {unplaced:,} without coordinates" if unplaced else ""),
            "air": self.tables.has("tmean") or self.tables.has("tmax"),
            "synthetic": False,
            "depth": self._depth,
            "set_aside": sum(each.days for each in self.checked.episodes if each.fault != Fault.CONVERTED),
            "preview": preview(self.soil, self.checked.read.values, self.tables),
        }
