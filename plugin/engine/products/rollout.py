"""Forecasts over an area, tile by tile. A forecast and a backtest are this one rollout with other dates."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import InputError, hint
from ...common.limits import MIN_HISTORY_DAYS, USUAL_LEADS
from ...jobs.shared import Forecasting, Issuing
from ..core.calendar import day_range
from ..core.guidance import Guidance
from ..core.history import Opened
from ..core.parallel import on_threads
from ..core.progress import Log
from ..core.scratch import require_room
from ..core.window import Area, Window
from ..models.series import Series
from ..models.tile import Model, Prediction, Tile
from ..read.guidance import guidance_sources
from ..read.inputs import Inputs
from .cutter import Cutter, Patch, block_size, load_history
from .inheritance import Inheritance
from .patches import in_patches
from .patchwork import Patchwork
from .workers import Workers, open_workers

TILE_CELL_DAYS = 2_000_000


class TileResult(NamedTuple):
    sites: Area  # that the arrays stand for, in the whole input's rows and columns
    issues: np.ndarray  # positions in the rollout's issue dates
    latest: np.ndarray  # (site, issue date): the newest reading, which is persistence's forecast
    predictions: list[Prediction]  # one a model, NaN where there is no forecast
    devices: set[str]


@dataclass
class Rollout:
    opened: Opened
    models: Sequence[Model]
    issues: np.ndarray  # rising dates
    _: KW_ONLY
    leads: int
    threads: int | None = None
    scheduler: str | None = None
    guidance: Guidance | None = None

    def __post_init__(self) -> None:
        self.source, self.area = self.opened
        self._halo = max(model.halo for model in self.models)
        self._reach = max(model.reach for model in self.models) if self.source.places.degrees else 0
        self._window = Cutter.window_for(self.source.places, self.area, self._halo, self._reach)
        require_room(self.source.scratch, len(self._days(self.issues)), self._window)

    @classmethod
    def of(
        cls, job: Forecasting, inputs: Inputs, opened: Opened, models: list[Model], issues: Any
    ) -> "Rollout":
        guidance, most = None, min(models, key=lambda model: model.card.leads).card
        if (job.leads or 0) > most.leads:
            raise InputError(
                f"{most.title} forecasts {most.leads} days at most. Ask for fewer{hint('leads')}, or use the "
                "default model."
            )
        fetches = isinstance(job, Issuing) and job.fetch_guidance
        if fetches and guidance_sources(job):
            raise InputError(
                f"Give guidance{hint('guidance')} or have it fetched{hint('fetch_guidance')}, not both."
            )
        if fetches or guidance_sources(job):
            if "guidance" not in models[0].card.inputs:
                raise InputError(
                    f"{models[0].card.title} takes no guidance. Use the default model, or leave the "
                    "guidance out."
                )
            guidance = inputs.guidance(opened, issues)
        reached = guidance.longest_lead(issues) if guidance else 0
        leads = job.leads or min(max(USUAL_LEADS, reached), most.leads)
        rollout = cls(opened, models, issues, leads=leads, threads=job.threads, scheduler=job.scheduler)
        rollout.guidance = guidance
        return rollout

    @property
    def tags(self) -> list[str]:
        """What every title must say."""
        synthetic = ["synthetic"] if self.source.synthetic else []
        return [*synthetic, *self.source.tags, *(self.guidance.tags if self.guidance else ())]

    @property
    def credit(self) -> str:
        fetched = self.guidance.credit if self.guidance else ""
        return " ".join(dict.fromkeys(filter(None, (self.source.credit, fetched))))

    def peer(self, tile: TileResult) -> np.ndarray | None:
        """The weather model's own soil forecast, from our last value, over (site, issue date, lead)."""
        if not ((guidance := self.guidance) and guidance.soil):
            return None
        depth = self.source.quantity(self.issues[-1]).depth
        if not depth or sum(depth) / 2 > max(guidance.soil):
            return None
        change = guidance.soil_change(tile.sites, self.issues[tile.issues], self.leads, sum(depth) / 2)
        return tile.latest[..., None] + change

    @property
    def bound(self) -> bool:
        return self.guidance is not None and self.guidance.bound

    def _days(self, issues: np.ndarray) -> np.ndarray:
        first = min(history_start(model, issues[0]) for model in self.models)
        return day_range(max(first, self.source.first_day), issues[-1])

    def tiles(self, log: Log) -> Iterator[TileResult]:
        """In any order."""
        if isinstance(self.source, Patchwork):
            yield from self._patchwork_tiles(self.source, log)
            return
        regimes: dict[Hashable, list[int]] = defaultdict(list)
        for position, issue in enumerate(self.issues):
            regimes[self.source.regime(issue)].append(position)
        with open_workers(self.threads, self.scheduler) as workers:
            for number, positions in enumerate(regimes.values()):
                yield from self._regime_tiles(np.array(positions), workers, log.share(number, len(regimes)))

    def _patchwork_tiles(self, source: Patchwork, log: Log) -> Iterator[TileResult]:
        for number, (opened, at) in enumerate(source.parts(self.issues, self.area, log)):
            part = replace(self, opened=opened, issues=self.issues[at])
            for tile in part.tiles(Log() if number else log):
                yield tile._replace(issues=at[tile.issues])

    def _regime_tiles(self, positions: np.ndarray, workers: Workers, log: Log) -> Iterator[TileResult]:
        issues, days = self.issues[positions], self._days(self.issues[positions])
        leads, guidance = max(self.leads, USUAL_LEADS), self.guidance
        told = guidance.days_for(issues) if guidance else issues[:0]
        # Smaller tiles read their surroundings more often, so guidance counts for little: it is plain floats.
        heard = len(told) * (len(guidance.values) + 2) // 12 if guidance else 0
        by_lead = len(issues) * len(self.models) + heard
        cores = list(self._cores(len(days) + leads * by_lead // 2, workers.count))
        log.info(f"Places: {self.area.inside.sum():,}. Days of history: {len(days):,}. Tiles: {len(cores)}.")
        wanted = {name for model in self.models for name in model.card.inputs}
        history = load_history(self.source, days, (self._window, self.area.window), wanted, log.part(0, 0.2))
        log.progress(0.2, "Forecasting")
        land = {core: np.isfinite(history.soil.read(core, slice(-1, None))).sum() for core in cores}
        # A cluster's workers have no memory in common.
        side = self._patch_side(issues, days) if self._reach and workers.client is None else 0
        cutter = Cutter(self.source.places, history, self.area, self._halo, self._reach)
        predict = partial(_predict, self.models, issues, self.source.stale_days)

        def work(place: tuple[Window, Patch]) -> TileResult | None:
            tile = replace(cutter.tile(*place), leads=self.leads)
            sites = Area(place[0], tile.wanted)
            if not tile.wanted.any():
                return None
            if guidance:
                tile = replace(tile, guidance=guidance.ahead(sites, told, leads))
            latest, predictions, devices = workers.call(predict, tile)
            passed = Inheritance.of(history, sites, issues)
            return TileResult(
                sites, positions, passed.latest(latest), [*map(passed.added, predictions)], devices
            )

        places = in_patches(land, side, workers.count)
        for done, (_, result) in enumerate(on_threads(work, places, workers.count), 1):
            if result:
                yield result
            log.progress(0.2 + 0.8 * done / len(cores), "Forecasting")

    def _patch_side(self, issues: np.ndarray, days: np.ndarray) -> float:
        """In cells. A patch keeps the surroundings of each model and each start of history."""
        starts = (_starts(m, issues, days, guided=bool(self.guidance)) for m in self.models if m.reach)
        kept = len(days) * sum(len(np.unique(each)) for each in starts)
        return block_size(self.source.places) * (TILE_CELL_DAYS / 2 / kept) ** 0.5

    def _cores(self, values_a_cell: int, threads: int) -> Iterator[Window]:
        top, bottom, left, right = self.area.window
        cells = max(16, TILE_CELL_DAYS // max(values_a_cell, 200))
        columns = -(-(right - left) // int(cells**0.5))
        width = -(-(right - left) // columns)
        rows = -(-(bottom - top) // (cells // width))
        if self.area.window.size > 200:
            rows = max(rows, -(-threads // columns))  # leave no thread idle
        height = -(-(bottom - top) // rows)
        for row in range(top, bottom, height):
            for column in range(left, right, width):
                core = Window(row, min(row + height, bottom), column, min(column + width, right))
                if self.area.within(core).any():
                    yield core


def history_start(model: Model, issue: np.datetime64) -> np.datetime64:
    """Always a 1 January, so that a year of a backtest shares the history that each forecast would read."""
    return (issue.astype("datetime64[Y]") - model.years).astype("datetime64[D]")


def _starts(model: Model, issues: np.ndarray, days: np.ndarray, *, guided: bool) -> np.ndarray:
    """Issue dates with one start are forecast together. Past runs of guidance are read by the year too."""
    starts = np.array([history_start(model, issue) for issue in issues])
    return starts if guided else np.maximum(starts, days[0])


def _predict(
    models: Sequence[Model], issues: np.ndarray, stale_days: int, tile: Tile
) -> tuple[np.ndarray, list[Prediction], set[str]]:
    latest, predictions = np.full((tile.wanted.sum(), len(issues)), np.nan, np.float32), []
    for model in models:
        starts, pieces = _starts(model, issues, tile.days, guided=bool(tile.guidance)), []
        for start in np.unique(starts):
            group = starts == start
            past = tile.during(start, issues[group][-1])
            at = np.searchsorted(past.days, issues[group])
            series = Series.of(past.pick(past.soil))
            usable = (series.readings[:, at] >= MIN_HISTORY_DAYS) & (series.age[:, at] <= stale_days)
            latest[:, group] = np.where(usable, series.filled[:, at], latest[:, group])
            pieces.append(model.predict(past, at).up_to(tile.leads).only(usable))
        predictions.append(Prediction.joined(pieces, axis=1))
    return latest, predictions, {model.device for model in models}
