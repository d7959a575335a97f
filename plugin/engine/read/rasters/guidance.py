"""Air temperature for the days after an issue date. It is only ever what the user names as guidance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....common.errors import InputError
from ....common.limits import MAX_LEADS
from ....common.quantities import AIR
from ....common.sources import split_source
from ...core.grid import Window
from ...core.history import Cube, Source, day_range
from ...core.progress import Log
from ...models.tile import Tile
from .bands import UNNAMED
from .part import Part
from .source import open_variables
from .stack import Stack

OFFSET_DAYS = 30  # before the issue date, on which guidance and the input's air temperature are compared
_LONGEST_STEP_HOURS = 6


@dataclass
class AirGuidance:
    days: np.ndarray
    values: Cube  # on the input's own cells or stations
    observed: bool  # known to have no error
    bound: bool  # observed, or for all that is known; its scores are then labelled a bound

    def ahead(self, core: Window, tile: Tile, issues: np.ndarray) -> np.ndarray:
        values = self.values.read(core)[:, tile.wanted].T
        at = (issues - self.days[0]).astype(int)
        ahead = values[:, at[:, None] + np.arange(1, MAX_LEADS + 1)]
        if tile.air is None or self.observed:
            return ahead
        # Another model's hills give it an offset, which the days that both cover reveal.
        shared, ours, theirs = np.intersect1d(self.days, tile.days, return_indices=True)
        offsets = values[:, ours] - tile.pick(tile.air)[theirs].T
        for i, issue in enumerate(issues):
            recent = offsets[:, (shared <= issue) & (shared > issue - OFFSET_DAYS)]
            ahead[:, i] -= (np.nansum(recent, axis=1) / (np.isfinite(recent).sum(axis=1) + 1))[:, None]
        return ahead


def guidance_days(issues: np.ndarray) -> np.ndarray:
    return day_range(issues[0] - OFFSET_DAYS, issues[-1] + MAX_LEADS)


def raster_guidance(
    paths: Sequence[str], source: Source, window: Window, days: np.ndarray, log: Log
) -> tuple[np.ndarray, np.datetime64]:
    """Daily means over (day, row, column) of `window`, from a raster on any grid, and its last day."""
    variables = open_variables(paths, source.scratch)
    name = next((n for n in (split_source(paths[0])[1], AIR, UNNAMED) if n in variables), None)
    if name is None:
        raise InputError(
            f"The guidance holds no 2 m air temperature, only {', '.join(list(variables)[:12])}. Pick a "
            "file that does."
        )
    stack = Stack(_newest_runs(variables[name]), log)
    rows, columns = stack.grid.position(*source.lon_lat(window))
    inside = (rows >= 0) & (rows <= stack.grid.shape[0]) & (columns >= 0) & (columns <= stack.grid.shape[1])
    if not inside.any():
        raise InputError("The guidance does not cover the input's area. Pick guidance that does.")
    part = Window(
        int(rows[inside].min()),
        int(rows[inside].max()) + 1,
        int(columns[inside].min()),
        int(columns[inside].max()) + 1,
    )
    part = part.grown(1, Window.whole(stack.grid.shape))
    out = np.full((len(days), *window.shape), np.nan, np.float32)
    for i, day in enumerate(days):
        times, weights = _day_weights(stack.times, day)
        if len(times):
            mean = np.tensordot(weights, stack.readings(times, part), 1)
            out[i] = np.where(inside, bilinear(mean, rows - part.top, columns - part.left), np.nan)
    return out, stack.days[-1]


def _newest_runs(parts: list[Part]) -> list[Part]:
    """Runs of a weather model overlap and disagree. Each time is taken from the newest that has it."""

    def issued(part: Part) -> np.ndarray:
        unknown = part.issued is None or np.isnat(part.issued).any()
        return np.full(len(part.times), part.times.min()) if unknown or part.issued is None else part.issued

    newest: dict[np.datetime64, tuple[np.datetime64, int, int]] = {}
    for number, part in enumerate(parts):
        for reading, (time, run) in enumerate(zip(part.times, issued(part), strict=True)):
            newest[time] = max(newest.get(time, (run, number, reading)), (run, number, reading))
    kept = [
        np.array(sorted(r for _, n, r in newest.values() if n == number), int) for number in range(len(parts))
    ]
    return [
        replace(
            part,
            times=part.times[at],
            preliminary=None,
            fetch=lambda some, *area, part=part, at=at: part.fetch(at[some], *area),
        )
        for part, at in zip(parts, kept, strict=True)
        if len(at)
    ]


def _day_weights(times: np.ndarray, day: np.datetime64) -> tuple[np.ndarray, np.ndarray]:
    """A day's readings and their weights; none if they do not cover it. Forecasts thin out from
    hourly to six-hourly steps, so each reading counts for the hours around it."""
    today = times[(times >= day) & (times < day + 1)]
    if len(today) == 1 and len(np.unique(times.astype("datetime64[D]"))) == len(times):
        return today, np.ones(1)  # daily values
    hours = (today - day) / np.timedelta64(1, "h")
    gaps = np.diff(hours, append=hours[:1] + 24)
    if not len(today) or gaps.max() > _LONGEST_STEP_HOURS:
        return today[:0], hours[:0]
    return today, (gaps + np.roll(gaps, 1)) / 48


def bilinear(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Between the centres of known cells. Positions count from the corner."""
    from scipy.ndimage import map_coordinates

    known, at = np.isfinite(values), [rows - 0.5, columns - 0.5]
    total, weight = (
        map_coordinates(v, at, order=1, mode="nearest") for v in (np.where(known, values, 0), known * 1.0)
    )
    return total / np.where(weight > 1e-6, weight, np.nan)
