"""Folders and zips of any kind of input, within the limits."""

import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from ...common.errors import InputError
from ...common.limits import MAX_FILES, MAX_UNPACKED_BYTES
from ..core.workspace import require_space
from .rasters.part import damaged


def check_count(count: int, path: Path) -> None:
    if count > MAX_FILES:
        raise InputError(f"{path} holds {count:,} files; the limit is {MAX_FILES:,}. Use a part of them.")


def unpack(
    path: Path, folder: Path, wanted: Callable[[str, Callable[[], IO[bytes]]], bool] = lambda *_: True
) -> dict[str, Path]:
    """The members by name. `wanted` gets each one's name, and a way to open it."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                each for each in archive.infolist() if wanted(each.filename, partial(archive.open, each))
            ]
            check_count(len(members), path)
            if (size := sum(member.file_size for member in members)) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path.name} would unpack to {size / 1e9:,.0f} GB; the limit is "
                    f"{MAX_UNPACKED_BYTES / 1e9:.0f} GB. Use fewer places or daily values."
                )
            require_space(folder, size)
            return {member.filename: Path(archive.extract(member, folder)) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise damaged(path.name, error) from error
