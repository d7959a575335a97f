"""The weather that drives the soil, from a raster's variables: its readings, and the days that they make."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ....common.errors import InputError
from ....common.limits import MIN_HISTORY_DAYS
from ....common.quantities import AIR
from ...core.grid import Grid
from ...core.progress import Log
from ...core.scratch import Cube, require_room
from ...core.weather import possible
from ...core.window import Window
from ..spans import DAY, HOUR, LONGEST_STEP, NOISE, ROW, are_daily, combined, shares, step_starts, whole_days
from ..tables.units import FACTORS, RATES, stated_unit
from .files import Variables
from .part import Part
from .stack import SLAB_VALUES, Stack

# The better names come first.
_NAMES = {
    "tmax": ("tmax|mx2t\\d*", AIR),
    "tmin": ("tmin|mn2t\\d*", AIR),
    "rs": (
        "ssrd_sum|daily rs|rs|ssrd|s?dswrf_mean",
        "s?dswrf(_surface)?|rsds|swdown|shortwave_radiation(_sum)?",
    ),
    "precip": (
        "tp|(daily )?precip|(total_)?precipitation(_sum|_amount)?|apcp(_surface)?|prcp|pr|tot_prec",
        "rain(fall)?|rr|t?prate_mean",
        "t?prate",
    ),
    "snow": (
        "sde|snod(_surface)?|snd|(daily )?snow(_depth)?|snowh|h_snow",
        "sd(we)?|swe|snow_depth_water_equivalent|snw|weasd(_surface)?",
    ),
}
_OF_ECMWF = ("tp", "ssrd")  # of the past hour in ERA5, and a running total in ERA5-Land and in forecasts
_USUAL_UNITS = {"tp": "m", "ssrd": "J/m2", "ssrd_sum": "J/m2", "sd": "m", "sde": "m", "snow_depth": "m"}
_USUAL_UNITS |= {"total_precipitation": "m", "total_precipitation_sum": "m"}  # as in Earth Engine
_ERA5_LAND_DEGREES = 0.15
_MOST_IN_AN_HOUR = 5.5  # MJ/m²

Read = Callable[[np.ndarray, Window], np.ndarray]


@dataclass
class Track:
    """One variable's readings, in its driver's unit."""

    readings: pd.DataFrame  # as in `spans`
    read: Read  # at rising positions among them
    how: dict[str, str]  # by the drivers that it gives
    late: bool = False  # a day's one reading is stamped on the next

    def shares(self, *, by_stamp: bool = False) -> pd.DataFrame:
        return shares(self.readings, next(iter(self.how.values())), by_stamp=by_stamp)

    def slabs(
        self, plan: pd.DataFrame, rows: pd.DataFrame, window: Window
    ) -> Iterator[dict[str, np.ndarray]]:
        """By driver, over (row, *window). `plan` holds shares, and `rows` are the wanted ones of ROW."""
        plan = plan.merge(rows[ROW].assign(row=np.arange(len(rows)))).sort_values("row")
        row, reading, weight = (plan[name].to_numpy() for name in ("row", "reading", "weight"))
        step = max(1, SLAB_VALUES // 4 // (window.size * np.bincount(row, minlength=1).max(initial=1)))
        for first in range(0, len(rows), step):
            shape = (min(step, len(rows) - first), *window.shape)
            found = {name: np.full(shape, np.nan, np.float32) for name in self.how}
            if len(reading[at := slice(*np.searchsorted(row, [first, first + step]))]):
                needed, order = np.unique(reading[at], return_inverse=True)
                values, (own, firsts) = (
                    self.read(needed, window)[order],
                    np.unique(row[at], return_index=True),
                )
                for name, how in self.how.items():
                    found[name][own - first] = possible(name, combined(values, weight[at], firsts, how))
            yield found


def _seconds(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[s]").astype(np.int64)


def _listed(stack: Stack, runs: bool) -> tuple[pd.DataFrame, Read]:
    """The readings with the periods that their files state."""
    parts, counts = stack.parts, [len(part.times) for part in stack.parts]
    if not runs and not any(part.summed or 0 < part.period < DAY for part in parts):
        frame = pd.DataFrame({"site": 0, "run": 0, "start": (ends := _seconds(stack.times)), "end": ends})
        return frame, lambda at, window: stack.readings(stack.times[at], window)
    number, times = np.repeat(np.arange(len(parts)), counts), np.concatenate([part.times for part in parts])
    within = np.concatenate([np.arange(count) for count in counts])
    period, summed = np.array([(part.period, part.summed) for part in parts])[number].T
    start = _seconds(times) - np.where(period == DAY, 0, period // 2)
    run = _seconds(np.concatenate([part.runs for part in parts])) if runs else 0

    def read(at: np.ndarray, window: Window) -> np.ndarray:
        groups = np.split(at, np.flatnonzero(np.diff(number[at])) + 1)
        return np.concatenate([stack.of_part(number[some[0]], within[some], window) for some in groups])

    return pd.DataFrame({"site": 0, "run": run, "start": start - summed, "end": start + period}), read


def _daily(frame: pd.DataFrame, stack: Stack, runs: bool) -> np.ndarray:
    """Marks the stamps that stand for their day. A run's lone instant, such as its analysis, does not."""
    lone = runs and stack.parts[0].statistic == "instant" and frame.groupby("run").end.transform("size") == 1
    return are_daily(frame) & (frame.start == frame.end).to_numpy() & ~np.asarray(lone)


