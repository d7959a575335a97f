"""Builders of the Processing parameters that stand for the engine's options."""

from typing import Any, TypeAlias

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ..common.catalogue import BASELINES
from ..runtime.settings import models
from ..text import tr

Parameter: TypeAlias = QgsProcessingParameterDefinition
UNSET = "auto"  # a choice that leaves its option to the engine
HINTS = "soilcast"  # the key of a parameter's metadata that the panel reads


def hints(parameter: Parameter) -> dict[str, Any]:
    return parameter.metadata().get(HINTS, {})


def hinted(parameter: Parameter, **more: Any) -> Parameter:
    parameter.setMetadata(parameter.metadata() | {HINTS: hints(parameter) | more})
    return parameter


def expert(parameter: Parameter) -> Parameter:
    parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def text(name: str, label: str, empty: str = "") -> Parameter:
    """`empty` says what happens when nothing is given."""
    return _optional(QgsProcessingParameterString(name, label, optional=True), empty)


def date(name: str, label: str, empty: str) -> Parameter:
    kind = Qgis.ProcessingDateTimeParameterDataType.Date
    return _optional(QgsProcessingParameterDateTime(name, label, kind, optional=True), empty)


def _optional(parameter: Parameter, empty: str) -> Parameter:
    if empty:
        parameter.setHelp(tr("If empty: {}").format(empty))
    return hinted(parameter, empty=empty)


def number(
    name: str, label: str, default: float | None, low: float, high: float, empty: str = ""
) -> Parameter:
    kinds = Qgis.ProcessingNumberParameterType
    kind = kinds.Double if isinstance(low, float) else kinds.Integer
    return _optional(
        QgsProcessingParameterNumber(name, label, kind, default, default is None, low, high), empty
    )


def choice(name: str, label: str, options: dict[str, str], several: list[str] | None = None) -> Parameter:
    """`options` maps what the engine takes to what the panel shows. The first is the default."""
    default = next(iter(options)) if several is None else several or None
    parameter = QgsProcessingParameterEnum(
        name, label, list(options), several is not None, default, several == [], True
    )
    return hinted(parameter, labels=list(options.values()))


def model(name: str, label: str, task: str, empty: str = "") -> Parameter:
    """Text rather than a fixed choice, so that a script can give the path of an .onnx file."""
    names = [*([""] if empty else []), *models(task)]
    parameter = QgsProcessingParameterString(name, label, names[0] or None, optional=bool(empty))
    parameter.setMetadata({"widget_wrapper": {"value_hints": names}})
    return hinted(_optional(parameter, empty), task=task)


def polygons(name: str, label: str) -> Parameter:
    return QgsProcessingParameterFeatureSource(
        name, label, [Qgis.ProcessingSourceType.VectorPolygon], optional=True
    )


def several_models(name: str, label: str, task: str) -> Parameter:
    titles = {name: card.title for name, card in models(task).items() if name not in BASELINES}
    return hinted(choice(name, label, titles, []), task=task, empty=tr("persistence and climatology"))


def switch(name: str, label: str, *, default: bool = False) -> Parameter:
    return QgsProcessingParameterBoolean(name, label, default)


def data(name: str, label: str, kinds: str, empty: str = "") -> Parameter:
    """A layer of these kinds ("grid", "table"), or any path that the engine reads."""
    types = {"grid": Qgis.ProcessingSourceType.Raster, "table": Qgis.ProcessingSourceType.Vector}
    if kinds == "table":
        parameter = QgsProcessingParameterFeatureSource(name, label, [types[kinds]], optional=bool(empty))
    else:
        parameter = QgsProcessingParameterMapLayer(
            name, label, None, bool(empty), [types[kind] for kind in kinds.split()]
        )
    return hinted(parameter, data=kinds, empty=empty)
