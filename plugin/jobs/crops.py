"""Soil temperatures for sowing, sourced in docs/decisions.md."""

from typing import NamedTuple


class Crop(NamedTuple):
    title: str
    threshold: float  # °C
    depth: float  # cm
    days: int  # that the soil should stay above it


CROPS = {
    "maize": Crop("Maize", 10.0, 6, 3),
    "soybean": Crop("Soybean", 12.8, 4, 3),
    "sorghum": Crop("Sorghum", 14.4, 4, 3),
    "cotton": Crop("Cotton", 18.3, 7.5, 5),
}
