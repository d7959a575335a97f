"""Cuts a history into tiles, each with all that bears on its cells, so that tiling leaves no seams."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...common.errors import InputError
from ..core.history import History, Source
from ..core.places import Places
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.window import Area, Window
from ..models.tile import Tile


def load_history(
    source: Source, days: np.ndarray, windows: tuple[Window, Window], wanted: Collection[str], log: Log
) -> History:
    """Up to an issue date, with those of a card's inputs that are `wanted`.

    Soil and air fill the first window, which holds the surroundings, and the rest only the second.
    """
    (wide, own), issue = windows, days[-1]
    history = source.load(days, issue, wide, log, air="air" in wanted)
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


class Cutter:
    @staticmethod
    def window_for(places: Places, area: Area, halo: int, reach: int) -> Window:
        """The cells to read: the area, its halo and whole blocks around it."""
        whole, size = Window.whole(places.shape), block_size(places) if reach else 1
        blocks = area.window.grown(halo, whole).in_blocks(size)
        blocks = blocks.grown(reach + 1 if reach else 0, whole.in_blocks(size))
        return Window(*(edge * size for edge in blocks)).grown(0, whole)

    def __init__(self, places: Places, history: History, area: Area, halo: int, reach: int) -> None:
        self._places, self._history, self._area = places, history, area
        self._halo, self._reach, self._size = halo, reach, block_size(places)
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

    def tile(self, core: Window) -> Tile:
        history = self._history
        window = core.grown(self._halo, history.soil.window)
        soil, inner = history.soil.read(window), core.within(window)
        has_data = np.isfinite(soil[(slice(None), *inner.slices)]).any(axis=0)
        wanted = self._area.within(core) & has_data
        air, latitude = history.air.read(window) if history.air else None, self._latitude(window)
        tile = Tile(
            days=history.days,
            soil=soil,
            air=air,
            weather={name: cube.read(window) for name, cube in history.weather.items()},
            levels={cm: cube.read(window) for cm, cube in history.levels.items()},
            latitude=latitude,
            core=inner,
            wanted=wanted,
        )
        return self._with_blocks(tile, core) if self._reach and wanted.any() else tile

    def _with_blocks(self, tile: Tile, core: Window) -> Tile:
        history, limit = self._blocks, self._blocks.soil.window
        leaned_on = 1 if self._size > 1 else 0  # cells lean on the next block too
        inner = core.in_blocks(self._size).grown(leaned_on, limit)
        window = inner.grown(self._reach, limit)
        blocks = Tile(
            days=history.days,
            soil=history.soil.read(window),
            air=history.air.read(window) if history.air else None,
            latitude=self._block_latitude[window.within(limit).slices],
            core=inner.within(window),
            wanted=np.ones(inner.shape, bool),
        )
        centres = (np.argwhere(tile.wanted) + np.array([core.top, core.left]) + 0.5) / self._size - 0.5
        return replace(tile, blocks=blocks, in_blocks=(centres - (inner.top, inner.left)).T)
