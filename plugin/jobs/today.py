"""A forecast from today, for someone who brings only an area."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..common.catalogue import DEFAULT_MODEL
from ..common.limits import MAX_LEADS
from .crops import CropLabels
from .decisions import COOLING_FILE, Decide, Deciding
from .description import Algorithm, Destination, option, tr
from .frost import FROST_AHEAD_RASTERS
from .shared import FETCHED_FILES, SOIL_MODEL, TABLE, Issuing, Reading, depth_option

HISTORY_FILE = "history.nc"


@dataclass(frozen=True)
class Today(Deciding):
    command, section, summary = "today", "forecast", "fetch the data for an area and forecast from today"
    other_files = (
        *(HISTORY_FILE, FETCHED_FILES[0], "latest.tif", "latest_error.tif", "ecmwf.tif", "record.csv"),
        *FROST_AHEAD_RASTERS,
        *(name for name in Decide.files() if name.endswith(".tif") or name.startswith(("fields", "checks"))),
    )
    algorithms = (
        Algorithm(
            "today",
            tr("Forecast from today"),
            tr(
                "Forecasts soil temperature from yesterday to 15 days ahead, with its error, for your fields "
                "or any area on land. It needs no account and no data: the past and ECMWF's weather forecast "
                "come from Open-Meteo, on cells of 0.1°. The next morning fetches only what changed.\n"
                "With a crop or a threshold it also gives the likely date. The track record replays the last "
                "three months here, and from then on sets the intervals and blends in ECMWF's own forecast."
            ),
            destinations=(
                Destination("OUTPUT", tr("Forecast"), "forecast.tif"),
                Destination("ERROR", tr("Expected error"), "error.tif"),
                Destination("LOWER", tr("90% lower bound"), "lower.tif", usual=False),
                Destination("UPPER", tr("90% upper bound"), "upper.tif", usual=False),
                Destination("LIKELY", tr("Likely date"), "likely_date.tif"),
                Destination("SOWING", tr("Confident date"), "sowing_date.tif", False, COOLING_FILE),
                Destination("BY_FIELD", tr("Dates by field"), "fields.gpkg"),
                Destination("REPORT", tr("Track record"), "report.html"),
            ),
            expert=("threshold", "days", "confidence", "fields", "below", "stations"),
        ),
    )
    area: Any = option(
        "area",
        tr("Area"),
        tr("Fields or points; or west,south,east,north, or longitude,latitude, in degrees."),
        required=True,
        takes=("points",),
    )
    depth: float | None = depth_option(tr("the crop's, or 0–7 cm"))
    crop: str | None = option(
        "choice", tr("Date for"), empty=tr("each field's crop, if any"), choices=CropLabels()
    )
    frost: bool = option("switch", tr("Frost depth"), tr("And thaw depth, from the soil down to 2 m."))
    record: bool = option("switch", tr("Track record"), tr("Replays the last three months here."))
    leads: int | None = option(
        "whole", tr("Days ahead"), empty=tr("to 15 days from today"), limits=(1, MAX_LEADS), expert=True
    )
    model: str | Path = option("model", tr("Model"), default=DEFAULT_MODEL, takes=SOIL_MODEL, expert=True)
    probes: Any = option(
        "data",
        tr("Match to my probes"),
        tr("Removes the cells' offset, and is the track record's truth."),
        many=True,
        takes=TABLE,
        expert=True,
    )
    stations: Any = Reading.borrowed("stations")
    column: Sequence[str] = Reading.borrowed("column")
    date_order: str | None = Reading.borrowed("date_order")
    threads: int | None = Reading.borrowed("threads")
    source: str = Issuing.borrowed("source")
    cache: str | None = Issuing.borrowed("cache")
