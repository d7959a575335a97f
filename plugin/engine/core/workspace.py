"""A run's scratch folder and open files."""

import re
import shutil
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from ...common.errors import InputError

_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".tfw", ".tif.aux.xml")


class Workspace(ExitStack):
    """Readers leave their open files with it, so that they close however the run ends."""

    def __init__(self, parent: Path | None = None) -> None:
        super().__init__()
        folder = tempfile.TemporaryDirectory(prefix="soilcast-", dir=parent, ignore_cleanup_errors=True)
        self.scratch = openable(Path(self.enter_context(folder)))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


def require_space(folder: Path, size: int) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"The job needs {size / 1e6:,.0f} MB of scratch space, and its disk has {free / 1e6:,.0f} MB "
            "free. Free some, or choose a smaller area or another folder."
        )


def readable(name: str) -> str:
    """A file's name with any byte that is not UTF-8 written as %E9."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) & 255:02X}", name)


def openable(path: Path) -> Path:
    """GDAL and HDF5 take only UTF-8 names, so any other is reached through a link."""
    if readable(str(path.absolute())) == str(path.absolute()) or not path.exists():
        return path
    folder = Path(tempfile.mkdtemp(dir=_links().name))
    for file in filter(Path.exists, {path, *map(path.absolute().with_suffix, _SIDECARS)}):
        with suppress(FileExistsError):
            (folder / readable(file.absolute().name)).symlink_to(file.absolute())
    return folder / readable(path.absolute().name)


@cache
def _links() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="soilcast-")
