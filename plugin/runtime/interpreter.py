"""Finds a Python that the lock has wheels for. Standard library only."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from .child import run_child
from .computer import PYTHONS, Target

# A universal Python names its machine only by `platform`; on Windows for ARM, only `sysconfig` is right.
_DESCRIBE = """
import ctypes, platform, sqlite3, ssl, sys, sysconfig
build = sysconfig.get_platform().replace("universal2", platform.machine())
print(sys.implementation.cache_tag + "t" * bool(sysconfig.get_config_var("Py_GIL_DISABLED")), build)
"""


def candidates(platform: str, executable: Path, prefix: Path) -> Iterator[Path]:
    """QGIS's own Python first. On Windows and macOS `executable` is QGIS itself, so it is never tried."""
    versioned = f"python3.{sys.version_info.minor}"
    if platform == "win32":
        yield prefix / "python.exe"
        yield from map(executable.with_name, ("python3.exe", "python.exe"))
    else:
        for folder in (prefix / "bin", executable.parent / "bin", executable.parent):
            yield from (folder / versioned, folder / "python3", folder / "python")
    for name in ("python3", "python", *(f"python{version}" for version in reversed(PYTHONS))):
        found = shutil.which(name)
        # Apple's asks to install Xcode, and the Microsoft Store's writes to a private copy of the profile.
        if found and "WindowsApps" not in found and (platform, found) != ("darwin", "/usr/bin/python3"):
            yield Path(found)
    if platform == "darwin":  # apps started from the Dock have a bare PATH
        yield from (Path("/opt/homebrew/bin/python3"), Path("/usr/local/bin/python3"))


def find_python(target: Target) -> Path | None:
    found = candidates(sys.platform, Path(sys.executable or "."), Path(sys.base_prefix))
    return next((python for python in found if fits(python, target)), None)


def fits(python: Path, target: Target) -> bool:
    try:
        code, said = run_child([str(python), "-I", "-c", _DESCRIBE])
    except OSError:
        return False
    kind, _, build = ("" if code else "".join(said[-1:])).partition(" ")
    return kind in [f"cpython-{version.replace('.', '')}" for version in PYTHONS] and target.takes(build)


def lend_libraries(python: Path, environment: Path) -> None:
    """OSGeo4W's Python finds OpenSSL and SQLite by a sitecustomize.py that an environment does not load."""
    if (root := os.environ.get("OSGEO4W_ROOT")) and python.resolve().is_relative_to(Path(root).resolve()):
        line = f"import os; os.add_dll_directory({str(Path(root, 'bin'))!a})\n"
        (environment / "Lib" / "site-packages" / "osgeo4w.pth").write_text(line, "ascii")
