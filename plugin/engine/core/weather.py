"""Daily weather at sites, with what is missing derived from what is there."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from . import radiation
from .calendar import day_of_year
from .places import Places
from .progress import Log
from .scratch import Cube
from .window import Window

WEATHER = {
    "tmean": ("Mean air temperature", "degC"),
    "tmax": ("Highest air temperature", "degC"),
    "tmin": ("Lowest air temperature", "degC"),
    "rh": ("Relative humidity", "%"),
    "rs": ("Global radiation", "MJ/m2"),
    "wind": ("Wind speed at 2 m", "m/s"),
    "sunshine": ("Sunshine", "h"),
    "precip": ("Precipitation", "mm"),
    "snow": ("Snow depth", "cm"),
}
WATER = ("precip", "snow")  # no job needs these, so none is refused for them
SNOW_DENSITY = 300  # kg/m³, of settled snow; turns a water equivalent into a depth
POSSIBLE = {"rh": (0.01, 105), "rs": (0, 48), "wind": (0, 75), "sunshine": (0, 24)}
POSSIBLE |= {"precip": (0, 900), "snow": (0, 900)}
_ROUNDING = 0.1  # by which a difference of packed totals may fall below zero


def possible(name: str, values: np.ndarray) -> np.ndarray:
    """Daily values, NaN where they cannot be. Temperatures are judged elsewhere."""
    low, high = POSSIBLE.get(name, (-np.inf, np.inf))
    return np.where((values >= low - _ROUNDING) & (values <= high), np.maximum(values, low), np.nan)


EXTREME_OF = {"tmax": "max", "tmin": "min"}  # the statistic that each takes of a day


@dataclass
class Weather:
    days: np.ndarray
    latitude: np.ndarray
    measured: dict[str, np.ndarray]  # (day, site), in the units above

    def completed(self) -> dict[str, np.ndarray]:
        """Every variable, NaN where it can be neither read nor derived."""
        empty = np.full((len(self.days), len(self.latitude)), np.nan, np.float32)
        values = {name: self.measured.get(name, empty) for name in WEATHER}
        day, at = np.arange(1.0, 367)[:, None], day_of_year(self.days) - 1
        top, daylight = (
            f(self.latitude, day).astype(np.float32)
            for f in (radiation.extraterrestrial, radiation.daylight_hours)
        )
        values["top"], values["top_trend"] = top[at], (top - np.roll(top, 30, axis=0))[at]
        for name in ("tmax", "tmin"):
            values[name] = np.where(
                self.measured.get("tmax", empty) >= self.measured.get("tmin", empty), values[name], np.nan
            )
        values["tmean"] = np.where(
            np.isnan(values["tmean"]), (values["tmax"] + values["tmin"]) / 2, values["tmean"]
        )
        values["rh"] = np.minimum(values["rh"], 100)
        rs = np.where(
            values["rs"] <= values["top"] + 1, values["rs"], np.nan
        )  # no ground gets more than space
        rs = np.where(
            np.isnan(rs), radiation.from_sunshine(values["top"], values["sunshine"], daylight[at]), rs
        )
        values["rs_known"] = np.isfinite(rs).astype(np.float32)
        values["rs"] = np.where(
            np.isnan(rs), radiation.from_range(values["top"], values["tmax"], values["tmin"]), rs
        )
        return values


class WeatherSource(Protocol):
    """An opened input of weather."""

    days: np.ndarray
    synthetic: bool
    most_estimates: int  # that one job may make

    @property
    def places(self) -> Places: ...

    def load(self, window: Window, log: Log) -> dict[str, Cube]: ...

    def summary(self) -> dict[str, Any]: ...


def weather_summary(source: WeatherSource, names: Iterable[str]) -> dict[str, Any]:
    first, last = source.days[[0, -1]].astype(str).tolist()
    return {"title": f"Weather: {', '.join(names)}", "first_day": first, "last_day": last}
