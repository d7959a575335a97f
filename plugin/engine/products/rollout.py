"""Forecasts over an area, tile by tile. A forecast and a backtest are this one job with other dates."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from ...common.limits import MIN_HISTORY_DAYS
from ..core.grid import Window
from ..core.history import Source, day_range
from ..core.progress import Log
from ..models.series import Series
from ..models.tile import Model, Prediction, Tile, TileGuidance
from ..read.shapes import Area
from .cutter import Cutter
from .workers import Workers

TILE_CELL_DAYS = 2_000_000


class Guidance(Protocol):
    observed: bool

    def ahead(self, core: Window, tile: Tile, issues: np.ndarray) -> np.ndarray:
        """Air temperature over (site, issue date, lead) for the wanted cells; NaN where there is none."""


class TileResult(NamedTuple):
    window: Window  # in the whole input's rows and columns
    wanted: np.ndarray  # the window's cells that the arrays' sites stand for
    issues: np.ndarray  # positions in the job's issue dates
    latest: np.ndarray  # (site, issue date): the newest reading, which is persistence's forecast
    predictions: list[Prediction]  # one a model, NaN where there is no forecast
    devices: set[str]


@dataclass
class Rollout:
    source: Source
    area: Area
    models: Sequence[Model]
    issues: np.ndarray  # rising dates
    leads: int
    workers: Workers
    guidance: Guidance | None = None
    tile_side: int | None = None

    def run(self, take: Callable[[TileResult], None], log: Log) -> None:
        """Hand each tile's result to `take`, one at a time and in any order."""
        regimes: dict[Hashable, list[int]] = defaultdict(list)
        for position, issue in enumerate(self.issues):
            regimes[self.source.regime(issue)].append(position)
        done = 0
        for positions in regimes.values():
            part = log.part(done / len(self.issues), (done + len(positions)) / len(self.issues))
            self._run_regime(np.array(positions), take, part)
            done += len(positions)

    def _run_regime(self, positions: np.ndarray, take: Callable[[TileResult], None], log: Log) -> None:
        issues = self.issues[positions]
        first = min(history_start(model, issues[0]) for model in self.models)
        days = day_range(max(first, self.source.first_day), issues[-1])
        halo = max(model.halo for model in self.models)
        reach = max(model.reach for model in self.models) if self.source.degrees else 0
        window = Cutter.window_for(self.source, self.area, halo, reach)
        cores = list(self._cores(len(days) + len(issues) * self.leads * len(self.models) // 2))
        log.info(
            f"{self.area.inside.sum():,} places × {len(days):,} days of history, in {len(cores)} tile(s)."
        )
        air = any("air" in model.card.inputs for model in self.models)
        history = self.source.load(days, issues[-1], window, log.part(0, 0.2), air=air)
        log.progress(0.2, "Forecasting")
        cutter = Cutter(self.source, history, self.area, halo, reach)
        predict = partial(_predict, self.models, issues, self.leads, self.source.stale_days)
        lock, finished = threading.Lock(), []

        def work(core: Window) -> None:
            tile = cutter.tile(core)
            if self.guidance and tile.wanted.any():
                ahead = self.guidance.ahead(core, tile, issues)
                tile = replace(tile, guidance=TileGuidance(ahead, self.guidance.observed))
            result = self.workers.call(predict, tile) if tile.wanted.any() else None
            with lock:
                if result:
                    take(TileResult(core, tile.wanted, positions, *result))
                finished.append(core)
                log.progress(0.2 + 0.8 * len(finished) / len(cores), "Forecasting")

        self.workers.each(work, cores)

    def _cores(self, values_a_cell: int) -> Iterator[Window]:
        top, bottom, left, right = self.area.window
        cells = self.tile_side**2 if self.tile_side else max(16, TILE_CELL_DAYS // max(values_a_cell, 200))
        columns = -(-(right - left) // int(cells**0.5))
        width = -(-(right - left) // columns)
        rows = -(-(bottom - top) // (cells // width))
        if not self.tile_side and (bottom - top) * (right - left) > 200:
            rows = max(rows, -(-self.workers.count // columns))  # leave no worker idle
        height = -(-(bottom - top) // rows)
        for row in range(top, bottom, height):
            for column in range(left, right, width):
                core = Window(row, min(row + height, bottom), column, min(column + width, right))
                if self.area.inside[core.within(self.area.window).slices].any():
                    yield core


def history_start(model: Model, issue: np.datetime64) -> np.datetime64:
    """Always a 1 January, so that a year of a backtest shares the history that each forecast would read."""
    return (issue.astype("datetime64[Y]") - model.years).astype("datetime64[D]")


def _predict(
    models: Sequence[Model], issues: np.ndarray, leads: int, stale_days: int, tile: Tile
) -> tuple[np.ndarray, list[Prediction], set[str]]:
    shape = (int(tile.wanted.sum()), len(issues), leads)
    latest, predictions = np.full(shape[:2], np.nan, np.float32), []
    for model in models:
        whole = Prediction(
            np.empty(shape, np.float32),
            np.empty(shape, np.float32),
            np.empty(shape, bool),
            np.empty((shape[0], leads, 4)),
        )
        starts = np.array([max(history_start(model, issue), tile.days[0]) for issue in issues])
        for start in np.unique(starts):
            group = starts == start
            past = tile.during(start, issues[group][-1])
            if tile.guidance:
                past = replace(past, guidance=tile.guidance._replace(ahead=tile.guidance.ahead[:, group]))
            at = np.searchsorted(past.days, issues[group])
            series = Series.of(past.pick(past.soil))
            usable = (series.readings[:, at] >= MIN_HISTORY_DAYS) & (series.age[:, at] <= stale_days)
            latest[:, group] = np.where(usable, series.filled[:, at], latest[:, group])
            some = model.predict(past, at)
            whole.record[:] = some.record[:, :leads]
            for target, values, empty in zip(whole[:3], some[:3], (np.nan, np.nan, False), strict=True):
                target[:, group] = np.where(usable[..., None], values[..., :leads], empty)
        predictions.append(whole)
    return latest, predictions, {model.device for model in models}
