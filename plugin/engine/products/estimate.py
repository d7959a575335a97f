"""Soil temperature from weather, batch by batch, so that it can be written while the rest is computed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import compress
from typing import Any

import numpy as np
import xarray as xr

from ...common.errors import InputError, hint, name_some
from ...common.limits import MAX_ESTIMATE_DEPTH
from ...common.quantities import from_sowing_depth, stands_for
from ...jobs.weather import Estimate
from ..core.calendar import day_or
from ..core.parallel import available_threads, on_threads
from ..core.progress import Log
from ..core.weather import WEATHER, Weather
from ..core.window import Window
from ..models.estimator import Estimates, estimate, load_estimator, measured_error
from ..models.estimator_network import Cover
from ..models.mixture import Z90
from ..models.pull import Guess, pull, pull_from_others
from ..read.cover import read_cover
from ..read.inputs import Inputs
from ..read.probes import read_probes, weather_beside_probes
from .place import area_at
from .result import CHANGE, Map, Result, labelled, marked

# A day at a site takes half a kilobyte while it is worked on, so threads share a fixed number of them.
_ROWS_AT_ONCE, _BATCH_ROWS, _MOST_THREADS = 400_000, 200_000, 12
BOUNDS = {"lower": -Z90, "upper": Z90}  # of the 90% interval, in expected errors


class Estimation(Result):
    """Its findings and record are complete once its batches have all been taken."""

    def __init__(
        self, job: Estimate, inputs: Inputs, log: Log, point: tuple[float, float] | None = None
    ) -> None:
        """Over the job's area, or for the one place at a longitude and latitude."""
        self.display = job.display
        self._estimator = load_estimator(str(job.model) if job.model else None, job.depth)
        self._readings: dict[float, np.ndarray] = {}
        if job.probes:
            inputs = self._take_probes(job, inputs)
        if job.cover and not self._estimator.is_network:
            raise InputError(
                f"{self._estimator.card.title} knows no covers. Leave out the cover{hint('cover')} or "
                f"the model{hint('model')}."
            )
        self._source, self._threads, self._log = inputs.weather(), job.threads, log
        whole, days = self._source.places, self._source.days
        self._area = area_at(whole, point) if point else inputs.area(whole)
        depth = self._estimator.card.depth
        title = "Estimated soil temperature" + (f" {self.display.depth_text(*depth)}" if depth else "")
        title += " (pulled to readings)" if job.probes else ""
        places = whole.part(self._area.window)
        super().__init__(marked(title, synthetic=self._source.synthetic), places=places)
        self._cover = read_cover(places, job.cover, log) if self._estimator.is_network else None
        self.days = days[days >= day_or(job.start, days[0])]
        if not len(self.days):
            raise InputError(f"The input ends on {days[-1]}, before the start. Choose an earlier one.")
        if len(self.days) * self._area.window.size > self._source.most_estimates:
            raise InputError(
                f"The result would pass {self._source.most_estimates:,} cell-days. Choose a smaller area "
                "or a later start."
            )

    def _take_probes(self, job: Estimate, inputs: Inputs) -> Inputs:
        """Without a depth, theirs is wanted. Returns what to read the weather from."""
        weather, leave = weather_beside_probes(inputs), f"Leave out the probes{hint('probes')}"
        if not self._estimator.is_network:
            raise InputError(
                f"{self._estimator.card.title} takes no readings. {leave} or the model{hint('model')}."
            )
        if not weather.tables:
            raise InputError(f"Readings pull the estimate of stations, and the input is a grid. {leave}.")
        self._readings = read_probes(inputs, weather.tables)
        if job.depth is None:
            nearest = min(self._readings, key=lambda depth: from_sowing_depth((depth, depth)))
            self._estimator = self._estimator.at(nearest)
        return weather

    def _pulled(self, found: Estimates, weather: Weather, cover: Cover, window: Window) -> Estimates:
        def guess_at(depth: float) -> Guess:
            return estimate(self._estimator.at(min(depth, MAX_ESTIMATE_DEPTH)), weather, cover=cover).guess

        depth = max(self._estimator.card.depth or [0])
        others = {each: values[:, window.slices[0]] for each, values in self._readings.items()}
        there = [each for each in others if stands_for((each, each), depth)]
        own = others.pop(there[0]) if there else np.nan * found.estimate
        pulled = pull(found.guess, own, weather.latitude, depth)
        pulled = pull_from_others(pulled, own, others, guess_at, latitude=weather.latitude, depth=depth)
        return found._replace(
            estimate=found.estimate + pulled.shift, error=found.error * np.sqrt(pulled.left)
        )

    def batches(self) -> Iterator[tuple[Window, Estimates]]:
        """In order, in the displayed unit, over (day, site). Windows count within the result's places."""
        source, area, log = self._source, self._area, self._log
        cubes = source.load(area.window, log.part(0, 0.3))

        def work(window: Window) -> Estimates:
            places = source.places.part(window)
            latitude = np.where(area.within(window), places.lon_lat()[1], np.nan).ravel()
            measured = {name: cube.read(window).reshape(len(source.days), -1) for name, cube in cubes.items()}
            cover = None if self._cover is None else self._cover[window.within(area.window).slices].ravel()
            weather = Weather(source.days, latitude, measured)
            found = estimate(self._estimator, weather, places.ids, cover=cover)
            found = self._pulled(found, weather, cover, window) if self._readings else found
            found = Estimates(*(values[-len(self.days) :] for values in found))
            soil, air = map(self.display.temperature, (found.estimate, found.air))
            return found._replace(estimate=soil, error=self.display.change(found.error), air=air)

        threads = min(self._threads or available_threads(), _MOST_THREADS)
        windows = area.window.pieces(min(_BATCH_ROWS, _ROWS_AT_ONCE // threads) // len(source.days))
        count, outside, silent = 0, 0, list[str]()
        for done, (window, found) in enumerate(on_threads(work, windows, threads, in_order=True), 1):
            known = np.isfinite(found.estimate)
            count += int(known.sum())
            outside += int(np.nansum(found.outside))
            silent += compress(
                source.places.part(window).ids, area.within(window).ravel() & ~known.any(axis=0)
            )
            yield window.within(area.window), found
            log.progress(0.3 + 0.68 * done / len(windows), "Estimating")
        if silent:
            log.note(f"No estimate, for lack of weather or of a model of their own: {name_some(silent)}.")
        self._conclude(count, outside)
        if self._cover is not None:
            self._tell_inputs(cubes, self._cover)

    def _conclude(self, count: int, outside: int) -> None:
        card = self._estimator.card
        if not count:
            own = (
                " It knows only the stations that it was trained on." if card.settings.get("stations") else ""
            )
            raise InputError(
                f"No day has all that {card.title} needs: {', '.join(card.inputs)}.{own} Choose another "
                "model, or other days."
            )
        if outside:
            self._log.note(
                f"{outside:,} of {count:,} estimates have a climate, weather or depth outside what "
                "the model saw. They are marked, and their error may be larger."
            )
        self.findings = [f"{count:,} estimates by “{card.title}”. {measured_error(card, self.display)}"]
        self.record = {"model": asdict(card), "models": [card.name], "device": self._estimator.graph.device}

    def _tell_inputs(self, weather: Iterable[str], cover: np.ndarray) -> None:
        covers = Counter(name or "unstated" for name in cover[self._area.inside])
        self.record["covers"] = dict(covers)
        self.findings += [
            f"Weather: {', '.join(WEATHER[name][0].lower() for name in weather)}.",
            f"Cover: {', '.join(f'{name} at {count:,} place(s)' for name, count in covers.items())}.",
        ]
        for depth, values in self._readings.items():
            count = np.isfinite(values[:, self._area.window.slices[0]]).sum()
            at = self.display.depth_text(depth)
            self.findings.append(f"Pulled to {count:,} reading(s) at {at}, each from its day on.")

    def maps(self, **values: Any) -> dict[str, Map]:
        """Of those that are given."""
        titles = {"estimate": self.title, "error": f"Expected error, {self.title}"}
        titles |= {name: f"{name.capitalize()} 90% bound, {self.title}" for name in BOUNDS}
        titles, units = titles | {"outside": "Unfamiliar weather"}, {"error": CHANGE, "outside": ""}
        return {name: Map(each, titles[name], units.get(name, "degC")) for name, each in values.items()}

    def _labelled(self, maps: dict[str, Any]) -> xr.Dataset:
        """Of values that are in the displayed unit already."""
        units = {name: each.shown(self.display) for name, each in self.maps(**dict.fromkeys(maps, 0)).items()}
        shown = {name: each._replace(values=maps[name]) for name, each in units.items()}
        return labelled(self.places, {"time": self.days}, shown)

    def unbounded(self) -> xr.Dataset:
        """All but the bounds, which a writer of large grids makes one at a time."""
        shape = len(self.days), *self.places.shape
        maps = {name: np.empty(shape, np.float32) for name in ("estimate", "error", "outside")}
        for window, found in self.batches():
            for name, each in maps.items():
                each[(..., *window.slices)] = getattr(found, name).reshape(-1, *window.shape)
        return self._labelled(maps)

    def bound(self, name: str, data: xr.Dataset) -> xr.Dataset:
        values = (data.error.to_numpy() * BOUNDS[name] + data.estimate.to_numpy()).reshape(
            -1, *self.places.shape
        )
        return self._labelled({name: values})

    def whole(self) -> xr.Dataset:
        data = self.unbounded()
        return data.assign({name: self.bound(name, data)[name] for name in BOUNDS})
