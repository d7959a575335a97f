"""Where the cells of a NetCDF variable are."""

import json
import re
from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from rasterio.crs import CRS

from ...core.grid import WGS84
from .cf import attribute, find
from .curved import curved_order, is_rotated, rotated_order
from .names import CENTIMETRES, length_unit
from .order import CellOrder, cell_order

Dims = tuple[Hashable, ...]
# Attributes outside CF that hold a code, a PROJ string or WKT.
_CRS_TEXTS = (
    "epsg_code",
    "epsg",
    "crs",
    "esri_pe_string",
    "proj4",
    "proj4_params",
    "proj4string",
    "proj4text",
)
_FARTHEST_ORIGIN = 65e6  # m; eastings that start with their zone's number reach 60,500 km


class Plane(NamedTuple):
    down: Dims  # empty where a lone row has no axis
    across: Dims
    order: CellOrder


def plane_of(data: xr.Dataset, variable: xr.Variable, space: Dims, shown: str) -> Plane | None:
    """`space` are the variable's dimensions other than time. None if nothing places it."""
    lon, lat = _pair(data, ("longitude", "latitude"), space)
    if lon is not None and _are_axes(lon, lat):
        # Axes of a rotated pole or a projection are sometimes named as if they were plain degrees.
        mapping = data.variables.get(attribute(variable, "grid_mapping"))
        rotated = mapping is not None and "rotated" in attribute(mapping, "grid_mapping_name")
        crs = _crs(data, variable) if rotated or length_unit(attribute(lon, "units")) else None
        return _from_axes(lon, lat, crs, variable, shown)
    crs = _crs(data, variable)
    x, y = _pair(data, ("X", "Y"), space)
    has_axes = x is not None and _are_axes(x, y)
    if lon is None or lon.ndim != 2 or set(lon.dims) != set(lat.dims):
        return _from_axes(x, y, crs, variable, shown, degrees_by_name=False) if has_axes else None
    down, across = (*y.dims, *x.dims) if has_axes and {*y.dims, *x.dims} == set(lon.dims) else lon.dims
    lon, lat = (each.transpose(down, across).to_numpy() for each in (lon, lat))
    crs = crs if crs is not None and crs.is_projected else None
    # The degrees are the check on a projection, whose attributes are often wrong or incomplete.
    plane = _from_axes(x, y, crs, variable, shown) if has_axes and crs else None
    if plane and _agrees(plane.order, lon, lat):
        return plane
    if np.ptp(lon[0]) < np.ptp(lon[:, 0]) and np.ptp(lat[0]) > np.ptp(lat[:, 0]):
        down, across, lon, lat = across, down, lon.T, lat.T
    return Plane((down,), (across,), curved_order(lon, lat, crs, shown))


def _pair(data: xr.Dataset, roles: tuple[str, str], space: Dims) -> tuple[Any, Any]:
    names = [find(data, role, space) for role in roles]
    return (None, None) if None in names else (data[names[0]], data[names[1]])


def _are_axes(x: xr.DataArray, y: xr.DataArray) -> bool:
    return x.ndim <= 1 and y.ndim <= 1 and not set(x.dims) & set(y.dims)


def _from_axes(
    x: xr.DataArray,
    y: xr.DataArray,
    crs: CRS | None,
    variable: xr.Variable,
    shown: str,
    *,
    degrees_by_name: bool = True,
) -> Plane | None:
    across, down, unit = x.to_numpy(), y.to_numpy(), length_unit(attribute(x, "units"))
    said = f"{x.name} {attribute(x, 'standard_name')}"
    if crs is not None and is_rotated(crs):
        return Plane(y.dims, x.dims, rotated_order(across, down, crs, shown))
    if crs is not None and crs.is_projected:
        if not unit and _count_cells(across, down, from_anywhere=False):
            return None
        scale = CENTIMETRES[unit] / 100 / crs.linear_units_factor[1] if unit else 1
        return Plane(y.dims, x.dims, cell_order(across * scale, down * scale, crs, None, shown))
    if unit or "rlon" in said or "grid_longitude" in said:
        return None
    stated = attribute(x, "units").startswith("degree") or attribute(x, "standard_name") == "longitude"
    if not stated and _count_cells(across, down, from_anywhere=not degrees_by_name and crs is None):
        return None
    dx, dy = (variable.attrs.get(f"GRIB_{axis}DirectionIncrementInDegrees") for axis in "ij")
    size = (float(dx), float(dy)) if dx and dy else None
    return Plane(y.dims, x.dims, cell_order(across, down, WGS84, size, shown))


