"""Soil temperature from weather."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .description import Algorithm, Destination, option, tr
from .designs import TREE_METHODS
from .shared import TABLE, Day, Displayed, Temperatures, Training, cover_option, seed_option

DEPTH_LIMITS = (0, 1000)  # cm; a trained estimator may be deeper than the bundled one
_DEPTHS = {depth: f"{depth} cm" for depth in (0, 5, 10, 20, 50, 100)}
_SPLITS = {"time": tr("Each station's last 20%"), "station": tr("Stations left out")}
_INPUT_SETS = {
    "memory": tr("All weather, with its past"),
    **{"1": "1: Tmean, RH, Rs, U2", "2": "2: Tmean", "3": "3: Tmean, RH"},
    **{"4": "4: Tmean, Rs", "5": "5: Tmax, Tmin", "6": "6: Tmean, U2"},
    "memory-mean": tr("Mean temperature, with its past"),
    "memory-extremes": tr("Also extremes and radiation"),
    "memory-humidity": tr("Also humidity"),
    "memory-wind": tr("Also wind"),
}


@dataclass(frozen=True)
class Estimate(Displayed, Temperatures):
    command, section, summary = "estimate", "weather", "estimate soil temperature from weather"
    reads, other_files = "weather", ("lower.tif", "upper.tif", "outside.tif")
    algorithms = (
        Algorithm(
            "estimate",
            tr("Estimate soil temperature from weather"),
            tr(
                "Estimates soil temperature where only weather is measured: at stations, or on ERA5 rasters. "
                "Air temperature is enough. Its extremes, radiation, humidity, wind, rain and snow are used "
                "where they exist, and so is the cover.\nEach estimate has an expected error and a 90% "
                "interval, and is marked where the climate or the depth lies outside what the model saw."
            ),
            destinations=(
                Destination("OUTPUT", tr("Estimate"), "estimate.tif"),
                Destination("ERROR", tr("Expected error"), "error.tif"),
                Destination("POINTS", tr("Estimate by station"), "estimate.gpkg"),
            ),
            omits=("variable",),
        ),
    )
    depth: float | None = option(
        "number",
        tr("Depth"),
        tr("In cm."),
        empty=tr("5 cm, or the model's"),
        limits=DEPTH_LIMITS,
        choices=_DEPTHS,
    )
    cover: str | None = cover_option()
    probes: Any = option(
        "data",
        tr("Soil readings"),
        tr("At the same stations. Even a few pull the estimate to the site."),
        many=True,
        takes=TABLE,
        expert=True,
    )
    model: str | Path | None = option(
        "model", tr("Model"), empty=tr("the one for any depth"), takes=("estimate",)
    )
    start: Day | None = option(
        "date", tr("First day"), tr("Earlier ones still feed the memory."), empty=tr("the input's first")
    )


@dataclass(frozen=True)
class Compare(Displayed, Temperatures):
    command, section, summary = "compare", "weather", "score tree models that estimate soil temperature"
    trains, other_files = True, ("scores.csv",)
    algorithms = (
        Algorithm(
            "compare",
            tr("Compare estimators"),
            tr(
                "Scores M5P, random forest and XGBoost with six sets of weather inputs each, and XGBoost "
                "with a memory of past weather, at stations that measure both soil and weather. It needs the "
                "training extra.\n"
                "The report has scores by zone, maps of station error, and what goes with a larger error."
            ),
            TABLE,
            (
                Destination("OUTPUT", tr("Station errors"), "errors.gpkg"),
                Destination("REPORT", tr("Report"), "report.html"),
            ),
        ),
    )
    split: str = option("choice", tr("Test on"), default="time", choices=_SPLITS)
    zone_field: str | None = option("text", tr("Zone field"), tr("Of the stations, or of the polygons."))
    zones: Any = option("polygons", tr("Zone polygons"))
    covariates: Sequence[str] = option(
        "names", tr("Covariates"), empty=tr("all of tmean, rh, rs, wind"), many=True
    )
    seed: int = seed_option()


@dataclass(frozen=True)
class TrainEstimator(Training, Temperatures):
    command, section = "train-estimator", "weather"
    summary = "train a tree model that estimates soil temperature"
    algorithms = (
        Algorithm(
            "trainestimator",
            tr("Train an estimator"),
            tr(
                "Trains a tree model that estimates soil temperature from weather, on stations that measure "
                "both. It is checked against its ONNX export and joins the model list. It needs the training "
                "extra."
            ),
            TABLE,
        ),
    )
    method: str = option("choice", tr("Method"), default="xgboost", choices=TREE_METHODS)
    input_set: str = option("choice", tr("Inputs"), default="memory", choices=_INPUT_SETS, spelling="inputs")
    per_station: bool = option("switch", tr("A model for each station"))
