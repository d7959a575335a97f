"""What a variable measures, whatever its file calls it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from math import inf

from .display import METRIC, Display

Depth = tuple[float, float]  # top and bottom, cm

ERA5_LEVELS: dict[str, Depth] = {"stl1": (0, 7), "stl2": (7, 28), "stl3": (28, 100), "stl4": (100, 289)}
AIR, LAND_MASK = "t2m", "lsm"
DEFAULT_DEPTH = 5.0
SPELLINGS = {
    **{f"stl{n}": rf"stl{n}|soil_temperature_level_{n}" for n in range(1, 5)},
    "skt": r"skt|skin_temperature",
    "d2m": r"d2m|dewpoint_temperature_2m|2m_dewpoint_temperature",
    AIR: r"t2m|tair|tas|temperature_2m|2m_temperature|air_temperature",
    LAND_MASK: r"lsm|land_sea_mask",
    "u10": r"u10|u_component_of_wind_10m|10m_u_component_of_wind",
    "v10": r"v10|v_component_of_wind_10m|10m_v_component_of_wind",
    "ssrd": r"ssrd|surface_solar_radiation_downwards",
    "ssrd_sum": r"surface_solar_radiation_downwards_sum",  # Earth Engine's daily totals
    "tmax": r"tmax|tasmax|temperature_2m_max",
    "tmin": r"tmin|tasmin|temperature_2m_min",
}


@dataclass(frozen=True)
class Quantity:
    name: str
    label: str  # "Soil temperature"
    depth: Depth | None = None
    hour: int | None = None  # set where a day is a single reading, not a mean
    clock: str = "UTC"
    statistic: str = "mean"  # of each day: "mean", "min" or "max"

    @property
    def title(self) -> str:
        return self.title_in(METRIC)

    def title_in(self, display: Display) -> str:
        depth = f" {display.depth_text(*self.depth)}" if self.depth and self.name != "skt" else ""
        extreme = {"min": ", daily minimum", "max": ", daily maximum"}.get(self.statistic, "")
        hour = f" at {self.hour:02d} {self.clock}" if self.hour is not None else ""
        return self.label + depth + extreme + hour


def depth_text(depth: Depth) -> str:
    return METRIC.depth_text(*depth)


def from_sowing_depth(depth: Depth | None, wanted: float | None = None) -> float:
    """How far it is from the wanted depth, or from 5 cm, which is the default among several."""
    return abs(sum(depth) / 2 - (DEFAULT_DEPTH if wanted is None else wanted)) if depth else inf


def stands_for(depth: Depth | None, wanted: float) -> bool:
    """A sensor at 2 inches does for 5 cm, and a layer for the half of it around its middle."""
    return depth is not None and from_sowing_depth(depth, wanted) <= max(
        0.025 * wanted, (depth[1] - depth[0]) / 4
    )


def standard_name(name: str) -> str:
    """ERA5's short name for a variable that has one, else the name itself."""
    return next((short for short, text in SPELLINGS.items() if re.fullmatch(text, name, re.I)), name)


def name_within(text: str) -> str | None:
    """The ERA5 variable that a file name mentions."""
    for short, spelling in SPELLINGS.items():
        if re.search(rf"(?<![a-z])({spelling})(?![a-z0-9]|_m(in|ax))", text, re.I):
            return short
    return None


def is_soil_temperature(name: str, description: str) -> bool:
    text = f"{name} {description}".lower()
    return name in ERA5_LEVELS or bool(
        re.search(r"soil.?temp|temp\w* (of|in) soil|^t_?soil|^soil_?t\b", text)
    )


def describe(name: str, description: str = "") -> Quantity:
    if name in ERA5_LEVELS:
        return Quantity(name, "Soil temperature", ERA5_LEVELS[name])
    if name == "skt":
        return Quantity(name, "Skin temperature", (0, 0))
    if name == AIR:
        return Quantity(name, "Air temperature")
    found = re.search(r"(?:(\d+)\s*(?:-|–|to|_to_)\s*)?(\d+(?:\.\d+)?)[ _]?cm", f"{name} {description}", re.I)
    depth = (float(found[1] or found[2]), float(found[2])) if found else None
    return Quantity(name, "Soil temperature", depth)