def state_track(stack: Stack, how: dict[str, str], runs: bool) -> Track:
    frame, read = _listed(stack, runs)
    return Track(whole_days(frame, _daily(frame, stack, runs)), read, how)


def _scaled(track: Track, factor: float) -> Track:
    return replace(track, read=lambda at, window: factor * track.read(at, window))


def _unit(driver: str, part: Part) -> str:
    said = part.units.strip() or _USUAL_UNITS.get(part.name.lower(), "mm" if driver == "precip" else "")
    if not (unit := stated_unit(driver, f"{part.name.removesuffix('_mean')} ({said})")):
        raise InputError(f"It is in {said or 'no stated unit'}.")
    return unit


def _is_running(track: Track, window: Window, runs: bool) -> bool | None:
    """Whether totals only grow through a run, or else through a day. None if its first readings are flat."""
    frame = track.readings.sort_values(["run", "end"])
    frame = frame[frame.end < frame.end.min() + (MIN_HISTORY_DAYS - 1) * DAY]
    frame = frame[frame.run == frame.run.min()]
    group = np.zeros(len(frame)) if runs else (frame.end.to_numpy() - 1) // DAY
    rose, step = False, max(2, SLAB_VALUES // 4 // window.size)
    for first in range(0, len(frame) - 1, step - 1):
        at, order = np.unique(frame.index[first : first + step], return_inverse=True)
        changes = np.diff(track.read(at, window)[order], axis=0)[np.diff(group[first : first + step]) == 0]
        if (changes < -NOISE).any():
            return False
        rose |= bool((changes > NOISE).any())
    return rose or None


def _total_track(stack: Stack, driver: str, factor: float, window: Window, runs: bool) -> Track:
    """Few files say which period a total is of."""
    frame, read = _listed(stack, runs)
    track, part = _scaled(Track(frame, read, {driver: "sum"}), factor), stack.parts[0]
    if any(each.summed for each in stack.parts):
        return track
    daily, of_ecmwf = _daily(frame, stack, runs), part.name in _OF_ECMWF
    if runs and (of_ecmwf or part.running):
        if _is_running(track, window, runs) is not False:
            return replace(track, readings=frame.assign(start=frame.run))
        buckets = frame.run + (frame.end - frame.run - 1) // LONGEST_STEP * LONGEST_STEP  # NCEP's
        if part.running:
            return replace(track, readings=frame.assign(start=buckets))
    if runs or not of_ecmwf:
        return replace(track, readings=whole_days(frame.assign(start=step_starts(frame)), daily))
    fine = stack.grid.degrees < _ERA5_LAND_DEGREES
    if not daily.all():
        running = _is_running(track, window, runs)
        if fine if running is None else running:
            return replace(track, readings=frame.assign(start=(frame.end - 1) // DAY * DAY))
        hours = (frame.end - (starts := step_starts(frame))).clip(upper=LONGEST_STEP).to_numpy() / HOUR
        return Track(  # each is of one hour, however far apart they are
            frame.assign(start=starts.where(frame.end - starts <= LONGEST_STEP, frame.end)),
            lambda at, window: track.read(at, window) * hours[at, None, None],
            track.how,
        )
    if (frame.end % DAY).any():
        raise InputError("Its hours give no daily total.")
    if fine and part.statistic not in ("mean", "sum") and part.running:
        return replace(track, readings=frame.assign(start=frame.end - DAY), late=True)
    hourly = part.statistic == "mean"
    if driver == "rs":
        sample = track.read(np.arange(0, min(len(frame), MIN_HISTORY_DAYS), 7), window)
        hourly = not (sample > _MOST_IN_AN_HOUR).any() and part.statistic != "sum"
    return _scaled(replace(track, readings=whole_days(frame, daily)), 24 if hourly else 1)


def _track(driver: str, parts: list[Part], unit: str | None, window: Window, runs: bool) -> Track | None:
    if driver in ("tmax", "tmin"):
        stack, how = Stack(parts, Log(), unit=unit), driver[1:]
        if parts[0].key != AIR:
            return state_track(stack, {driver: how}, runs)
        frame, read = _listed(stack, runs)
        return None if are_daily(frame).all() else Track(frame, read, {driver: how})
    stack, unit = Stack(parts, Log(), celsius=False), _unit(driver, parts[0])
    if driver == "snow" or unit in RATES:
        return _scaled(state_track(stack, {driver: "mean"}, runs), FACTORS[driver][unit])
    return _total_track(stack, driver, FACTORS[driver][unit], window, runs)


def further_tracks(
    variables: Variables,
    grid: Grid,
    drivers: Collection[str],
    window: Window,
    log: Log,
    *,
    kept: Callable[[list[Part]], list[Part]],
    unit: str | None = None,
    runs: bool = False,
) -> list[Track]:
    """Of those `drivers` that are on `grid`, from the readings that are `kept`. One that cannot be
    used is left out with a note."""
    tracks: dict[str, Track] = {}
    for driver in drivers:
        keys = [key for pattern in _NAMES[driver] for key in variables if re.fullmatch(pattern, key, re.I)]
        for key in (key for key in keys if variables[key][0].order.grid.matches(grid)):
            parts = kept(variables[key])
            try:
                track = _track(driver, parts, unit, window, runs) if parts else None
            except InputError as error:
                log.note(f"{key} was left out. {error.args[0]}")
                continue
            if track:
                tracks.setdefault(key, track).how |= track.how  # the extremes may be of the same readings
                break
    return list(tracks.values())


def daily_cubes(
    variables: Variables,
    grid: Grid,
    drivers: Collection[str],
    days: np.ndarray,
    window: Window,
    *,
    log: Log,
    land: np.ndarray,
    scratch: Path,
    unit: str | None = None,
    issue: np.datetime64 | None = None,
) -> dict[str, Cube]:
    """On `days`. With an `issue` date no later reading is read, and each day has its own stamps alone."""
    rows, cubes = pd.DataFrame({"site": 0, "issued": 0, "date": days.astype(np.int64)}), dict[str, Cube]()
    causal, end = issue is not None, days[-1] + 2 if issue is None else issue + 1

    def kept(parts: list[Part]) -> list[Part]:
        return [part.only(at) for part in parts if len(at := np.flatnonzero(part.times < end))]

    # With no extremes from the air's own readings, those give the same forecast as their daily means.
    written = {key: parts for key, parts in variables.items() if key != AIR}
    for track in further_tracks(written, grid, drivers, window, log, kept=kept, unit=unit):
        if causal and track.late:
            log.note(f"Left out, as each day's total comes with the next day: {', '.join(track.how)}.")
            continue
        try:
            require_room(scratch, len(days), window, len(track.how))
            own = {name: Cube(scratch, window, []) for name in track.how}
            for slabs in track.slabs(track.shares(by_stamp=causal), rows, window):
                for name, slab in slabs.items():
                    own[name].extend(np.where(land[window.slices], slab, np.nan))
            cubes |= own
        except InputError as error:
            log.note(f"Left out: {', '.join(track.how)}. {error.args[0]}")
    return cubes
