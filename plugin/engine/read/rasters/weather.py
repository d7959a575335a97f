"""Daily weather from ERA5 rasters."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import InputError
from ....common.limits import MAX_ESTIMATE_CELL_DAYS
from ....common.quantities import AIR
from ...core import radiation
from ...core.calendar import day_range
from ...core.progress import Log
from ...core.scratch import Cube, require_room
from ...core.weather import WATER, weather_summary
from ...core.window import Window
from .checking import checked
from .drivers import daily_cubes
from .files import Variables
from .land import land_cells
from .names import EXTREMES
from .stack import SLAB_VALUES, Stack

_MOST_IN_AN_HOUR = 5.5e6  # J/m²
_TEMPERATURES = (AIR, "d2m", "tmax", "tmin")
DAILY_MARKS = {name: f"daily {name}" for name in ("rh", "rs", "wind")}  # as `soilcast.read` marks them
_HOUR = np.timedelta64(1, "h")


class RasterWeather:
    most_estimates = MAX_ESTIMATE_CELL_DAYS

    def __init__(self, variables: Variables, scratch: Path, unit: str | None, log: Log) -> None:
        if AIR not in variables:
            raise InputError(
                f"The input holds no air temperature, only {', '.join(list(variables)[:12])}. Download "
                "2m_temperature."
            )
        self._stacks = {
            name: Stack(variables[name], log, unit=unit, celsius=name in _TEMPERATURES)
            for name in (*_TEMPERATURES, "u10", "v10", "ssrd", "ssrd_sum", *DAILY_MARKS.values())
            if name in variables
        }
        air, self._variables = self._stacks[AIR], variables
        air.require_daily(air.days[-1])
        if not all(stack.grid.matches(air.grid) for stack in self._stacks.values()):
            raise InputError("The weather variables are on different grids. Download them for one area.")
        self.places, self.land, self._scratch = air.grid, land_cells(variables, air, log), scratch
        self.land.flat[air.fills.until(air.days[-1]).cells] = False
        air.fills.note(AIR, air.days[-1], log)
        self.synthetic = any(part.synthetic for part in air.parts)
        self._schedule = np.array(air.schedule(air.days[-1]), "timedelta64[s]")
        if hour := air.hour(air.days[-1]):
            raise InputError(
                f"The input has one reading a day, at {hour:02d} UTC, which is no daily mean. Download all "
                "hours or daily means."
            )
        if hour == 0:
            log.note("The air temperature is one reading a day, at 00 UTC, and stands in for the day's mean.")
        self.days = day_range(*air.complete_days(air.schedule(air.days[-1]))[[0, -1]])

    def load(self, window: Window, log: Log) -> dict[str, Cube]:
        def hours(name: str, days: np.ndarray) -> np.ndarray:
            return self._read(name, days[:, None] + self._schedule, window)

        have = self._stacks.keys()
        makers: dict[str, Callable[[np.ndarray], np.ndarray]] = {}
        makers["tmean"] = lambda days: hours(AIR, days).mean(axis=1)
        extremes = {name: self._stacks.get(f"t{name}") for name in EXTREMES}
        if len(self._schedule) >= 8:
            makers["tmax"] = lambda days: hours(AIR, days).max(axis=1)
            makers["tmin"] = lambda days: hours(AIR, days).min(axis=1)
        elif all(stack and stack.gives_extreme(name, stack.days[-1]) for name, stack in extremes.items()):
            makers |= {f"t{name}": partial(self._extreme, name, window=window) for name in ("max", "min")}
        if "d2m" in have:
            makers["rh"] = lambda days: radiation.relative_humidity(
                hours(AIR, days), hours("d2m", days)
            ).mean(axis=1)
        if {"u10", "v10"} <= have and len(self._schedule) > 1:  # daily means of components cancel out
            makers["wind"] = lambda days: (
                np.hypot(hours("u10", days), hours("v10", days)).mean(axis=1) * radiation.WIND_10_TO_2_M
            )
        if sun := self._radiation(window, log):
            makers["rs"] = lambda days: sun(days) / 1e6
        makers |= {
            name: partial(self._read, mark, window=window)
            for name, mark in DAILY_MARKS.items()
            if mark in have
        }
        require_room(self._scratch, len(self.days), window, len(makers))
        step = max(1, SLAB_VALUES // (len(self._schedule) * window.size))

        def slabs(make: Callable[[np.ndarray], np.ndarray], log: Log) -> Iterator[np.ndarray]:
            for first in range(0, len(self.days), step):
                log.progress(first / len(self.days), "Reading the weather")
                yield np.where(self.land[window.slices], make(self.days[first : first + step]), np.nan)

        cubes = {}
        for number, (name, make) in enumerate(makers.items()):
            found = slabs(make, log.share(number, len(makers)))
            if name in ("tmean", "tmax", "tmin"):
                stack, statistic = self._stacks.get(name, self._stacks[AIR]), name[1:]
                found = checked(
                    found, stack, self.days, window, issue=self.days[-1], log=log, statistic=statistic
                )
            cubes[name] = Cube(self._scratch, window, found)
        return cubes | daily_cubes(
            self._variables,
            self.places,
            WATER,
            self.days,
            window,
            log=log,
            land=self.land,
            scratch=self._scratch,
        )

    def summary(self) -> dict[str, Any]:
        return {"kind": "grid", "size": self.places.size_text} | weather_summary(self, self._stacks)

    def _read(self, name: str, times: np.ndarray, window: Window) -> np.ndarray:
        values = self._stacks[name].readings(times.ravel().astype("datetime64[s]"), window)
        return values.reshape(*times.shape, *window.shape)

    def _extreme(self, statistic: str, days: np.ndarray, window: Window) -> np.ndarray:
        stack = self._stacks[f"t{statistic}"]
        return np.concatenate(
            list(stack.daily(days, stack.schedule(stack.days[-1]), window, Log(), statistic))
        )

    def _radiation(self, window: Window, log: Log) -> Callable[[np.ndarray], np.ndarray] | None:
        """Each day's J/m². ERA5 gives the past hour's, and ERA5-Land a total that runs to 00 UTC."""
        if "ssrd_sum" in self._stacks:
            return lambda days: self._read("ssrd_sum", days, window)
        if "ssrd" not in self._stacks:
            return None
        stack = self._stacks["ssrd"]
        seconds = np.array(stack.schedule(stack.days[-1]), "timedelta64[s]")
        closing = np.sort(np.where(seconds.astype(int) == 0, 24 * _HOUR, seconds))
        sample = self._read("ssrd", self.days[:: max(1, len(self.days) // 8), None] + closing, window)
        large = np.nanmax(sample, initial=0) > _MOST_IN_AN_HOUR
        never_falls = len(seconds) > 2 and not (np.diff(sample, axis=1) < -1000).any()
        running = large or never_falls if len(seconds) > 1 else self.places.degrees < 0.15
        running &= stack.statistic(stack.days[-1]) != "mean"
        if running and closing[-1] == 24 * _HOUR:
            return lambda days: self._read("ssrd", days + 1, window)
        if not running and len(seconds) >= 4:
            return lambda days: 24 * self._read("ssrd", days[:, None] + closing, window).mean(axis=1)
        if not running and large:  # the Climate Data Store's daily sums
            return lambda days: self._read("ssrd", days, window)
        log.note(
            "The hours of ssrd give no daily total, so it was left out. Download all hours, with 00 UTC."
        )
        return None
