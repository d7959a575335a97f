"""Which cells are land. ERA5 and weather models give soil temperatures for the sea too."""

import numpy as np

from ....common.errors import InputError
from ....common.limits import MIN_HISTORY_DAYS
from ....common.quantities import AIR, ERA5_LEVELS, LAND_MASK
from ...core.grid import Grid
from ...core.progress import Log
from ...core.window import Window
from .coast import land_share, offshore
from .files import Variables
from .results import DAILY
from .stack import Stack

_FINE_DEGREES = 0.09  # smaller cells follow a coast better than the bundled mask does
_ERA5_DEGREES = 0.2  # from here up, ERA5's variables are not ERA5-Land's
_SAMPLE, _AT_ONCE = 4000, 100_000


def land_cells(variables: Variables, stack: Stack, log: Log) -> np.ndarray:
    """By the input's own mask, or else by the bundled one if the input has values over the sea."""
    for mask in sorted(variables.get(LAND_MASK, []), key=lambda part: part.times.min()):
        if not mask.order.grid.matches(stack.grid):
            raise InputError(
                f"The land-sea mask in {mask.path} is on another grid. Leave it out, or download both alike."
            )
        share = mask.read(np.array([mask.times.argmin()]), Window.whole(stack.grid.shape))[0]
        if np.isfinite(share).any():
            return share > (50 if mask.units == "%" else 0.5)
    first = stack.parts[0]
    if first.synthetic or first.result == DAILY or not len(valued := _over_the_sea(stack)):
        return np.ones(stack.grid.shape, bool)
    return _by_the_coast(stack.grid, valued, log)


def _over_the_sea(stack: Stack) -> np.ndarray:
    """The cells with values, if the sea's are among them. Only days before any issue date are looked at."""
    fills, grid = stack.fills, stack.grid
    filled = fills.until(stack.days[:MIN_HISTORY_DAYS][-1])
    judged = stack.parts[0].order.covered().ravel()
    if fills.empty is None or fills.empty[judged].mean() > 0.5:
        return np.empty(0, int)
    judged[filled.cells] = False
    cells = np.flatnonzero(judged)
    sample = cells[:: 1 + len(cells) // _SAMPLE]
    whole = not len(filled.cells) and not fills.empty[cells].any()
    like_era5 = whole and grid.degrees >= _ERA5_DEGREES and stack.name in (*ERA5_LEVELS, "skt", AIR)
    empty_at_sea = fills.empty[sample[offshore(grid, sample)]]
    unmasked = like_era5 or (len(empty_at_sea) and empty_at_sea.mean() < 0.1)
    return cells[~fills.empty[cells]] if unmasked else cells[:0]


def _by_the_coast(grid: Grid, cells: np.ndarray, log: Log) -> np.ndarray:
    pieces = np.array_split(cells, 1 + len(cells) // _AT_ONCE)
    fine = grid.degrees < _FINE_DEGREES
    share = np.concatenate([~offshore(grid, some) if fine else land_share(grid, some) for some in pieces])
    sea = share <= 0.5
    if sea.all():  # a small island, which has nothing better than these cells
        sea = (share == 0) & share.any()
        log.note("By the bundled land mask no cell of the input is mostly land. Its values may be the sea's.")
    if sea.any():
        log.note(
            f"The input has values over the sea and no land-sea mask (lsm), so {sea.sum():,} cell(s) were "
            "left empty by the bundled one, from Natural Earth."
        )
    land = np.ones(grid.shape, bool)
    land.flat[cells[sea]] = False
    return land
