"""WRF's output, restated in CF's terms."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ....common.errors import InputError
from ....common.quantities import AIR, LAND_MASK

_NAMES = {"T2": AIR, "TSK": "skt", "LANDMASK": LAND_MASK, "TSLB": "TSLB"}


def is_wrf(data: xr.Dataset) -> bool:
    names = data.variables.keys()
    return {"XLAT", "XLONG"} <= names and bool({"Times", "XTIME"} & names) and "Time" in data.dims


def wrf_as_cf(data: xr.Dataset, shown: str) -> xr.Dataset:
    def fixed(name: str, at: int = 0) -> xr.Variable:
        return data.variables[name].isel(Time=at, missing_dims="ignore")

    if not all(fixed(name).equals(fixed(name, -1)) for name in ("XLAT", "XLONG")):
        raise InputError(f"{shown} is a WRF nest that moves. Use a domain that stays in place.")
    if "Times" in data:
        times = pd.to_datetime(data.Times.to_numpy().astype(str), format="%Y-%m-%d_%H:%M:%S", errors="coerce")
    elif "Time" in data.coords:
        times = data.Time.to_numpy()
    else:
        dated = re.match(r"\w+ since \d", str(data.XTIME.attrs.get("units")))
        times = xr.decode_cf(xr.Dataset({"t": data.XTIME.variable}), decode_times=bool(dated)).t.to_numpy()
    coords: dict[str, Any] = {"time": ("Time", times), "lon": fixed("XLONG"), "lat": fixed("XLAT")}
    coords["crs"] = ((), 0, _mapping(data.attrs))
    if "ZS" in data:
        middles = fixed("ZS")
        coords[str(middles.dims[0])] = (middles.dims, middles.values, {"units": "m", "bounds": "layers"})
        # RUC's levels are points, which its thicknesses do not fit.
        if "DZS" in data and np.allclose((thick := fixed("DZS").values).cumsum() - thick / 2, middles):
            ends = np.stack([thick.cumsum() - thick, thick.cumsum()], axis=1)
            coords["layers"] = ((*middles.dims, "ends"), ends)
    variables = {ours: data.variables[name].copy(deep=False) for name, ours in _NAMES.items() if name in data}
    return xr.Dataset(variables, coords, data.attrs)


def _mapping(facts: dict[Any, Any]) -> dict[str, Any]:
    """Its cells are placed by their degrees, so the projection needs no origin."""
    first, second, meridian = (float(facts.get(key, 0)) for key in ("TRUELAT1", "TRUELAT2", "STAND_LON"))
    kinds: dict[int, dict[str, Any]] = {
        1: {
            "grid_mapping_name": "lambert_conformal_conic",
            "standard_parallel": [first, second],
            "latitude_of_projection_origin": first,
            "longitude_of_central_meridian": meridian,
        },
        2: {
            "grid_mapping_name": "polar_stereographic",
            "standard_parallel": first,
            "straight_vertical_longitude_from_pole": meridian,
        },
        3: {
            "grid_mapping_name": "mercator",
            "standard_parallel": first,
            "longitude_of_projection_origin": meridian,
        },
    }
    return kinds.get(int(facts.get("MAP_PROJ", 0)), {}) | {"earth_radius": 6_370_000}
