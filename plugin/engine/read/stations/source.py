"""Stations as the input of a forecast."""

from collections.abc import Hashable
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import ChoiceError, InputError, hint, name_some
from ....common.limits import MIN_HISTORY_DAYS
from ....common.quantities import Quantity, describe, standard_name
from ....jobs.shared import UNIT_LABELS
from ...core.calendar import on_days
from ...core.history import History, Source
from ...core.places import Stations
from ...core.progress import Log
from ...core.scratch import Cube
from ...core.window import Window
from ..tables.roles import depth_of
from ..tables.stations import StationTables
from .daily import require_daily
from .days import StationDays

SOWING_DEPTH = 5  # cm; the default among several depths


def air_temperature(days: StationDays, until: np.datetime64 | None = None) -> np.ndarray | None:
    """The daily mean where it is given, else the mean of the extremes."""
    if days.tables.has("tmean"):
        return days.daily("tmean", until=until)
    if not (days.tables.has("tmax") and days.tables.has("tmin")):
        return None
    return days.daily("tmax", how="max", until=until) / 2 + days.daily("tmin", how="min", until=until) / 2


def soil_choices(tables: StationTables) -> list[str]:
    """Soil columns, the default first. Without any, the one column that could be it."""
    depths = tables.soil_columns
    if depths:
        return sorted(
            depths, key=lambda name: (name == "skt", abs(np.mean(depths[name] or 1e3) - SOWING_DEPTH))
        )
    columns = tables.sheets[0].columns
    if tables.sheets[0].wide:
        return ["soil temperature"]
    return [columns.roles["value"]] if "value" in columns.roles else []


class StationSource:
    stale_days = 3
    synthetic = False

    def __init__(
        self,
        tables: StationTables,
        scratch: Path,
        variable: str | None,
        until: np.datetime64 | None,
        log: Log,
    ) -> None:
        self.tables, self.scratch, self._until = tables, scratch, until
        self.days = StationDays(tables, log)
        self.credit = "Data: the user's stations."
        self.places, self.first_day = Stations(tables.places), tables.days[0]
        self._choices, depths = soil_choices(tables), tables.soil_columns
        best = self._choices
        if variable and not tables.sheets[0].wide and variable.casefold() not in map(str.casefold, depths):
            tables.sheets[0].columns.table.find(variable)
        elif not variable and not self._choices:
            raise tables.ask(
                f"No column looks like soil temperature. Name the one that is{hint('variable')}."
            )
        elif not variable and len(tables.sheets[0].columns.soil) > 1 and depths[best[0]] == depths[best[1]]:
            message = f"The input leaves a choice of {name_some(self._choices)}. Name one{hint('variable')}."
            raise ChoiceError(message, tables.proposal() | {"variables": self._choices})
        for name in [variable] if variable else self._choices:
            self.name, self.soil = name, self.days.daily("soil", name, until=until)
            if np.isfinite(self.soil).any():
                break
        else:
            cause = f"{name_some([variable] if variable else self._choices)} has no usable readings."
            raise tables.ask(" ".join([cause, *log.notes[-2:], "Check the column and its unit."]))
        if not variable and len(self._choices) > 1:
            log.info(f"Using {self.name}, of {name_some(self._choices)}.")
        self._depth = depths.get(self.name) or depth_of(self.name, self.name)
        self._unit, self._sampling = self.days.units["soil"], self.days.sampling["soil"]

    def quantity(self, issue: np.datetime64) -> Quantity:
        label = describe(standard_name(self.name)).label
        return Quantity(self.name, label, self._depth, self._sampling.hour, "local time")

    def regime(self, issue: np.datetime64) -> Hashable:
        return None  # each day's value was settled by the days before it

    def issue_days(self) -> np.ndarray:
        return self.tables.days[np.isfinite(self.soil).any(axis=1)]

    def last_day(self) -> np.datetime64:
        return self.issue_days()[-1]

    def check_issue(self, issue: np.datetime64, log: Log) -> None:
        past = self.soil[self.tables.days <= issue]
        require_daily(past, self.name)
        known, ids = np.isfinite(past), np.array(self.tables.ids)
        recent = known[self.tables.days[: len(past)] >= issue - self.stale_days].any(axis=0)
        short = known.sum(axis=0) < MIN_HISTORY_DAYS
        if short.all():
            raise InputError(
                f"The history is too short: no station has {MIN_HISTORY_DAYS} complete days up to "
                f"{issue}. Add earlier days; a year or more is best."
            )
        if not (recent & ~short).any():
            raise InputError(
                f"No station has a reading on {issue}. They run from {self.first_day} to "
                f"{self.last_day()}; choose a day within."
            )
        today = np.isfinite(self.soil[self.tables.days == issue]).any(axis=0)
        idle = f"have no reading in the {self.stale_days + 1} days up to {issue}, and get no forecast"
        notes = {
            f"have under {MIN_HISTORY_DAYS} days of readings, and get no forecast": short,
            idle: ~short & ~recent,
            f"have no reading on {issue}, so their last one was carried forward": ~short & recent & ~today,
        }
        for text, which in notes.items():
            if which.any():
                log.note(f"{which.sum():,} station(s) {text}: {name_some(ids[which].tolist(), 20)}.")

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        found = [self.soil, air_temperature(self.days, self._until) if air else None]
        values = [on_days(v[:, window.slices[0], None], self.first_day, days) for v in found if v is not None]
        cubes = [Cube(self.scratch, window, [each]) for each in values]
        return History(days, *cubes)

    def levels(self) -> dict[float, Source]:
        found: dict[float, Source] = {}
        for name, depth in self.tables.soil_columns.items():
            if depth and name != "skt" and np.isfinite(soil := self.days.daily("soil", name)).any():
                level = found[sum(depth) / 2] = copy(self)
                level.soil = soil
        return found

    def summary(self) -> dict[str, Any]:
        proposal, unplaced = self.tables.proposal(), int(self.tables.places.lat.isna().sum())
        proposal["roles"] |= {} if self.tables.sheets[0].wide else {"soil": self.name}
        proposal["role_units"]["soil"] = self._unit
        return proposal | {
            "variable": self.name,
            "variables": self._choices or [self.name],
            "title": self.quantity(self.last_day()).title,
            "units": UNIT_LABELS[self._unit],
            "first_day": str(self.issue_days()[0]),
            "last_day": str(self.last_day()),
            "readings_a_day": self._sampling.readings_a_day,
            "size": f"{len(self.tables.ids):,} station(s)"
            + (f", {unplaced:,} without coordinates" if unplaced else ""),
            "air": self.tables.has("tmean") or self.tables.has("tmax"),
            "synthetic": False,
        }