def _count_cells(*axes: np.ndarray, from_anywhere: bool) -> bool:
    """A part cut from such axes starts anywhere."""
    return all(
        (np.diff(np.sort(axis, axis=None)) == 1).all()
        and (axis.min() in (0, 0.5, 1) or (from_anywhere and axis.min() >= 0 and axis.min() % 0.5 == 0))
        for axis in axes
    )


def _agrees(order: CellOrder, lon: np.ndarray, lat: np.ndarray) -> bool:
    corners = np.ix_([0, -1], [0, -1])
    at = np.ix_(order.rows[[0, -1]], order.columns[[0, -1]])
    found, given = order.grid.position(lon[at], lat[at]), np.broadcast_arrays(*corners)
    misses = [
        np.abs(each - 0.5 - ends % size) for each, ends, size in zip(found, given, lon.shape, strict=True)
    ]
    return not (np.array(misses) > 1).any()


def _crs(data: xr.Dataset, variable: xr.Variable) -> CRS | None:
    named = attribute(variable, "grid_mapping").split(":")[0]
    mappings = [n for n, v in data.variables.items() if {"grid_mapping_name", "crs_wkt"} & v.attrs.keys()]
    name = next((n for n in (named, "crs", "spatial_ref", *mappings) if n in data.variables), None)
    facts = _grib_mapping(variable.attrs) if name is None else dict(data.variables[name].attrs)
    x = find(data, "X", variable.dims)
    if x is not None and (unit := length_unit(attribute(data[x], "units"))):
        facts |= _false_origin(facts, unit)
    text = json.dumps(facts, default=lambda each: each.tolist() if hasattr(each, "tolist") else str(each))
    said = (each[key] for each in (facts, variable.attrs, data.attrs) for key in _CRS_TEXTS if key in each)
    return _from_cf(text) or next(filter(None, (_from_text(str(each)) for each in said)), None)


def _false_origin(facts: dict[Any, Any], unit: str) -> dict[str, float]:
    """In metres. CF has it in the axes' unit, but files in km often leave it in metres."""
    origin = {key: float(facts[key]) for key in ("false_easting", "false_northing") if key in facts}
    scaled = {key: value * CENTIMETRES[unit] / 100 for key, value in origin.items()}
    return origin if any(abs(value) > _FARTHEST_ORIGIN for value in scaled.values()) else scaled


@lru_cache(maxsize=8)
def _from_text(text: str) -> CRS | None:
    import pyproj

    with suppress(pyproj.exceptions.CRSError):
        if re.fullmatch(
            r"(epsg:)?\d+|.*(\+proj=|\+init=|CR?S\[).*", text, re.I | re.S
        ):  # pyproj guesses at names
            return CRS.from_wkt(pyproj.CRS(text).to_wkt())
    return None


@lru_cache(maxsize=8)  # pyproj takes up to half a second, and every file of a folder has the same
def _from_cf(facts: str) -> CRS | None:
    import pyproj

    with suppress(pyproj.exceptions.CRSError, KeyError):
        return CRS.from_wkt(pyproj.CRS.from_cf(json.loads(facts)).to_wkt())
    return None


def _grib_mapping(facts: dict[Any, Any]) -> dict[str, Any]:
    """cfgrib, and so the Climate Data Store, leaves a Lambert grid such as CERRA's in GRIB's own keys."""
    if facts.get("GRIB_gridType") != "lambert":
        return {}
    return {
        "grid_mapping_name": "lambert_conformal_conic",
        "standard_parallel": [facts.get(f"GRIB_Latin{n}InDegrees") for n in (1, 2)],
        "longitude_of_central_meridian": facts.get("GRIB_LoVInDegrees"),
        "latitude_of_projection_origin": facts.get("GRIB_LaDInDegrees"),
        "earth_radius": 6_371_229,
    }
