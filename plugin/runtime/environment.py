"""The engine's private virtual environment, and what it holds. Standard library only."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from . import lock
from .gpu import BUILDS

_STAMP = "soilcast.json"


def _fingerprint(part: str) -> str:
    return hashlib.sha256("".join(lock.requirements(part)).encode()).hexdigest()


@dataclass
class Environment:
    folder: Path

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def tools(self) -> Path:
        """uv, its Python and its downloads: beside the environment, so that they outlast a rebuilding."""
        return self.folder.with_name(f"{self.folder.name}-tools")

    @property
    def cuda(self) -> Path:
        """Apart from the rest, as the two builds of onnxruntime overwrite each other. launch.py knows it."""
        return self.folder / "cuda"

    def installed(self) -> dict[str, object]:
        """What each part was installed from. A part that is wanted and not yet whole has nothing."""
        try:
            return json.loads((self.folder / _STAMP).read_bytes())
        except (OSError, ValueError):
            return {}

    def has(self, part: str = "engine") -> bool:
        """False too when a plugin upgrade has changed the part's pins, or its Python is gone."""
        return self.installed().get(part) == _fingerprint(part) and self._has_python()

    def _has_python(self) -> bool:
        """On Windows, python.exe only starts the real one, which an upgrade of QGIS may take away."""
        with suppress(OSError):
            base = re.search(r"^home = (.+)", (self.folder / "pyvenv.cfg").read_text("utf-8"), re.M)
            return bool(base and Path(base[1]).exists() and self.python.exists())
        return False

    def uses_gpu(self) -> bool:
        return any(map(self.has, BUILDS))

    def mark(self, part: str, *, whole: bool) -> None:
        self._write(self.installed() | {part: _fingerprint(part) if whole else ""})

    def forget(self, *parts: str) -> None:
        self._write({part: mark for part, mark in self.installed().items() if part not in parts})

    def _write(self, stamp: dict[str, object]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / _STAMP).write_text(json.dumps(stamp), encoding="utf-8")


def in_profile(home: Path) -> Environment:
    """Where 0.1.0 kept it, on Windows too."""
    return Environment(home / "engine")


def environment_of(home: Path) -> Environment:
    """On Windows, a profile lies too deep for paths of 260 characters, and may roam between computers."""
    if sys.platform != "win32":
        return in_profile(home)
    profile = hashlib.sha256(str(home).lower().encode()).hexdigest()[:6]
    return Environment(Path(os.environ["LOCALAPPDATA"], "SoilCast", profile))
