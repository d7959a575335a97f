"""Stations as the input of a forecast."""

import uuid
from collections.abc import Hashable
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import ChoiceError, InputError, name_some
from ....common.limits import MIN_HISTORY_DAYS
from ....common.quantities import Quantity, describe, standard_name
from ....jobs.shared import UNIT_LABELS
from ...core.grid import Window
from ...core.history import Cube, History, Source
from ...core.progress import Log
from ..shapes import Area, read_shapes
from .daily import require_daily
from .roles import depth_of
from .stations import StationNetwork

SOWING_DEPTH = 5  # cm; the default among several depths


def station_area(area: str | None, network: StationNetwork) -> Area:
    if not area:
        return Area.everything((len(network.ids), 1))
    import shapely

    shapes = shapely.union_all(shapely.make_valid(read_shapes(area).to_crs(4326).to_numpy()))
    inside = [
        shapely.intersects_xy(shapes, network.places.lon + turn, network.places.lat) for turn in (0, 360)
    ]
    return Area.of(np.any(inside, axis=0)[:, None])


def air_temperature(network: StationNetwork, until: np.datetime64 | None = None) -> np.ndarray | None:
    """The daily mean where it is given, else the mean of the extremes."""
    means = [network.daily("tmean", until=until)] if network.has("tmean") else []
    if network.has("tmax") and network.has("tmin") and not means:
        means = [
            network.daily("tmax", how="max", until=until) / 2
            + network.daily("tmin", how="min", until=until) / 2
        ]
    return means[0] if means else None


def soil_choices(network: StationNetwork) -> list[str]:
    """Soil columns, the default first. Without any, the one column that could be it."""
    depths = network.soil_columns
    if depths:
        return sorted(
            depths, key=lambda name: (name == "skt", abs(np.mean(depths[name] or 1e3) - SOWING_DEPTH))
        )
    layout = network.sheets[0].layout
    if network.sheets[0].wide:
        return ["soil temperature"]
    return [layout.columns["value"]] if "value" in layout.columns else []


