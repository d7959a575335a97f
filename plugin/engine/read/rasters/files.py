"""From the paths that users give to opened variables."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ....common.errors import InputError
from ....common.limits import MAX_FILES, MAX_UNPACKED_BYTES
from ....common.manifest import own_files
from ....common.sources import GRID_SUFFIXES, is_zarr, split_source
from ...core.workspace import Workspace, openable, require_space
from ..memory import as_dataset, source_name
from .bands import UNNAMED, OpenRasters, open_bands
from .netcdf import open_netcdf, parts_of
from .part import Part, damaged

Variables = dict[str, list[Part]]
_NETCDF_SIGNATURES = (b"CDF", b"\x89HDF")


def open_variables(sources: Sequence[Any], workspace: Workspace) -> Variables:
    """Every variable of every file, folder, zip and object in memory."""
    rasters, variables = OpenRasters(), defaultdict(list)
    workspace.callback(rasters.close)
    in_memory = [source for source in sources if not isinstance(source, str)]
    parts = [part for data in in_memory for part in parts_of(as_dataset(data, UNNAMED), source_name(data))]
    for source in dict.fromkeys(split_source(source)[0] for source in sources if isinstance(source, str)):
        for path, shown in _files(source, workspace):
            if path.is_dir() or _signature(path).startswith(_NETCDF_SIGNATURES):
                parts += open_netcdf(path, shown, workspace)
            else:
                parts += open_bands(path, shown, rasters)
    if not parts:
        names = ", ".join(map(source_name, sources))
        raise InputError(f"{names} holds no raster variables. Pick an ERA5 download or a dated stack.")
    for part in parts:
        variables[part.name].append(part)
    return dict(variables)


def named_variable(source: Any) -> str | None:
    return split_source(source)[1] if isinstance(source, str) else None


def _files(path: Path, workspace: Workspace) -> list[tuple[Path, str]]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir() and not is_zarr(path):
        results = own_files(path)
        found = sorted(p for p in path.iterdir() if _is_raster(p.name) and p.name not in results)
        if not found:
            raise InputError(
                f"{path} holds no NetCDF, GRIB, GeoTIFF or zip files. Pick the folder that does."
            )
        _check_count(len(found), path)
        return [file for child in found for file in _files(child, workspace)]
    path = openable(path)
    if path.is_file() and _signature(path).startswith(b"PK\x03\x04"):
        return _unpack(path, workspace)
    return [(path, path.name)]


def _is_raster(name: str) -> bool:
    return Path(name).suffix.lower() in GRID_SUFFIXES and not re.search(r"(^|/)(\.|__MACOSX)", name)


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _check_count(count: int, path: Path) -> None:
    if count > MAX_FILES:
        raise InputError(f"{path} holds {count:,} files; the limit is {MAX_FILES:,}. Use fewer years.")


def _unpack(path: Path, workspace: Workspace) -> list[tuple[Path, str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = sorted(
                (m for m in archive.infolist() if _is_raster(m.filename)), key=lambda m: m.filename
            )
            if not members:
                raise InputError(f"{path.name} holds no NetCDF, GRIB or GeoTIFF files. Pick a zip that does.")
            _check_count(len(members), path)
            size = sum(member.file_size for member in members)
            if size > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path.name} would unpack to {size / 1e9:,.0f} GB; the limit is "
                    f"{MAX_UNPACKED_BYTES / 1e9:.0f} GB. Download a smaller area or daily values."
                )
            require_space(workspace.scratch, size)
            folder = workspace.new_folder()
            return [(Path(archive.extract(m, folder)), f"{m.filename} in {path.name}") for m in members]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise damaged(path.name, error) from error
