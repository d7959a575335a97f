"""Styles the layers that Processing loads, which it opens with their default styles off."""

from collections import deque
from collections.abc import Callable
from typing import Any

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingLayerPostProcessorInterface, QgsProject

from ..common.manifest import Layer
from .geopackage import Stored, stored_in
from .steps import layer_name, spec_of
from .styles import style

Marker = Callable[[QgsMapLayer], None]  # tells a layer of the run that made it


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, spec: Layer, mark: Marker) -> None:
        super().__init__()
        self._spec, self._mark = spec, mark

    def postProcessLayer(self, layer: QgsMapLayer, *_: object) -> None:
        style(layer, self._spec)
        self._mark(layer)


# QGIS calls a post-processor after the algorithm is gone, and holds no Python reference to it.
_stylers: deque[_Styler] = deque(maxlen=10_000)


def load_styled(context: QgsProcessingContext, source: str, details: Any, spec: Layer, mark: Marker) -> None:
    details.name, details.forceName = layer_name(spec), True
    context.addLayerToLoadOnCompletion(source, details)
    _stylers.append(_Styler(spec, mark))
    context.layerToLoadOnCompletionDetails(source).setPostProcessor(_stylers[-1])  # the context owns it


def renew_open_layers(project: QgsProject, written: Stored, spec: Layer, mark: Marker) -> None:
    """A layer that was replaced under QGIS would keep its old rows, and a style for their days."""
    for layer in project.mapLayers().values():
        if (old := spec_of(layer)) and old.column == spec.column and stored_in(layer).is_at(*written):
            layer.reload()
            style(layer, spec)
            mark(layer)
