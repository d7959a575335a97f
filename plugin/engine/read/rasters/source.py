"""Raster inputs: which variable to forecast, on which days, and where the land is."""

from collections.abc import Hashable, Iterator
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import ChoiceError, InputError, hint
from ....common.limits import MIN_HISTORY_DAYS
from ....common.quantities import (
    AIR,
    ERA5_LEVELS,
    LAND_MASK,
    Quantity,
    describe,
    is_soil_temperature,
    standard_name,
)
from ....jobs.shared import UNIT_LABELS
from ...core.calendar import day_range
from ...core.history import History, Source
from ...core.progress import Log
from ...core.scratch import Cube, require_room
from ...core.units import temperature_unit
from ...core.window import Window
from .bands import UNNAMED
from .files import Variables
from .stack import Stack

SYNTHETIC_NOTE = "The input is synthetic: it describes no real place."
HOTTEST_DAILY_MEAN = 60.0  # °C; a grid that passes it is not in °C


def forecastable(variables: Variables) -> list[str]:
    """Soil temperatures, top level first, then skin temperature; failing those, a lone likely variable."""
    names = sorted(
        name for name, parts in variables.items() if is_soil_temperature(name, parts[0].description)
    )
    names += ["skt"] if "skt" in variables else []
    unlabelled = [
        name
        for name, (part, *_) in variables.items()
        if name not in (AIR, LAND_MASK, "d2m", "u10", "v10", "ssrd", "ssrd_sum", "tmax", "tmin")
        and (name == UNNAMED or (not part.description and (not part.units or temperature_unit(part.units))))
    ]
    return names or unlabelled


def choose_variable(variables: Variables, wanted: str | None, log: Log) -> str:
    listed = ", ".join(list(variables)[:12]) + (" and more" if len(variables) > 12 else "")
    if wanted:
        found = [name for name in variables if name.lower() == standard_name(wanted).lower()]
        if not found:
            raise InputError(f"The input has no variable {wanted}. It has {listed}.")
        return found[0]
    names = forecastable(variables)
    if not names:
        raise InputError(
            f"The input holds no soil temperature, only {listed}. Download soil_temperature_level_1, "
            f"or name the variable to use{hint('variable')}."
        )
    if len(names) > 1:
        if names[0] not in ERA5_LEVELS and names[1:] != ["skt"]:
            raise ChoiceError(
                f"The input leaves a choice of {', '.join(names)}. Name one{hint('variable')}.",
                {"variables": names},
            )
        log.info(f"Using {names[0]}; the input also has {', '.join(names[1:])}.")
    return names[0]


def land_cells(variables: Variables, stack: Stack) -> np.ndarray:
    """ERA5 gives soil temperatures for the sea too; its land-sea mask tells them apart."""
    for mask in sorted(variables.get(LAND_MASK, []), key=lambda part: part.times.min()):
        if mask.order.grid.matches(stack.grid):
            share = mask.read(np.array([mask.times.argmin()]), Window.whole(stack.grid.shape))[0]
            if np.isfinite(share).any():
                return share > 0.5
        else:
            raise InputError(
                f"The land-sea mask in {mask.path} is on another grid. Leave it out, or download both alike."
            )
    return np.ones(stack.grid.shape, bool)


