"""Weather on its way from elsewhere. It is read on blocks of about 1°, the scale that the network
learned it at, whatever the input's cell size."""

import numpy as np
from numba import njit

from ...common.limits import USUAL_LEADS
from .features import Feature, site_features
from .graph import Graph
from .series import Series
from .tile import Tile

CHANNELS = [
    *(Feature.CHANGE_0, Feature.CHANGE_1, Feature.CHANGE_2, Feature.CHANGE_3),
    *(Feature.MEAN_3, Feature.MEAN_7, Feature.MEAN_40, Feature.ANOMALY, Feature.SLOW_ANOMALY),
    *(Feature.SCALE, Feature.LEVEL, Feature.SEASON_COS, Feature.SEASON_SIN, Feature.HAS_AIR),
    *(Feature.QUICK_AIR_GAP, Feature.SLOW_AIR_GAP, Feature.AIR_CHANGE_0, Feature.AIR_CHANGE_1),
]
_WESTERLIES = (15, 30)  # latitudes between which the learned drift of weather comes to hold
_BATCH_ROWS = 20_000


def field_inputs(tile: Tile) -> np.ndarray:
    """(day, channel, row, column); the last channel marks the blocks that are known."""
    soil = tile.soil.reshape(len(tile.days), -1)
    land = np.flatnonzero(np.isfinite(soil).any(axis=0))
    inputs = np.zeros((len(tile.days), len(CHANNELS) + 1, soil.shape[1]), np.float16)
    for sites in np.array_split(land, 1 + len(land) * len(soil) // _BATCH_ROWS):
        series = Series.of(soil[:, sites])
        air = None if tile.air is None else Series.of(tile.air.reshape(soil.shape)[:, sites])
        rows = site_features(series, air, tile.days, tile.latitude.ravel()[sites]).rows
        known = series.ready()[..., None]
        inputs[:, :, sites] = np.concatenate([np.where(known, rows[..., CHANNELS], 0), known], 2).transpose(
            1, 2, 0
        )
    return inputs.reshape(*inputs.shape[:2], *tile.soil.shape[1:])


def block_shifts(graph: Graph, blocks: Tile) -> tuple[np.ndarray, np.ndarray]:
    """What the surroundings add to the scaled change, as (row, column, day, lead) over the blocks' core,
    and which blocks are known on each day."""
    if blocks.shared is None:
        return _block_shifts(graph, blocks)
    return blocks.shared.once((graph, blocks.days[0], blocks.days[-1]), lambda: _block_shifts(graph, blocks))


def _block_shifts(graph: Graph, blocks: Tile) -> tuple[np.ndarray, np.ndarray]:
    core, latitude = blocks.core.slices, blocks.latitude[blocks.core.slices]
    strength = np.interp(np.abs(latitude), _WESTERLIES, (0, 1)).astype(np.float32)
    shifts = np.zeros((*blocks.core.shape, len(blocks.days), USUAL_LEADS), np.float32)
    inputs = field_inputs(blocks)
    step = max(1, _BATCH_ROWS // 4 // inputs[0, 0].size)
    for way in (1, -1):  # southern weather is the mirror image of northern
        weight = np.where(latitude * way > 0, strength, 0)
        for first in range(0, len(inputs), step) if weight.any() else ():
            field = inputs[first : first + step, :, ::way].astype(np.float32)
            shift = graph.run(["shift"], field=field)[0][:, :, ::way][(..., *core)]
            shifts[:, :, first : first + step] += (shift * weight).transpose(2, 3, 0, 1)
    return shifts, inputs[(slice(None), -1, *core)].transpose(1, 2, 0).astype(np.float32, order="C")


@njit(cache=True, nogil=True, error_model="numpy")
def shifts_at(shifts: np.ndarray, known: np.ndarray, positions: np.ndarray, out: np.ndarray) -> None:
    """Fills the first leads of (site, day, lead), bilinear between known blocks so that their edges do not
    show. `positions` are each site's row and column, in blocks."""
    height, width, days = known.shape
    for site in range(len(out)):
        row, column = positions[site]
        north, west = int(np.floor(row)), int(np.floor(column))
        down, across = np.float32(row - north), np.float32(column - west)
        up, back = np.float32(1) - down, np.float32(1) - across
        top, bottom = np.uintp(max(north, 0)), np.uintp(min(north + 1, height - 1))
        left, right = np.uintp(max(west, 0)), np.uintp(min(west + 1, width - 1))
        for day in range(days):
            a, b = up * back * known[top, left, day], up * across * known[top, right, day]
            c, d = down * back * known[bottom, left, day], down * across * known[bottom, right, day]
            inverse = np.float32(1) / max(a + b + c + d, np.float32(1e-6))
            for lead in range(USUAL_LEADS):
                upper = a * shifts[top, left, day, lead] + b * shifts[top, right, day, lead]
                lower = c * shifts[bottom, left, day, lead] + d * shifts[bottom, right, day, lead]
                out[site, day, lead] = (upper + lower) * inverse
