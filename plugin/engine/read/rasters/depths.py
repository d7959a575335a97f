"""The layers of a NetCDF variable, and their depths."""

import re
from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import xarray as xr

from ....common.quantities import ERA5_LEVELS, Depth
from .cf import attribute, bounds_of
from .names import in_centimetres, length_unit

_VERTICAL = r"depth|soil|lev|layer|^z"
_NO_DEPTH = r"thick|^dz|height|altitude|elevation|snow|root|water|bedrock"


class Layer(NamedTuple):
    """A position on the axes other than time and space."""

    at: dict[Hashable, int]
    suffix: str  # to its variable's name
    depth: Depth | None
    number: int | None  # from the top, where the axis counts layers of the soil
    ecmwf_level: str | None  # ECMWF's `sot` has the four layers of ERA5, by their numbers


def layers_of(
    data: xr.Dataset, extra: list[Hashable], timed: tuple[Hashable, ...], own: Collection[str]
) -> list[Layer]:
    """Halves of `expver` and runs of a forecast join up again; depths and members are variables.

    `own` are the coordinates that the variable names.
    """
    apart = [dim for dim in extra if data.sizes[dim] > 1 and dim != "expver" and dim not in timed]
    undated = [dim for dim in apart if not timed and dim not in data.coords]  # one is enough to refuse
    vertical = next(filter(None, (depth_coordinate(data, dims, own) for dims in (*zip(extra), ()))), None)
    depths = depths_of(data, vertical) if vertical else [None]
    counted = len(apart) == 1 and _counts_layers(data[apart[0]])
    by_ecmwf = data.attrs.get("GRIB_centre") == "ecmf" and "soilLayer" in data.coords
    layers = []
    for position in np.ndindex(*(1 if dim in undated else data.sizes[dim] for dim in extra)):
        at = dict(zip(extra, position, strict=True))
        suffix = "".join(f"[{dim}={data[dim].values[at[dim]]!s}]" for dim in apart if dim not in undated)
        depth = depths[at[data[vertical].dims[0]] if len(depths) > 1 else 0]
        level = f"stl{data.soilLayer.values.flat[at.get('soilLayer', 0)]:g}" if by_ecmwf else None
        level = level if level in ERA5_LEVELS and set(apart) <= {"soilLayer"} else None
        layers.append(Layer(at, suffix, depth, at[apart[0]] + 1 if counted else None, level))
    return layers


def _counts_layers(axis: xr.DataArray) -> bool:
    values = axis.to_numpy()
    counts = values.dtype.kind in "fiu" and values[0] in (0, 1) and (np.diff(values) == 1).all()
    return bool(counts and re.search(_VERTICAL, str(axis.name), re.I))


def depth_coordinate(
    data: xr.Dataset, dims: tuple[Hashable, ...], own: Collection[str] = ()
) -> Hashable | None:
    """The variable that holds depths and has exactly these dimensions."""
    for name in sorted(
        data.variables, key=lambda name: (name not in data.dims, name not in own, name not in data.coords)
    ):
        each = data.variables[name]
        if each.dims == dims and length_unit(attribute(each, "units")):
            said = " ".join(
                [str(name), attribute(each, "standard_name"), attribute(each, "long_name")]
            ).lower()
            vertical = re.search(_VERTICAL, said) or attribute(each, "positive").lower() == "down"
            sure = "depth" in (name, attribute(each, "standard_name")) and name in data.dims
            if sure or (vertical and not re.search(_NO_DEPTH, said)):
                return name
    return None


def depths_of(data: xr.Dataset, name: Hashable) -> list[Depth | None]:
    """For each element of a depth coordinate."""
    unit, values = length_unit(attribute(data[name], "units")) or "m", data[name].to_numpy().ravel()
    if (bounds := bounds_of(data, name)) is not None:
        ends = bounds.to_numpy().reshape(-1, 2)
    elif name == "depthBelowLandLayer":  # cfgrib keeps only the top of each layer
        ends = np.array([(top, min(values[values > top], default=np.nan)) for top in values])
    else:
        ends = np.stack([values, values], axis=1)
    if (values < 0).any() and (values > 0).any():  # a profile that reaches into the air
        down = attribute(data[name], "positive").lower() == "down" or "depth" in str(name).lower()
        ends = np.where((values < 0 if down else values > 0)[:, None], np.nan, ends)
    return [in_centimetres(one, other, unit) if np.isfinite(one + other) else None for one, other in ends]
