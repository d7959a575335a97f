"""Raster inputs: which variable to forecast, on which days, and where the land is."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import InputError, hint
from ....common.limits import MIN_HISTORY_DAYS
from ....common.quantities import AIR, ERA5_LEVELS, Quantity, describe, stands_for
from ....jobs.shared import UNIT_LABELS
from ...core.calendar import day_range
from ...core.guidance import DRIVERS
from ...core.history import History, Source
from ...core.progress import Log
from ...core.scratch import Cube, require_room
from ...core.window import Window
from .cf import DOUBTS
from .checking import checked
from .choice import candidates, forecastable, nearest_usual, serving, settle_statistic
from .drivers import daily_cubes
from .files import Variables
from .land import land_cells
from .names import EXTREMES
from .results import FORECASTS, OwnResultError
from .schedule import LONGEST_STEP_HOURS
from .stack import Stack

SYNTHETIC_NOTE = "The input is synthetic: it describes no real place."


class GridSource:
    stale_days = 0
    tags: Sequence[str] = ()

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
        depth: float | None = None,
    ) -> None:
        """`until` is the issue date, where one is given: later days have no say in the choice of depth."""
        self.variables, self.scratch, self._unit, self._until = variables, scratch, unit, until
        first = next(iter(variables.values()))[0]
        if not forecastable(variables) and len(first.times) > 2 and not np.isnat(first.times).any():
            Stack([first], log).require_daily(first.times.max())  # the deeper fault comes first
        keys = candidates(variables, variable)
        self.statistic = settle_statistic(variables, keys, statistic, named=bool(variable))
        if not (keys := self._serving(keys)):
            raise InputError(
                f"The input gives no daily {EXTREMES[self.statistic]}: that takes readings at least every "
                f"{LONGEST_STEP_HOURS} hours, or that very statistic. Use such data, or the "
                f"mean{hint('statistic')}."
            )
        there = [key for key in keys if depth is not None and stands_for(variables[key][0].depth, depth)]
        keys = there or keys
        self.key = nearest_usual(variables, keys, self._has_history, log)
        self.stack = Stack(variables[self.key], log, unit=unit)
        name = self.stack.name
        self.places = self.stack.grid
        self.first_day: np.datetime64 = self.stack.days[0]
        self.synthetic = any(part.synthetic for part in self.stack.parts)
        self.credit = f"Data: {self.stack.parts[0].path}."
        if self.synthetic:
            self.credit = "Synthetic data."
            log.note(SYNTHETIC_NOTE)
        elif credit := self.stack.parts[0].credit:
            self.credit = credit
        elif name in (*ERA5_LEVELS, "skt"):
            self.credit = "Contains modified Copernicus Climate Change Service information (ERA5)."
        self.land = land_cells(variables, self.stack, log)
        air = [part for part in self.variables.get(AIR, []) if part.order.grid.matches(self.places)]
        self.air = Stack(air, log, unit=unit) if air and name != AIR else None

    def _quietly(self, key: str) -> tuple[Stack, np.datetime64]:
        """A variable that may not be used, and the last day that counts."""
        stack = Stack(self.variables[key], Log(), unit=self._unit)
        return stack, stack.days[-1] if self._until is None else self._until

    def _serving(self, keys: list[str]) -> list[str]:
        def gives(key: str) -> bool:
            stack, until = self._quietly(key)
            return stack.gives_extreme(self.statistic, until)

        return serving(self.variables, keys, self.statistic, gives)

    def _has_history(self, key: str) -> bool:
        if np.isnat(self.variables[key][0].times).any():
            return False
        stack, until = self._quietly(key)
        current = self._until is None or stack.has_values(until)
        return current and stack.has_values_by(until - MIN_HISTORY_DAYS + 1)

    def quantity(self, issue: np.datetime64) -> Quantity:
        found = describe(self.stack.name)
        depth = found.depth if self.stack.name in ("skt", AIR) else self.stack.parts[0].depth
        return Quantity(found.name, found.label, depth, self.stack.hour(issue), statistic=self.statistic)

    def regime(self, issue: np.datetime64) -> Hashable:
        stacks = filter(None, (self.stack, self.air))
        return tuple((s.schedule(issue), hash(s.fills.until(issue).cells.tobytes())) for s in stacks)

    def issue_days(self) -> np.ndarray:
        return self.stack.days[self.stack.complete_as_they_came()]

    def last_day(self) -> np.datetime64:
        self.stack.require_daily(self.stack.days[-1])
        for day in self.issue_days()[::-1]:
            if self.stack.has_values(day, self.land):
                return day
        raise InputError(
            f"Every cell of {self.stack.name} is empty: sea, missing, or no possible temperature in "
            f"{UNIT_LABELS[self.stack.unit_of(0)]}. Choose an area with land, or state the "
            f"units{hint('units')}."
        )

    def usual_issue(self) -> np.datetime64:
        return self.last_day()

    def check_issue(self, issue: np.datetime64, log: Log) -> None:
        if self.stack.parts[0].result in FORECASTS:
            raise OwnResultError(self.stack.parts[0].path)
        self.stack.require_daily(issue)
        complete = self.stack.complete_days(self.stack.schedule(issue))
        complete = complete[complete <= issue]
        if issue not in complete or not self.stack.has_values(issue, self.land):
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
        hours = ", ".join(f"{second // 3600:02d}" for second in seconds)
        if self.statistic == "mean":
            if len(seconds) > 1 and np.ptp(np.diff(seconds, append=seconds[0] + 86400)):
                log.note(f"Each day is the mean of {hours} UTC, which do not cover it evenly.")
        elif self.stack.statistic(issue) != self.statistic and self.stack.longest_step(issue) > 1:
            log.note(
                f"Each day's {EXTREMES[self.statistic]} is that of {hours} UTC, and milder than the true one."
            )

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        wanted = [(self.stack, self.statistic), *([(self.air, "mean")] if air and self.air else [])]
        require_room(self.scratch, len(days), window, len(wanted))

        def slabs(stack: Stack, statistic: str, log: Log) -> Iterator[np.ndarray]:
            done, land = 0, self.land[window.slices]
            for slab in stack.daily(days, stack.schedule(issue), window, log, statistic):
                slab[:, ~land] = np.nan
                stack.fills.blank(slab, window, issue)
                done += len(slab)
                log.progress(done / len(days), f"Reading {stack.name}")
                yield slab
            stack.fills.note(stack.name, issue, log)

        cubes = []
        for number, (stack, statistic) in enumerate(wanted):
            own = log.share(number, len(wanted))
            found = checked(
                slabs(stack, statistic, own), stack, days, window, issue=issue, log=own, statistic=statistic
            )
            cubes.append(Cube(self.scratch, window, found))
        history = History(days, *cubes)
        if doubts := self.variables.get(DOUBTS.get(self.key, "")):
            stack = Stack(doubts, Log(), celsius=False)
            history.error = Cube(
                self.scratch, window, stack.daily(days, stack.schedule(issue), window, Log())
            )
        return history

    def weather(self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log) -> dict[str, Cube]:
        return daily_cubes(
            self.variables,
            self.places,
            DRIVERS[1:],
            days,
            window,
            log=log,
            land=self.land,
            scratch=self.scratch,
            unit=self._unit,
            issue=issue,
        )

    def levels(self, *, quiet: bool = True) -> dict[float, Source]:
        found: dict[float, Source] = {}
        for key in self._serving(forecastable(self.variables)):
            part = self.variables[key][0]
            if part.depth and part.name != "skt" and part.order.grid.matches(self.places):
                with suppress(*[InputError] * quiet):
                    stack, until = self._quietly(key)
                    if sum(part.depth) / 2 not in found and stack.has_values_by(until):
                        level = found[sum(part.depth) / 2] = copy(self)
                        level.key, level.stack = key, stack
        return found

    def summary(self) -> dict[str, Any]:
        last, strips = self.last_day(), self.stack.strips()
        if self.stack.unit_assumed(last):  # for any question that a run would stop at
            self.load(day_range(last - 6, last), last, strips[len(strips) // 2], Log())
        return {
            "kind": "grid",
            "variable": self.key,
            "variables": forecastable(self.variables) or [self.key],
            "title": self.quantity(last).title,
            "units": UNIT_LABELS[self.stack.unit_of(0)],
            "first_day": str(self.first_day),
            "last_day": str(last),
            "readings_a_day": len(self.stack.schedule(last)),
            "size": self.places.size_text,
            "air": self.air is not None,
            "synthetic": self.synthetic,
        }
