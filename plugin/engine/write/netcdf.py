"""NetCDF results."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from ...jobs.description import Job
from ..core.netcdf_paths import to_write
from ..products.result import Result
from ..read.rasters.cf import MARK
from .output import Output
from .staging import growing


def _as_result(path: Path, data: xr.Dataset) -> xr.Dataset:
    data = data.assign_attrs({"Conventions": "CF-1.8", MARK: path.stem}).copy()
    for each in data.coords.values():
        days = {"units": "days since 1970-01-01", "dtype": "int32"} if each.dtype.kind == "M" else {}
        each.encoding = {"_FillValue": None} | days
    return data


def write_by_site(path: Path, data: xr.Dataset) -> None:
    """Chunk by chunk. Compression leaves next to nothing of the sea."""
    chunked = {"zlib": True, "complevel": 1, "shuffle": False}
    data = _as_result(path, data)
    for each in data.values():
        sizes = (1, 16, 16, 32, 32)["model" not in each.dims :]
        each.encoding |= chunked | {"chunksizes": tuple(map(min, each.shape, sizes))}
    usual = netCDF4.get_chunk_cache()
    netCDF4.set_chunk_cache(2**21)  # chunks are written whole, so the usual 64 MB a variable would be waste
    try:
        write_netcdf(path, data)
    finally:
        netCDF4.set_chunk_cache(*usual)


def write_netcdf(path: Path, data: xr.Dataset) -> None:
    import dask

    # In one thread, so that nothing runs on after a stop.
    with growing(path), to_write(path) as safe, dask.config.set(scheduler="synchronous"):
        data.to_netcdf(safe)


@dataclass
class _Land:
    """Writes only the chunks of places that have values. The others take no room, and read as NaN."""

    variable: netCDF4.Variable
    tile: tuple[int, ...]

    def __setitem__(self, at: tuple[slice, ...], values: np.ndarray) -> None:
        known = ~np.isnan(values).all(axis=(0, 1))
        cuts = [
            [slice(first, min(first + step, size)) for first in range(0, size, step)]
            for size, step in zip(known.shape, self.tile, strict=True)
        ]
        for part in product(*cuts):
            if known[part].any():
                place = (
                    slice(a.start + b.start, a.start + b.stop) for a, b in zip(at[2:], part, strict=True)
                )
                self.variable[(*at[:2], *place)] = values[(slice(None), slice(None), *part)]


def write_components(job: Job, result: Result, output: Output) -> None:
    """Not compressed: modes are close to noise, so that saves a fifth and takes long beside the sifting."""
    import dask.array

    path = output.folder / "components.nc"
    data = _as_result(path, result.data)
    most = (1, 32, 32) if "station_id" in data.dims else (1, 32, 8, 8)
    data.components.encoding["chunksizes"] = sizes = tuple(map(min, data.components.shape, most))
    with growing(path), to_write(path) as safe, netCDF4.Dataset(safe, "w") as file:
        data.dump_to_store(xr.backends.NetCDF4DataStore(file))  # all but the lazy values
        file["components"].set_var_chunk_cache(2**21)
        land = _Land(file["components"], sizes[2:])
        dask.array.store(data.components.data, land, lock=False, scheduler="synchronous")


def write(job: Job, result: Result, output: Output) -> None:
    write_netcdf(output.folder / job.files()[0], result.data)
