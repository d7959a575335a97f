"""`soilcast frost`"""

import argparse
from collections import defaultdict

import numpy as np

from ...common.errors import InputError
from ..core.calendar import date_classes
from ..core.history import Cube, day_range
from ..core.progress import Log
from ..products.freezing import (
    FREEZING_POINT,
    PERIODS,
    frost_depth,
    periods,
    season_figures,
    season_of,
    season_start,
)
from ..write.maps import Map, Steps
from ..write.output import Output
from .options import Opened, add_input, open_input

add_arguments = add_input

_COVERED = 0.9  # of a season's days; with fewer, its sums would be too low
_DAILY_DAYS, _DAILY_VALUES = 366, 50_000_000
_MAPS = {
    "frozen_days": ("Frozen days", "cold", "days"),
    "cycles": ("Freeze-thaw cycles", "error", ""),
    "first_freeze": ("First freeze", "cold", ""),
    "last_thaw": ("Last thaw", "warm", ""),
    "max_frost_depth": ("Greatest frost depth", "cold", "cm"),
    "freezing_index": ("Freezing index", "cold", "°C days"),
    "thawing_index": ("Thawing index", "warm", "°C days"),
    **{f"{name.lower()}_period": (f"{name} period", "chance", "days") for name in PERIODS},
}
_PERIOD_CLASSES = [
    (float(i), *pair)
    for i, pair in enumerate(zip(PERIODS, ("#f6e8c3", "#56b4e9", "#08306b", "#e69f00"), strict=True))
]


def _profile(opened: Opened, days: np.ndarray, log: Log) -> dict[float, Cube]:
    """Each depth of the input, a layer standing for its middle; nothing if there is only one."""
    levels = opened.source.levels()
    if len(levels) < 2:
        return {}
    log.info(f"Frost depth comes from {', '.join(f'{depth:g}' for depth in sorted(levels))} cm.")
    return {
        depth: levels[depth].load(days, days[-1], opened.area.window, Log()).soil for depth in sorted(levels)
    }


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    opened = open_input(options, output, log)
    source, area = opened.source, opened.area
    days = day_range(source.issue_days()[0], source.last_day())
    cube, profile = (
        source.load(days, days[-1], area.window, log.part(0, 0.3)).soil,
        _profile(opened, days, log),
    )
    southern = source.lon_lat(area.window)[1] < 0
    sides = np.unique(southern[area.inside]).tolist()
    years = np.unique([season_of(days, south) for south in sides])
    recent = days[-min(_DAILY_DAYS, max(1, _DAILY_VALUES // area.inside.size)) :]
    seasons: dict[str, np.ndarray] = defaultdict(
        lambda: np.full((len(years), *area.window.shape), np.nan, np.float32)
    )
    phase, depth = np.full((2, len(recent), *area.window.shape), np.nan, np.float32)
    pieces, bottomed = area.window.pieces(2_000_000 // len(days)), False
    for done, window in enumerate(pieces):
        at, values = window.within(area.window).slices, cube.read(window)
        levels = np.array([level.read(window) for level in profile.values()])
        for south in sides:
            sites = area.inside[at] & (southern[at] == south)
            soil, season = values[:, sites], season_of(days, south)
            deep = (
                frost_depth(levels[:, :, sites], np.array(list(profile)))
                if profile
                else np.full_like(soil, np.nan)
            )
            bottomed |= bool(profile) and bool((levels[-1][:, sites] <= FREEZING_POINT).any())
            phases = np.empty_like(soil)
            for year in np.unique(season):
                now = season == year
                phases[now], figures = periods(soil[now]), season_figures(soil[now], days[now])
                figures["max_frost_depth"] = np.where(
                    np.isfinite(deep[now]).mean(axis=0) >= _COVERED,
                    np.nan_to_num(deep[now]).max(axis=0),
                    np.nan,
                )
                covered = np.isfinite(soil[now]).mean(axis=0) >= _COVERED
                for name, figure in figures.items():
                    seasons[name][np.searchsorted(years, year)][at][sites] = np.where(covered, figure, np.nan)
            for target, daily in ((phase, phases), (depth, deep)):
                target[(slice(None), *at)][:, sites] = daily[-len(recent) :]
        log.progress(0.3 + 0.65 * done / len(pieces), "Counting frozen days")
    if not np.isfinite(seasons["frozen_days"]).any():
        raise InputError(
            f"No place has readings on {_COVERED:.0%} of any cold season's days in the input. It needs "
            "daily data with few gaps."
        )

    title = source.quantity(days[-1]).title + (" (synthetic)" if source.synthetic else "")
    maps = [
        Map(
            name,
            label if "depth" in name else f"{label}, {title}",
            seasons[name],
            ramp,
            unit,
            classes=date_classes(seasons[name], ramp) if name in ("first_freeze", "last_thaw") else [],
        )
        for name, (label, ramp, unit) in _MAPS.items()
        if np.isfinite(seasons[name]).any()
    ]
    labels = [_season_label(year, sides, days) for year in years]
    whole = [
        i
        for i, label in enumerate(labels)
        if "part" not in label and np.isfinite(seasons["frozen_days"][i]).any()
    ]
    opened.maps.write(
        "seasons", maps, Steps(labels, labels, "season", first=(whole or [len(labels) - 1])[-1])
    )
    dates = recent.astype(str).tolist()
    by_day = [Map("period", f"Freeze-thaw period, {title}", phase, units="", classes=_PERIOD_CLASSES)]
    by_day += [Map("frost_depth", "Frost depth", depth, "cold", "cm")] if np.isfinite(depth).any() else []
    opened.maps.write("days", by_day, Steps(dates, dates, "date", dates))
    log.note(
        "These are daily means. Nights are colder, so the surface has more cycles than are counted here."
    )
    if any("part" in label for label in labels):
        log.note(
            "Seasons marked “part” are cut by the input's first or last day. Their figures count only "
            "the days inside it."
        )
    if bottomed:
        log.note(
            f"Where the deepest level is frozen too, frost depth reads {max(profile):g} cm, and the true "
            "one is greater."
        )
    output.conclude(
        "Freeze and thaw" + (" (synthetic)" if source.synthetic else ""),
        [f"{len(years)} cold season(s), from {days[0]} to {days[-1]}."],
        log,
    )
    output.record["credit"] = source.credit


def _season_label(year: int, sides: list[bool], days: np.ndarray) -> str:
    names = [f"{year}" if south else f"{year}–{(year + 1) % 100:02d}" for south in sides]
    whole = all(
        days[0] <= season_start(year, south) and season_start(year + 1, south) <= days[-1] + 1
        for south in sides
    )
    return " north, ".join(names) + (" south" if len(sides) > 1 else "") + ("" if whole else " (part)")
