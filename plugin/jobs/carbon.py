"""Soil carbon and other series."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..common.limits import MAX_STEPS_AHEAD
from .description import Algorithm, Destination, option, tr
from .designs import DESIGNS
from .shared import TABLE, Reading, Training

_PRESETS = {"quick": tr("Quick"), "paper": tr("The paper's: minutes a network")}


@dataclass(frozen=True)
class Sampled(Reading):
    section, reads = "carbon", "series"
    order: str | None = option("text", tr("Ordered by"), empty=tr("the date, year or step"))
    group: Sequence[str] | None = option(
        "names", tr("Grouped by"), empty=tr("the plot or site"), many=True, default=None
    )
    series: Sequence[str] = option("text", tr("Only this series"), empty=tr("all"), many=True)
    unit: str = option("text", tr("Unit"), tr("For legends; values are never converted."), default="")
    leads: int = option("whole", tr("Steps ahead"), default=5, limits=(1, MAX_STEPS_AHEAD))
    until: str | None = option("text", tr("Last date or step"), empty=tr("the last reading"), expert=True)


@dataclass(frozen=True)
class Carbon(Sampled):
    command, summary = "carbon", "forecast soil carbon, respiration or any other series"
    other_files = ("forecast.csv", "scores.csv", "components.csv")
    algorithms = (
        Algorithm(
            "carbon",
            tr("Forecast soil carbon or another series"),
            tr(
                "Forecasts each plot's series in its own units and steps, and splits it into components by "
                "time scale. It repeats the last reading, unless a trend or the bundled network has clearly "
                "done better on the series' own past.\nThe network learned soil respiration, and needs 60 "
                "readings."
            ),
            TABLE,
            (
                Destination("OUTPUT", tr("Forecast"), "forecast.gpkg"),
                Destination("REPORT", tr("Report"), "report.html"),
            ),
        ),
    )
    model: str | None = option("model", tr("Model"), empty=tr("as the record allows"), takes=("series",))


@dataclass(frozen=True)
class CarbonCompare(Training, Sampled):
    command, summary = "carbon-compare", "train and compare CEEMDAN-LSTM-CNN and its baselines"
    other_files = ("scores.csv", "periods.csv", *(f"{design}.onnx" for design in DESIGNS))
    algorithms = (
        Algorithm(
            "carboncompare",
            tr("Train and compare series models"),
            tr(
                "Trains CEEMDAN-LSTM-CNN in up to eight variants and its two baselines, and scores them "
                "beside persistence and the mean. The one that does best on a validation period joins the "
                "model list.\nA series needs 200 readings. It needs the training extra."
            ),
            TABLE,
            (
                Destination("POINTS", tr("Errors by series"), "errors.gpkg"),
                Destination("REPORT", tr("Report"), "report.html"),
            ),
        ),
    )
    train: Sequence[str] = option(
        "choice",
        tr("Networks"),
        empty=tr("all, unless a model is given"),
        choices=DESIGNS | {"all": tr("All")},
        many=True,
        offered=list(DESIGNS),
    )
    preset: str = option("choice", tr("Sizes"), default="quick", choices=_PRESETS)
    model: Sequence[str] = option(
        "model", tr("Also score"), empty=tr("none"), many=True, takes=("series",), expert=True
    )
