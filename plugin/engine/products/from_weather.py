"""Soil temperature where only the weather is measured, or little else."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np

from ...common.errors import InputError, hint, name_some
from ...common.limits import MAX_ESTIMATE_DEPTH, MIN_HISTORY_DAYS
from ...common.quantities import Quantity
from ...jobs.shared import Forecasting
from ..core.calendar import day_range, on_days
from ..core.guidance import DRIVERS
from ..core.history import History, Source
from ..core.places import Places
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.weather import Weather, WeatherSource
from ..core.window import Area, Window
from ..models.estimator import estimate, load_estimator
from ..models.pull import Guess, Pulled, pull_from_others
from ..read.cover import read_cover
from ..read.inputs import Inputs
from .derived import Derived, Piece, by_site

FROM_WEATHER, PULLED = "estimated from weather alone", "estimated from weather and a few readings"


def _mean(values: dict[str, np.ndarray]) -> np.ndarray:
    middle = (values["tmax"] + values["tmin"]) / 2 if {"tmax", "tmin"} <= values.keys() else np.nan
    return np.where(np.isnan(values.get("tmean", np.nan)), middle, values.get("tmean", np.nan))


class Air:
    """Weather as a source. For soil it gives the mean air temperature, which an estimate needs."""

    tags: Sequence[str] = ()

    def __init__(self, weather: WeatherSource, area: Area, inputs: Inputs) -> None:
        self._weather, self._area, self.log = weather, area, inputs.log
        self.scratch, self.tables = inputs.workspace.scratch, inputs.tables
        self.days, self.first_day, self.synthetic = weather.days, weather.days[0], weather.synthetic
        self.stale_days = 0 if weather.places.degrees else 3
        self.credit = "Synthetic data." if self.synthetic else "Data: the user's weather."
        self._cubes: dict[str, Cube] = {}

    @property
    def places(self) -> Places:
        return self._weather.places

    def cubes(self, window: Window) -> dict[str, Cube]:
        if not self._cubes or window.grown(0, self._cubes["tmean"].window) != window:
            found = self._weather.load(window, self.log.part(0, 0.03))
            placed = np.isfinite(self.places.part(window).lon_lat()[1])
            names = [name for name in ("tmean", "tmax", "tmin") if name in found]
            slabs = zip(*(found[name].slabs() for name in names), strict=True)
            means = (np.where(placed, _mean(dict(zip(names, each, strict=True))), np.nan) for each in slabs)
            self._cubes = found | {"tmean": Cube(self.scratch, window, means)}
        return self._cubes

    @cached_property
    def _days_with_weather(self) -> np.ndarray:
        cube, area = self.cubes(self._area.window)["tmean"], self._area
        at = (slice(None), *area.window.within(cube.window).slices)
        known = [np.isfinite(slab[at][:, area.inside]).any(axis=1) for slab in cube.slabs()]
        if not len(days := self.days[np.concatenate(known)]):
            raise InputError("No place in the area has weather. Choose an area with land and data.")
        return days

    def quantity(self, issue: np.datetime64) -> Quantity:
        return Quantity("tmean", "Air temperature", clock="UTC" if self.places.degrees else "local time")

    def issue_days(self) -> np.ndarray:
        return self._days_with_weather

    def last_day(self) -> np.datetime64:
        return self.issue_days()[-1]

    usual_issue = last_day

    def check_issue(self, issue: np.datetime64, log: Log) -> None:
        past = self.issue_days()[self.issue_days() <= issue]
        if not len(past) or past[-1] < issue - self.stale_days:
            raise InputError(
                f"The input has no soil temperature, and no weather on {issue}. That runs from "
                f"{self.issue_days()[0]} to {self.last_day()}; choose a day within{hint('issue_date')}."
            )
        if len(past) < MIN_HISTORY_DAYS:
            raise InputError(
                f"The input has no soil temperature, and its weather is too short: {len(past)} day(s) up to "
                f"{issue}, and a forecast needs {MIN_HISTORY_DAYS}. Add earlier days; a year or more is best."
            )
        if ids := np.array(self.places.ids)[self._area.window.slices[0]].tolist():
            known = np.isfinite(by_site(self.cubes(self._area.window)["tmean"], self._area.window))
            recent = known[(self.days <= issue) & (self.days >= issue - self.stale_days)].any(axis=0)
            usable = recent & (known[self.days <= issue].sum(axis=0) >= MIN_HISTORY_DAYS)
            if lacking := list(compress(ids, ~usable & self._area.inside[:, 0])):
                log.note(
                    f"{len(lacking):,} station(s) lack coordinates, or {MIN_HISTORY_DAYS} days of weather "
                    f"that reach {issue}, and get no forecast: {name_some(lacking, 20)}."
                )
            today = known[self.days == issue].any(axis=0)
            if late := list(compress(ids, usable & ~today & self._area.inside[:, 0])):
                log.note(
                    f"{len(late):,} station(s) have no weather on {issue}, so their last estimate was "
                    f"carried forward: {name_some(late, 20)}."
                )

    def regime(self, issue: np.datetime64) -> Hashable:
        return None

    def _on(self, names: Sequence[str], days: np.ndarray, window: Window) -> dict[str, Cube]:
        cubes, at = self.cubes(window), (days - self.first_day).astype(int)
        return {name: cubes[name].part(window, at) for name in names if name in cubes}

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        mean = self._on(["tmean"], days, window)["tmean"]
        return History(days, mean, mean)

    def weather(self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log) -> dict[str, Cube]:
        return self._on(DRIVERS[1:], days, window)

    def levels(self, *, quiet: bool = True) -> dict[float, Source]:
        return {}

    def summary(self) -> dict[str, Any]:
        return self._weather.summary()


class FromWeather(Derived):
    """The bundled estimator's history, pulled to whatever readings there are."""

    def __init__(
        self, air: Air, others: dict[float, Source], depth: float, readings: Source | None, job: Forecasting
    ) -> None:
        super().__init__(air, depth, readings, job.threads)
        self.air, self.others, self.tags = air, others, (FROM_WEATHER,)
        self._estimator = load_estimator(None, depth)
        self._cover = read_cover(air.places, job.cover, air.log)

    @property
    def _pulls(self) -> bool:
        return bool(self.readings or self.others)

    def levels(self, *, quiet: bool = True) -> dict[float, Source]:
        return self.others

    def _inputs(self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log) -> None:
        self.air.cubes(window)

    def unpulled(self, depth: float, piece: Piece) -> Guess:
        """The estimate at any depth."""
        known = day_range(self.first_day, min(max(piece.days[-1], self.first_day), self.air.days[-1]))
        cubes = self.air.cubes(piece.window)
        weather = Weather(
            known, piece.latitude, {n: piece.of(cube)[: len(known)] for n, cube in cubes.items()}
        )
        estimator = self._estimator.at(min(depth, MAX_ESTIMATE_DEPTH))
        found = estimate(estimator, weather, cover=self._cover[piece.window.slices].ravel()[piece.sites])
        return Guess._make(on_days(each, known[0], piece.days) for each in found.guess if each is not None)

    def _derive(self, inputs: None, piece: Piece) -> Guess:
        return self.unpulled(self.depth, piece)

    def _pulled(self, guess: Guess, readings: np.ndarray, piece: Piece) -> Pulled:
        others = {
            depth: piece.sound(level.load(piece.days, piece.days[-1], piece.window, Log()))
            for depth, level in self.others.items()
        }
        found, guess_at = super()._pulled(guess, readings, piece), partial(self.unpulled, piece=piece)
        return pull_from_others(found, readings, others, guess_at, latitude=piece.latitude, depth=self.depth)


@dataclass
class SpareWeather:
    """Weather beside soil readings, which is opened only if it is needed and stops no job."""

    open: Callable[[], FromWeather] | None
    problem: str = ""

    @cached_property
    def source(self) -> FromWeather | None:
        try:
            return self.open() if self.open else None
        except InputError as error:
            self.problem = f" The weather cannot stand in: {error.args[0]}"
            return None
