"""Daily weather from station tables."""

from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import InputError, hint, name_some
from ....common.limits import MAX_STATION_DAYS
from ...core.places import Stations
from ...core.progress import Log
from ...core.scratch import Cube
from ...core.strips import StationCube, each_station
from ...core.weather import EXTREME_OF, WATER, WEATHER, Weather, weather_summary
from ...core.window import Window
from .days import StationDays, require_daily
from .reporting import preview


def _measured(days: StationDays, log: Log) -> dict[str, np.ndarray]:
    tables = days.tables
    if not (tables.has("tmean") or (tables.has("tmax") and tables.has("tmin"))):
        raise tables.ask(
            "No column looks like air temperature. Name the mean, or the maximum and "
            f"minimum{hint('column', 'tmean=NAME')}."
        )
    needed = [name for name in WEATHER if tables.has(name) and name not in WATER]
    measured = {name: days.daily(name, how=EXTREME_OF.get(name, "mean")) for name in needed}
    if "tmean" in measured and "tmax" not in measured and days.checked("tmean").sampling.readings_a_day >= 8:
        measured |= {name: days.daily("tmean", how=way) for name, way in EXTREME_OF.items()}
    if (
        "rh" in measured
        and 0 < max(np.nanmax(own, initial=0) for _, own in each_station(measured["rh"])) <= 1.05
    ):
        advice = f"State its unit{hint('column', 'rh.unit=fraction')}."
        raise tables.ask(f"Humidity never passes 1, so it is not in per cent. {advice}")
    require_daily(measured["tmean" if "tmean" in measured else "tmax"], "The weather")
    return measured | {name: values for name in WATER if (values := days.optional(name, log)) is not None}


class StationWeather(Weather):
    synthetic, most_estimates = False, MAX_STATION_DAYS

    def __init__(self, days: StationDays, scratch: Path, log: Log) -> None:
        self._days, tables = days, days.tables
        super().__init__(tables.days, tables.places.lat.to_numpy(), _measured(days, log))
        self.places, self._tables, self._scratch = Stations(tables.places), tables, scratch
        unplaced = tables.places.index[np.isnan(self.latitude)].tolist()
        if len(unplaced) == len(tables.ids):
            raise InputError(
                "The stations have no coordinates, and the sun's height needs their latitude. Add a stations "
                f"file{hint('stations')}."
            )
        if unplaced:
            log.note(f"Left out, as they have no coordinates: {name_some(unplaced)}.")
        if "rs" not in self.measured:
            log.info("Radiation is not given, so it is modelled from sunshine hours or the daily range.")

    def load(self, window: Window, log: Log) -> dict[str, Cube]:
        return {name: StationCube(self._scratch, window, values) for name, values in self.measured.items()}

    def summary(self) -> dict[str, Any]:
        size = {"size": f"{len(self.latitude):,} station(s)"}
        proposal = self._tables.proposal()
        proposal["role_units"] |= self._days.units()
        air = (
            self._days.checked("tmean") if "tmean" in self.measured else self._days.checked("tmax", how="max")
        )
        proposal["preview"] = preview(air.values, air.values, self._tables)
        return proposal | size | weather_summary(self, self.measured)
