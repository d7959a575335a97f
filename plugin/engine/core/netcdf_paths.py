"""On Windows, netCDF4 garbles a path with a letter outside ASCII, as in a user's name (its issue 1482)."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

_ASCII_ONLY = sys.platform == "win32"


def _is_safe(path: Path) -> bool:
    return not _ASCII_ONLY or str(path.absolute()).isascii()


def _safe_folder() -> tempfile.TemporaryDirectory[str]:
    parent = None if _is_safe(Path(tempfile.gettempdir())) else os.environ["PROGRAMDATA"]
    return tempfile.TemporaryDirectory(prefix="soilcast-", dir=parent, ignore_cleanup_errors=True)


@cache
def _alias(path: Path, changed: int) -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as the process, since xarray reopens a file when it likes."""
    folder = _safe_folder()
    try:
        os.link(path, Path(folder.name, "input.nc"))
    except OSError:  # it is on another drive
        shutil.copyfile(path, Path(folder.name, "input.nc"))
    return folder


def to_read(path: Path) -> Path:
    if _is_safe(path) or path.is_dir():
        return path
    return Path(_alias(path.absolute(), path.stat().st_mtime_ns).name, "input.nc")


@contextmanager
def to_write(path: Path) -> Iterator[Path]:
    if _is_safe(path):
        yield path
        return
    with _safe_folder() as folder:
        yield Path(folder, "output.nc")
        shutil.copyfile(Path(folder, "output.nc"), path)  # a move would bring the folder's permissions
