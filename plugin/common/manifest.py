"""run.json, which also tells QGIS how to show each result."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .about import ROOT

RUN_FILE = "run.json"
CHECKS_FILE = "checks.gpkg"
RUN_FORMAT = 1
PARTIAL_PREFIX = ".soilcast-partial-"
RUN_VARIABLE = "SOILCAST_RUN"  # names the partial folder, so that a parent can clear it after a kill
CUDA_VARIABLE = "SOILCAST_CUDA"  # no GPU code runs unless this is 1
QGIS_VARIABLE = "SOILCAST_IN_QGIS"  # when set, messages name an option by its label, not its flag
BEYOND = 9999  # stands for infinity in a map's file, since QGIS draws no such value
_NEVER_UNSAID = {
    "(synthetic)": "synthetic",
    "(estimated": "estimated",
    "(interpolated)": "interpolated",
    "bound with observed weather": "bound",
}


@dataclass
class Layer:
    file: str
    title: str
    ramp: str = "temperature"  # a key of resources/ramps.json
    units: str = "°C"
    low: float = 0.0
    high: float = 1.0
    steps: list[str] = field(default_factory=list)  # a label for each band, or each value of `step_column`
    dates: list[str] = field(default_factory=list)  # the day that each step stands for, if any
    classes: list[tuple[float, str, str]] = field(default_factory=list)  # highest value, label, colour
    first: int = 0  # the step to show
    column: str | None = None  # what colours a vector layer
    step_column: str | None = None  # tells a place's rows apart
    step_values: list[str] = field(default_factory=list)
    table: str | None = None  # its name in the GeoPackage
    warns: bool = False  # its points mark trouble, and must not pass for values
    name: str = ""  # for the layer tree, where the title is too long
    blank: str = ""  # the class of a place that has no value, if it is to be drawn
    labels: list[str] = field(default_factory=list)  # columns: a place's name, and then its value
    printed: dict[str, str] = field(default_factory=dict)  # the columns of a sheet's table, with headings


def short_tags(title: str) -> str:
    """What even a short name must say."""
    return "".join(f" ({word})" for tag, word in _NEVER_UNSAID.items() if tag in title)


def read_run(folder: Path) -> dict[str, Any]:
    return json.loads((folder / RUN_FILE).read_text(encoding="utf-8"))


def own_files(folder: Path) -> list[str]:
    """Names of the results that an earlier run left in `folder`."""
    try:
        return [Path(name).name for name in read_run(folder)["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def ramp_colours(name: str) -> list[str]:
    """ColorBrewer's colour-blind-safe schemes (Cynthia Brewer), shared by maps and reports."""
    return json.loads((ROOT / "resources" / "ramps.json").read_text(encoding="utf-8"))[name]


def ramp_at(name: str, share: float) -> str:
    """The colour `share` of the way along a ramp."""
    colours = [bytes.fromhex(colour[1:]) for colour in ramp_colours(name)]
    index, rest = divmod(min(share, 1 - 1e-9) * (len(colours) - 1), 1)
    pairs = zip(colours[int(index)], colours[int(index) + 1])
    return "#" + bytes(round(a + (b - a) * rest) for a, b in pairs).hex()
