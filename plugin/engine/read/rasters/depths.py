"""The depths of a NetCDF variable, from an axis or from one coordinate."""

import re
from collections.abc import Hashable

import numpy as np
import xarray as xr

from ....common.quantities import ERA5_LEVELS, Depth
from .cf import attribute, bounds_of
from .names import in_centimetres, length_unit

_VERTICAL = r"depth|soil|lev|layer|^z"
_NO_DEPTH = r"thick|^dz|height|altitude|elevation|snow|root|water|bedrock"


def depth_coordinate(data: xr.Dataset, dims: tuple[Hashable, ...]) -> Hashable | None:
    """The variable that holds depths and has exactly these dimensions."""
    for name in sorted(data.variables, key=lambda name: name not in data.coords):
        each = data.variables[name]
        if each.dims == dims and length_unit(attribute(each, "units")):
            said = " ".join(
                [str(name), attribute(each, "standard_name"), attribute(each, "long_name")]
            ).lower()
            vertical = re.search(_VERTICAL, said) or attribute(each, "positive").lower() == "down"
            if vertical and not re.search(_NO_DEPTH, said):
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
    return [in_centimetres(one, other, unit) if np.isfinite(one + other) else None for one, other in ends]


def layer_numbers(data: xr.Dataset, dim: Hashable) -> list[int] | None:
    """From 1, if the axis counts the layers of the soil."""
    values = data[dim].to_numpy()
    counts = values.dtype.kind in "fiu" and values[0] in (0, 1) and (np.diff(values) == 1).all()
    return list(range(1, len(values) + 1)) if counts and re.search(_VERTICAL, str(dim), re.I) else None


def ecmwf_level(piece: xr.DataArray, centre: object) -> str | None:
    """ECMWF's `sot` has the four layers of ERA5, by their numbers."""
    if piece.name != "sot" or "soilLayer" not in piece.coords or centre != "ecmf":
        return None
    return name if (name := f"stl{int(piece.soilLayer)}") in ERA5_LEVELS else None
