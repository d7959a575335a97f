"""Options that several jobs have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Union

from ..common.catalogue import DEFAULT_MODEL
from ..common.display import Display
from ..common.limits import MAX_DERIVED_DEPTH, MAX_LEADS
from ..common.manifest import CHECKS_FILE
from ..common.services import API, BUCKET, FREE_API
from .description import Job, option, tr

Day = Union[str, date]  # once checked, it is ISO text
TABLE, GRID, SOIL_MODEL = ("table",), ("grid",), ("forecast",)
DEGREES: dict[str, Any] = {"limits": (-60, 140), "measure": "temperature"}  # of a threshold, in °C or °F
DATE_ORDERS = {"dmy": tr("Day first"), "mdy": tr("Month first"), "ymd": tr("Year first")}
STATISTICS = {"mean": tr("Daily mean"), "min": tr("Daily minimum"), "max": tr("Daily maximum")}
UNIT_LABELS = {"K": "K", "C": "°C", "F": "°F"}
COVERS = {"bare": tr("Bare soil"), "grass": tr("Grass"), "crop": tr("Crop"), "forest": tr("Forest")}
AREA_HELP = tr("Polygons, or west,south,east,north in degrees.")
SOURCES = {
    BUCKET: tr("Open-Meteo bucket"),
    API: tr("Open-Meteo API, with my key"),
    FREE_API: tr("Open-Meteo API, for non-commercial use"),
}
FETCHED_FILES = ("guidance.nc", "guidance.csv")  # for a grid, and for stations


def seed_option() -> Any:
    return option("whole", tr("Seed"), default=0, limits=(0, 2**32 - 1), expert=True)


def depth_option(empty: str) -> Any:
    about = tr("One that is not measured is derived.")
    return option("number", tr("Depth, cm"), about, empty=empty, limits=(0, MAX_DERIVED_DEPTH))


def cover_option(*, expert: bool = False) -> Any:
    about, empty = tr("Where soil is estimated from weather."), tr("each station's own, or unknown")
    return option("choice", tr("Cover"), about, empty=empty, choices=COVERS, expert=expert, forget=True)


def scheduler_option() -> Any:
    about = tr("The address of a dask.distributed cluster.")
    return option("text", tr("Dask scheduler"), about, empty=tr("this computer"), expert=True)


@dataclass(frozen=True)
class Displayed(Job):
    fahrenheit: bool = option("switch", tr("°F and inches"), tr("For results, and for thresholds."))

    @property
    def display(self) -> Display:
        return Display(self.fahrenheit)


@dataclass(frozen=True)
class Reading(Job):
    inputs: Any = option("data", tr("Input"), tr("Files, or folders of them."), many=True, required=True)
    variable: str | None = option("text", tr("Variable"), empty=tr("found by its name"))
    stations: Any = option(
        "data", tr("Coordinates"), tr("Of stations."), empty=tr("with the readings"), many=True, takes=TABLE
    )
    column: Sequence[str] = option(
        "rows",
        tr("Columns"),
        tr("ROLE=NAME corrects a table's column, and ROLE.unit=UNIT its unit."),
        takes=(tr("Role"), tr("Column"), tr("Unit")),
        many=True,
        expert=True,
    )
    date_order: str | None = option(
        "choice", tr("Date order"), empty=tr("from the dates"), choices=DATE_ORDERS, expert=True, forget=True
    )
    threads: int | None = option("whole", tr("Threads"), empty=tr("all cores"), limits=(1, 1024), expert=True)


@dataclass(frozen=True)
class Temperatures(Reading):
    area: Any = option("area", tr("Area"), AREA_HELP, empty=tr("all of the input"))
    units: str | None = option(
        "choice", tr("Units"), empty=tr("as the input says"), choices=UNIT_LABELS, expert=True, forget=True
    )
    statistic: str | None = option(
        "choice",
        tr("Statistic"),
        tr("Of each day's soil readings."),
        empty=tr("the mean"),
        choices=STATISTICS,
        expert=True,
        forget=True,
    )

    @classmethod
    def files(cls) -> list[str]:
        return sorted([*super().files(), CHECKS_FILE])


@dataclass(frozen=True)
class Forecasting(Displayed, Temperatures):
    depth: float | None = depth_option(tr("the input's, nearest 5 cm"))
    leads: int | None = option(
        "whole", tr("Days ahead"), empty=tr("10, or as far as the guidance"), limits=(1, MAX_LEADS)
    )
    guidance: Any = option(
        "data",
        tr("Weather guidance"),
        tr("A weather forecast, of one run or many: rasters on any grid, a table, or a column's name."),
        many=True,
        takes=GRID + TABLE,
    )
    guidance_observed: bool = option(
        "switch", tr("The guidance is observed weather"), tr("Scores are a bound."), expert=True, forget=True
    )
    cover: str | None = cover_option(expert=True)
    scheduler: str | None = scheduler_option()


@dataclass(frozen=True)
class Issuing(Forecasting):
    model: str | Path = option("model", tr("Model"), default=DEFAULT_MODEL, takes=SOIL_MODEL)
    issue_date: Day | None = option("date", tr("Issue date"), empty=tr("last complete day"))
    probes: Any = option(
        "data", tr("Match to my probes"), tr("Removes a grid's offset."), many=True, takes=TABLE, expert=True
    )
    fetch_guidance: bool = option(
        "switch", tr("Fetch the weather forecast"), tr("ECMWF's, from Open-Meteo, as guidance.")
    )
    source: str = option("choice", tr("Fetch from"), default=BUCKET, choices=SOURCES, expert=True)
    cache: str | None = option("text", tr("Cache folder"), empty="SOILCAST_CACHE, or ~/.cache/soilcast")

    @classmethod
    def files(cls) -> list[str]:
        return sorted([*super().files(), *FETCHED_FILES])


@dataclass(frozen=True)
class Training(Job):
    trains = True
    name: str | None = option("text", tr("Name"), tr("Of the new model."), empty=tr("from its design"))
    seed: int = seed_option()
    credit: str | None = option("text", tr("Data credit"), empty=tr("the input's name"), expert=True)
