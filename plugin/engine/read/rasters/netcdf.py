"""NetCDF files, Zarr stores and Datasets, in CF's and the Climate Data Store's forms."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import xarray as xr

from ....common.errors import InputError
from ....common.quantities import ERA5_LEVELS, LAND_MASK
from ...core.netcdf_paths import to_read
from ...core.workspace import Workspace
from .cf import BLEND, CREDITED, HOUR, MARK, ORIGIN, ZONE, attribute, bounds_of
from .depths import layers_of
from .formats import signature
from .names import depth_in, depth_of, known_name
from .order import not_placed
from .part import Part, damaged
from .periods import NO_TIME, Timing
from .plane import Dims, plane_of
from .results import ERROR, ESTIMATE, OwnResultError, dataset_kind
from .times import Clock, issued_over, time_of, with_valid_time
from .wrf import is_wrf, wrf_as_cf

_LAND = ("land_binary_mask", "land_area_fraction")  # CF's standard names


def open_dataset(path: Path, shown: str) -> xr.Dataset:
    try:
        engine = "zarr" if path.is_dir() else "netcdf4"
        # WRF's count of minutes does not always start from a date.
        return xr.open_dataset(
            to_read(path), engine=engine, cache=False, decode_timedelta=False, decode_times={"XTIME": False}
        )
    except OSError as error:
        raise damaged(shown, error.strerror or error) from error
    except ValueError as error:
        raise InputError(f"The dates in {shown} cannot be read: {error}") from error


def open_netcdf(path: Path, shown: str, workspace: Workspace) -> list[Part]:
    data = workspace.enter_context(open_dataset(path, shown))
    check_length(path, data, shown)
    return parts_of(data, shown)


def check_length(path: Path, data: xr.Dataset, shown: str) -> None:
    """The NetCDF library reads zeros past the end of a classic file, and says nothing."""
    start = signature(path)[:4] if path.is_file() else b""
    if start in (b"CDF\x01", b"CDF\x02"):
        from scipy.io import netcdf_file

        try:
            netcdf_file(path, mmap=True).close()
        except (ValueError, IndexError, TypeError) as error:
            raise damaged(shown, "it is shorter than its header says") from error
    elif start == b"CDF\x05":
        stored = sum(v.size * np.dtype(v.encoding["dtype"]).itemsize for v in data.variables.values())
        if path.stat().st_size < stored:
            raise damaged(shown, "it is shorter than its header says")


def parts_of(data: xr.Dataset, shown: str) -> list[Part]:
    if (kind := dataset_kind(data)) not in (None, ESTIMATE):
        raise OwnResultError(shown)
    data = data.drop_vars(["lower", "upper", "outside"], errors="ignore") if kind else data
    data = wrf_as_cf(data, shown) if is_wrf(data) else with_valid_time(data)
    bounds = {ends.name for name in data.coords if (ends := bounds_of(data, name)) is not None}
    alike: dict[tuple[Dims, str, str], list[Hashable]] = defaultdict(list)
    for name, variable in data.data_vars.variables.items():
        if variable.dtype.kind in "fiu" and variable.ndim and name not in bounds:
            alike[
                variable.dims, attribute(variable, "grid_mapping"), attribute(variable, "coordinates")
            ].append(name)
    parts = [part for names in alike.values() for part in _parts(data, names, kind, shown)]
    if not parts:
        raise not_placed(shown)
    return parts


def _parts(data: xr.Dataset, names: list[Hashable], kind: str | None, shown: str) -> Iterator[Part]:
    """Of variables with the same axes: a part for each position on those other than time and space."""
    dims = data.variables[names[0]].dims
    clock = None if (time := time_of(data, dims)) is None else Clock(data, time, shown)
    timed = clock.dims if clock else ()
    if not (
        plane := plane_of(data, data.variables[names[0]], tuple(d for d in dims if d not in timed), shown)
    ):
        return
    kept = (timed[-1:], plane.down, plane.across)
    extra = [dim for dim in dims if dim not in sum(kept, ())]
    layers = layers_of(data, extra, timed, attribute(data.variables[names[0]], "coordinates").split())
    expver = data.variables.get("expver")
    synthetic = "synthetic" in str(data.attrs.get("source", "")).lower()
    timings = {name: clock.timing(name) if clock else Timing(np.array(NO_TIME)) for name in names}
    issued = issued_over(data, {dim: data.sizes[dim] for dim in timed}) if clock else None
    for name, layer in product(names, layers):
        variable, timing = data.variables[name], timings[name]
        facts = [attribute(variable, key) for key in ("long_name", "standard_name", "description", "level")]
        description = " ".join(dict.fromkeys(fact for fact in facts if fact not in ("", "unknown")))
        own = known_name(str(variable.attrs.get(ORIGIN, name)))
        own = LAND_MASK if attribute(variable, "standard_name") in _LAND else own
        label = layer.ecmwf_level if own == "sot" and layer.ecmwf_level else own + layer.suffix
        numbered = re.search(r"(?:layer|level)[ _]?(\d+)", description, re.I)
        times = np.atleast_1d(timing.times[run := tuple(layer.at[dim] for dim in timed[:-1])])
        versions = 1 if expver is None else expver.isel(layer.at, missing_dims="ignore").values
        by_name = not layer.suffix and depth_in(own)  # a lone depth in the file may be another variable's
        depth = layer.depth if layer.depth and not by_name else depth_of(own, description)
        part = Part(
            path=shown,
            name=label,
            description=description,
            units=attribute(variable, "units"),
            times=times + np.timedelta64(int(variable.attrs.get(HOUR, 0)), "h"),
            statistic=timing.statistic,
            period=timing.period,
            running=attribute(variable, "GRIB_stepType") == "accum",
            order=plane.order,
            fetch=partial(_fetch, variable, kept, layer=layer.at),
            depth=ERA5_LEVELS.get(label.split("[")[0]) or depth,
            layer=layer.number or (int(numbered[1]) if numbered else None),
            preliminary=np.isin(np.resize(versions, len(times)).astype(str), ("5", "0005")),
            issued=None if issued is None else np.atleast_1d(issued[run]),
            synthetic=synthetic,
            credit=str(data.attrs.get(CREDITED, "")),
            zone=int(data.attrs.get(ZONE, 0)),
            blend=str(data.attrs.get(BLEND, "")),
            result=ERROR if kind and name == ERROR else variable.attrs.get(MARK, kind),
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
    variable: xr.Variable,
    dims: tuple[Dims, ...],
    at: np.ndarray,
    rows: slice,
    columns: slice,
    *,
    layer: dict[Hashable, int],
) -> np.ndarray:
    span = slice(at[0], at[-1] + 1)  # one long read is far quicker than many picks
    picks = {dim[0]: pick for dim, pick in zip(dims, (span, rows, columns), strict=True) if dim}
    values = variable.isel(layer | picks).transpose(*picks).values
    values = values.reshape(-1, rows.stop - rows.start, columns.stop - columns.start)
    return values if len(values) == len(at) else values[at - at[0]]
