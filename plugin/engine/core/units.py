"""Temperatures become °C here, once."""

import re

import numpy as np

UNITS = ("K", "C", "F")
POSSIBLE_CELSIUS = (-95.0, 85.0)  # wider than any surface temperature measured on Earth
_SPELLINGS = {"K": "k|kelvins?", "C": "c|celsius|centigrade", "F": "f|fahrenheit"}


def temperature_unit(text: str) -> str | None:
    """K, C or F from a spelling such as 'degrees_Celsius', '[K]' or '°F'."""
    bare = re.sub(r"deg(rees?)?|[\s_°º.\[\]()]", "", text.lower())
    return next((unit for unit, spelling in _SPELLINGS.items() if re.fullmatch(spelling, bare)), None)


def looks_like_kelvin(values: np.ndarray) -> bool:
    """No soil is this warm in °C or °F. Zero is left out: exports often write it for no data."""
    known = values[(np.abs(values) < 400) & (values != 0) & (values > -90)]
    return bool(known.size) and float(np.median(known)) > 170


def to_celsius(values: np.ndarray, unit: str) -> np.ndarray:
    if unit == "K":
        return values - 273.15
    return (values - 32) / 1.8 if unit == "F" else values


def from_celsius(values: np.ndarray, unit: str, *, difference: bool = False) -> np.ndarray:
    return values * 1.8 + (0 if difference else 32) if unit == "F" else values


def impossible(celsius: np.ndarray) -> np.ndarray:
    return (celsius < POSSIBLE_CELSIUS[0]) | (celsius > POSSIBLE_CELSIUS[1])