class StationSource:
    degrees: float | None = None
    stale_days = 3
    synthetic = False

    def __init__(
        self,
        network: StationNetwork,
        scratch: Path,
        variable: str | None,
        until: np.datetime64 | None,
        log: Log,
    ) -> None:
        self.network, self.scratch, self._until = network, scratch, until
        self.credit = "Data: the user's stations."
        self.shape, self.first_day = (len(network.ids), 1), network.days[0]
        self._choices, depths = soil_choices(network), network.soil_columns
        if variable and not network.sheets[0].wide and variable.casefold() not in map(str.casefold, depths):
            network.sheets[0].layout.table.find(variable)
        elif not variable and not self._choices:
            raise network.ask("No column looks like soil temperature. Name the one that is (--variable).")
        elif (
            not variable
            and len(depths) > 1
            and len({depths[name] for name in self._choices[:2]}) == 1
            and len(network.sheets[0].layout.soil) > 1
        ):
            message = f"The input leaves a choice of {name_some(self._choices)}. Name one (--variable)."
            raise ChoiceError(message, network.proposal() | {"variables": self._choices})
        for name in [variable] if variable else self._choices:
            self.name, self.soil = name, network.daily("soil", name, until=until)
            if np.isfinite(self.soil).any():
                break
        else:
            raise network.ask(
                " ".join(
                    [
                        f"{name_some([variable] if variable else self._choices)} has no usable readings.",
                        *log.notes[-2:],
                        "Check the column and its unit.",
                    ]
                )
            )
        if not variable and len(self._choices) > 1:
            log.info(f"Using {self.name}, of {name_some(self._choices)}.")
        self._depth = depths.get(self.name) or depth_of(self.name, self.name)
        self._unit, self._sampling = network.units["soil"], network.sampling["soil"]

    def lon_lat(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """A station with no coordinates counts as on the equator, so that no season is assumed."""
        places = self.network.places.iloc[window.slices[0]].fillna({"lon": 0, "lat": 0})
        return places.lon.to_numpy()[:, None], places.lat.to_numpy()[:, None]

    def axes(self, window: Window) -> tuple[dict[str, np.ndarray], str | None]:
        return {"station_id": np.array(self.network.ids, object)[window.slices[0]]}, None

    def quantity(self, issue: np.datetime64) -> Quantity:
        return Quantity(
            self.name,
            describe(standard_name(self.name)).label,
            self._depth,
            self._sampling.hour,
            "local time",
        )

    def regime(self, issue: np.datetime64) -> Hashable:
        return None  # each day's value was settled by the days before it

    def issue_days(self) -> np.ndarray:
        return self.network.days[np.isfinite(self.soil).any(axis=1)]

    def last_day(self) -> np.datetime64:
        return self.issue_days()[-1]

    def check_issue(self, issue: np.datetime64, log: Log) -> None:
        past = self.soil[self.network.days <= issue]
        require_daily(past, self.name)
        known, ids = np.isfinite(past), np.array(self.network.ids)
        recent = np.isfinite(
            self.soil[(self.network.days <= issue) & (self.network.days >= issue - self.stale_days)]
        ).any(axis=0)
        short = known.sum(axis=0) < MIN_HISTORY_DAYS
        if short.all():
            raise InputError(
                f"The history is too short: no station has {MIN_HISTORY_DAYS} complete days up to "
                f"{issue}. Add earlier days; a year or more is best."
            )
        if not (recent & ~short).any():
            raise InputError(
                f"No station has a reading on {issue}. They run from {self.first_day} to "
                f"{self.last_day()}; choose a day within."
            )
        today = np.isfinite(self.soil[self.network.days == issue]).any(axis=0)
        for which, text in (
            (short, f"have under {MIN_HISTORY_DAYS} days of readings, and get no forecast"),
            (
                ~short & ~recent,
                f"have no reading in the {self.stale_days + 1} days up to {issue}, and get no forecast",
            ),
            (~short & recent & ~today, f"have no reading on {issue}, so their last one was carried forward"),
        ):
            if which.any():
                log.note(f"{which.sum():,} station(s) {text}: {name_some(ids[which].tolist(), 20)}.")

    def on_days(self, values: np.ndarray, days: np.ndarray, window: Window) -> np.ndarray:
        """(day, station) over the network's days → (day, row, 1) over `days`."""
        at = (days - self.first_day).astype(int)
        inside = (at >= 0) & (at < len(values))
        return np.where(inside[:, None], values[at.clip(0, len(values) - 1), window.slices[0]], np.nan)[
            ..., None
        ]

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        found = [self.soil, air_temperature(self.network, self._until) if air else None]
        cubes = [
            Cube(self.scratch / uuid.uuid4().hex, window, [self.on_days(v, days, window)])
            for v in found
            if v is not None
        ]
        return History(days, *cubes)

    def levels(self) -> dict[float, Source]:
        found: dict[float, Source] = {}
        for name, depth in self.network.soil_columns.items():
            if depth and name != "skt" and np.isfinite(soil := self.network.daily("soil", name)).any():
                level = found[sum(depth) / 2] = copy(self)
                level.soil = soil
        return found

    def summary(self) -> dict[str, Any]:
        proposal, unplaced = self.network.proposal(), int(self.network.places.lat.isna().sum())
        proposal["roles"] |= {} if self.network.sheets[0].wide else {"soil": self.name}
        proposal["role_units"]["soil"] = self._unit
        return proposal | {
            "variable": self.name,
            "variables": self._choices or [self.name],
            "title": self.quantity(self.last_day()).title,
            "units": UNIT_LABELS[self._unit],
            "first_day": str(self.issue_days()[0]),
            "last_day": str(self.last_day()),
            "readings_a_day": self._sampling.readings_a_day,
            "size": f"{self.shape[0]:,} station(s)"
            + (f", {unplaced:,} without coordinates" if unplaced else ""),
            "air": self.network.has("tmean") or self.network.has("tmax"),
            "synthetic": False,
        }
