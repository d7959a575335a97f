"""Guidance stays on disk at its own cells or stations, and is carried to the input's a tile at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import InputError, hint
from ...common.limits import MAX_GUIDANCE_VALUES
from ..core.grid import Grid
from ..core.history import Opened
from ..core.places import NEAREST_STATION_KM, Places
from ..core.scratch import Cube
from ..core.sphere import nearest, on_sphere
from ..core.window import Window
from ..core.workspace import require_space

STRIP_CELLS = 200_000
# For a window of the input: over (neighbour, place), the guidance's own positions and their weights.
Links = Callable[[Window], tuple[np.ndarray, np.ndarray]]


def between_cells(grid: Grid, places: Places) -> Links:
    """Bilinear, between the centres of cells."""

    def links(window: Window) -> tuple[np.ndarray, np.ndarray]:
        position, size = (
            np.reshape(grid.position(*places.part(window).lon_lat()), (2, -1)),
            np.c_[grid.shape].T,
        )
        inside = ((position >= 0) & (position <= size)).all(axis=0)
        position = np.where(inside, position - 0.5, 0).clip(0, size - 1)
        low = position.astype(np.int64)
        ends, shares = (low, np.minimum(low + 1, size - 1)), (1 - (position - low), position - low)
        corners = [(down, across) for down in (0, 1) for across in (0, 1)]
        at = [ends[down][0] * grid.shape[1] + ends[across][1] for down, across in corners]
        return np.array(at), inside * np.array(
            [shares[down][0] * shares[across][1] for down, across in corners]
        )

    return links


def by_position(at: np.ndarray) -> Links:
    """`at` is the position of each of the input's stations, or -1."""
    return lambda window: (at[None, window.slices[0]], 1.0 * (at[None, window.slices[0]] >= 0))


def to_nearest(lon: np.ndarray, lat: np.ndarray, places: Places) -> Links:
    placed = np.flatnonzero(np.isfinite(lon + lat))
    stations = on_sphere(lon[placed], lat[placed])

    def links(window: Window) -> tuple[np.ndarray, np.ndarray]:
        points = on_sphere(*places.part(window).lon_lat())
        found = nearest(stations, np.nan_to_num(points))
        return placed[found.at[None, :, 0]], 1.0 * (found.gap[None] <= NEAREST_STATION_KM)

    return links


class Placing:
    """`needed` are the rising positions in the guidance that bear on the job's area."""

    def __init__(self, links: Links, opened: Opened) -> None:
        self.links, self.unreached, needed = links, 0, []
        self._scratch: Path = opened.source.scratch
        for strip in opened.area.window.pieces(STRIP_CELLS):
            at, weights = links(strip)
            needed.append(np.unique(at[weights > 0]))
            self.unreached += int((opened.area.within(strip).ravel() & ~weights.any(axis=0)).sum())
        self.needed = np.unique(np.concatenate(needed))

    def require_room(self, rows: int, drivers: int) -> None:
        if (size := rows * len(self.needed)) > MAX_GUIDANCE_VALUES:
            raise InputError(
                f"The guidance has {size:,} daily values over the area; the limit is "
                f"{MAX_GUIDANCE_VALUES:,}. Use fewer runs, or a smaller area{hint('area')}."
            )
        require_space(self._scratch, 4 * size * drivers)

    def stored(self, slabs: Iterable[np.ndarray] = ()) -> "Placed":
        """From slabs over (row, needed position)."""
        return Placed(Cube(self._scratch, Window.whole((len(self.needed), 1)), slabs), self)


@dataclass
class Placed:
    cube: Cube
    placing: Placing

    def read(self, window: Window, days: slice = slice(None)) -> np.ndarray:
        """As a cube on the input's places would give it. Neighbours with no value have no weight."""
        at, weights = self.placing.links(window)
        used, at = np.unique(np.searchsorted(self.placing.needed, at) * (weights > 0), return_inverse=True)
        picks: Any = (days, used, 0)
        values, at = self.cube.block(picks), at.reshape(weights.shape)
        known, values = np.isfinite(values), np.nan_to_num(values)
        total, weight = np.zeros((2, len(values), window.size), np.float32)
        for own, share in zip(at, weights.astype(np.float32), strict=True):
            total += values[:, own] * share
            weight += known[:, own] * share
        total /= np.where(weight > 1e-6, weight, np.nan)
        return total.reshape(-1, *window.shape)