class GridSource:
    stale_days = 0

    def __init__(
        self,
        variables: Variables,
        scratch: Path,
        log: Log,
        variable: str | None = None,
        unit: str | None = None,
        *,
        statistic: str | None = None,
        until: np.datetime64 | None = None,
    ) -> None:
        self.variables, self.scratch, self._unit = variables, scratch, unit
        first = next(iter(variables.values()))[0]
        if not forecastable(variables) and len(first.times) > 2 and not np.isnat(first.times).any():
            Stack([first], log).require_daily(first.times.max())  # the deeper fault comes first
        name = choose_variable(variables, variable, log)
        self.stack = Stack(self.variables[name], log, unit=unit)
        self.places = self.stack.grid
        self.first_day: np.datetime64 = self.stack.days[0]
        self.synthetic = any(part.synthetic for part in self.stack.parts)
        self.credit = f"Data: {self.stack.parts[0].path}."
        if self.synthetic:
            self.credit = "Synthetic data."
            log.note(SYNTHETIC_NOTE)
        elif name in (*ERA5_LEVELS, "skt"):
            self.credit = "Contains modified Copernicus Climate Change Service information (ERA5)."
        self.land = land_cells(self.variables, self.stack)
        air = [part for part in self.variables.get(AIR, []) if part.order.grid.matches(self.places)]
        self.air = Stack(air, log, unit=unit) if air and name != AIR else None

    def quantity(self, issue: np.datetime64) -> Quantity:
        found, schedule = describe(self.stack.name, self.stack.description), self.stack.schedule(issue)
        # Daily means are stamped at midnight, so a lone midnight reading cannot be named as one.
        hour = schedule[0] // 3600 if len(schedule) == 1 and schedule[0] else None
        return Quantity(found.name, found.label, found.depth, hour)

    def regime(self, issue: np.datetime64) -> Hashable:
        return self.stack.schedule(issue), self.air.schedule(issue) if self.air else None

    def issue_days(self) -> np.ndarray:
        return self.stack.days[self.stack.complete_as_they_came()]

    def _has_values(self, day: np.datetime64) -> bool:
        for strip in self.stack.strips():
            values = next(self.stack.daily(np.array([day]), self.stack.schedule(day), strip, Log()))
            if np.isfinite(values[0][self.land[strip.slices]]).any():
                return True
        return False

    def last_day(self) -> np.datetime64:
        self.stack.require_daily(self.stack.days[-1])
        for day in self.issue_days()[::-1]:
            if self._has_values(day):
                return day
        raise InputError(
            f"Every cell of {self.stack.name} is empty: sea, missing, or no possible temperature in "
            f"{UNIT_LABELS[self.stack.unit_of(0)]}. Choose an area with land, or state the "
            f"units{hint('units')}."
        )

    def check_issue(self, issue: np.datetime64, log: Log) -> None:
        self.stack.require_daily(issue)
        complete = self.stack.complete_days(self.stack.schedule(issue))
        complete = complete[complete <= issue]
        if issue not in complete or not self._has_values(issue):
            raise InputError(
                f"The input has no complete data for {issue}. It runs from {self.first_day} to "
                f"{self.last_day()}; choose a complete day as the issue date."
            )
        if len(complete) < MIN_HISTORY_DAYS:
            raise InputError(
                f"The history is too short: {len(complete)} complete day(s) up to {issue}, and a forecast "
                f"needs {MIN_HISTORY_DAYS}. Add earlier days; a year or more is best."
            )
        lacking = np.setdiff1d(day_range(max(complete[0], issue - 365), issue), complete)
        if len(lacking):
            log.note(
                f"{len(lacking)} day(s) of the last year, the latest {lacking[-1]}, are missing or "
                "incomplete and were left out."
            )
        seconds = np.array(self.stack.schedule(issue))
        if len(seconds) > 1 and np.ptp(np.diff(seconds, append=seconds[0] + 86400)):
            hours = ", ".join(f"{second // 3600:02d}" for second in seconds)
            log.note(f"Each day is the mean of {hours} UTC, which do not cover it evenly.")

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        stacks = [self.stack, *([self.air] if air and self.air else [])]
        require_room(self.scratch, len(days), window, len(stacks))

        def slabs(stack: Stack, log: Log) -> Iterator[np.ndarray]:
            done, land = 0, self.land[window.slices]
            for slab in stack.daily(days, stack.schedule(issue), window, log):
                slab[:, ~land] = np.nan
                past = slab[days[done : done + len(slab)] <= issue]
                if (
                    stack.unit_of(0) == "C"
                    and (past > HOTTEST_DAILY_MEAN).sum() > 0.01 * np.isfinite(past).sum()
                ):
                    raise InputError(
                        f"{stack.name} passes {HOTTEST_DAILY_MEAN:.0f}, too hot for °C. State its "
                        f"units{hint('units')}."
                    )
                done += len(slab)
                log.progress(done / len(days), f"Reading {stack.name}")
                yield slab

        cubes = [
            Cube(self.scratch, window, slabs(s, log.share(i, len(stacks)))) for i, s in enumerate(stacks)
        ]
        return History(days, *cubes)

    def levels(self) -> dict[float, Source]:
        found: dict[float, Source] = {}
        for name in forecastable(self.variables):
            depth = describe(name, self.variables[name][0].description).depth
            if depth and name != "skt":
                level = found[sum(depth) / 2] = copy(self)
                level.stack = Stack(self.variables[name], Log(), unit=self._unit)
        return found

    def summary(self) -> dict[str, Any]:
        last = self.last_day()
        return {
            "kind": "grid",
            "variable": self.stack.name,
            "variables": forecastable(self.variables) or [self.stack.name],
            "title": self.quantity(last).title,
            "units": UNIT_LABELS[self.stack.unit_of(0)],
            "first_day": str(self.first_day),
            "last_day": str(last),
            "readings_a_day": len(self.stack.schedule(last)),
            "size": self.places.size_text,
            "air": self.air is not None,
            "synthetic": self.synthetic,
        }
