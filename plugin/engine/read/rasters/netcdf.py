"""NetCDF files and Zarr stores, in the old and new Climate Data Store forms and plain CF."""

from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from rasterio.crs import CRS

from ....common.errors import InputError
from ....common.quantities import standard_name
from ...core.grid import WGS84
from ...core.workspace import Workspace
from ..memory import HOUR, ORIGIN, X_NAMES, Y_NAMES, coordinate
from .order import CellOrder, cell_order
from .part import Part, damaged

_TIMES = ("valid_time", "time", "date", "day")


def open_netcdf(path: Path, shown: str, workspace: Workspace) -> list[Part]:
    try:
        engine = "zarr" if path.is_dir() else "netcdf4"
        data = xr.open_dataset(path, engine=engine, cache=False, decode_timedelta=False)
        workspace.callback(data.close)
    except OSError as error:
        raise damaged(shown, error.strerror or error) from error
    except ValueError as error:
        raise InputError(f"The dates in {shown} cannot be read: {error}") from error
    if path.is_file():
        _check_classic_length(path, data, shown)
    return parts_of(data, shown)


class _Plane(NamedTuple):
    """What the parts of one variable share."""

    x: Hashable
    y: Hashable
    order: CellOrder
    shown: str
    synthetic: bool


def parts_of(data: xr.Dataset, shown: str) -> list[Part]:
    x, y = coordinate(data, X_NAMES), coordinate(data, Y_NAMES)
    if x is None or y is None or data[x].ndim > 1 or (data[x].dims and data[x].dims == data[y].dims):
        raise InputError(f"{shown} has no regular grid of longitude and latitude. Export it on one.")
    variables = [v for v in data.data_vars.values() if {*data[x].dims, *data[y].dims} <= set(v.dims)]
    synthetic = "synthetic" in str(data.attrs.get("source", "")).lower()
    numeric = [variable for variable in variables if variable.dtype.kind in "fiu" and variable.ndim]
    planes = [_Plane(x, y, _order(data, variable, x, y, shown), shown, synthetic) for variable in numeric]
    return [part for pair in zip(numeric, planes, strict=True) for part in _parts(*pair)]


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


def _order(data: xr.Dataset, variable: xr.DataArray, x: Hashable, y: Hashable, shown: str) -> CellOrder:
    named = (variable.encoding | variable.attrs).get("grid_mapping")
    mapping = data.variables.get(named or coordinate(data, ("crs",)) or "spatial_ref")
    crs = WGS84
    if mapping is not None and str(x).lower() not in ("longitude", "lon"):
        import pyproj

        crs = CRS.from_wkt(pyproj.CRS.from_cf(mapping.attrs).to_wkt())
    dx, dy = (variable.attrs.get(f"GRIB_{axis}DirectionIncrementInDegrees") for axis in "ij")
    return cell_order(
        data[x].values, data[y].values, crs, (float(dx), float(dy)) if dx and dy else None, shown
    )


def _parts(variable: xr.DataArray, plane: _Plane) -> list[Part]:
    """One part for each position on the axes other than time and space."""
    time, down, across = coordinate(variable, _TIMES), variable[plane.y].dims, variable[plane.x].dims
    along = variable[time].dims[-1:] if time else ()
    extra = [dim for dim in variable.dims if dim not in (*along, *down, *across)]
    if extra:
        dim = extra[0]
        parts = []
        for i in range(variable.sizes[dim]):
            piece = variable.isel({dim: i})
            # Halves of `expver` and runs of a forecast join up again; depths and members are variables.
            if variable.sizes[dim] > 1 and dim != "expver" and not (time and dim in variable[time].dims):
                if not time and dim not in variable.coords:
                    return _parts(piece, plane)  # undated layers
                piece = piece.rename(f"{variable.name}[{dim}={piece[dim].values}]")
            parts += _parts(piece, plane)
        return parts

    times = _dates(variable[time], plane.shown) if time else np.array(["NaT"], "datetime64[s]")
    expver = np.resize(variable.coords.get("expver", 1), len(times))
    facts = variable.attrs
    return [
        Part(
            path=plane.shown,
            name=standard_name(str(facts.get(ORIGIN, variable.name))),
            description=str(facts.get("long_name", "")),
            units=str(facts.get("units", "")),
            times=times + np.timedelta64(int(facts.get(HOUR, 0)), "h"),
            order=plane.order,
            fetch=partial(_fetch, variable.variable, (along, down, across)),
            preliminary=np.isin(expver.astype(str), ("5", "0005")),
            synthetic=plane.synthetic,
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
