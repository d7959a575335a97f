"""Inputs that are pandas or xarray objects, not files."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from ...common.errors import InputError
from ...common.sources import is_table
from ..core.workspace import readable

X_NAMES, Y_NAMES = ("longitude", "lon", "x", "easting"), ("latitude", "lat", "y", "northing")
# On a variable of `soilcast.read`: what its input called it, and the hour of a lone reading a day.
ORIGIN, HOUR = "soilcast_origin", "soilcast_hour"


def source_name(source: Any) -> str:
    return readable(Path(source).name) if isinstance(source, str) else f"the {type(source).__name__}"


def coordinate(data: xr.Dataset | xr.DataArray, names: tuple[str, ...]) -> Hashable | None:
    present = {str(name).lower(): name for name in data.coords}
    return next((present[name] for name in names if name in present), None)


def are_grids(sources: Sequence[Any]) -> bool:
    if len(kinds := set(map(is_grid, sources))) > 1:
        raise InputError("The input mixes rasters and station tables. Run them one by one.")
    return kinds.pop()


def is_grid(source: Any) -> bool:
    if isinstance(source, str):
        return not is_table(Path(source))
    if not isinstance(source, xr.Dataset | xr.DataArray | pd.DataFrame | pd.Series):
        raise InputError(f"A {type(source).__name__} is no input. Give a path, or xarray or pandas data.")
    if isinstance(source, pd.DataFrame | pd.Series) or "station_id" in source.coords:
        return False
    x, y = coordinate(source, X_NAMES), coordinate(source, Y_NAMES)
    if x is None or y is None:
        return len(source.sizes) > 2
    return source[x].ndim != 1 or source[x].dims != source[y].dims


def station_data(sources: Sequence[Any]) -> Sequence[Any]:
    """The sources, with each NetCDF file of stations opened as a Dataset."""
    return sources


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
        data = data.rename({n: "skt" for n, v in data.data_vars.items() if v.attrs.get(ORIGIN) == "skt"})
        for name, values in data.data_vars.items():
            legend.append(f"{name}: {values.attrs.get('long_name', '')} ({values.attrs.get('units', '')})")
        data = data.to_dataframe()
    frame = data.to_frame(data.name or "soil") if isinstance(data, pd.Series) else data
    if frame.columns.nlevels > 1:
        raise InputError("The DataFrame's columns have several levels. Pick one variable, or stack them.")
    if frame.index.names == [None] and frame.index.inferred_type.startswith("date"):
        frame = frame.rename_axis("date")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels).rename(columns=str), "\n".join(legend)
