"""Frost depth and thaw depth on each day of a forecast, from the forecasts at each of the input's depths."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from ...common.display import Display
from ...common.errors import InputError, name_some, worded
from ...jobs.frost import Frost
from ...jobs.shared import Issuing
from ..core.calendar import day_or, day_range
from ..core.history import Opened, Source
from ..core.progress import Log
from ..models.forecasters import load_model
from ..models.mixture import Mixture, quantiles
from ..read.inputs import Inputs
from .decision_words import counter
from .fronts import REMEMBERED_DAYS, deepest_of, depth_maps, fronts, levels_by, silent_in_frost
from .outlook import Outlook, make_outlook
from .remembered import Memory
from .result import Map, Result, labelled
from .rollout import Rollout

NO_FROST, STILL_FROZEN = 0, 99  # thaw dates are otherwise leads
TWO_DEPTHS = "Frost depth needs soil temperature at two depths or more."
TITLES = {
    "frost_forecast": "Frost depth ahead",
    "frost_lower": "Least frost depth, 90% bound",
    "frost_upper": "Most frost depth, 90% bound",
    "thaw_forecast": "Thaw depth ahead",
    "thaw_lower": "Least thaw depth, 90% bound",
    "thaw_upper": "Most thaw depth, 90% bound",
}
_QUANTILES = special.ndtri(np.linspace(0.05, 0.95, 11))
_PIECE = 50_000


class NoForecastError(InputError):
    """The input does not allow one, whatever the options."""


def depths_ahead(
    levels: Sequence[tuple[np.ndarray, Mixture]], depths: np.ndarray, unseen: np.ndarray | float = 0
) -> dict[str, np.ndarray]:
    """As in TITLES, from each depth's forecast and distribution.

    The same weather drives all depths, so they miss together: the coldest profile has each at its 5%
    quantile. Frost only deepens with cold. A thawed layer grows with warmth and then ends with the
    frost, so its bounds are sought over all the profiles between.
    """
    shape = levels[0][0].shape
    flat = [(v.ravel(), [part.reshape(v.size, -1) for part in mixture]) for v, mixture in levels]
    unseen, found = np.broadcast_to(unseen, shape).ravel(), np.empty((len(TITLES), np.prod(shape)), "f4")
    for start in range(0, len(unseen), _PIECE):
        at = slice(start, start + _PIECE)
        profiles = [_outcomes(v[at], Mixture(*(part[at] for part in parts))) for v, parts in flat]
        (frost, thaw), middle = fronts(np.array(profiles), depths, unseen[at]), len(_QUANTILES) // 2
        found[:, at] = frost[middle], frost[-1], frost[0], thaw[middle], thaw.min(axis=0), thaw.max(axis=0)
    return dict(zip(TITLES, found.reshape(-1, *shape), strict=True))


def _outcomes(forecast: np.ndarray, mixture: Mixture) -> np.ndarray:
    """(quantile, case), from cold to warm. What a sensor would round to 0 °C is frozen."""
    mixture = Mixture(*(np.ascontiguousarray(part, np.float32) for part in mixture))
    values = np.array([forecast + quantiles(mixture, z) for z in _QUANTILES])
    return np.where((values > 0) & (values < mixture.step[:, 0] / 2), 0, values)


def thaw_date(today: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """The first lead with no frost left, of today's frost or of one to come."""
    frost = np.concatenate([today[None], ahead])
    frozen = np.logical_or.accumulate(np.abs(frost) > 0, axis=0)
    thawed = frozen & (frost == 0)
    unsure = (np.isnan(frost) & ~np.logical_or.accumulate(thawed, axis=0))[1:].any(axis=0)
    cases = [unsure, thawed.any(axis=0), frozen[-1]]
    return np.select(cases, [np.nan, thawed.argmax(axis=0), STILL_FROZEN], NO_FROST).astype(np.float32)


def thaw_words(issue: np.datetime64, leads: int) -> dict[int, str]:
    days = pd.DatetimeIndex(day_range(issue + 1, issue + leads))
    dates = {lead: f"{day.day} {day:%b}" for lead, day in enumerate(days, 1)}
    return {NO_FROST: "No frost", **dates, STILL_FROZEN: "Not within the forecast"}


@dataclass
class FrostOutlook:
    """Depths are over (lead, row, column), as `fronts` gives them."""

    top: Outlook  # of the shallowest level
    deepest: float
    depths: dict[str, np.ndarray]
    thaw_date: np.ndarray

    def skill(self, display: Display) -> list[str]:
        return [f"{self.top.quantity.title_in(display)}. {line}" for line in self.top.skill]


def _current_levels(source: Source, issue: np.datetime64, log: Log) -> dict[float, Source]:
    """Those that can be forecast anywhere in the input."""
    levels, causes = levels_by(source, issue), {}
    for depth, level in levels.items():
        try:
            level.check_issue(issue, log if depth == min(levels) else Log())
        except InputError as error:
            causes[depth] = error.args[0]
    if len(levels) - len(causes) < 2:
        raise NoForecastError(next(iter(causes.values()), TWO_DEPTHS))
    for depth, cause in causes.items():
        log.note(f"The frost forecast does without the soil at {log.display.depth_text(depth)}. {cause}")
    return {depth: level for depth, level in levels.items() if depth not in causes}


