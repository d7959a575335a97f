"""Which files are rasters."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

from ....common.manifest import own_files
from ....common.sources import GRID_SUFFIXES, TABLE_SUFFIXES, is_zarr

_NETCDF, _GRIB = rb"CDF[\x01\x02\x05]|\x89HDF", rb"GRIB...[\x01\x02]"
_SKIPPED = r"(^|/)(\.|__MACOSX)|/$|\.(part|partial|crdownload|tmp|bak)$"


def signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def is_netcdf(path: Path) -> bool:
    return is_zarr(path) if path.is_dir() else path.is_file() and bool(re.match(_NETCDF, signature(path)))


def is_raster(name: str, opened: Callable[[], IO[Any]] | None) -> bool:
    """By its suffix, or else by its first bytes: the files of GFS and WRF have none."""
    suffix = Path(name).suffix.lower()
    if re.search(_SKIPPED, name) or (suffix in TABLE_SUFFIXES and suffix not in GRID_SUFFIXES):
        return False
    if suffix in GRID_SUFFIXES or not opened:
        return suffix in GRID_SUFFIXES
    with opened() as file:
        return bool(re.match(_NETCDF + b"|" + _GRIB, file.read(8), re.S))


def rasters_in(folder: Path) -> list[Path]:
    """Without what a run left there, unless that is all."""
    found = [p for p in folder.iterdir() if is_raster(p.name, partial(p.open, "rb") if p.is_file() else None)]
    results = own_files(folder)
    return sorted([path for path in found if path.name not in results] or found)
