"""Small inputs to train on, cut from whole records as users might bring them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from ...common.limits import MAX_LEADS
from ..core.guidance import Ahead
from ..core.window import Window
from ..models.seasons import fit_seasons, harmonics
from ..models.series import Series
from ..models.tile import Tile
from .synthetic_runs import synthetic_runs

_SITES_A_CUT, _LONGEST_CUT, _GUIDED_DAYS = 8, 7 * 365, 750
_ARCHIVE_SHARE = 0.35  # of the guided cuts, where there are real runs


class Archive(NamedTuple):
    """Real runs for some of a record's sites."""

    cells: np.ndarray  # (site, row or column)
    runs: Ahead


@dataclass
class Records:
    tile: Tile  # all sites of one input
    share: float = 1.0  # of the examples, against other records'
    archive: Archive | None = None


class Draw(NamedTuple):
    """About `size` examples issued from `first` on, whose outcomes are all known by `last`."""

    first: np.datetime64
    last: np.datetime64
    size: int
    vary: bool  # with short histories and other climates
    guided: float = 0.0  # the share of cuts with guidance


def _cells(record: Records, draw: Draw, *, real: bool, guided: bool) -> np.ndarray:
    """Those that can give examples; for real runs, as positions in the archive."""
    tile = record.tile
    days = (tile.days >= draw.first) & (tile.days <= draw.last)
    if guided and tile.air is None:
        return np.empty(0)
    if not real:
        return np.argwhere(np.isfinite(tile.soil[days]).any(axis=0))
    if record.archive is None:
        return np.empty(0)
    cells, runs = record.archive
    return np.flatnonzero(
        np.isfinite(tile.soil[days & np.isin(tile.days, runs.days)][:, cells[:, 0], cells[:, 1]]).any(axis=0)
    )


def cuts(records: Sequence[Records], draw: Draw, rng: np.random.Generator) -> Iterator[Tile]:
    """Without end; or none, if only guided ones are wanted and no record has air temperature."""
    kinds = {(False, False): 1 - draw.guided, (False, True): draw.guided * (1 - _ARCHIVE_SHARE)}
    kinds[True, True] = draw.guided * _ARCHIVE_SHARE
    choices, shares = [], []
    for (real, guided), share in kinds.items():
        found = [(record, _cells(record, draw, real=real, guided=guided)) for record in records if share]
        found = [(record, cells) for record, cells in found if len(cells)]
        choices += [(record, cells, real, guided) for record, cells in found]
        shares += [share * record.share / sum(each.share for each, _ in found) for record, _ in found]
    while choices:
        record, cells, real, guided = choices[rng.choice(len(choices), p=np.array(shares) / sum(shares))]
        chosen, runs = rng.choice(cells, _SITES_A_CUT), None
        if real and record.archive:
            chosen, runs = record.archive.cells[chosen], record.archive.runs.part(chosen)
        tile = _thinned(_cut(record.tile, chosen, draw, runs, rng), rng, draw.vary and not real)
        if guided:
            runs = (runs and _either_way(runs, tile, rng)) or synthetic_runs(
                tile, min(len(tile.days), _GUIDED_DAYS), rng
            )
            tile = replace(tile, guidance=runs and _as_brought(runs, tile, rng))
        # Many inputs have soil alone.
        has_air = rng.random((_SITES_A_CUT, 1)) < (0.8 if guided else 0.55)
        weather = {name: np.where(has_air, values, np.nan) for name, values in tile.weather.items()}
        air = None if tile.air is None else np.where(has_air, tile.air, np.nan)
        yield replace(tile, air=air, weather=weather, leads=MAX_LEADS)


def _cut(tile: Tile, cells: np.ndarray, draw: Draw, runs: Ahead | None, rng: np.random.Generator) -> Tile:
    rows, columns = cells.T
    first, last = (max(draw.first, runs.days[0]), min(draw.last, runs.days[-1])) if runs else draw[:2]
    low, end = np.searchsorted(tile.days, [first, last + 1]).tolist()
    length = _LONGEST_CUT
    if draw.vary:  # short histories too
        length = int(rng.choice([70, 150, 500, 1000, _LONGEST_CUT], p=[0.15, 0.1, 0.2, 0.25, 0.3]))
        end = min(end, int(rng.integers(low + min(length, 400, end - low), end + 100)))
    days = slice(max(0, end - length), end)

    def part(values: np.ndarray) -> np.ndarray:
        return values[days][:, rows, columns, None]

    return Tile(
        days=tile.days[days],
        soil=part(tile.soil),
        air=None if tile.air is None else part(tile.air),
        weather={name: part(values) for name, values in tile.weather.items()},
        levels={cm: part(values) for cm, values in tile.levels.items()},
        latitude=tile.latitude[rows, columns, None],
        core=Window.whole((len(rows), 1)),
        wanted=np.ones((len(rows), 1), bool),
    )


