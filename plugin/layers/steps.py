"""Stepping through a result's days, by slider or by the Temporal Controller."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import lru_cache

from qgis.core import Qgis, QgsDateTimeRange, QgsExpressionContextUtils, QgsMapLayer, QgsRasterLayer
from qgis.PyQt.QtCore import QDate, QDateTime, Qt

from ..common.limits import MAX_LEADS
from ..common.manifest import Layer

SPEC_PROPERTY, STEP_PROPERTY, RUN_PROPERTY = "soilcast/layer", "soilcast/step", "soilcast/run"
STEP_VARIABLE = "soilcast_step"
_parsed = lru_cache(maxsize=256)(lambda text: Layer(**json.loads(text)))


def spec_of(layer: QgsMapLayer | None) -> Layer | None:
    """None for a layer that is no SoilCast result."""
    text = layer.customProperty(SPEC_PROPERTY) if layer else None
    return _parsed(text) if text else None


def current_step(layer: QgsMapLayer) -> int:
    return int(layer.customProperty(STEP_PROPERTY, 0))


def full_name(spec: Layer, step: int = 0) -> str:
    name = f"{spec.title}, {spec.units}" if spec.units else spec.title
    return f"{name} · {spec.steps[step]}" if spec.steps else name


def layer_name(spec: Layer, step: int = 0) -> str:
    """Short enough for the layer tree. Results of 0.1.0 have no such name."""
    if not spec.name:
        return full_name(spec, step)
    steps = spec.dates or spec.steps
    if 0 < len(spec.dates) <= MAX_LEADS:  # their year is plain
        steps = [QDate.fromString(day, Qt.DateFormat.ISODate).toString("d MMM") for day in spec.dates]
    units = "" if spec.units.endswith("days") else spec.units  # such a name says so itself
    return full_name(replace(spec, title=spec.name, units=units, steps=steps), step)


def day_span(day: str) -> QgsDateTimeRange:
    """Half open, or each day would match its neighbour too."""
    start = QDateTime.fromString(f"{day}T00:00:00Z", Qt.DateFormat.ISODate)
    return QgsDateTimeRange(start, start.addDays(1), True, False)


def enable_time(layer: QgsMapLayer, spec: Layer) -> None:
    if not spec.dates or not layer.isSpatial():
        return
    time = layer.temporalProperties()
    if isinstance(layer, QgsRasterLayer):
        time.setMode(Qgis.RasterTemporalMode.FixedRangePerBand)
        # QGIS 3.40 takes a day's open end to touch the next day's start, and would draw tomorrow's band.
        days = map(day_span, spec.dates)
        spans = [QgsDateTimeRange(day.begin().addSecs(1), day.end().addSecs(-1)) for day in days]
        time.setFixedRangePerBand(dict(enumerate(spans, 1)))
    else:
        time.setMode(Qgis.VectorTemporalMode.FeatureDateTimeInstantFromField)
        time.setStartField(spec.step_column)
    time.setIsActive(True)


def show_step(layer: QgsMapLayer, step: int) -> None:
    spec = spec_of(layer)
    if spec is None or not 0 <= step < len(spec.steps):
        return
    if layer.name() == layer_name(spec, current_step(layer)):  # a name that the user gave stays
        layer.setName(layer_name(spec, step))
    layer.setCustomProperty(STEP_PROPERTY, step)
    if isinstance(layer, QgsRasterLayer):
        layer.renderer().setInputBand(step + 1)
        layer.legend().itemsChanged.emit()
    elif spec.step_values:
        QgsExpressionContextUtils.setLayerVariable(layer, STEP_VARIABLE, spec.step_values[step])
    layer.triggerRepaint()
