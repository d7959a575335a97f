"""GeoTIFF results."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from ...jobs.description import Job
from ..core.grid import Grid
from ..products.result import Result
from ..read.rasters.cf import MARK
from .output import Output


class Bands(NamedTuple):
    values: np.ndarray
    descriptions: Sequence[str]
    units: str


def write_raster(path: Path, bands: Bands, grid: Grid, **tags: str) -> None:
    count = len(bands.values)
    # GDAL only warns when a write fails on closing, so the bytes go to disk through Python.
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            count=count,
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
            raster.write(bands.values.astype(np.float32, copy=False))
            raster.colorinterp = [ColorInterp.undefined] * count  # or legends say "Gray"
            raster.descriptions = tuple(bands.descriptions)
            raster.update_tags(**tags, **{MARK: path.stem})
            raster.units = (bands.units,) * count
        path.write_bytes(memory.getbuffer())


def write_stack(job: Job, result: Result, output: Output) -> None:
    data = result.data
    descriptions = [
        f"{hour}_{name}" for name in data for hour in data.time.to_numpy().astype("datetime64[h]")
    ]
    bands = Bands(np.concatenate(list(data.values())), descriptions, "degC")
    write_raster(output.folder / "stack.tif", bands, result.places, **data.attrs)
