"""What a source string points at."""

from __future__ import annotations

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from .manifest import RUN_FILE, own_files

GRID_SUFFIXES = (
    *(".nc", ".nc4", ".netcdf", ".cdf", ".tif", ".tiff", ".zip", ".zarr"),
    *(".grib", ".grb", ".grib1", ".grib2", ".grb2"),
)
SPREADSHEET_SUFFIXES, VECTOR_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods"), (".gpkg", ".shp", ".geojson")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".stm", ".mts", ".gz"),
    *(*JSON_SUFFIXES, *SPREADSHEET_SUFFIXES, *VECTOR_SUFFIXES),
)
_RASTER_SIGNATURES = (b"GRIB", b"CDF\1", b"CDF\2", b"CDF\5", b"\x89HDF")
_HIDDEN = (".", "~$", "__MACOSX")


def split_source(source: str) -> tuple[Path, str | None]:
    """The path, and the variable that a GDAL source such as NETCDF:"file":stl1 names."""
    found = re.fullmatch(r'(?:NETCDF|ZARR|HDF5):"?(.+?)"?:/*([^:"\\]+)', source, re.I)
    if found:
        return Path(found[1]), found[2]
    return Path(re.sub(r"^/vsizip/(.+?\.zip).*", r"\1", source, flags=re.I)), None


def is_zarr(path: Path) -> bool:
    return any((path / marker).exists() for marker in ("zarr.json", ".zgroup", ".zmetadata"))


def visible_files(folder: Path, *, deep: bool = False) -> Iterator[Path]:
    """In order, without hidden files and the results that a run's record names."""
    for root, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if deep and not name.startswith(_HIDDEN))
        results = {RUN_FILE, *own_files(Path(root))}
        yield from (
            Path(root, name) for name in sorted(files) if name not in results and not name.startswith(_HIDDEN)
        )


def _kind(name: str, opened: Callable[[], IO[bytes]]) -> str | None:
    """Weather models' files often have no suffix of their own."""
    suffix = Path(name).suffix.lower()
    if suffix in GRID_SUFFIXES or Path(name).name == "zarr.json":
        return "raster"
    if suffix in TABLE_SUFFIXES:
        return "table"
    with opened() as file:
        return "raster" if file.read(4) in _RASTER_SIGNATURES else None


def _kinds(path: Path) -> Iterator[str | None]:
    try:
        if path.suffix.lower() != ".zip":
            yield _kind(path.name, lambda: path.open("rb")) if path.is_file() else None
            return
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if not any(part.startswith(_HIDDEN) for part in name.split("/")):
                    yield _kind(name, partial(archive.open, name))
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        yield "raster"  # whose reader says what is wrong with it


def is_table(path: Path) -> bool:
    """A file of stations or series, or a folder or zip of those with no rasters in it."""
    if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir():
        return True
    if path.is_dir() and (is_zarr(path) or any(path.glob("*.zarr"))):
        return False
    for deep in (False, True):
        found = False
        for file in visible_files(path, deep=deep) if path.is_dir() else [path]:
            for kind in _kinds(file):
                if kind == "raster":
                    return False
                found = found or kind == "table"
        if found:
            return True
    return False
