"""NetCDF files and Zarr stores, in the old and new Climate Data Store forms and plain CF."""

from collections.abc import Hashable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from rasterio.crs import CRS

from ....common.errors import InputError
from ....common.quantities import standard_name
from ...core.grid import WGS84, Layout, lay_out
from .part import Part, damaged

_X, _Y = ("longitude", "lon", "x", "easting"), ("latitude", "lat", "y", "northing")
_TIMES = ("valid_time", "time", "date", "day")


def open_netcdf(path: Path, shown: str) -> list[Part]:
    try:
        engine = "zarr" if path.is_dir() else "netcdf4"
        data = xr.open_dataset(path, engine=engine, cache=False, decode_timedelta=False)
    except OSError as error:
        raise damaged(shown, error.strerror or error) from error
    except ValueError as error:
        raise InputError(f"The dates in {shown} cannot be read: {error}") from error
    if path.is_file():
        _check_classic_length(path, data, shown)
    x, y = _named(data, _X), _named(data, _Y)
    if x is None or y is None or data[x].ndim > 1 or (data[x].dims and data[x].dims == data[y].dims):
        raise InputError(f"{shown} has no regular grid of longitude and latitude. Export it on one.")
    variables = [v for v in data.data_vars.values() if {*data[x].dims, *data[y].dims} <= set(v.dims)]
    synthetic = "synthetic" in str(data.attrs.get("source", "")).lower()
    return [
        part
        for variable in variables
        if variable.dtype.kind in "fiu" and variable.ndim
        for part in _parts(variable, x, y, _layout(data, variable, x, y, shown), shown, synthetic)
    ]


def _named(data: xr.Dataset | xr.DataArray, names: tuple[str, ...]) -> Hashable | None:
    present = {str(name).lower(): name for name in data.coords}
    return next((present[name] for name in names if name in present), None)


def _check_classic_length(path: Path, data: xr.Dataset, shown: str) -> None:
    """The NetCDF library reads zeros past the end of a classic file, and says nothing."""
    from scipy.io import netcdf_file

    with path.open("rb") as file:
        signature = file.read(4)
    if signature in (b"CDF\x01", b"CDF\x02"):
        try:
            netcdf_file(path, mmap=True).close()
        except (ValueError, IndexError, TypeError) as error:
            raise damaged(shown, "it is shorter than its header says") from error
    elif signature == b"CDF\x05":
        stored = sum(v.size * np.dtype(v.encoding["dtype"]).itemsize for v in data.variables.values())
        if path.stat().st_size < stored:
            raise damaged(shown, "it is shorter than its header says")


def _layout(data: xr.Dataset, variable: xr.DataArray, x: Hashable, y: Hashable, shown: str) -> Layout:
    mapping = data.variables.get(variable.attrs.get("grid_mapping", "spatial_ref"))
    crs = WGS84
    if mapping is not None and str(x).lower() not in ("longitude", "lon"):
        import pyproj

        crs = CRS.from_wkt(pyproj.CRS.from_cf(mapping.attrs).to_wkt())
    dx, dy = (variable.attrs.get(f"GRIB_{axis}DirectionIncrementInDegrees") for axis in "ij")
    return lay_out(data[x].values, data[y].values, crs, (float(dx), float(dy)) if dx and dy else None, shown)


def _parts(
    variable: xr.DataArray, x: Hashable, y: Hashable, layout: Layout, shown: str, synthetic: bool
) -> list[Part]:
    """One part for each position on the axes other than time and space."""
    time = _named(variable, _TIMES)
    plane = {*variable[x].dims, *variable[y].dims}
    along = variable[time].dims[-1:] if time else ()
    extra = [dim for dim in variable.dims if dim not in plane and dim not in along]
    if extra:
        dim = extra[0]
        parts = []
        for i in range(variable.sizes[dim]):
            piece = variable.isel({dim: i})
            # Halves of `expver` and runs of a forecast join up again; depths and members are variables.
            if variable.sizes[dim] > 1 and dim != "expver" and not (time and dim in variable[time].dims):
                if not time and dim not in variable.coords:
                    return _parts(piece, x, y, layout, shown, synthetic)  # undated layers
                piece = piece.rename(f"{variable.name}[{dim}={piece[dim].values}]")
            parts += _parts(piece, x, y, layout, shown, synthetic)
        return parts

    times = _dates(variable[time], shown) if time else np.array(["NaT"], "datetime64[s]")
    expver = np.resize(variable.coords.get("expver", 1), len(times))
    return [
        Part(
            path=shown,
            name=standard_name(str(variable.name)),
            description=str(variable.attrs.get("long_name", "")),
            units=str(variable.attrs.get("units", "")),
            times=times,
            layout=layout,
            fetch=partial(_fetch, variable.variable, (along, variable[y].dims, variable[x].dims)),
            preliminary=np.isin(expver.astype(str), ("5", "0005")),
            synthetic=synthetic,
        )
    ]


def _dates(time: xr.DataArray, shown: str) -> np.ndarray:
    values = np.atleast_1d(time.values)
    if values.dtype.kind != "M":  # an integer such as 20240131, or another calendar's dates
        text = pd.Series(values).astype(str)
        values = pd.to_datetime(text.where(text.str.len() >= 8), errors="coerce", format="ISO8601").to_numpy()
        if time.dtype == object and np.isnat(values).any():
            raise InputError(
                f"{shown} uses a calendar with days that do not exist. Convert it to the standard one."
            )
    return (values + np.timedelta64(500, "ms")).astype("datetime64[s]")


def _fetch(
    variable: xr.Variable, dims: tuple[tuple[Hashable, ...], ...], at: np.ndarray, rows: slice, columns: slice
) -> np.ndarray:
    span = slice(at[0], at[-1] + 1)  # one long read is far quicker than many picks
    picks = {dim[0]: pick for dim, pick in zip(dims, (span, rows, columns), strict=True) if dim}
    values = variable.isel(picks).transpose(*picks).values
    values = values.reshape(-1, rows.stop - rows.start, columns.stop - columns.start)
    return values if len(values) == len(at) else values[at - at[0]]