def _unseen(opened: Opened, issue: np.datetime64, absent: dict[float, np.ndarray]) -> np.ndarray:
    """The depth of a level that has no forecast, and may be frozen."""
    window, days = opened.area.window, day_range(issue - REMEMBERED_DAYS, issue + 1)
    levels = levels_by(opened.source, issue)
    marked = np.zeros((len(levels), *window.shape), bool)
    for row, (depth, level) in zip(marked, levels.items(), strict=True):
        if (lacking := absent.get(depth, opened.area.inside)).any():
            with suppress(InputError):
                soil = level.load(days[:-1], issue, window, Log()).soil
                for piece in window.pieces(_PIECE):
                    past = np.pad(soil.read(piece), ((0, 1), (0, 0), (0, 0)), constant_values=np.nan)
                    row[piece.within(window).slices] = silent_in_frost(past[None])[0, -1]
            row &= lacking
    return deepest_of(marked, np.array(list(levels)))


def frost_outlook(job: Issuing, inputs: Inputs, opened: Opened, log: Log) -> FrostOutlook:
    model, (source, area) = load_model(str(job.model)), opened
    issue = day_or(job.issue_date, source.usual_issue())
    levels, outlooks, causes = _current_levels(source, issue, log), {}, []
    rollout = Rollout.of(job, inputs, Opened(levels[min(levels)], area), [model], np.array([issue]))
    plain = Inputs(Frost.like(job), inputs.workspace, log)  # one depth's probes say nothing of the others
    memory = Memory(log)  # each depth's forecast reads the air and the other depths
    for number, (depth, level) in enumerate(levels.items()):
        own = replace(rollout, opened=Opened(memory.over(level), area))
        try:
            outlooks[depth] = make_outlook(own, plain, log.share(number, len(levels)), chances=True)
        except InputError as error:
            causes.append(error.args[0])
            log.info(f"No forecast at {log.display.depth_text(depth)}. {worded(causes[-1], log.naming)}")
    memory.clear()
    if not outlooks:
        raise NoForecastError(causes[0])
    top = next(iter(outlooks.values()))
    blank = replace(top, forecast=top.forecast * np.nan, latest=top.latest * np.nan)
    each, depths = [outlooks.get(depth, blank) for depth in levels], np.array(list(levels))
    absent = np.isnan([outlook.forecast[0] for outlook in each])
    absent &= ~absent.all(axis=0)
    if (partial := absent.any(axis=0)).any():
        named = name_some(np.array(ids)[np.ravel(partial)].tolist()) if (ids := opened.places.ids) else ""
        log.note(
            f"{partial.sum():,} place(s) lack a forecast at some depth, and their frost depth is empty "
            f"where that could change it{': ' * bool(named)}{named}."
        )
    unseen = _unseen(opened, issue, dict(zip(levels, absent, strict=True)))
    found = depths_ahead([(one.forecast, one.mixture) for one in each if one.mixture], depths, unseen)
    today, _ = fronts(np.array([outlook.latest for outlook in each]), depths, unseen)
    return FrostOutlook(top, float(depths[-1]), found, thaw_date(today, found["frost_forecast"]))


def frost_ahead(job: Issuing, inputs: Inputs, log: Log, opened: Opened | None = None) -> Result:
    """Of any job that issues a forecast. Its depth and its probes have no say."""
    opened = opened or inputs.history(None if job.issue_date is None else np.datetime64(job.issue_date))
    found, places, display = frost_outlook(job, inputs, opened, log), opened.places, job.display
    top, named, date = found.top, bool(places.ids), found.thaw_date
    maps = {name: Map(values, top.titled(TITLES[name])) for name, values in found.depths.items()}
    dates = {"thaw_date": Map(date, title := top.titled("Thaw date, the likely first day with no frost"), "")}
    if named:
        words = thaw_words(top.issue, len(top.dates))
        dates["thaw_date_text"] = Map(np.vectorize(words.get, [object])(date, ""), title, "")
    data = labelled(places, top.axes, depth_maps(maps, found.deepest, display, words=named), display)
    data = data.assign(labelled(places, {}, dates))
    share = counter("station" * named, int(np.isfinite(date).sum()))
    kinds = {"Likely still frozen": date == STILL_FROZEN, "No frost": date == NO_FROST}
    kinds["Likely to thaw"] = (date > NO_FROST) & (date < STILL_FROZEN)
    said = (f"{words}: {share(marked)}." for words, marked in kinds.items() if marked.any())
    finding = " ".join([f"Frost up to {top.dates[-1]}.", *said])
    skill = found.skill(display)
    record = top.record | {"skill": skill, "deepest_forecast_cm": found.deepest}
    return Result(top.titled(f"Frost from {top.issue}"), [finding, *skill[:1]], data, places, record)
