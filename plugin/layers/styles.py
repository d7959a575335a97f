"""Styles a result layer from its entry in run.json."""

import json
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsBasicNumericFormat,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsExpression,
    QgsGraduatedSymbolRenderer,
    QgsMapLayer,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
    QgsRasterShader,
    QgsRendererRange,
    QgsSingleBandPseudoColorRenderer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtGui import QColor

from ..common.manifest import Layer, ramp_at, ramp_colours, read_run
from .steps import SPEC_PROPERTY, STEP_PROPERTY, STEP_VARIABLE, enable_time, layer_name, show_step

_POINT_CLASSES = 8
_FAR = 1e30


def open_layer(path: Path, spec: Layer) -> QgsMapLayer:
    if path.suffix.lower() in (".tif", ".tiff"):
        return QgsRasterLayer(str(path), layer_name(spec), "gdal", QgsRasterLayer.LayerOptions(False))
    table = f"|layername={spec.table}" if spec.table and path.suffix.lower() == ".gpkg" else ""
    return QgsVectorLayer(f"{path}{table}", layer_name(spec), "ogr")


def style(layer: QgsMapLayer, spec: Layer) -> None:
    if isinstance(layer, QgsRasterLayer):
        layer.setRenderer(_raster_renderer(layer, spec))
    elif spec.column and layer.isSpatial():
        layer.setRenderer(_vector_renderer(layer, spec))
    layer.setName(layer_name(spec))
    layer.removeCustomProperty(STEP_PROPERTY)
    layer.setCustomProperty(SPEC_PROPERTY, json.dumps(asdict(spec)))
    enable_time(layer, spec)
    show_step(layer, spec.first)


def save_styles(folder: Path) -> None:
    """For a run's files and those of runs inside it. A file takes the style of its first layer."""
    run = read_run(folder)
    for entry in {entry["file"]: entry for entry in reversed(run["layers"])}.values():
        save_style(folder / entry["file"], Layer(**entry))
    for part in run.get("parts", []):
        save_styles(folder / part)


def save_style(path: Path, spec: Layer) -> None:
    """Where QGIS finds it when the file is opened: a .qml beside it, or inside a GeoPackage."""
    layer = open_layer(path, spec)
    if layer.isValid() and layer.isSpatial():
        style(layer, spec)
        if path.suffix.lower() == ".gpkg":
            layer.saveStyleToDatabase(spec.table or "", spec.title, True, "")
        else:
            layer.saveNamedStyle(str(path.with_suffix(".qml")))
    # From a task's thread PyQt hears late that these are gone, and then takes whatever the next layer has
    # put at their addresses for deleted.
    for part in layer.findChildren(QObject):
        part.destroyed.disconnect()


def _raster_renderer(layer: QgsRasterLayer, spec: Layer) -> QgsSingleBandPseudoColorRenderer:
    function, colours = QgsColorRampShader(spec.low, spec.high), ramp_colours(spec.ramp)
    values = [spec.low + (spec.high - spec.low) * i / (len(colours) - 1) for i in range(len(colours))]
    stops = spec.classes or [
        (v, f"{v:.3g} {spec.units}".strip(), colour) for v, colour in zip(values, colours, strict=True)
    ]
    items = [QgsColorRampShader.ColorRampItem(value, QColor(colour), label) for value, label, colour in stops]
    function.setColorRampItemList(items)
    function.setSourceColorRamp(function.createColorRamp())
    if spec.classes:
        function.setColorRampType(Qgis.ShaderInterpolationMethod.Discrete)
    legend, numbers = QgsColorRampLegendNodeSettings(), QgsBasicNumericFormat()
    numbers.setShowTrailingZeros(False)
    legend.setNumericFormat(numbers)
    legend.setSuffix(f" {spec.units}")
    function.setLegendSettings(legend)
    shader = QgsRasterShader(spec.low, spec.high)
    shader.setRasterShaderFunction(function)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(spec.low)
    renderer.setClassificationMax(spec.high)
    renderer.setMinMaxOrigin(QgsRasterMinMaxOrigin())  # as given, never restretched to a band
    return renderer


def _vector_renderer(layer: QgsVectorLayer, spec: Layer) -> QgsGraduatedSymbolRenderer:
    value = QgsExpression.quotedColumnRef(spec.column)
    if spec.step_column:
        # A place has a row for each step. Time picks among them, or else the panel's slider does.
        column = QgsExpression.quotedColumnRef(spec.step_column)
        shown = f"left(to_string({column}), 10)" if spec.dates else f"to_string({column})"
        by_time = "@map_start_time IS NOT NULL OR " if spec.dates else ""
        value = f"if({by_time}{shown} = @{STEP_VARIABLE}, {value}, NULL)"
    edges = [spec.low + (spec.high - spec.low) * i / _POINT_CLASSES for i in range(_POINT_CLASSES + 1)]
    labels = [f"{low:.3g} to {high:.3g} {spec.units}".strip() for low, high in pairwise(edges)]
    colours = [ramp_at(spec.ramp, i / (_POINT_CLASSES - 1)) for i in range(_POINT_CLASSES)]
    ranges, low = [], -_FAR
    for high, label, colour in spec.classes or zip([*edges[1:-1], _FAR], labels, colours, strict=True):
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        if layer.geometryType() == Qgis.GeometryType.Point:
            symbol.setSize(7.5 if spec.warns else 3.6)  # large enough to show behind a station's own point
            symbol.symbolLayer(0).setShape(
                Qgis.MarkerShape.Triangle if spec.warns else Qgis.MarkerShape.Circle
            )
        ranges.append(QgsRendererRange(low, high, symbol, label))
        low = high
    return QgsGraduatedSymbolRenderer(value, ranges)
