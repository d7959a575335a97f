"""GeoTIFF stacks, GRIB and whatever else GDAL reads as dated bands."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
from rasterio.errors import RasterioIOError

from ....common.errors import InputError
from ....common.quantities import name_within, standard_name
from ...core.grid import WGS84
from .order import cell_order
from .part import Part, damaged
from .stamps import split_stamp

UNNAMED = "values"
_KEPT_OPEN = 2
_GDAL = {"GRIB_NORMALIZE_UNITS": "NO", "GDAL_CACHEMAX": 64, "GDAL_MAX_BAND_COUNT": 2_000_000}
_GRIB_ELEMENTS = {
    **{"ST": "stl1", "DST": "stl2", "CDST": "stl3", "STL4": "stl4", "SKT": "skt", "SKINT": "skt"},
    **{"2T": "t2m", "2D": "d2m", "10U": "u10", "10V": "v10", "SSRD": "ssrd", "LSM": "lsm", "LAND": "lsm"},
}
_GRIB2_AT_HEIGHT = {"TMP 2-HTGL": "t2m", "DPT 2-HTGL": "d2m", "UGRD 10-HTGL": "u10", "VGRD 10-HTGL": "v10"}


class _Band(NamedTuple):
    number: int
    time: np.datetime64
    issued: np.datetime64
    description: str
    units: str


class OpenRasters:
    """Opening a GRIB file indexes all of it, so the last files that were read stay open between slabs."""

    def __init__(self) -> None:
        self._open: dict[Path, rasterio.DatasetReader] = {}

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def fetch(
        self, path: Path, numbers: np.ndarray, at: np.ndarray, rows: slice, columns: slice
    ) -> np.ndarray:
        with rasterio.Env(**_GDAL):
            if path not in self._open:
                if len(self._open) == _KEPT_OPEN:
                    self._open.pop(next(iter(self._open))).close()
                self._open[path] = rasterio.open(path)
            raster, bands = self._open[path], numbers[at]
            raw = raster.read(bands.tolist(), window=((rows.start, rows.stop), (columns.start, columns.stop)))
            scale, offset = (
                np.array(each)[bands - 1, None, None] for each in (raster.scales, raster.offsets)
            )
            return np.where(raw == raster.nodata, np.nan, raw * scale + offset)


def open_bands(path: Path, shown: str, rasters: OpenRasters) -> list[Part]:
    try:
        with rasterio.Env(**_GDAL), rasterio.open(path) as raster:
            if raster.driver == "GRIB":
                _check_grib_end(path, shown)
            return _parts(raster, path, shown, rasters)
    except RasterioIOError as error:
        if path.suffix.lower() in (".tif", ".tiff", ".nc", ".grib", ".grb", ".grib2", ".grb2", ".zip"):
            raise damaged(shown, "it does not open") from error
        raise InputError(
            f"{shown} is not NetCDF, GRIB, GeoTIFF, Zarr or a zip of those. Pick one that is."
        ) from error


def _check_grib_end(path: Path, shown: str) -> None:
    """GDAL reads the whole messages of a cut-off GRIB file and drops the rest in silence."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4096))
        if not file.read().rstrip(b"\0\r\n").endswith(b"7777"):
            raise damaged(shown, "its last message is incomplete")


def _parts(raster: rasterio.DatasetReader, path: Path, shown: str, rasters: OpenRasters) -> list[Part]:
    shape = raster.transform
    if shape.is_identity or shape.b or shape.d:
        raise InputError(f"{shown} is not georeferenced north up. Georeference or warp it first.")
    x = shape.c + shape.a * (np.arange(raster.width) + 0.5)
    y = shape.f + shape.e * (np.arange(raster.height) + 0.5)
    order = cell_order(x, y, raster.crs or WGS84, (abs(shape.a), abs(shape.e)), shown)
    variables: dict[str, list[_Band]] = defaultdict(list)
    file_tags = raster.tags()
    for number, text, unit in zip(raster.indexes, raster.descriptions, raster.units, strict=True):
        tags = raster.tags(number)
        if "GRIB_VALID_TIME" in tags:
            name, band = _grib_band(number, tags)
        else:
            name, time = _name_and_time(text or "", tags, file_tags, path.stem, raster.count == 1)
            units = unit or tags.get("units", "")
            band = _Band(number, time, np.datetime64("NaT"), tags.get("long_name", ""), units)
        variables[name].append(band)
    return [
        Part(
            path=shown,
            name=name,
            description=bands[0].description,
            units=bands[0].units,
            times=np.array([band.time for band in bands], "datetime64[s]"),
            issued=np.array([band.issued for band in bands], "datetime64[s]"),
            order=order,
            synthetic=file_tags.get("source") == "synthetic",
            fetch=partial(rasters.fetch, path, np.array([band.number for band in bands])),
        )
        for name, bands in variables.items()
    ]


def _grib_band(number: int, tags: dict[str, str]) -> tuple[str, _Band]:
    element, level = tags["GRIB_ELEMENT"], tags["GRIB_SHORT_NAME"]
    name = _GRIB_ELEMENTS.get(element) or _GRIB2_AT_HEIGHT.get(f"{element} {level}") or f"{element} {level}"
    time, issued = (np.datetime64(int(tags[f"GRIB_{k}_TIME"].split()[0]), "s") for k in ("VALID", "REF"))
    units = tags.get("GRIB_UNIT", "").strip("[]")
    # GDAL labels GRIB temperatures [C] even where it leaves them in kelvin.
    return name, _Band(number, time, issued, tags.get("GRIB_COMMENT", ""), "K" if units == "C" else units)


def _name_and_time(
    description: str, tags: dict[str, str], file_tags: dict[str, str], stem: str, alone: bool
) -> tuple[str, np.datetime64]:
    time, name = split_stamp(description)
    if np.isnat(time):
        time = _netcdf_time(tags, file_tags)
        name = tags.get("NETCDF_VARNAME", name if alone else "")
    if np.isnat(time) and (alone or description):
        time = split_stamp(stem)[0]
        name = name or description
        if not alone and not name_within(name):
            return UNNAMED, np.datetime64("NaT")  # a stack whose file name gives its first day at best
    if not re.search(r"[a-z]\w*[a-z]|[uv]10", name, re.I) or re.fullmatch(r"band[ _]?\d*", name, re.I):
        name = name_within(stem) or UNNAMED
    return standard_name(name), time


def _netcdf_time(tags: dict[str, str], file_tags: dict[str, str]) -> np.datetime64:
    """A GeoTIFF that GDAL made from NetCDF keeps the time axis in its metadata."""
    from netCDF4 import num2date

    for axis in ("valid_time", "time"):
        if f"NETCDF_DIM_{axis}" in tags and f"{axis}#units" in file_tags:
            moment = num2date(np.array(float(tags[f"NETCDF_DIM_{axis}"])), file_tags[f"{axis}#units"])
            return np.datetime64(str(moment), "s")
    return np.datetime64("NaT", "s")
