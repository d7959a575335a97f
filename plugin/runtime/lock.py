"""Reads the lock that tools/build_lock.py writes. Standard library only."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from ..common.about import ROOT
from .computer import Target

FOLDER = ROOT / "resources" / "requirements"
_EXTRA = re.compile(r" and extra == '(\w+)'")


class Size(NamedTuple):
    download: int  # MB
    disk: int  # MB
    longest_path: int  # of a module or library, under site-packages


def requirements(part: str) -> list[str]:
    """A part's lines, with their markers and hashes. The engine's are those of no extra."""
    entries = re.findall(r"^\w.*", (FOLDER / "lock.txt").read_text("utf-8").replace("\\\n", ""), re.M)
    return [_EXTRA.sub("", each) for each in entries if [*_EXTRA.findall(each), "engine"][0] == part]


def pins(part: str, target: Target) -> list[str]:
    return [line.split()[0] for line in requirements(part) if f"({target.marker})" in line]


def sizes(target: Target) -> dict[str, Size]:
    """Of each part that has wheels for the target."""
    found = json.loads((FOLDER / "sizes.json").read_bytes())[target.name]
    return {part: Size(**size) for part, size in found.items()}
