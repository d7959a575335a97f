"""The text of Report a problem."""

from __future__ import annotations

import os
import platform
import re
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress

from qgis.core import Qgis
from qgis.PyQt.QtCore import QT_VERSION_STR

from ..common.about import version
from .child import Exit, run_child
from .gpu import find_card
from .scrubbing import scrubbed
from .settings import engine_python, own_python

_PACKAGES = """
import importlib.metadata, platform
found = sorted(f"{each.name} {each.version}".lower() for each in importlib.metadata.distributions())
print(f"Python {platform.python_version()} {platform.machine()}", *found, sep=", ")
"""
_logs: deque[str] = deque(maxlen=3)  # as the panel inspects an input by itself, which may follow a failure


def remember(arguments: Sequence[str], ended: Exit, device: str, variables: Mapping[str, str]) -> None:
    """Of the arguments, only the command and the options' names."""
    options = [found[0] for word in arguments[1:] if (found := re.match(r"--[a-z-]+", word))]
    title = " ".join([arguments[0], *options]) + f": code {ended.code}" + f", on {device}" * bool(device)
    said = [line for line in ended.tail if not line.startswith('{"progress"')]
    _logs.append("\n".join([title, *scrubbed(said, {**os.environ, **variables})]))


def _engine() -> str:
    if python := engine_python():
        with suppress(OSError):
            code, said = run_child([str(python), "-I", "-c", _PACKAGES])
            if not code:
                return f"{'own' if own_python() else 'private'}, {said[-1]}"
    return "does not start" if python else "not installed, or out of date"


def problem_report() -> str:
    card = find_card()
    facts = [
        f"SoilCast {version()}",
        f"QGIS {Qgis.version()}, Qt {QT_VERSION_STR}, Python {platform.python_version()}",
        f"System: {platform.platform()}, {os.cpu_count()} cores",
        f"NVIDIA card: {', '.join(card) if card else 'none'}",
        f"Engine: {_engine()}",
    ]
    return "\n\n".join(["\n".join(facts), *(_logs or ["Nothing has run since QGIS started."])])
