"""Writes resources/processing/*.model3. Run it with tools/desktop.py."""

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.PyQt.QtCore import QPointF

FOLDER = Path(__file__).resolve().parents[1] / "resources" / "processing"


def _model(name: str, help_text: str, polygons: str, optional: bool) -> QgsProcessingModelAlgorithm:
    model = QgsProcessingModelAlgorithm(name, "Models", "models")
    model.setHelpContent({"ALG_DESC": help_text})
    _add_input(
        model, QgsProcessingParameterFile("STACK", "Soil temperature stack (NetCDF, GRIB, GeoTIFF or zip)")
    )
    _add_input(
        model,
        QgsProcessingParameterFeatureSource(
            "AREA", polygons, [Qgis.ProcessingSourceType.VectorPolygon], optional=optional
        ),
    )
    _add_step(
        model,
        "clip",
        "soilcast:clip",
        (180, 170),
        {"INPUT": Source.fromModelParameter("STACK"), "AREA": _AREA},
        outputs={},
    )
    return model


def _add_input(model: QgsProcessingModelAlgorithm, definition: Any) -> None:
    box = QgsProcessingModelParameter(definition.name())
    box.setPosition(QPointF(180 + 280 * len(model.parameterComponents()), 60))
    model.addModelParameter(definition, box)


def _add_step(
    model: QgsProcessingModelAlgorithm,
    name: str,
    algorithm: str,
    at: tuple[int, int],
    inputs: dict[str, Any],
    *,
    outputs: dict[str, str],
) -> None:
    step = QgsProcessingModelChildAlgorithm(algorithm)
    step.setChildId(name)
    step.setDescription(step.algorithm().displayName())
    step.setPosition(QPointF(*at))
    for parameter, source in inputs.items():
        step.addParameterSources(parameter, [source])
    boxes = {}
    for line, (output, label) in enumerate(outputs.items(), 1):
        box = boxes[label] = QgsProcessingModelOutput(label, label)
        box.setChildId(name)
        box.setChildOutputName(output)
        box.setPosition(QPointF(at[0] + 130, at[1] + 30 + 55 * line))
    step.setModelOutputs(boxes)
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()


_AREA = Source.fromModelParameter("AREA")
_CLIPPED = {"INPUT": Source.fromChildOutput("clip", "OUTPUT"), "AREA": _AREA}


def main(arguments: list[str]) -> int:
    layers = {"OUTPUT": "Forecast", "ERROR": "Expected error"}
    checked = _model(
        "Forecast and backtest",
        "Clips a stack to an area, forecasts it, and backtests its last year beside persistence.",
        "Area",
        True,
    )
    _add_step(checked, "forecast", "soilcast:forecastraster", (180, 300), _CLIPPED, outputs=layers)
    _add_step(
        checked,
        "backtest",
        "soilcast:backtest",
        (620, 300),
        _CLIPPED,
        outputs={"RMSE": "RMSE", "SKILL": "Skill", "REPORT": "Report"},
    )

    zonal = _model(
        "Forecast by field or district",
        "Clips a stack to polygons, forecasts it, and gives each polygon the mean forecast and expected "
        "error of one day.",
        "Fields or districts",
        False,
    )
    _add_input(
        zonal, QgsProcessingParameterNumber("DAY", "Days ahead", defaultValue=3, minValue=1, maxValue=10)
    )
    _add_step(zonal, "forecast", "soilcast:forecastraster", (180, 300), _CLIPPED, outputs=layers)
    polygons = _AREA
    for line, (output, prefix) in enumerate((("OUTPUT", "forecast_"), ("ERROR", "error_"))):
        inputs = {
            "INPUT": polygons,
            "INPUT_RASTER": Source.fromChildOutput("forecast", output),
            "RASTER_BAND": Source.fromModelParameter("DAY"),
        }
        inputs |= {"COLUMN_PREFIX": Source.fromStaticValue(prefix), "STATISTICS": Source.fromStaticValue([2])}
        _add_step(
            zonal,
            prefix,
            "native:zonalstatisticsfb",
            (680, 330 + 130 * line),
            inputs,
            outputs={"OUTPUT": "By polygon"} if output == "ERROR" else {},
        )
        polygons = Source.fromChildOutput(prefix, "OUTPUT")

    FOLDER.mkdir(exist_ok=True)
    files = {"forecast-and-backtest": checked, "forecast-by-field": zonal}
    return 0 if all(model.toFile(str(FOLDER / f"{name}.model3")) for name, model in files.items()) else 1
