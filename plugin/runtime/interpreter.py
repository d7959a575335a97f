"""Finds a Python to build the engine's environment from. Standard library only."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from .child import run_child

_CHECK = "import sys, ssl, venv; sys.exit(sys.version_info < (3, 10) or sys.maxsize < 2**32)"


def candidates(platform: str, executable: Path, prefix: Path) -> Iterator[Path]:
    """QGIS's own Python first. On Windows and macOS `executable` is QGIS itself, so it is never tried."""
    versioned = f"python3.{sys.version_info.minor}"
    if platform == "win32":
        yield prefix / "python.exe"
        yield from map(executable.with_name, ("python3.exe", "python.exe"))
    else:
        for folder in (prefix / "bin", executable.parent / "bin", executable.parent):
            yield from (folder / versioned, folder / "python3", folder / "python")
    for name in ("python3", "python", *(f"python3.{minor}" for minor in range(14, 9, -1))):
        if found := shutil.which(name):
            yield Path(found)
    if platform == "darwin":  # apps started from the Dock have a bare PATH
        yield from (Path("/opt/homebrew/bin/python3"), Path("/usr/local/bin/python3"))


def find_python() -> Path | None:
    found = candidates(sys.platform, Path(sys.executable or "."), Path(sys.base_prefix))
    return next(filter(is_usable, found), None)


def is_usable(python: Path) -> bool:
    try:
        return run_child([str(python), "-I", "-c", _CHECK]).code == 0
    except OSError:
        return False
