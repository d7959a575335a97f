"""Tells °F from °C by place, season and the other stations. Arrays are (day, site), taken as °C."""

import numpy as np

from ....common.errors import Answer, hint
from ...core.units import from_celsius, to_celsius
from .climate import ceiling

HOTTEST = 60  # °C; more than a few daily means above it are in another unit, whatever their file says
ABOVE_THE_MEAN = 20  # °C that a day's maximum may be
_FIRST_DAYS = 30  # of a station. No forecast is issued within them, so they may be judged together.
_LAST_DAYS = 7
_UNPLACED, _COOL = 32.5, 15.0  # °C: a place must be known to be warmer, unless it has also been this cool
_OTHERS, _NEAREST, _ALIKE = 2, 5, 12.0  # stations, stations and °C


def unit_question(label: str, role: str | None) -> tuple[str, list[Answer]]:
    """The message and its answers. Without a role, it asks for the unit of the job's input."""
    option, prefix = ("column", f"{role}.unit=") if role else ("units", "")
    advice = hint("column", f"{prefix}F") if role else hint("units")
    message = f"{label} is too hot for °C for its place and season, and may be °F. State its units{advice}."
    return message, [Answer(f"°{unit}", option, prefix + unit) for unit in "FC"]


def _limits(days: np.ndarray, latitude: float, coolest: float) -> np.ndarray:
    if not np.isnan(latitude) or coolest < _COOL:
        return ceiling(np.array([latitude]), days)[:, 0]
    # Most deserts lie in the north, where they pass such warmth from May to September.
    month = days.astype("datetime64[M]").astype(int) % 12 + 1
    return np.where((month >= 5) & (month <= 9), 44.0, _UNPLACED)


def too_warm(
    values: np.ndarray, days: np.ndarray, latitude: np.ndarray, *, lift: float = 0, latest: bool
) -> np.ndarray:
    """By site: 1 where most of its first days, or its latest, are too warm for °C; NaN if it has none."""
    found = np.full(len(latitude), np.nan)
    for site, series in enumerate(values.T):
        if len(known := np.flatnonzero(~np.isnan(series))):
            at = known[-_LAST_DAYS:] if latest else known[:_FIRST_DAYS]
            limits = _limits(days[at], latitude[site], np.nanmin(series[: at[-1] + 1]))
            found[site] = np.mean(series[at] > limits + lift) > 0.5
    return found


def mostly(marks: np.ndarray) -> bool:
    return 2 * np.nansum(marks) > np.isfinite(marks).sum()


def unlike_the_others(
    values: np.ndarray, suspects: np.ndarray, points: np.ndarray, stated: str
) -> np.ndarray:
    """Marks the suspects whose first days match the stations around only in the unit that was not stated."""
    found = np.zeros(len(suspects), bool)
    for site in np.flatnonzero(suspects):
        at = np.flatnonzero(~np.isnan(values[:, site]))[:_FIRST_DAYS]
        own, all_others = values[at, site], values[at]
        others = np.flatnonzero((np.arange(len(suspects)) != site) & np.isfinite(all_others).any(axis=0))
        if not len(others):
            continue
        distance = np.linalg.norm(points[others] - points[site], axis=1)
        others = others if np.isnan(distance).any() else others[np.argsort(distance)[:_NEAREST]]
        gaps = np.nanmedian(own[:, None] - all_others[:, others], axis=0)
        shift = np.median(other_unit(own, stated) - own)
        as_it_is, converted = np.nanmedian(np.abs(gaps)), np.nanmedian(np.abs(gaps + shift))
        found[site] = converted < min(_ALIKE, as_it_is / 2) and (len(others) >= _OTHERS or stated == "C")
    return found


def other_unit(celsius: np.ndarray, stated: str) -> np.ndarray:
    """What values would be in °C, had their numbers been in the other of °C and °F."""
    return (from_celsius if stated == "F" else to_celsius)(celsius, "F")
