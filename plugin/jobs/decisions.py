"""When to sow, and when the soil is cold enough."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..common.limits import MAX_SPELL_DAYS
from .crops import CropLabels, presets
from .description import Algorithm, Destination, option, tr
from .shared import DEGREES, Day, Displayed, Issuing, depth_option

COOLING_FILE = "cooling_date.tif"


def _attribute(label: str, usual: str) -> Any:
    about = tr("An attribute of the fields, or the word none.")
    return option("text", label, about, empty=usual, expert=True)


@dataclass(frozen=True)
class Deciding(Displayed):
    crop: str | None = option("choice", tr("Crop"), empty=tr("other"), choices=CropLabels(), offered="maize")
    threshold: float | None = option("number", tr("Threshold"), empty=tr("the crop's"), **DEGREES)
    days: int | None = option(
        "whole", tr("Days in a row"), empty=tr("the crop's"), limits=(1, MAX_SPELL_DAYS)
    )
    below: bool = option("switch", tr("When is it below the threshold?"), tr("For autumn work."))
    by: Day | None = option("date", tr("Chance by"), tr("Of the spell's start."), empty=tr("no date"))
    fields: Any = option(
        "polygons", tr("Fields"), tr("Polygons or points that each get a row."), takes=("points",)
    )
    confidence: float = option(
        "number", tr("Confidence, %"), tr("Of the confident date."), default=80.0, limits=(50, 99), offered=80
    )
    base: float | None = option(
        "number", tr("Degree-day base"), empty=tr("the threshold"), expert=True, **DEGREES
    )
    name_field: str | None = _attribute(tr("Names from"), tr("one like name or id"))
    crop_field: str | None = _attribute(tr("Crops from"), tr("one like crop"))
    threshold_field: str | None = _attribute(tr("Thresholds from"), tr("one like threshold"))
    depth_field: str | None = _attribute(tr("Depths from"), tr("one like sowing_depth"))

    def __post_init__(self) -> None:
        if self.crop:
            presets()  # a fault in the user's file is the cause, not the name that it hides
        super().__post_init__()


@dataclass(frozen=True)
class Decide(Deciding, Issuing):
    command, section = "decide", "decide"
    summary = "map when the soil is warm enough to sow, or cold enough, and the chances of frost"
    other_files = (
        *("early_date.tif", "late_date.tif", "usual_date.tif", "chance_by.tif", "chance_setback.tif"),
        *("chance_below.tif", "degree_days.tif", "departure.tif", "latest.tif", "forecast.tif", "error.tif"),
        *("rain.tif", "wetness.tif", "wetness_departure.tif", "chances.gpkg", "fields.csv"),
    )
    algorithms = (
        Algorithm(
            "decide",
            tr("Sowing and frost outlook"),
            tr(
                "Maps the likely date from which the soil stays above a threshold for some days, or below "
                "it, with an early and a late date, a confident one and the usual one. Beyond the forecast "
                "it goes on by past years. It also maps each day's chance of warm and of frozen soil, degree "
                "days and the departure from normal.\nA crop sets the threshold, depth, reading and days, "
                "unless you give them. Each field gets a row, by its own crop if an attribute names one."
            ),
            destinations=(
                Destination("LIKELY", tr("Likely date"), "likely_date.tif"),
                Destination("OUTPUT", tr("Confident date"), "sowing_date.tif", instead=COOLING_FILE),
                Destination("CHANCE", tr("Chance above the threshold"), "chance_above.tif"),
                Destination("FROST", tr("Chance of frozen soil"), "chance_frozen.tif"),
                Destination("POINTS", tr("Dates by station"), "sowing.gpkg"),
                Destination("BY_FIELD", tr("Dates by field"), "fields.gpkg"),
            ),
            expert=("model", "leads", "confidence", "days"),
        ),
    )
    depth: float | None = depth_option(tr("the crop's, or the input's"))
