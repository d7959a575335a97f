"""A batch of a tile's sites, as the default model reads them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.guidance import Ahead
from .drivers import sky, snow_depths
from .series import Series
from .tile import Tile

_BATCH_ROWS = 20_000


class Sites(NamedTuple):
    """Arrays are over (site, day)."""

    at: slice  # among the tile's wanted cells
    dates: np.ndarray
    latitude: np.ndarray
    soil: Series
    air: Series | None
    levels: dict[float, np.ndarray]  # by cm below the soil's own depth
    sky: dict[str, np.ndarray]
    snow: np.ndarray | None  # its depth, NaN until there is known to have been any
    tilt: np.ndarray | None  # the mean of the air's extremes, less its true mean: how the day went
    guidance: Ahead | None


def batches(tile: Tile) -> Iterator[Sites]:
    soil, latitude = tile.pick(tile.soil), tile.pick(tile.latitude)
    air = None if tile.air is None else tile.pick(tile.air)
    weather = {name: tile.pick(values).T for name, values in tile.weather.items()}
    levels = {cm: tile.pick(values).T for cm, values in tile.levels.items()}
    # A guided day holds as much as several plain ones.
    step = max(1, _BATCH_ROWS // (len(tile.days) + (4 * len(tile.guidance.days) if tile.guidance else 0)))
    for first in range(0, len(latitude), step):
        at = slice(first, first + step)
        own = {name: np.ascontiguousarray(values[at], np.float32) for name, values in weather.items()}
        series = None if air is None else Series.of(air[:, at])
        has_extremes = "tmax" in own and "tmin" in own
        yield Sites(
            at=at,
            dates=tile.days,
            latitude=latitude[at],
            soil=Series.of(soil[:, at]),
            air=series,
            levels={cm: values[at] for cm, values in levels.items()},
            sky=sky(own),
            snow=_snow(own, series),
            tilt=(own["tmax"] + own["tmin"]) / 2 - series.observed if series and has_extremes else None,
            guidance=tile.guidance and _since_soil(tile.guidance.part(at), soil[:, at]),
        )


def as_heard(sites: Sites, issues: np.ndarray) -> Iterator[tuple[Sites, np.ndarray]]:
    """The same sites with fewer drivers, and the (site, issue date) whose guidance had given just those.

    So neither later runs nor other places decide which drivers a site's response is fitted on.
    """
    if not (guidance := sites.guidance):
        yield sites, np.ones((len(sites.latitude), len(issues)), bool)
        return
    at, names = np.searchsorted(guidance.days, sites.dates[issues]), list(guidance.weather)
    given = np.stack([np.isfinite(guidance.weather[name]).any(axis=2) for name in names], axis=-1)
    heard = np.logical_or.accumulate(given, axis=1)[:, at]
    heard |= ~heard.any(axis=2, keepdims=True)  # with no guidance, any set will do
    for kind in np.unique(heard.reshape(-1, len(names)), axis=0):
        kept = [name for name, has in zip(names, kind, strict=True) if has]
        yield sites._replace(guidance=guidance.only(kept)), (heard == kind).all(axis=2)


def _since_soil(guidance: Ahead, soil: np.ndarray) -> Ahead:
    """Silent before each site's first reading, as it would be if no other site began earlier."""
    begun = np.logical_or.accumulate(np.isfinite(soil))[-len(guidance.days) :].T
    if begun.all():
        return guidance
    blank = np.where(begun, np.float32(0), np.float32(np.nan))
    return guidance._replace(
        weather={name: values + blank[..., None] for name, values in guidance.weather.items()},
        today={name: values + blank for name, values in guidance.today.items()},
    )


def _snow(weather: dict[str, np.ndarray], air: Series | None) -> np.ndarray | None:
    given = [weather[name] for name in ("snow", "precip") if name in weather]
    if not given:
        return None
    missing = np.full_like(given[0], np.nan)
    measured, fell = weather.get("snow", missing), weather.get("precip", missing)
    temperature = air.observed if air else missing
    series = map(np.ascontiguousarray, (measured, temperature, fell))
    depths = snow_depths(np.zeros(len(missing), np.float32), *series)
    known = np.logical_or.accumulate(depths > 0, axis=1)  # where it never snows, knowing so adds nothing
    return np.where(known, depths, np.float32(np.nan))
