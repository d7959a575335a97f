"""Guidance from a raster on any grid."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....common.errors import InputError
from ....common.quantities import AIR
from ...core.places import Places
from ...core.progress import Log
from ...core.window import Window
from ...core.workspace import Workspace
from .files import named_variable, open_variables
from .names import EXTREMES, UNNAMED, known_name
from .part import Part
from .results import DAILY, OwnResultError
from .schedule import LONGEST_STEP_HOURS, Schedule
from .stack import Stack


def raster_guidance(
    sources: Sequence[Any],
    places: Places,
    days: np.ndarray,
    workspace: Workspace,
    log: Log,
    *,
    unit: str | None = None,
    unstated: str | None = None,
) -> tuple[np.ndarray, np.datetime64, bool]:
    """Daily means over (day, row, column) of `places`, from a raster on any grid; its last day; and
    whether its files give no unit. `unit` overrides what they say, and `unstated` stands in for none."""
    variables = open_variables(sources, workspace)
    named = named_variable(sources[0]) or ""
    name = next((n for n in (named, known_name(named), AIR, UNNAMED) if n in variables), None)
    if name is None:
        raise InputError(
            f"The guidance holds no 2 m air temperature, only {', '.join(list(variables)[:12])}. Pick a "
            "file that does."
        )
    if (first := variables[name][0]).result not in (None, DAILY):
        raise OwnResultError(first.path)
    if first.statistic in EXTREMES:
        raise InputError(
            f"The guidance holds {EXTREMES[first.statistic]} values. Pick one of mean air temperature."
        )
    stack = Stack(_newest_runs(variables[name]), log, unit=unit)
    if (assumed := stack.unit_assumed(days[-1])) and unstated:
        stack = Stack(stack.parts, log, unit=unstated)
    Schedule(variables[name]).require_one_kind(stack.days[-1])
    if (hour := stack.hour(stack.days[-1])) is not None and len(stack.times) == len(stack.days):
        log.note(f"The guidance is one reading a day, at {hour:02d} UTC, and stands in for the day's mean.")
    rows, columns = stack.grid.position(*places.lon_lat())
    inside = (rows >= 0) & (rows <= stack.grid.shape[0]) & (columns >= 0) & (columns <= stack.grid.shape[1])
    if not inside.any():
        raise InputError("The guidance does not cover the input's area. Pick guidance that does.")
    top, bottom, left, right = (
        int(end(axis[inside])) for axis in (rows, columns) for end in (np.min, np.max)
    )
    part = Window(top, bottom + 1, left, right + 1).grown(1, Window.whole(stack.grid.shape))
    out = np.full((len(days), *places.shape), np.nan, np.float32)
    for i, day in enumerate(days):
        times, weights = _day_weights(stack.times, day)
        if len(times):
            readings = stack.readings(times, part)
            stack.fills.blank(readings, part, days[-1])
            mean = np.tensordot(weights, readings, 1)
            out[i][inside] = bilinear(mean, rows[inside] - part.top, columns[inside] - part.left)
    return out, stack.days[-1], assumed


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
    return [replace(part.only(at), preliminary=None) for part, at in zip(parts, kept, strict=True) if len(at)]


def _day_weights(times: np.ndarray, day: np.datetime64) -> tuple[np.ndarray, np.ndarray]:
    """A day's readings and their weights; none if they do not cover it. Forecasts thin out from
    hourly to six-hourly steps, so each reading counts for the hours around it."""
    today = times[(times >= day) & (times < day + 1)]
    if len(today) == 1 and len(np.unique(times.astype("datetime64[D]"))) == len(times):
        return today, np.ones(1)  # daily values
    hours = (today - day) / np.timedelta64(1, "h")
    gaps = np.diff(hours, append=hours[:1] + 24)
    if not len(today) or gaps.max() > LONGEST_STEP_HOURS:
        return today[:0], hours[:0]
    return today, (gaps + np.roll(gaps, 1)) / 48


def bilinear(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Between the centres of known cells. Positions count from the corner."""
    from scipy.ndimage import map_coordinates

    known, at = np.isfinite(values), [rows - 0.5, columns - 0.5]
    total, weight = (
        map_coordinates(v, at, order=1, mode="nearest")
        for v in (np.where(known, values, 0), known.astype(float))
    )
    return total / np.where(weight > 1e-6, weight, np.nan)
