"""From the paths that users give to opened variables."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from ....common.errors import InputError
from ....common.limits import MAX_FILES, MAX_UNPACKED_BYTES
from ....common.manifest import own_files
from ....common.sources import GRID_SUFFIXES, is_zarr, split_source
from .bands import open_bands
from .netcdf import open_netcdf
from .part import Part, damaged

_NETCDF_SIGNATURES = (b"CDF", b"\x89HDF")


def open_parts(sources: Sequence[str], scratch: Path) -> list[Part]:
    """Every variable of every file, folder and zip. Zips are unpacked into `scratch`."""
    parts = []
    for number, source in enumerate(dict.fromkeys(split_source(source)[0] for source in sources)):
        for path, shown in _files(source, scratch / f"zip{number}"):
            parts += _open(path, shown)
    if not parts:
        raise InputError(
            f"{', '.join(sources)} holds no raster variables. Pick an ERA5 download or a dated stack."
        )
    return parts


def _files(path: Path, scratch: Path) -> list[tuple[Path, str]]:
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
        return [file for i, child in enumerate(found) for file in _files(child, scratch / str(i))]
    if path.is_file() and _signature(path).startswith(b"PK\x03\x04"):
        return _unpack(path, scratch)
    return [(path, path.name)]


def _is_raster(name: str) -> bool:
    return Path(name).suffix.lower() in GRID_SUFFIXES and not re.search(r"(^|/)(\.|__MACOSX)", name)


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _check_count(count: int, path: Path) -> None:
    if count > MAX_FILES:
        raise InputError(f"{path} holds {count:,} files; the limit is {MAX_FILES:,}. Use fewer years.")


def _unpack(path: Path, scratch: Path) -> list[tuple[Path, str]]:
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
            scratch.mkdir(parents=True, exist_ok=True)
            if size > shutil.disk_usage(scratch).free:
                raise InputError(
                    f"The disk has no room to unpack {path.name}. Free {size / 1e9:.1f} GB on it."
                )
            return [(Path(archive.extract(m, scratch)), f"{m.filename} in {path.name}") for m in members]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise damaged(path.name, error) from error


def _open(path: Path, shown: str) -> list[Part]:
    if path.is_dir() or _signature(path).startswith(_NETCDF_SIGNATURES):
        return open_netcdf(path, shown)
    return open_bands(path, shown)
