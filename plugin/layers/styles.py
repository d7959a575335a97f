"""Styles a result layer from its entry in run.json."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsBasicNumericFormat,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsProject,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtGui import QColor

from ..common.manifest import Layer, ramp_colours, read_run
from .places import style_places
from .steps import SPEC_PROPERTY, STEP_PROPERTY, enable_time, layer_name, show_step, spec_of


def open_layer(path: Path, spec: Layer) -> QgsMapLayer:
    if path.suffix.lower() in (".tif", ".tiff"):
        return QgsRasterLayer(str(path), layer_name(spec), "gdal", QgsRasterLayer.LayerOptions(False))
    table = f"|layername={spec.table}" if spec.table and path.suffix.lower() == ".gpkg" else ""
    return QgsVectorLayer(f"{path}{table}", layer_name(spec), "ogr")


def style(layer: QgsMapLayer, spec: Layer) -> None:
    if isinstance(layer, QgsRasterLayer):
        layer.setRenderer(_raster_renderer(layer, spec))
    elif spec.column and layer.isSpatial():
        style_places(layer, spec)
    metadata = layer.metadata()
    metadata.setTitle(spec.title)  # the layer tree's tooltip
    layer.setMetadata(metadata)
    layer.setName(layer_name(spec))
    layer.removeCustomProperty(STEP_PROPERTY)
    layer.setCustomProperty(SPEC_PROPERTY, json.dumps(asdict(spec)))
    enable_time(layer, spec)
    show_step(layer, spec.first)


def name_legends(project: QgsProject) -> None:
    """A raster's legend starts with its band's number. It says what the layer shows instead."""
    for node in project.layerTreeRoot().findLayers():
        if isinstance(layer := node.layer(), QgsRasterLayer) and (spec := spec_of(layer)):
            parts = re.sub(r" \(.*?\)", "", spec.title).split(", ")
            label = next(
                (
                    part
                    for part in parts
                    if not part.casefold().endswith(spec.name.partition(" (")[0].casefold())
                ),
                parts[0],
            )
            if QgsMapLayerLegendUtils.legendNodeUserLabel(node, 0) != label:
                QgsMapLayerLegendUtils.setLegendNodeUserLabel(node, 0, label)
                layer.legend().itemsChanged.emit()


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
        (v, f"{v:.3g} {spec.units}".strip(), colour) for v, colour in zip(values, colours)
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
