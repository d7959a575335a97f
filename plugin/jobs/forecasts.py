"""Forecasting soil temperature, and testing and training its models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..common.catalogue import DEFAULT_MODEL
from ..common.limits import MAX_LEADS, USUAL_LEADS
from .description import Algorithm, Destination, option, tr
from .designs import ARCHITECTURE_TITLES
from .shared import (
    DEGREES,
    GRID,
    SOIL_MODEL,
    TABLE,
    Day,
    Displayed,
    Forecasting,
    Issuing,
    Temperatures,
    Training,
    scheduler_option,
)


@dataclass(frozen=True)
class Forecast(Issuing):
    command, section, summary = "forecast", "forecast", "forecast soil temperature, with its expected error"
    other_files = ("actual.gpkg",)
    algorithms = (
        Algorithm(
            "forecastraster",
            tr("Forecast soil temperature (raster)"),
            tr(
                "Forecasts soil temperature for up to 21 days from an ERA5 download or a dated GeoTIFF "
                "stack. It needs 30 days of history; a year or more is best. Nothing after the issue date "
                "is used.\nBand 1 of each output is the day after the issue date. The expected error "
                "is the RMSE of past forecasts on this input. The true value should lie between the bounds "
                "on nine days in ten. Where the input holds what happened, the actual error comes too."
            ),
            GRID,
            (
                Destination("OUTPUT", tr("Forecast"), "forecast.tif"),
                Destination("ERROR", tr("Expected error"), "error.tif"),
                Destination("LOWER", tr("90% lower bound"), "lower.tif", usual=False),
                Destination("UPPER", tr("90% upper bound"), "upper.tif", usual=False),
                Destination("ACTUAL", tr("Actual error"), "actual_error.tif"),
            ),
            omits=("rasters", "terrain", "cell", "reach"),
            expert=("stations",),
        ),
        Algorithm(
            "forecaststations",
            tr("Forecast soil temperature (stations)"),
            tr(
                "Forecasts each station for up to 21 days. The input is a point layer or a table, with a row "
                "a reading or a column a station. A station needs 30 days of soil readings, or of weather.\n"
                "On request the forecasts are interpolated to rasters. Their error includes the "
                "interpolation's own, and cells far from any station stay empty."
            ),
            TABLE,
            (
                Destination("OUTPUT", tr("Forecast"), "forecast.gpkg"),
                Destination("FORECAST", tr("Interpolated forecast"), "forecast.tif"),
                Destination("ERROR", tr("Interpolated expected error"), "error.tif"),
            ),
            omits=("probes",),
        ),
    )
    rasters: bool = option("switch", tr("Also interpolate to rasters"), tr("For stations."))
    terrain: Any = option(
        "data",
        tr("Terrain"),
        tr("Heights in metres, for the interpolation."),
        many=True,
        takes=GRID,
        expert=True,
    )
    cell: float | None = option(
        "number", tr("Cell size, km"), empty=tr("automatic"), limits=(0.001, 500), expert=True
    )
    reach: float | None = option(
        "number", tr("Reach from a station, km"), empty=tr("automatic"), limits=(0.001, 2000), expert=True
    )


@dataclass(frozen=True)
class Backtest(Forecasting):
    command, section = "backtest", "forecast"
    summary = "score forecasts from past issue dates beside persistence"
    other_files = (
        *(
            "hindcast.nc",
            "scores_by_month.csv",
            "scores_by_depth.csv",
            "scores_of_dates.csv",
            "comparisons.csv",
        ),
        *("persistence_rmse.tif", "mae.tif", "bias.tif", "mse.tif", "r2.tif"),
    )
    algorithms = (
        Algorithm(
            "backtest",
            tr("Backtest"),
            tr(
                "Forecasts from many past issue dates, each exactly as it would have been made that day, and "
                "scores them against what came. Persistence and climatology are always scored too.\n"
                "Maps show the first model by lead. The report has scores by month, and says which model is "
                "better and whether that is more than noise. Unless a depth or variable is named, the first "
                "model is scored at each depth of the input too."
            ),
            destinations=(
                Destination("RMSE", tr("RMSE"), "rmse.tif"),
                Destination("SKILL", tr("Skill over persistence"), "skill.tif"),
                Destination("POINTS", tr("Station errors"), "errors.gpkg"),
                Destination("SCORES", tr("Scores"), "scores.csv"),
                Destination("REPORT", tr("Report"), "report.html"),
            ),
        ),
    )
    model: Any = option(
        "model", tr("Model"), tr("Maps show the first."), default=DEFAULT_MODEL, many=True, takes=SOIL_MODEL
    )
    start: Day | None = option("date", tr("First issue date"), empty=tr("a year before the last"))
    end: Day | None = option("date", tr("Last issue date"), empty=tr("last that can be checked"))
    every: int = option("whole", tr("Days between"), default=1, limits=(1, 366))
    threshold: float | None = option(
        "number",
        tr("Chance above"),
        tr("The temperature whose chances are scored."),
        empty=tr("10 °C, which is 50 °F"),
        expert=True,
        **DEGREES,
    )

    @property
    def threshold_celsius(self) -> float:
        return 10.0 if self.threshold is None else self.display.celsius(self.threshold)


@dataclass(frozen=True)
class Batch(Displayed, Temperatures):
    command, section, summary = "batch", "forecast", "forecast every stack in a folder"
    algorithms = (
        Algorithm(
            "batch",
            tr("Forecast a folder of stacks"),
            tr(
                "Forecasts each file and each folder inside a folder as a stack of its own, and writes a "
                "summary table. A bad stack is reported and the rest go on.\n"
                "Run it again with the same results folder to resume: finished stacks are not done twice."
            ),
            ("folder",),
            (Destination("OUTPUT", tr("Summary"), "summary.csv"),),
            expert=("variable", "stations"),
        ),
    )
    inputs: Any = option("data", tr("Folder of stacks"), many=True, required=True, spelling="stacks")
    model: str | Path = option("model", tr("Model"), default=DEFAULT_MODEL, takes=SOIL_MODEL)
    issue_date: Day | None = option("date", tr("Issue date"), empty=tr("each stack's last day"))
    leads: int = option("whole", tr("Days ahead"), default=USUAL_LEADS, limits=(1, MAX_LEADS))
    backtest: bool = option("switch", tr("Also backtest each stack"))
    scheduler: str | None = scheduler_option()


@dataclass(frozen=True)
class Train(Training, Displayed, Temperatures):
    command, section, summary = "train", "forecast", "train or fine-tune a model"
    algorithms = (
        Algorithm(
            "train",
            tr("Train a forecast model"),
            tr(
                "Trains a new network on your data, or fine-tunes one. The last 15% of the days are held out "
                "to stop on. The result is checked against its ONNX export and joins the model list. It "
                "needs the training extra."
            ),
        ),
    )
    start_from: str | None = option(
        "model", tr("Start from"), empty=tr("nothing: a new network"), takes=SOIL_MODEL, spelling="from"
    )
    architecture: str = option("choice", tr("New network"), default="adaptive", choices=ARCHITECTURE_TITLES)
    until: Day | None = option("date", tr("Last day to use"), empty=tr("the input's last"))
    also: Sequence[Sequence[str]] = option(
        "rows",
        tr("More data"),
        tr("For the adaptive network. The first input's share is 1."),
        takes=(tr("Input"), tr("Variable"), tr("Share")),
        many=True,
        expert=True,
    )
    guidance: Any = option(
        "data",
        tr("Past weather forecasts"),
        tr("An archive of runs, whose errors the adaptive network learns."),
        empty=tr("synthetic ones"),
        many=True,
        takes=GRID + TABLE,
        expert=True,
    )
    eemd: bool = option("switch", tr("Past-only EEMD inputs"), default=True, expert=True)
    epochs: int = option("whole", tr("Most epochs"), default=12, limits=(1, 1000), expert=True)
    days: int = option("whole", tr("Days into a convolution"), default=10, limits=(2, 30), expert=True)
    imfs: int = option("whole", tr("IMFs"), default=5, limits=(1, 12), expert=True)
    window: int = option("whole", tr("EEMD window, days"), default=128, limits=(32, 4096), expert=True)
    trials: int = option("whole", tr("EEMD trials"), default=8, limits=(1, 200), expert=True)
    width: int | None = option(
        "whole", tr("Layer width"), empty=tr("16, or 96 if adaptive"), limits=(2, 256), expert=True
    )
