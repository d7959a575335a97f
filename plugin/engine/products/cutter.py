"""Cuts a history into tiles, each with all that bears on its cells, so that tiling leaves no seams."""

import numpy as np

from ..core.grid import Window
from ..core.history import Cube, History, Source
from ..models.tile import Tile
from ..read.shapes import Area


def block_size(source: Source) -> int:
    """Cells to a side of a block of about 1°. Blocks count from the whole input's corner."""
    return max(1, round(1 / (source.degrees or 1)))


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
    def window_for(source: Source, area: Area, halo: int, reach: int) -> Window:
        """The cells to read: the area, its halo and whole blocks around it."""
        whole, size = Window.whole(source.shape), block_size(source) if reach else 1
        blocks = (
            area.window.grown(halo, whole)
            .in_blocks(size)
            .grown(reach + 1 if reach else 0, whole.in_blocks(size))
        )
        return Window(*(edge * size for edge in blocks)).grown(0, whole)

    def __init__(self, source: Source, history: History, area: Area, halo: int, reach: int) -> None:
        self._source, self._history, self._area = source, history, area
        self._halo, self._reach, self._size = halo, reach, block_size(source)
        if reach:
            self._blocks = History(
                history.days, self._coarse(history.soil), history.air and self._coarse(history.air)
            )
            self._block_latitude = block_means(source.lon_lat(history.soil.window)[1], self._size)

    def _coarse(self, cube: Cube) -> Cube:
        if self._size == 1:
            return cube
        slabs = (block_means(slab, self._size) for slab in cube.slabs())
        return Cube(cube.path.with_suffix(".blocks"), cube.window.in_blocks(self._size), slabs)

    def tile(self, core: Window) -> Tile:
        history = self._history
        window = core.grown(self._halo, history.soil.window)
        soil, inner = history.soil.read(window), core.within(window)
        has_data = np.isfinite(soil[(slice(None), *inner.slices)]).any(axis=0)
        wanted = self._area.inside[core.within(self._area.window).slices] & has_data
        air = history.air.read(window) if history.air else None
        around = self._around(core, wanted) if self._reach and wanted.any() else ()
        return Tile(history.days, soil, air, self._source.lon_lat(window)[1], inner, wanted, *around)

    def _around(self, core: Window, wanted: np.ndarray) -> tuple[Tile, np.ndarray]:
        blocks, limit = self._blocks, self._blocks.soil.window
        inner = core.in_blocks(self._size).grown(
            int(self._size > 1), limit
        )  # cells lean on the next block too
        window = inner.grown(self._reach, limit)
        air = blocks.air.read(window) if blocks.air else None
        latitude = self._block_latitude[window.within(limit).slices]
        tile = Tile(
            blocks.days,
            blocks.soil.read(window),
            air,
            latitude,
            inner.within(window),
            np.ones(inner.shape, bool),
        )
        centres = (np.argwhere(wanted) + np.array([core.top, core.left]) + 0.5) / self._size - 0.5
        return tile, (centres - (inner.top, inner.left)).T
