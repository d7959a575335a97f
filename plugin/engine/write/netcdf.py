"""NetCDF results, written tile by tile."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from ..core.grid import Window
from ..core.history import Source
from ..read.shapes import Area

_ATTRIBUTES = {
    "latitude": {"units": "degrees_north", "standard_name": "latitude"},
    "longitude": {"units": "degrees_east", "standard_name": "longitude"},
    "y": {"standard_name": "projection_y_coordinate"},
    "x": {"standard_name": "projection_x_coordinate"},
}


class SiteFile:
    """Variables over two leading axes, then the grid's two or the stations' one."""

    def __init__(
        self, path: Path, source: Source, area: Area, axes: dict[str, np.ndarray], units: dict[str, str]
    ) -> None:
        self._area, self._file = area, netCDF4.Dataset(path, "w")
        self._file.Conventions = "CF-1.8"
        places, crs = source.axes(area.window)
        for name, values in (axes | places).items():
            self._add_axis(name, values)
        if crs:
            self._file.createVariable("crs", "i4").setncatts({"crs_wkt": crs, "spatial_ref": crs})
        chunks = [
            min(len(values), most)
            for values, most in zip((axes | places).values(), (16, 16, 32, 32), strict=False)
        ]
        for name, unit in units.items():
            variable = self._file.createVariable(
                name, "f4", [*axes, *places], fill_value=np.nan, chunksizes=chunks
            )
            variable.setncatts({"units": unit} | ({"grid_mapping": "crs"} if crs else {}))

    def _add_axis(self, name: str, values: np.ndarray) -> None:
        self._file.createDimension(name, len(values))
        attributes = _ATTRIBUTES.get(name, {})
        if values.dtype.kind == "M":
            values, attributes = values.astype(np.int32), {"units": "days since 1970-01-01"}
        axis = self._file.createVariable(name, str if values.dtype.kind in "OU" else values.dtype, [name])
        axis.setncatts(attributes)
        axis[:] = values

    def describe(self, **attributes: str) -> None:
        self._file.setncatts(attributes)

    def write(
        self,
        name: str,
        window: Window,
        wanted: np.ndarray,
        values: np.ndarray,
        at: np.ndarray | slice = slice(None),
    ) -> None:
        """`values` are (site, first axis, second axis) for the `wanted` cells of `window`."""
        block = np.full((*values.shape[1:], *window.shape), np.nan, np.float32)
        block[:, :, wanted] = np.moveaxis(values, 0, -1)
        variable, place = self._file[name], window.within(self._area.window).slices
        variable[(at, slice(None), *place)[: variable.ndim]] = block.reshape(block.shape[: variable.ndim])

    def __enter__(self) -> "SiteFile":
        return self

    def __exit__(self, *failure: Any) -> None:
        self._file.close()
