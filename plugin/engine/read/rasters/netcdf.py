"""NetCDF files, Zarr stores and Datasets, in CF's and the Climate Data Store's forms."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from ....common.errors import InputError
from ...core.workspace import Workspace
from .cf import HOUR, ORIGIN, attribute, bounds_of
from .depths import depth_coordinate, depths_of, ecmwf_level, layer_numbers
from .names import depth_of, known_name
from .order import not_placed
from .part import Part, damaged
from .periods import NO_TIME, Timing
from .plane import Dims, Plane, plane_of
from .results import ESTIMATE, MARK, OwnResultError, dataset_kind
from .times import time_of, timing_of, with_valid_time
from .wrf import is_wrf, wrf_as_cf


def open_dataset(path: Path, shown: str) -> xr.Dataset:
    try:
        engine = "zarr" if path.is_dir() else "netcdf4"
        # WRF's count of minutes is not always a valid time, and its `Times` says the same.
        data = xr.open_dataset(
            path, engine=engine, cache=False, decode_timedelta=False, drop_variables="XTIME"
        )
    except OSError as error:
        raise damaged(shown, error.strerror or error) from error
    except ValueError as error:
        raise InputError(f"The dates in {shown} cannot be read: {error}") from error
    return data


def open_netcdf(path: Path, shown: str, workspace: Workspace) -> list[Part]:
    data = workspace.enter_context(open_dataset(path, shown))
    check_length(path, data, shown)
    return parts_of(data, shown)


def check_length(path: Path, data: xr.Dataset, shown: str) -> None:
    """The NetCDF library reads zeros past the end of a classic file, and says nothing."""
    from scipy.io import netcdf_file

    if path.is_dir():
        return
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


def parts_of(data: xr.Dataset, shown: str) -> list[Part]:
    if (kind := dataset_kind(data)) not in (None, ESTIMATE):
        raise OwnResultError(shown)
    data = data[[ESTIMATE]] if kind else wrf_as_cf(data, shown) if is_wrf(data) else with_valid_time(data)
    bounds = {ends.name for name in data.coords if (ends := bounds_of(data, name)) is not None}
    planes: dict[tuple[Dims, str], Plane | None] = {}
    parts: list[Part] = []
    for name, variable in data.data_vars.variables.items():
        if variable.dtype.kind not in "fiu" or not variable.ndim or name in bounds:
            continue
        time = time_of(data, variable.dims)
        space = tuple(dim for dim in variable.dims if time is None or dim not in data[time].dims)
        if (key := (space, attribute(variable, "grid_mapping"))) not in planes:
            planes[key] = plane_of(data, variable, space, shown)
        if plane := planes[key]:
            parts += _parts(data, name, time, plane, shown)
    if not any(planes.values()):
        raise not_placed(shown)
    synthetic = "synthetic" in str(data.attrs.get("source", "")).lower()
    return [replace(part, synthetic=synthetic, result=part.result or kind) for part in parts]


def _parts(
    data: xr.Dataset, name: Hashable, time: Hashable | None, plane: Plane, shown: str
) -> Iterator[Part]:
    """One part for each position on the axes other than time and space."""
    variable, stamps = data[name], xr.Variable((), NO_TIME)
    timing = Timing(stamps.values)
    if time is not None:
        timing = timing_of(data, name, time, shown)
        stamps = xr.Variable(data[time].dims, timing.times.reshape(data[time].shape))
    along = stamps.dims[-1:]
    extra = [dim for dim in variable.dims if dim not in (*along, *plane.down, *plane.across)]
    facts = [attribute(variable, key) for key in ("long_name", "standard_name", "description", "level")]
    description = " ".join(dict.fromkeys(fact for fact in facts if fact not in ("", "unknown")))
    # Halves of `expver` and runs of a forecast join up again; depths and members are variables.
    apart = [dim for dim in extra if variable.sizes[dim] > 1 and dim != "expver" and dim not in stamps.dims]
    undated = [dim for dim in apart if time is None and dim not in variable.coords]
    vertical = next(filter(None, (depth_coordinate(data, dims) for dims in (*zip(extra), ()))), None)
    depths = depths_of(data, vertical) if vertical else [None]
    layers = layer_numbers(data, apart[0]) if len(apart) == 1 else None
    for position in np.ndindex(*(1 if dim in undated else variable.sizes[dim] for dim in extra)):
        at = dict(zip(extra, position, strict=True))
        piece = variable.isel(at)
        own = known_name(str(variable.attrs.get(ORIGIN, name)))
        label = ecmwf_level(piece, data.attrs.get("GRIB_centre")) or own + "".join(
            f"[{dim}={data[dim].values[at[dim]]!s}]" for dim in apart if dim not in undated
        )
        depth = depths[at[data[vertical].dims[0]] if len(depths) > 1 else 0]
        numbered = re.search(r"(?:layer|level)[ _]?(\d+)", description, re.I)
        times = np.atleast_1d(stamps.isel(at, missing_dims="ignore").values).astype("datetime64[s]")
        expver = np.resize(piece.coords.get("expver", 1), len(times))
        part = Part(
            path=shown,
            name=label,
            description=description,
            units=attribute(variable, "units"),
            times=times + np.timedelta64(int(variable.attrs.get(HOUR, 0)), "h"),
            statistic=timing.statistic,
            period=timing.period,
            order=plane.order,
            fetch=partial(_fetch, piece.variable, (along, plane.down, plane.across)),
            depth=depth_of(label, "") if label.startswith("stl") else depth or depth_of(own, description),
            layer=layers[at[apart[0]]] if layers else numbered and int(numbered[1]),
            preliminary=np.isin(expver.astype(str), ("5", "0005")),
            result=variable.attrs.get(MARK),
        )
        yield _dated(part)


def _dated(part: Part) -> Part:
    known = ~np.isnat(part.times)
    if known.all() or not known.any():
        return part
    note = (
        "Times that are not in our calendar, such as 30 February, or stand for part of a day were left out."
    )
    return replace(part.only(np.flatnonzero(known)), notes=(note,))


def _fetch(
    variable: xr.Variable, dims: tuple[Dims, ...], at: np.ndarray, rows: slice, columns: slice
) -> np.ndarray:
    span = slice(at[0], at[-1] + 1)  # one long read is far quicker than many picks
    picks = {dim[0]: pick for dim, pick in zip(dims, (span, rows, columns), strict=True) if dim}
    values = variable.isel(picks).transpose(*picks).values
    values = values.reshape(-1, rows.stop - rows.start, columns.stop - columns.start)
    return values if len(values) == len(at) else values[at - at[0]]
