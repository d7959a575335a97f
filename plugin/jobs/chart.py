"""The chart of one place."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..common.catalogue import DEFAULT_MODEL
from .crops import CropLabels
from .decisions import Deciding
from .description import Algorithm, Destination, option, tr
from .shared import DEGREES, SOIL_MODEL, Day, Issuing
from .weather import DEPTH_LIMITS

_SUBJECTS = {"forecast": tr("Forecast"), "frost": tr("Frost and thaw"), "estimate": tr("Estimate")}


@dataclass(frozen=True)
class Chart(Issuing):
    command, section, summary = "chart", "decide", "draw one place's forecast, frost or estimate"
    algorithms = (
        Algorithm(
            "chart",
            tr("Chart one place"),
            tr(
                "Draws one cell's or station's history, its forecast with the 90% interval and, if known, "
                "what happened, beside the normal, last year and the air. A second chart has the EEMD "
                "components of the days up to the issue date.\n"
                "It can draw the place's frost depth and thaw depth instead, or its estimate from weather."
            ),
            destinations=(
                Destination("OUTPUT", tr("Chart"), "forecast.png"),
                Destination("COMPONENTS", tr("Components"), "components.png"),
                Destination("TABLE", tr("Values"), "chart.csv"),
            ),
            expert=("below",),
        ),
    )
    lon: float = option("number", tr("Longitude"), required=True, limits=(-360, 360), offered=0.0)
    lat: float = option("number", tr("Latitude"), required=True, limits=(-90, 90), offered=0.0)
    threshold: float | None = option("number", tr("Threshold"), empty=tr("no line"), **DEGREES)
    crop: str | None = option(
        "choice", tr("Crop"), tr("Sets the depth and the threshold."), empty=tr("none"), choices=CropLabels()
    )
    fields: Any = option(
        "polygons", tr("Fields"), tr("The one at the place gives its name and rule."), takes=("points",)
    )
    name_field: str | None = Deciding.borrowed("name_field")
    crop_field: str | None = Deciding.borrowed("crop_field")
    threshold_field: str | None = Deciding.borrowed("threshold_field")
    depth_field: str | None = Deciding.borrowed("depth_field")
    below: bool = Deciding.borrowed("below")
    of: str = option("choice", tr("Chart of"), default="forecast", choices=_SUBJECTS)
    name: str | None = option("text", tr("Name"), tr("Of the place."), empty=tr("the field's or station's"))
    start: Day | None = option(
        "date", tr("First day"), tr("Of an estimate."), empty=tr("a year before the last"), expert=True
    )
    # As wide as a forecast's and an estimate's together. The job that is charted checks them again.
    depth: float | None = option(
        "number",
        tr("Depth, cm"),
        tr("One that is not measured is derived."),
        empty=tr("the input's, nearest 5 cm"),
        limits=DEPTH_LIMITS,
    )
    model: str | Path = option(
        "model", tr("Model"), tr("For an estimate, an estimator."), default=DEFAULT_MODEL, takes=SOIL_MODEL
    )
