"""Stations in NetCDF, in any of CF's `timeSeries` forms, as a row a reading."""

from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ....common.errors import InputError
from ....common.limits import MAX_STATION_DAYS
from ....common.quantities import AIR, ERA5_LEVELS, Depth
from ...core.netcdf_paths import to_read
from ...core.workspace import openable, readable
from .cf import FILE, HOUR, NAMES, ORIGIN, attribute, find
from .depths import depth_coordinate, depths_of
from .names import CENTIMETRES, EXTREMES, depth_label, depth_of, is_soil, known_name, length_unit
from .netcdf import check_length, open_dataset
from .part import damaged
from .periods import OF_A_TEMPERATURE
from .results import ESTIMATE, OwnResultError, dataset_kind
from .times import Clock, issued_over, time_of, with_valid_time

_IDS = ("station_id", "station_name", "station", "stations", "site_id", "site", "id", "name")
_HEIGHTS = ("elevation", "surface_altitude", "altitude", "height_above_mean_sea_level", "alt", "elev")


def _declared(facts: Mapping[Any, Any], roles: Iterator[object]) -> bool:
    return str(facts.get("featureType")).lower().startswith("timeseries") or "timeseries_id" in roles


def is_time_series(data: xr.Dataset) -> bool:
    return _declared(data.attrs, (each.attrs.get("cf_role") for each in data.variables.values()))


def holds_stations(path: Path) -> bool:
    """From the header alone."""
    import netCDF4

    try:
        file = netCDF4.Dataset(to_read(openable(path)))
    except OSError as error:
        raise damaged(readable(path.name), error.strerror or error) from error
    with file:
        dims = {name.lower(): each.dimensions for name, each in file.variables.items()}
        lon, lat = (
            next((dims[n] for n in NAMES[role] if n in dims), ()) for role in ("longitude", "latitude")
        )
        roles = (getattr(each, "cf_role", None) for each in file.variables.values())
        if len({*lon, *lat}) > 1:  # some grids call themselves time series
            return False
        return _declared(file.__dict__, roles) or "station_id" in dims or (len(lon) == 1 and lon == lat)


def open_stations(path: Path) -> xr.Dataset:
    shown = readable(path.name)
    with open_dataset(openable(path), shown) as data:
        check_length(path, data, shown)
        if (kind := dataset_kind(data)) not in (None, ESTIMATE):
            raise OwnResultError(shown)
        if sum(each.size for each in data.values()) > MAX_STATION_DAYS:
            raise InputError(f"{shown} holds over {MAX_STATION_DAYS:,} values. Split it by station.")
        ours = kind or any(ORIGIN in each.attrs for each in data.values())  # in a table's terms already
        return (data.load() if ours else readings_of(data, shown)).assign_attrs({FILE: shown})


def readings_of(data: xr.Dataset, shown: str) -> xr.Dataset:
    """Along `time`, with `station_id`, `lon`, `lat`, `elevation` and a variable for each soil depth."""
    data = with_valid_time(_unragged(data))
    if (time := time_of(data, data.dims)) is None:
        raise InputError(f"{shown} has no dates. It needs a time coordinate.")
    lon, lat = (find(data, role, data.dims) for role in ("longitude", "latitude"))
    ids = [name for name, each in data.variables.items() if attribute(each, "cf_role") == "timeseries_id"]
    ids += [name for name in _IDS if name in data.variables]
    known = {"station_id": ids[0] if ids else None, "lon": lon, "lat": lat}
    places = {ours: data.variables[name] for ours, name in known.items() if name is not None}
    rows = {dim: data.sizes[dim] for each in (*places.values(), data.variables[time]) for dim in each.dims}

    def flat(variable: xr.Variable) -> np.ndarray:
        return variable.set_dims(rows).transpose(*rows).to_numpy().ravel()

    if ids:
        given = places["station_id"]
        text = [
            each.decode(errors="replace") if isinstance(each, bytes) else str(each)
            for each in given.values.flat
        ]
        places["station_id"] = xr.Variable(
            given.dims, np.char.strip(text).astype(object).reshape(given.shape)
        )
    columns: dict[str, Any] = {
        name: ("time", flat(each)) for name, each in (places | _height(data, rows)).items()
    }
    if (issued := issued_over(data, rows)) is not None:
        columns["issue_date"] = ("time", issued.ravel())
    clock, timings = Clock(data, time, shown), {}
    for name, each in data.data_vars.variables.items():
        if each.dtype.kind in "fiu" and rows.keys() <= set(each.dims) and name not in (time, *known.values()):
            timing = clock.timing(name)
            for column, values, facts in _columns(data, name, rows, timing.statistic):
                column += f" {name}" if column in columns else ""
                columns[column], timings[column] = ("time", flat(values), facts), timing
    if not timings:
        raise InputError(f"{shown} has no variable over its stations and times. Pick a file that has.")
    leading = timings[
        next((name for name in timings if name.startswith(("soil", "stl"))), next(iter(timings)))
    ]
    times = flat(xr.Variable(clock.dims, leading.times))
    return xr.Dataset(columns, {"time": times}).isel(time=~np.isnat(times))  # incomplete arrays are padded


