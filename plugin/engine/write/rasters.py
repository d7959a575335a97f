"""GeoTIFF results."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from ..core.grid import Grid


def write_raster(
    path: Path,
    bands: np.ndarray,
    grid: Grid,
    descriptions: Sequence[str],
    units: str,
    *,
    synthetic: bool = False,
) -> None:
    # GDAL only warns when a write fails on closing, so the bytes go to disk through Python.
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            count=len(bands),
            height=grid.shape[0],
            width=grid.shape[1],
            dtype="float32",
            nodata=np.nan,
            crs=grid.crs,
            transform=grid.transform,
            compress="deflate",
            predictor=3,
            interleave="band",
            bigtiff="if_safer",
        ) as raster:
            raster.write(bands.astype(np.float32, copy=False))
            raster.colorinterp = [ColorInterp.undefined] * len(bands)  # or legends say "Gray"
            raster.descriptions = tuple(descriptions)
            raster.update_tags(**({"source": "synthetic"} if synthetic else {}))
            raster.units = (units,) * len(bands)
        path.write_bytes(memory.getbuffer())


def colour_range(values: np.ndarray, *, centre: float | None = None) -> tuple[float, float]:
    """One range for all bands, rounded outwards to numbers that read well in a legend."""
    if not np.isfinite(values).any():
        return 0.0, 1.0
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if centre is not None:
        reach = max(high - centre, centre - low)
        low, high = centre - reach, centre + reach
    step = 10.0 ** np.floor(np.log10(max(high - low, 1e-3 * max(abs(high), 1e-6)) / 3))
    low, high = np.floor(low / step) * step, np.ceil(high / step) * step
    return round(float(low), 12), round(float(max(high, low + step)), 12)
