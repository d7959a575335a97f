"""Heights from the user's terrain rasters."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from rasterio.warp import Resampling, reproject

from ...common.errors import InputError, hint
from ..core.grid import Grid
from ..core.workspace import openable

_LOWEST, _HIGHEST = -450, 8900  # m; codes for no data lie outside


def terrain_heights(sources: Sequence[object], grid: Grid) -> np.ndarray:
    """The mean height of each cell, from any number of tiles; NaN where they have none."""
    heights = np.full(grid.shape, np.nan, np.float32)
    for source in sources:
        if not isinstance(source, str) or not Path(source).is_file():
            raise InputError(f"The terrain must be raster files, such as GeoTIFF{hint('terrain')}.")
        own = np.full_like(heights, np.nan)
        try:
            with rasterio.open(openable(Path(source))) as raster:
                if not raster.count or raster.crs is None:
                    raise InputError(f"{Path(source).name} is no terrain: it needs a band and a CRS.")
                place = {"dst_transform": grid.transform, "dst_crs": grid.crs, "dst_nodata": np.nan}
                reproject(rasterio.band(raster, 1), own, resampling=Resampling.average, **place)
                own = own * raster.scales[0] + raster.offsets[0]
        except RasterioError as error:
            raise InputError(f"{Path(source).name} cannot be read as terrain ({error}).") from error
        heights = np.where((own > _LOWEST) & (own < _HIGHEST), own, heights)
    return heights
