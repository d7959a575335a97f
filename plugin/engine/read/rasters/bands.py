"""GeoTIFF stacks, GRIB and whatever else GDAL reads as dated bands."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import RasterioIOError

from ....common.errors import InputError
from ....common.quantities import name_within
from ...core.grid import WGS84
from .ccsds import RepackedFile
from .cf import MARK
from .curved import is_rotated, rotated_order
from .grib import Field, grib_fields
from .messages import Message, messages_in
from .names import UNNAMED, depth_of, is_soil, known_name, name_in_file_name, statistic_in
from .order import CellOrder, cell_order, not_placed
from .part import Part, damaged
from .periods import NO_TIME, Bounds, likeliest, timing
from .results import DAILY, ERROR, ESTIMATE, FORECASTS, OwnResultError, raster_kind
from .stamps import split_stamp
from .times import stated_statistic

_KEPT_OPEN = 2
_MASKED = 9999  # what GDAL gives under a GRIB bitmap, though it says so only of a message's first field
_GDAL = {"GRIB_NORMALIZE_UNITS": "NO", "GDAL_CACHEMAX": 64, "GDAL_MAX_BAND_COUNT": 2_000_000}
# An .idx file often lists more than the GRIB file that was cut from it. The @ lets other drivers pass it by.
_OPENING = {"@USE_IDX": "NO"}


class _ManyBands(rasterio.DatasetReader):
    """To read one band, rasterio lists them all and searches the list. A range needs neither."""

    @property
    def indexes(self) -> range:
        return range(1, self.count + 1)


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
                self._open[path] = _ManyBands(path, **_OPENING)
            return _values(self._open[path], numbers[at], rows, columns)


def _fetch_repacked(
    file: RepackedFile, numbers: np.ndarray, at: np.ndarray, rows: slice, columns: slice
) -> np.ndarray:
    with rasterio.Env(**_GDAL):
        batches = file.rasters(numbers[at])
        return np.concatenate([_values(raster, np.array(bands), rows, columns) for raster, bands in batches])


def _values(raster: rasterio.DatasetReader, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    raw = raster.read(bands.tolist(), window=((rows.start, rows.stop), (columns.start, columns.stop)))
    scale, offset = (np.array(each)[bands - 1, None, None] for each in (raster.scales, raster.offsets))
    missing = raw == raster.nodata
    if raster.driver == "GRIB":  # where each message has its own, and the first may have none
        missing |= (raw == np.array(raster.nodatavals, float)[bands - 1, None, None]) | (raw == _MASKED)
    return np.where(missing, np.nan, raw * scale + offset)


def open_bands(path: Path, shown: str, rasters: OpenRasters) -> list[Part]:
    messages = messages_in(path, shown)
    try:
        with rasterio.Env(**_GDAL):
            if any(message.ccsds or message.grid != messages[0].grid for message in messages):
                return _repacked_parts(path, shown, messages)
            with rasterio.open(path, **_OPENING) as raster:
                tags = [raster.tags(number) for number in raster.indexes]
                return _parts(raster, tags, messages, path, shown, fetch=partial(rasters.fetch, path))
    except RasterioIOError as error:
        if path.suffix.lower() in (".tif", ".tiff", ".nc", ".grib", ".grb", ".grib2", ".grb2", ".zip"):
            raise damaged(shown, "it does not open") from error
        raise InputError(
            f"{shown} is not NetCDF, GRIB, GeoTIFF, Zarr or a zip of those. Pick one that is."
        ) from error


def _repacked_parts(path: Path, shown: str, messages: list[Message]) -> list[Part]:
    """A grid at a time, as GDAL puts all messages on that of the first. Grids that fail are left out."""
    grids, parts, failures = defaultdict(list), [], []
    for message in messages:
        grids[message.grid].append(message)
    for on_one in grids.values():
        file = RepackedFile(path, on_one)
        try:
            with file.outline() as raster:
                parts += _parts(
                    raster, file.tags(), on_one, path, shown, fetch=partial(_fetch_repacked, file)
                )
        except (RasterioIOError, InputError) as error:
            failures.append(error)
        except RuntimeError as error:
            raise damaged(shown, error) from error
    if not parts:
        raise failures[0]
    return parts


def _order(raster: rasterio.DatasetReader, shown: str) -> CellOrder:
    shape = raster.transform
    if shape.is_identity or shape.b or shape.d:
        raise InputError(f"{shown} is not georeferenced north up. Georeference or warp it first.")
    if not raster.crs and shape.a == abs(shape.e) == 1 and shape.c == 0 and shape.f in (0, raster.height):
        raise not_placed(shown)
    x = shape.c + shape.a * (np.arange(raster.width) + 0.5)
    y = shape.f + shape.e * (np.arange(raster.height) + 0.5)
    if raster.crs and is_rotated(raster.crs):
        return rotated_order(x, y, raster.crs, shown)
    return cell_order(x, y, raster.crs or WGS84, (abs(shape.a), abs(shape.e)), shown)


def _parts(
    raster: rasterio.DatasetReader,
    tags: list[dict[str, str]],
    messages: list[Message],
    path: Path,
    shown: str,
    *,
    fetch: Callable[[np.ndarray, np.ndarray, slice, slice], np.ndarray],
) -> list[Part]:
    kind = raster_kind(raster, path.stem)
    if kind not in (None, DAILY, ESTIMATE, ERROR, *FORECASTS):
        raise OwnResultError(shown)
    order = _order(raster, shown)
    is_grib = all("GRIB_VALID_TIME" in each for each in tags)
    found = grib_fields(messages, tags) if is_grib else _fields(raster, tags, path.stem)
    fields: dict[Field, list[tuple[int, np.datetime64, np.datetime64]]] = defaultdict(list)
    for number, (field, time, issued) in enumerate(found, 1):
        fields[field].append((number, time, issued))
    parts, instants = [], {field.name for field in fields if field.statistic == "instant"}
    for field, bands in fields.items():
        numbers, ends, runs = map(np.array, zip(*bands, strict=True))
        bounds = Bounds(ends - field.seconds // 2, np.full(len(ends), field.seconds))
        times, statistic, period = timing(ends, field.statistic, bounds)
        part = Part(
            path=shown,
            # GRIB gives a parameter's instants and its means one name.
            name=field.name + ("_mean" if statistic == "mean" and field.name in instants else ""),
            description=field.description,
            units=field.units,
            times=times,
            statistic=statistic,
            period=period,
            summed=field.seconds if statistic == "sum" else 0,
            running=is_grib,
            order=order,
            fetch=partial(fetch, numbers),
            depth=field.depth,
            layer=field.layer,
            issued=runs,
            synthetic=raster.tags().get("source") == "synthetic",
            result=kind,
        )
        parts.append(part)
    return parts


def _fields(
    raster: rasterio.DatasetReader, bands: list[dict[str, str]], stem: str
) -> Iterator[tuple[Field, np.datetime64, np.datetime64]]:
    file_tags = raster.tags()
    dated = [
        _name_and_time(text or "", tags, file_tags, stem, raster.count == 1)
        for text, tags in zip(raster.descriptions, bands, strict=True)
    ]
    of_the_file = (
        statistic_in(stem) if len({name for name, _ in dated}) == 1 and MARK not in file_tags else None
    )

    @cache
    def field(given: str, description: str, units: str, methods: str) -> Field:
        name = known_name(given) if given else name_in_file_name(split_stamp(stem)[1])
        statistic = likeliest(
            [stated_statistic(methods), statistic_in(f"{given} {description}"), of_the_file]
        )
        return Field(name, description, units, statistic, depth=depth_of(name, description))

    for (name, time), unit, tags in zip(dated, raster.units, bands, strict=True):
        methods = tags.get("cell_methods") or file_tags.get("cell_methods", "")
        yield field(name, tags.get("long_name", ""), unit or tags.get("units", ""), methods), time, NO_TIME


def _name_and_time(
    description: str, tags: dict[str, str], file_tags: dict[str, str], stem: str, alone: bool
) -> tuple[str, np.datetime64]:
    """The name is empty where only the file's can tell."""
    time, name = split_stamp(description)
    if np.isnat(time):
        time = _netcdf_time(tags, file_tags)
        name = tags.get("NETCDF_VARNAME", name if alone else "")
    if np.isnat(time) and (alone or description):
        time = split_stamp(stem)[0]
        name = name or description
        if not alone and not (name_within(known_name(name)) or is_soil(name, "")):
            return UNNAMED, NO_TIME  # a stack whose file name gives its first day at best
    telling = re.search(r"[a-z]\w*[a-z]|[uv]10", name, re.I) and not re.fullmatch(r"band[ _]?\d*", name, re.I)
    return name if telling else "", time


def _netcdf_time(tags: dict[str, str], file_tags: dict[str, str]) -> np.datetime64:
    """A GeoTIFF that GDAL made from NetCDF keeps the time axis in its metadata."""
    from netCDF4 import num2date

    for axis in ("valid_time", "time"):
        if f"NETCDF_DIM_{axis}" in tags and f"{axis}#units" in file_tags:
            moment = num2date(np.array(float(tags[f"NETCDF_DIM_{axis}"])), file_tags[f"{axis}#units"])
            return np.datetime64(str(moment), "s")
    return NO_TIME
