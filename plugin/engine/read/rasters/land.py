"""Which cells are land. ERA5 and weather models give soil temperatures for the sea too."""

import numpy as np

from ....common.errors import InputError
from ....common.limits import MIN_HISTORY_DAYS
from ....common.quantities import AIR, ERA5_LEVELS, LAND_MASK
from ...core.progress import Log
from ...core.window import Window
from .coast import land_share, offshore
from .files import Variables
from .results import DAILY
from .stack import Stack

_FINE_DEGREES = 0.09  # smaller cells follow a coast better than the bundled mask does
_ERA5_DEGREES = 0.2  # from here up, ERA5's variables are not ERA5-Land's
_COARSEST_DEGREES = 3.0  # as in climate models; larger cells are points that lie far apart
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
            return share > (50 if mask.units in ("%", "percent") or np.nanmax(share) == 100 else 0.5)
    first = stack.parts[0]
    if first.synthetic or first.result == DAILY or (valued := _with_the_sea(stack)) is None:
        return np.ones(stack.grid.shape, bool)
    return ~_sea(stack, valued, log)


def _with_the_sea(stack: Stack) -> np.ndarray | None:
    """The cells with values, if the sea's are among them. Only days before any issue date are looked at."""
    filled, empty, grid = stack.fills.until(stack.days[:MIN_HISTORY_DAYS][-1]), stack.fills.empty, stack.grid
    judged = stack.parts[0].order.covered()
    if empty is None or grid.degrees > _COARSEST_DEGREES or (empty & judged).sum() > judged.sum() / 2:
        return None
    whole = not len(filled.cells) and not (empty & judged).any()
    if not (whole and grid.degrees >= _ERA5_DEGREES and stack.name in (*ERA5_LEVELS, "skt", AIR)):
        judged.flat[filled.cells] = False
        sample = np.linspace(0, judged.size - 1, min(judged.size, _SAMPLE)).astype(int)
        at_sea = sample[judged.flat[sample] & offshore(grid, sample)]
        if not len(at_sea) or empty.flat[at_sea].mean() > 0.1:
            return None
    return judged & ~empty


def _sea(stack: Stack, valued: np.ndarray, log: Log) -> np.ndarray:
    grid = stack.grid
    sea, coastal = np.zeros((2, *grid.shape), bool)
    for first in range(0, valued.size, _AT_ONCE):
        cells = first + np.flatnonzero(valued.flat[first : first + _AT_ONCE])
        share = ~offshore(grid, cells) if grid.degrees < _FINE_DEGREES else land_share(grid, cells)
        sea.flat[cells], coastal.flat[cells] = share <= 0.5, share > 0
    if np.array_equal(sea, valued):  # a small island, which has nothing better than these cells
        sea &= ~coastal & coastal.any()
        log.note("By the bundled land mask no cell of the input is mostly land. Its values may be the sea's.")
    if sea.any():
        log.note(
            f"The input has values over the sea and no land-sea mask (lsm), so {sea.sum():,} cell(s) were "
            "left empty by the bundled one, from Natural Earth."
        )
    return sea