def _unragged(data: xr.Dataset) -> xr.Dataset:
    """With each station's facts repeated for its readings."""
    for name in list(data.variables):
        link = data.variables[name]
        if "instance_dimension" in link.attrs:
            data = data.isel({link.dims[0]: link.notnull().values})
            at = data.variables[name].to_numpy().astype(int)
            data = data.isel({link.attrs["instance_dimension"]: xr.Variable(link.dims, at)})
    for name in list(data.variables):
        link = data.variables[name]
        if rows := link.attrs.get("sample_dimension"):
            at = np.repeat(np.arange(link.size), link.fillna(0).to_numpy().astype(int))
            data = data.isel({rows: slice(len(at))}).isel({link.dims[0]: xr.Variable(rows, at)})
    return data


def _height(data: xr.Dataset, rows: Mapping[Hashable, int]) -> dict[str, xr.Variable]:
    """A lone `height` is that of the air's sensor."""
    for name, each in data.variables.items():
        said = {str(name).lower(), attribute(each, "standard_name")}
        if (said & {*_HEIGHTS} or ("height" in said and each.ndim)) and set(each.dims) <= rows.keys():
            return {"elevation": each * CENTIMETRES[length_unit(attribute(each, "units")) or "m"] / 100}
    return {}


def _columns(
    data: xr.Dataset, name: Hashable, rows: Mapping[Hashable, int], statistic: str | None
) -> Iterator[tuple[str, xr.Variable, dict[str, Any]]]:
    """A variable under the names that a table would give it."""
    variable, short = data.variables[name], known_name(str(name))
    extra = [dim for dim in variable.dims if dim not in rows]
    described, units = (
        f"{attribute(variable, 'long_name')} {attribute(variable, 'standard_name')}",
        attribute(variable, "units"),
    )
    if not is_soil(short, described):
        if not extra and attribute(variable, "standard_name") == "air_temperature":
            short = AIR
        if (
            not extra
            and not np.isin([str(name).lower(), attribute(variable, "standard_name")], _HEIGHTS).any()
        ):
            column = f"t{statistic if statistic in EXTREMES else 'mean'}" if short == AIR else str(name)
            yield column, variable, {"long_name": attribute(variable, "long_name"), "units": units}
        return
    if statistic not in OF_A_TEMPERATURE:
        return
    facts = {"units": units, **({HOUR: 0} if statistic == "instant" else {})}
    for label, values in _by_depth(data, variable, extra, depth_of(short, described)):
        column = short if short in ERA5_LEVELS else f"soil{label}"
        yield column + (f"_{statistic}" if statistic in EXTREMES else ""), values, facts


def _by_depth(
    data: xr.Dataset, variable: xr.Variable, extra: list[Hashable], named: Depth | None
) -> Iterator[tuple[str, xr.Variable]]:
    """Depth may be an axis, one number, or differ by station or by reading."""
    shapes = sorted(
        {each.dims for each in data.variables.values() if set(each.dims) <= set(variable.dims)}, key=len
    )
    fitting = (depth_coordinate(data, dims) for dims in shapes if set(extra) <= set(dims))
    vertical = next(filter(None, fitting), None)
    if vertical is None or (named and not extra):
        for position in np.ndindex(*(variable.sizes[dim] for dim in extra)):
            label = "".join(f"_{at + 1}" for at in position) or _label(named)
            yield label, variable.isel(dict(zip(extra, position, strict=True)))
        return
    depths = depths_of(data, vertical)
    labels = xr.Variable(data[vertical].dims, np.reshape(list(map(_label, depths)), data[vertical].shape))
    for depth in sorted(set(filter(None, depths))):
        yield _label(depth), variable.where(labels == _label(depth)).max(extra)


def _label(depth: Depth | None) -> str:
    return f"_{depth_label(depth)}" if depth else ""
