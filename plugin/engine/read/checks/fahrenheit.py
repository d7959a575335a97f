"""Tells °F from °C by place, season and the other stations. Arrays are (day, site), taken as °C."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ....common.errors import Answer, hint
from ...core.calendar import day_of_year
from ...core.sphere import nearest
from ...core.strips import each_station, release, strips
from ...core.units import HOTTEST_FAHRENHEIT, POSSIBLE_CELSIUS, from_celsius, to_celsius
from .climate import ANYWHERE, ceiling, yearly_ceiling

HOTTEST = 60  # °C; more than a few daily means above it are in another unit, whatever their file says
ABOVE_THE_MEAN = 20  # °C that a day's maximum may be
MILD = 24.0  # °C that raise no question in any season
_FIRST_DAYS = 30  # of a station. No forecast is issued within them, so they may be judged together.
_LAST_DAYS = 7
# °C by month, for a station with no place. Frozen soil reads about 32 °F, and most deserts lie in the north.
_UNPLACED = np.array([29.5, 29.5, 29.5, 32.5, 44, 44, 44, 44, 44, 32.5, 32.5, 29.5])
_COOL = 15.0  # °C; a station that has been this cool is not held to those
_UNPLACED_OTHERS, _NEAREST, _ALIKE = 4, 5, 12.0  # stations, stations and °C


def unit_question(label: str, role: str | None) -> tuple[str, list[Answer]]:
    """The message and its answers. Without a role, it asks for the unit of the job's input."""
    option, prefix = ("column", f"{role}.unit=") if role else ("units", "")
    advice = hint("column", f"{prefix}F") if role else hint("units")
    message = f"{label} is too hot for °C for its place and season, and may be °F. State its units{advice}."
    return message, [Answer(f"°{unit}", option, prefix + unit) for unit in "FC"]


def warmest(days: np.ndarray, latitude: float) -> np.ndarray:
    """The daily means above which °F is the likelier unit."""
    if np.isnan(latitude):
        return _UNPLACED[days.astype("datetime64[M]").astype(int) % 12]
    return ceiling(np.array([latitude]), days)[:, 0]


def _readable(series: np.ndarray) -> np.ndarray:
    """Positions of what could be a temperature in either unit."""
    return np.flatnonzero((series > POSSIBLE_CELSIUS[0]) & (series < HOTTEST_FAHRENHEIT))


def too_warm(
    values: np.ndarray, days: np.ndarray, latitude: np.ndarray, *, lift: float, latest: bool, least: float = 0
) -> np.ndarray:
    """By site: 1 where most of its first days, or its latest, are too warm for °C and over `least`;
    NaN if it has none."""
    found, season = np.full(len(latitude), np.nan), day_of_year(days) - 1
    ceilings = np.maximum(yearly_ceiling(latitude), least)
    for site, series in each_station(values):
        if len(known := _readable(series)):
            at = known[-_LAST_DAYS:] if latest else known[:_FIRST_DAYS]
            if not np.isnan(latitude[site]):
                limits = ceilings[season[at], site]
            elif np.quantile(series[known[known <= at[-1]]], 0.1) < _COOL:
                limits = ANYWHERE
            else:
                limits = np.maximum(warmest(days[at], np.nan), least)
            found[site] = 2 * np.count_nonzero(series[at] > limits + lift) > len(at)
    return found


def mostly(marks: np.ndarray) -> bool:
    return 2 * np.nansum(marks) > np.isfinite(marks).sum()


def _companions(present: np.ndarray, sites: np.ndarray, points: np.ndarray) -> Iterator[np.ndarray]:
    """For each of `sites`, the others that it is held against. They are all among those `present`."""
    if np.isnan(points[present]).any():
        step = 1 + (len(present) - 1) // 100
        at = np.arange(0, len(present) - 1, step)
        return (present[at + (present[at] >= site)] for site in sites)
    if len(present) <= _NEAREST + 1:
        return (present[present != site] for site in sites)
    found = present[nearest(points[present], points[sites]).at]
    return (own[own != site][:_NEAREST] for site, own in zip(sites, found, strict=True))


def unlike_the_others(values: np.ndarray, points: np.ndarray, stated: str) -> np.ndarray:
    """Marks the sites whose first days match those around them only in the unit that was not stated."""
    found = np.zeros(len(points), bool)
    firsts: dict[int, dict[int, np.ndarray]] = defaultdict(dict)  # by their middle day and site
    for site, series in each_station(values):
        at = _readable(series)[:_FIRST_DAYS].copy()
        if len(at) and not (stated == "C" and np.median(series[at]) < _COOL):
            firsts[at[len(at) // 2]][site] = at
    read = np.hstack([np.isfinite(values[list(firsts), strip]) for strip in strips(values)])
    for marks, sites in zip(read, firsts.values(), strict=True):
        present = np.flatnonzero(marks)
        # Stations with no place may lie on other continents, so it takes more of them.
        least = _UNPLACED_OTHERS if np.isnan(points[present]).any() else 1 if stated == "C" else 2
        for (site, at), others in zip(
            sites.items(), _companions(present, np.array(list(sites)), points), strict=True
        ):
            if len(others) >= least:
                own = values[at, site]
                gaps = np.nanmedian(own[:, None] - values[np.ix_(at, others)], axis=0)
                shift = np.median(other_unit(own, stated) - own)
                found[site] = np.median(np.abs(gaps + shift)) < min(_ALIKE, np.median(np.abs(gaps)) / 2)
                release(values)
    return found


def other_unit(celsius: np.ndarray, stated: str) -> np.ndarray:
    """What values would be in °C, had their numbers been in the other of °C and °F."""
    return (from_celsius if stated == "F" else to_celsius)(celsius, "F")