def _thinned(tile: Tile, rng: np.random.Generator, may_move: bool) -> Tile:
    """With only some of its weather and depths, or in another climate."""
    if may_move and rng.random() < 0.25:
        return _elsewhere(tile, rng)
    groups = [("tmax", "tmin"), ("rs",), ("precip",), ("snow",)]
    kept, some = (
        [name for group in groups if rng.random() < 0.7 for name in group],
        rng.choice([0, 0.5, 1, 1]),
    )
    weather = {name: values for name, values in tile.weather.items() if name in kept}
    levels = {cm: values for cm, values in tile.levels.items() if rng.random() < some}
    return replace(tile, weather=weather if rng.random() < 0.8 else {}, levels=levels)


def _elsewhere(tile: Tile, rng: np.random.Generator) -> Tile:
    """The training data has few tropics and no single readings a day, so some synthetic ones are made:
    weaker seasons and weather on warm ground, and day-to-day noise."""
    seasons, weather = rng.uniform(0.1, 0.7, _SITES_A_CUT), rng.uniform(0.25, 0.8, _SITES_A_CUT)
    level, dates = rng.uniform(15, 28, _SITES_A_CUT), tile.days

    def moved(values: np.ndarray) -> np.ndarray:
        fits = fit_seasons(Series.of(values).observed, dates, np.array([len(dates) - 1]))[0][:, 0]
        normal, values = harmonics(dates)[:, :3] @ fits[:, :3].T, values[..., 0]
        # Too short a cut has no normal, so its seasons weaken with its weather.
        normal = np.where(
            np.isnan(normal), np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0).clip(1), normal
        )
        mean = normal.mean(axis=0)
        return (level + seasons * (normal - mean) + weather * (values - normal)).astype(np.float32)[..., None]

    soil = moved(tile.soil)
    size = Series.of(soil).scale[:, -1] * rng.uniform(-0.3, 0.7, _SITES_A_CUT).clip(0)
    soil += (rng.standard_normal(soil.shape[:2]) * size)[..., None]
    air, latitude = None if tile.air is None else moved(tile.air), tile.latitude * np.sqrt(seasons)[:, None]
    return replace(tile, soil=soil, air=air, latitude=latitude, weather={}, levels={})


def _either_way(runs: Ahead, tile: Tile, rng: np.random.Generator) -> Ahead:
    """An archive may be too warm nearly everywhere, which says nothing of the next weather model."""
    _, ours, theirs = np.intersect1d(runs.days, tile.days, return_indices=True)
    offsets = runs.today["tmean"][:, ours] - tile.pick(cast("np.ndarray", tile.air))[theirs].T
    bias = np.nansum(offsets, axis=1) / (np.isfinite(offsets).sum(axis=1) + 1)
    shift = (bias * rng.choice([0, 0.5, 1.5, 2], len(bias))).astype(np.float32)[:, None]
    moved = [name for name in runs.weather if name.startswith("t")]
    return runs._replace(
        weather=runs.weather | {name: runs.weather[name] - shift[..., None] for name in moved},
        today=runs.today | {name: runs.today[name] - shift for name in moved},
    )


def _as_brought(runs: Ahead, tile: Tile, rng: np.random.Generator) -> Ahead:
    """On the tile's days; with fewer variables or days ahead, and often with no earlier runs."""
    runs = runs.part(days=slice(*np.searchsorted(runs.days, [tile.days[0], tile.days[-1] + 1])))
    names = [*runs.weather] if rng.random() < 0.7 else ["tmean"]
    leads, ends = np.arange(MAX_LEADS), rng.choice([3, 7, 10, 13, 15, 21], p=[0.05, 0.1, 0.15, 0.2, 0.3, 0.2])
    covered = (leads < ends) & (leads >= (rng.integers(1, 6) if rng.random() < 0.08 else 0))
    ahead = {name: np.where(covered, runs.weather[name], np.float32(np.nan)) for name in names}
    today, way = {name: runs.today[name] for name in names}, rng.random()
    if way < 0.3:  # one run
        today = {name: np.full_like(values, np.nan) for name, values in today.items()}
    elif way < 0.38 and tile.air is not None:  # appended to the measured days
        today = {name: np.full_like(values, np.nan) for name, values in today.items()}
        today["tmean"] = tile.pick(tile.air).T[:, -len(runs.days) :]
    return runs._replace(weather=ahead, today=today, has_runs=runs.has_runs and way >= 0.38)
