"""Cuts a history into tiles, each with all that bears on its cells, so that tiling leaves no seams."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import InputError
from ..core.history import History, Source
from ..core.parallel import Shared
from ..core.places import Places
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.window import Area, Window
from ..models.tile import Tile


def load_window(source: Source, days: np.ndarray, window: Window, log: Log, *, air: bool) -> History:
    """Up to an issue date. Where `window` passes a global grid's edge, soil and air go on at the other."""
    parts = window.laps(source.places.shape[1])
    own = 1 if window.left < 0 else 0
    loaded = [
        source.load(days, days[-1], at, log if n == own else Log(), air=air) for n, at in enumerate(parts)
    ]
    if len(parts) == 1:
        return loaded[0]
    soil, airs = _joined([each.soil for each in loaded], window), [each.air for each in loaded if each.air]
    return replace(loaded[own], soil=soil, air=_joined(airs, window) if airs else None)


def _joined(cubes: list[Cube], window: Window) -> Cube:
    step = min(cube.slab_days for cube in cubes)
    spans = (slice(first, first + step) for first in range(0, cubes[0].shape[0], step))
    slabs = (np.concatenate([cube.read(cube.window, span) for cube in cubes], axis=2) for span in spans)
    return Cube(cubes[0].scratch, window, slabs)


def load_history(
    source: Source, days: np.ndarray, windows: tuple[Window, Window], wanted: Collection[str], log: Log
) -> History:
    """Up to an issue date, with those of a card's inputs that are `wanted`.

    Soil and air fill the first window, which holds the surroundings, and the rest only the second.
    """
    (wide, own), issue = windows, days[-1]
    history = load_window(source, days, wide, log, air="air" in wanted)
    if "weather" in wanted:
        history.weather = source.weather(days, issue, own, Log())
    if "depths" in wanted and (depth := source.quantity(issue).depth):
        for cm, level in source.levels().items():
            if below := cm - sum(depth) / 2:
                with suppress(InputError):  # the job is not about that depth, and can do without it
                    history.levels[below] = level.load(days, issue, own, Log()).soil
    return history


def block_size(places: Places) -> int:
    """Cells to a side of a block of about 1°. Blocks count from the whole input's corner."""
    return max(1, round(1 / (places.degrees or 1)))


def block_means(values: np.ndarray, size: int) -> np.ndarray:
    """Over the last two axes, leaving NaN out."""
    starts = [np.arange(0, length, size) for length in values.shape[-2:]]
    known = np.isfinite(values)
    total, count = (
        np.add.reduceat(np.add.reduceat(cells, starts[1], axis=-1, dtype=np.float64), starts[0], axis=-2)
        for cells in (np.where(known, values, 0), known)
    )
    return (total / np.where(count, count, np.nan)).astype(np.float32)


def _endless(window: Window) -> Window:
    """Its rows, round and round the globe."""
    return window._replace(left=-(2**40), right=2**40)


class Patch(NamedTuple):
    """Neighbouring tiles, whose surroundings are nearly the same and so are worked out once."""

    window: Window
    shared: Shared | None = None


class Cutter:
    @staticmethod
    def window_for(places: Places, area: Area, halo: int, reach: int) -> Window:
        """The cells to read: the area, its halo and whole blocks around it, even across 180°."""
        whole, size = Window.whole(places.shape), block_size(places) if reach else 1
        limit = _endless(whole) if places.wraps else whole
        blocks = area.window.grown(halo, limit).in_blocks(size)
        blocks = blocks.grown(reach + 1 if reach else 0, limit.in_blocks(size))
        window = Window(*(edge * size for edge in blocks)).grown(0, limit)
        # Past a last block that is cut short, blocks could not count from the input's corner.
        uneven = whole.right % size and len(window.laps(whole.right)) > 1
        return (
            window._replace(left=0, right=whole.right) if uneven or window.shape[1] >= whole.right else window
        )

    def __init__(self, places: Places, history: History, area: Area, halo: int, reach: int) -> None:
        self._places, self._history, self._area = places, history, area
        self._halo, self._reach, self._size = halo, reach, block_size(places)
        self._wraps = places.wraps and history.soil.window.shape[1] == places.shape[1]
        if reach:
            self._blocks = History(
                history.days, self._coarse(history.soil), history.air and self._coarse(history.air)
            )
            self._block_latitude = block_means(self._latitude(history.soil.window), self._size)

    def _latitude(self, window: Window) -> np.ndarray:
        return self._places.part(window).lon_lat()[1]

    def _coarse(self, cube: Cube) -> Cube:
        if self._size == 1:
            return cube
        slabs = (block_means(slab, self._size) for slab in cube.slabs())
        return Cube(cube.scratch, cube.window.in_blocks(self._size), slabs)

    def _limit(self, cube: Cube) -> Window:
        return _endless(cube.window) if self._wraps else cube.window

    def _read(self, cube: Cube, window: Window) -> np.ndarray:
        parts = [*map(cube.read, window.laps(cube.window.right) if self._wraps else [window])]
        return np.concatenate(parts, axis=2) if len(parts) > 1 else parts[0]

    def tile(self, core: Window, patch: Patch | None = None) -> Tile:
        history = self._history
        window = core.grown(self._halo, self._limit(history.soil))
        soil, inner = self._read(history.soil, window), core.within(window)
        has_data = np.isfinite(soil[(slice(None), *inner.slices)]).any(axis=0)
        wanted = self._area.within(core) & has_data
        halo = (0, 0), (inner.top, window.bottom - core.bottom), (inner.left, window.right - core.right)

        def own(cubes: dict[Any, Cube]) -> dict[Any, np.ndarray]:
            """No model reads these of a neighbour."""
            return {key: np.pad(cube.read(core), halo, constant_values=np.nan) for key, cube in cubes.items()}

        tile = Tile(
            days=history.days,
            soil=soil,
            air=self._read(history.air, window) if history.air else None,
            weather=own(history.weather),
            levels=own(history.levels),
            latitude=self._latitude(window),
            core=inner,
            wanted=wanted,
        )
        return self._with_blocks(tile, core, patch or Patch(core)) if self._reach and wanted.any() else tile

    def _with_blocks(self, tile: Tile, core: Window, patch: Patch) -> Tile:
        history, limit = self._blocks, self._limit(self._blocks.soil)
        leaned_on = 1 if self._size > 1 else 0  # cells lean on the next block too
        inner = patch.window.in_blocks(self._size).grown(leaned_on, limit)
        window = inner.grown(self._reach, limit)
        top, bottom, left, right = window.within(history.soil.window)
        blocks = Tile(
            days=history.days,
            soil=self._read(history.soil, window),
            air=self._read(history.air, window) if history.air else None,
            latitude=self._block_latitude[top:bottom].take(range(left, right), axis=1, mode="wrap"),
            core=inner.within(window),
            wanted=np.ones(inner.shape, bool),
            shared=patch.shared,
        )
        centres = (np.argwhere(tile.wanted) + np.array([core.top, core.left]) + 0.5) / self._size - 0.5
        return replace(tile, blocks=blocks, in_blocks=np.ascontiguousarray(centres - (inner.top, inner.left)))
