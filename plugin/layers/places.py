"""The colours and labels of stations and fields."""

import math

from qgis.core import (
    Qgis,
    QgsCentroidFillSymbolLayer,
    QgsExpression,
    QgsGraduatedSymbolRenderer,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRendererRange,
    QgsSymbol,
    QgsSymbolLayer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ..common.manifest import Layer, ramp_at
from .steps import STEP_VARIABLE

_FAR = 1e30  # a class that ends here has no end
_MOST_CLASSES, _BLANK_COLOUR = 10, "#d9d9d9"
_ALL_NAMED = 40  # places, up to which none loses its label for want of room
_NO_VALUE = -_FAR / 2
# Under 3 mm across on the map. The projection keeps areas.
_SIDE = "sqrt(area(transform($geometry, @layer_crs, 'EPSG:6933')))"
_IS_SPECK = f"try(coalesce({_SIDE} / @map_scale < 0.003, false), false)"


def round_breaks(low: float, high: float) -> list[float]:
    unit = 10 ** math.floor(math.log10((high - low) / _MOST_CLASSES))
    for step in (unit * times for times in (1, 2, 5, 10, 20)):
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        if last - first <= _MOST_CLASSES:
            break
    return [round(number * step, 12) for number in range(first, last + 1)]


def _classes(spec: Layer) -> list[tuple[float, str, str]]:
    classes, breaks = [], round_breaks(spec.low, spec.high)
    for low, high in zip(breaks, breaks[1:]):
        share = min(max(((low + high) / 2 - spec.low) / (spec.high - spec.low), 0), 1)
        classes.append((high, f"{low:g} to {high:g} {spec.units}".strip(), ramp_at(spec.ramp, share)))
    return [*classes[:-1], (_FAR, *classes[-1][1:])]


def _on_its_step(spec: Layer, value: str) -> str:
    """A place has a row for each step. Time picks among them, or else the panel's slider does."""
    if not spec.step_column:
        return value
    column = QgsExpression.quotedColumnRef(spec.step_column)
    shown = f"left(to_string({column}), 10)" if spec.dates else f"to_string({column})"
    by_time = "@map_start_time IS NOT NULL OR " if spec.dates else ""
    return f"if({by_time}{shown} = @{STEP_VARIABLE}, {value}, NULL)"


def _symbol(layer: QgsVectorLayer, spec: Layer, colour: str) -> QgsSymbol:
    symbol = QgsSymbol.defaultSymbol(layer.geometryType())
    if layer.geometryType() == Qgis.GeometryType.Point:
        symbol.setSize(7.5 if spec.warns else 3.6)  # large enough to show behind a station's own point
        symbol.symbolLayer(0).setShape(Qgis.MarkerShape.Triangle if spec.warns else Qgis.MarkerShape.Circle)
    elif layer.geometryType() == Qgis.GeometryType.Polygon:  # a speck would show only its outline
        stand_in = QgsCentroidFillSymbolLayer()
        stand_in.setPointOnAllParts(False)
        square = stand_in.subSymbol().symbolLayer(0)
        square.setShape(Qgis.MarkerShape.Square)
        square.setSize(3.2)
        square.setStrokeStyle(Qt.PenStyle.NoPen)  # in a legend, where it is drawn over the fill
        outline = QgsProperty.fromExpression(f"if({_IS_SPECK}, 'solid', 'no')")
        square.setDataDefinedProperty(QgsSymbolLayer.Property.StrokeStyle, outline)
        stand_in.setDataDefinedProperty(
            QgsSymbolLayer.Property.LayerEnabled, QgsProperty.fromExpression(_IS_SPECK)
        )
        symbol.appendSymbolLayer(stand_in)
    symbol.setColor(QColor(colour))
    return symbol


def _labelling(layer: QgsVectorLayer, spec: Layer) -> QgsVectorLayerSimpleLabeling:
    name, value = map(QgsExpression.quotedColumnRef, spec.labels)
    if spec.labels[1] == spec.column:
        digits = max(0, 1 - math.floor(math.log10((spec.high - spec.low) / 2)), "°" in spec.units)
        units = QgsExpression.quotedString(f" {spec.units}".rstrip())
        value = f"to_string(round({value}, {digits:d})) || {units}"
    settings, lettering = QgsPalLayerSettings(), QgsTextFormat()
    settings.fieldName, settings.isExpression = (
        _on_its_step(spec, f"concat(wordwrap(to_string({name}), 18), '\\n', {value})"),
        True,
    )
    settings.placement, settings.dist = Qgis.LabelPlacement.AroundPoint, 2.6
    if layer.geometryType() == Qgis.GeometryType.Polygon:  # inside where it fits, and else beside it
        flag = Qgis.LabelPolygonPlacementFlag
        settings.placement = Qgis.LabelPlacement.Horizontal
        either = flag.AllowPlacementInsideOfPolygon | flag.AllowPlacementOutsideOfPolygon
        settings.setPolygonPlacementFlags(Qgis.LabelPolygonPlacementFlags(either))
    if spec.printed and layer.featureCount() <= _ALL_NAMED:
        settings.placementSettings().setOverlapHandling(Qgis.LabelOverlapHandling.AllowOverlapIfRequired)
    settings.multilineAlign = Qgis.LabelMultiLineAlignment.Center
    lettering.setSize(8)
    lettering.buffer().setEnabled(True)
    lettering.buffer().setSize(0.7)
    settings.setFormat(lettering)
    return QgsVectorLayerSimpleLabeling(settings)


def style_places(layer: QgsVectorLayer, spec: Layer) -> None:
    value, ranges, low = QgsExpression.quotedColumnRef(spec.column), [], _NO_VALUE / 2
    for high, label, colour in spec.classes or _classes(spec):
        ranges.append(QgsRendererRange(low, high, _symbol(layer, spec, colour), label))
        low = high
    if spec.blank and any(True for _ in layer.getFeatures(f"{value} IS NULL")):
        value = f"coalesce({value}, {_NO_VALUE:g})"
        ranges.append(QgsRendererRange(-_FAR, _NO_VALUE, _symbol(layer, spec, _BLANK_COLOUR), spec.blank))
    layer.setRenderer(QgsGraduatedSymbolRenderer(_on_its_step(spec, value), ranges))
    if spec.labels:
        was_hidden = layer.labeling() is not None and not layer.labelsEnabled()
        layer.setLabeling(_labelling(layer, spec))
        layer.setLabelsEnabled(not was_hidden)
        layer.setDisplayExpression(QgsExpression.quotedColumnRef(spec.labels[0]))
