"""The bundled land mask: Natural Earth's coasts at 1/40°, with lakes as land."""

from functools import cache

import numpy as np

from ....common.about import ROOT
from ...core.grid import Grid

MASK = ROOT / "resources" / "land.npz"
PIXELS_A_DEGREE = 40  # so that the edges of ERA5's and ERA5-Land's cells fall between pixels
_OFFSHORE_DEGREES = 0.1  # more than any coast of the mask is off by


@cache
def _bits() -> np.ndarray:
    with np.load(MASK) as archive:
        return archive["bits"]


def land_share(grid: Grid, cells: np.ndarray, *, margin: float = 0, points: int = 5) -> np.ndarray:
    """Of cells given by their flat positions, each widened by `margin` degrees."""
    lon, lat = grid.centres(*np.divmod(cells, grid.shape[1]))
    height = grid.degrees
    width = height * grid.dx / grid.dy / (1 if grid.crs.is_geographic else np.cos(np.radians(lat)))
    steps, bits = (np.arange(points) + 0.5) / points - 0.5, _bits()
    starts = [
        ((90 - lat + step * (height + 2 * margin)) * PIXELS_A_DEGREE).astype(int).clip(0, len(bits) - 1)
        * bits.shape[1]
        for step in steps
    ]
    count = np.zeros(len(cells), np.uint8)
    for step in steps:
        columns = ((lon + 540 + step * (width + 2 * margin)) * PIXELS_A_DEGREE).astype(int)
        byte, bit = np.divmod(columns % (360 * PIXELS_A_DEGREE), 8)
        shift = (7 - bit).astype(np.uint8)
        for start in starts:
            count += bits.take(start + byte) >> shift & 1
    return count / points**2


def offshore(grid: Grid, cells: np.ndarray) -> np.ndarray:
    """Which cells are sea beyond doubt."""
    return land_share(grid, cells, margin=_OFFSHORE_DEGREES, points=9) == 0
