"""Daily weather at sites, with what is missing derived from what is there."""

from dataclasses import dataclass

import numpy as np

from ...common.errors import InputError, name_some
from ..read.tables.daily import require_daily
from ..read.tables.roles import WEATHER
from ..read.tables.stations import StationNetwork
from . import radiation
from .calendar import day_of_year
from .progress import Log


@dataclass
class Weather:
    days: np.ndarray
    latitude: np.ndarray
    measured: dict[str, np.ndarray]  # (day, site): °C, %, MJ/m², m/s at 2 m, hours

    def at(self, sites: slice | np.ndarray) -> "Weather":
        return Weather(
            self.days, self.latitude[sites], {name: v[:, sites] for name, v in self.measured.items()}
        )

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


def station_weather(network: StationNetwork, log: Log) -> Weather:
    if not (network.has("tmean") or (network.has("tmax") and network.has("tmin"))):
        raise network.ask(
            "No column looks like air temperature. Name the mean, or the maximum and minimum (--column "
            "tmean=NAME)."
        )
    how = {"tmax": "max", "tmin": "min"}
    measured = {name: network.daily(name, how=how.get(name, "mean")) for name in WEATHER if network.has(name)}
    if "tmean" in measured and "tmax" not in measured and network.sampling["tmean"].readings_a_day >= 8:
        measured |= {name: network.daily("tmean", how=way) for name, way in how.items()}
    if (
        "rh" in measured
        and np.nanmax(measured["rh"], initial=0) <= 1.05
        and np.isfinite(measured["rh"]).any()
    ):
        raise network.ask(
            "Humidity never passes 1, so it is not in per cent. State its unit (--column rh.unit=fraction)."
        )
    require_daily(measured.get("tmean", measured.get("tmax", np.empty((0, 0)))), "The weather")
    latitude = network.places.lat.to_numpy()
    if np.isnan(latitude).all():
        raise InputError(
            "The stations have no coordinates, and the sun's height needs their latitude. Add a stations "
            "file (--stations)."
        )
    if np.isnan(latitude).any():
        log.note(
            "Left out, as they have no coordinates: "
            f"{name_some(network.places.index[np.isnan(latitude)].tolist())}."
        )
    if "rs" not in measured:
        log.info(
            "Radiation is not given, so it is modelled from sunshine hours or the daily range, where "
            "those are."
        )
    return Weather(network.days, latitude, measured)
