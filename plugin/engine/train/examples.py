"""Training examples for the default network, cut from whole records as users might bring them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...common.card import Card
from ..core.progress import Log
from ..models.adaptive import mode_inputs
from ..models.features import site_features
from ..models.guided import forecast_noise, guidance_inputs
from ..models.seasons import fit_seasons, harmonics
from ..models.series import Series
from ..models.tile import Tile

_SITES_A_CUT, _ROWS_A_SITE = 12, 120
_LONGEST_CUT = 7 * 365


@dataclass
class Records:
    tile: Tile  # all sites of one input
    share: float = 1.0  # of the examples, against other records'


class Examples(NamedTuple):
    site: np.ndarray
    modes: np.ndarray
    guidance: np.ndarray
    change: np.ndarray  # scaled, by lead; NaN where unknown
    scale: np.ndarray
    weight: np.ndarray  # a miss counts against the site's usual change, not that of a quiet spell


class Draw(NamedTuple):
    """About `size` examples issued from `first` on, whose outcomes are all known by `last`."""

    first: np.datetime64
    last: np.datetime64
    size: int
    vary: bool  # with short histories and other climates


def draw_examples(records: Sequence[Records], draw: Draw, card: Card, seed: int, log: Log) -> Examples:
    rng, drawn, (first, last, count, _) = np.random.default_rng(seed), [], draw
    tiles = [(record.tile.during(record.tile.days[0], last), record.share) for record in records]
    tiles = [(tile, share) for tile, share in tiles if np.isfinite(tile.soil[tile.days >= first]).any()]
    shares = np.array([share for _, share in tiles])
    sites = [np.argwhere(np.isfinite(tile.soil[tile.days >= first]).any(axis=0)) for tile, _ in tiles]
    cuts = -(-count // (_SITES_A_CUT * _ROWS_A_SITE))
    for done, which in enumerate(rng.choice(len(tiles), cuts, p=shares / shares.sum())):
        drawn.append(_cut(tiles[which][0], rng.choice(sites[which], _SITES_A_CUT), draw, card, rng))
        log.progress(done / cuts, "Preparing examples")
    return Examples(*(np.concatenate(values) for values in zip(*drawn, strict=True)))


def _cut(tile: Tile, cells: np.ndarray, draw: Draw, card: Card, rng: np.random.Generator) -> Examples:
    (rows, columns), first, vary = cells.T, draw.first, draw.vary
    days = slice(max(0, int(np.searchsorted(tile.days, first)) - _LONGEST_CUT), None)
    if vary:  # short histories too
        length = min(len(tile.days), int(rng.choice([150, 500, 1000, _LONGEST_CUT], p=[0.1, 0.2, 0.3, 0.4])))
        start = int(rng.integers(len(tile.days) - length + 1))
        days = slice(start, start + length)
    dates, values, latitude = tile.days[days], tile.soil[days, rows, columns], tile.latitude[rows, columns]
    weather = np.full_like(values, np.nan) if tile.air is None else tile.air[days, rows, columns]
    if vary and rng.random() < 0.3:
        values, weather, latitude = _elsewhere(values, weather, latitude, dates, rng)
    soil = Series.of(values)
    air = Series.of(np.where(rng.random(len(rows)) < 0.5, weather, np.nan))  # many inputs have no air

    everyday = np.arange(len(dates))
    change = soil.ahead(everyday, card.leads) - soil.filled[..., None]
    usable = (soil.age <= 3) & (soil.readings >= 10) & (dates >= first) & np.isfinite(change).any(axis=2)
    sites, at = rng.permutation(np.argwhere(usable))[: _SITES_A_CUT * _ROWS_A_SITE].T
    scale = soil.scale[sites, at, None]
    usual = np.sqrt((soil.scale**2 * usable).sum(axis=1) / np.maximum(usable.sum(axis=1), 1))

    ahead = Series.of(weather).ahead(everyday, card.leads)[sites, at]
    observed = rng.random(len(sites)) < 0.35
    ahead += np.where(observed[:, None], 0, forecast_noise(rng, (len(sites),)))
    starts, ends = (
        np.where(rng.random(len(sites)) < 0.2, rng.integers(card.leads, size=len(sites)), whole)
        for whole in (0, card.leads)
    )
    ahead[(np.arange(card.leads) < starts[:, None]) | (np.arange(card.leads) > ends[:, None])] = np.nan
    return Examples(
        site=site_features(soil, air, dates, latitude).rows[sites, at],
        modes=mode_inputs(soil, sites, at, card),
        guidance=guidance_inputs(ahead, soil, air, (sites, at), observed),
        change=change[sites, at] / scale,
        scale=scale,
        weight=((scale / usual[sites, None]) ** 2).astype(np.float32),
    )


def _elsewhere(
    soil: np.ndarray, air: np.ndarray, latitude: np.ndarray, dates: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The training data has no tropics and no single readings a day, so some synthetic ones are made:
    weaker seasons and weather on warm ground, and day-to-day noise."""
    seasons, weather = rng.uniform(0.1, 0.7, len(latitude)), rng.uniform(0.25, 0.8, len(latitude))
    level = rng.uniform(15, 28, len(latitude))

    def moved(values: np.ndarray) -> np.ndarray:
        fits = fit_seasons(Series.of(values).observed, dates, np.array([len(dates) - 1]))[0][:, 0]
        normal = harmonics(dates)[:, :3] @ fits[:, :3].T
        return np.where(
            np.isnan(normal), values, level + seasons * (normal - fits[:, 0]) + weather * (values - normal)
        )

    soil = moved(soil)
    noise = rng.standard_normal(soil.shape) * Series.of(soil).scale[:, -1]
    noise *= rng.uniform(-0.3, 0.7, len(latitude)).clip(0)
    return (soil + noise).astype(np.float32), moved(air).astype(np.float32), latitude * np.sqrt(seasons)
