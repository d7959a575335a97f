"""Inputs that are pandas or xarray objects, and NetCDF files of stations, which are read as such."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from ...common.errors import InputError
from ...common.sources import is_table, is_zarr
from ..core.workspace import readable
from .rasters.cf import FILE, HOUR, ORIGIN, by_name
from .rasters.formats import is_netcdf, rasters_in
from .rasters.results import ESTIMATE
from .rasters.timeseries import holds_stations, is_time_series, open_stations, readings_of

_AXES = (("longitude", "X"), ("latitude", "Y"))


def source_name(source: Any) -> str:
    if isinstance(source, str):
        return readable(Path(source).name)
    return getattr(source, "attrs", {}).get(FILE) or f"the {type(source).__name__}"


def are_grids(sources: Sequence[Any]) -> bool:
    """Of many NetCDF files only the first is opened."""
    netcdf = [source for source in sources if isinstance(source, str) and is_netcdf(Path(source))]
    later = set(netcdf) - set(netcdf[:1])
    if len(kinds := {is_grid(each) for each in sources if not (isinstance(each, str) and each in later)}) > 1:
        raise InputError("The input mixes rasters and station tables. Run them one by one.")
    return kinds.pop()


def is_grid(source: Any) -> bool:
    if isinstance(source, str):
        return not is_table(Path(source)) and not _station_files(Path(source))
    if not isinstance(source, xr.Dataset | xr.DataArray | pd.DataFrame | pd.Series):
        raise InputError(f"A {type(source).__name__} is no input. Give a path, or xarray or pandas data.")
    if isinstance(source, pd.DataFrame | pd.Series) or "station_id" in source.coords:
        return False
    data = as_dataset(source, "soil")
    x, y = (by_name(data, one, data.dims) or by_name(data, other, data.dims) for one, other in _AXES)
    if x is None or y is None:
        return len(source.sizes) > 2 and not is_time_series(data)
    dims = {*data[x].dims, *data[y].dims}
    return len(dims) > 1 or not (is_time_series(data) or (dims and data[x].dims == data[y].dims))


def _station_files(path: Path) -> list[Path]:
    """The first file speaks for a folder."""
    paths = rasters_in(path) if path.is_dir() and not is_zarr(path) else [path]
    return paths if paths and paths[0].is_file() and is_netcdf(paths[0]) and holds_stations(paths[0]) else []


def station_data(sources: Sequence[Any]) -> Sequence[Any]:
    """The sources, with CF's time series as Datasets of a row a reading."""
    found: list[Any] = []
    for source in sources:
        if isinstance(source, str):
            found += [open_stations(path) for path in _station_files(Path(source))] or [source]
        elif isinstance(source, xr.Dataset | xr.DataArray) and is_time_series(
            data := as_dataset(source, "soil")
        ):
            found.append(readings_of(data, source_name(source)))
        else:
            found.append(source)
    return found


def as_dataset(data: xr.Dataset | xr.DataArray, unnamed: str) -> xr.Dataset:
    if not isinstance(data, xr.Dataset | xr.DataArray):
        raise InputError(f"A {type(data).__name__} cannot serve here. Give a path or xarray data.")
    return data if isinstance(data, xr.Dataset) else data.to_dataset(name=data.name or unnamed)


def as_frame(data: Any) -> tuple[pd.DataFrame, str]:
    """A copy with its index among its columns, and a legend of what xarray's attributes say of them."""
    legend = []
    if not isinstance(data, pd.DataFrame | pd.Series):
        data = as_dataset(data, "soil")
        if {"soil", "time"} <= set(data.variables) and HOUR in data.soil.attrs:
            data = data.assign_coords(time=data.time + pd.Timedelta(hours=data.soil.attrs[HOUR]))
        data = data.rename(
            {n: was for n, v in data.data_vars.items() if (was := v.attrs.get(ORIGIN)) in ("skt", ESTIMATE)}
        )
        for name, values in data.data_vars.items():
            instant = ", instant" if values.attrs.get(HOUR) == 0 else ""
            legend.append(
                f"{name}: {values.attrs.get('long_name', '')}{instant} ({values.attrs.get('units', '')})"
            )
        data = data.to_dataframe()
    frame = data.to_frame(data.name or "soil") if isinstance(data, pd.Series) else data
    if frame.columns.nlevels > 1:
        raise InputError("The DataFrame's columns have several levels. Pick one variable, or stack them.")
    if frame.index.names == [None] and frame.index.inferred_type.startswith("date"):
        frame = frame.rename_axis("date")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels).rename(columns=str), "\n".join(legend)
