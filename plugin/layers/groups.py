"""Puts a run's results on the map as one group, or in place of the last run's of the same subject."""

from __future__ import annotations

import hashlib
import json
import re
import uuid
from itertools import takewhile
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsLayerTreeNode,
    QgsMapLayer,
    QgsProject,
    QgsRenderContext,
    QgsSimpleFillSymbolLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from ..common.manifest import Layer, read_run, short_tags
from ..text import numbered
from .changes import changes
from .origin import set_origin
from .steps import RUN_PROPERTY, current_step, layer_name, spec_of
from .styles import name_legends, open_layer, style

_SUBJECT_PROPERTY, _NAME_PROPERTY = "soilcast/subject", "soilcast/name"
_SERIES_PROPERTY = "soilcast/series"  # which a group keeps through its updates, and its layouts know


def add_results(
    folder: Path, project: QgsProject, again: dict[str, Any], subject: str = "", series: str = ""
) -> list[QgsMapLayer]:
    """The layers, with one that is ticked first. They take the place of those of a `series`, or else of
    the same `subject`."""
    run = read_run(folder)
    specs = [Layer(**entry) for entry in run["layers"]]
    if not specs:
        return []
    layers = [open_layer(folder / spec.file, spec) for spec in specs]
    group = _group_for(project, (series, subject), layers[0], run["title"])
    again = again | {"series": group.customProperty(_SERIES_PROPERTY)}
    earlier = {_role(spec): node for node in group.findLayers() if (spec := spec_of(node.layer()))}
    if before := earlier.get(_role(specs[0])):
        again = again | {"changes": changes(before.layer(), layers[0], specs[0], run)}
    nodes: list[QgsLayerTreeLayer] = []
    for spec, layer in zip(specs, layers):
        if (node := earlier.pop(_role(spec), None)) is not None:
            _renew(node.layer(), layer.source(), spec)
        else:
            style(layer, spec)
            node = group.insertLayer(len(nodes), project.addMapLayer(layer, False))
            node.setItemVisibilityChecked(False)
            node.setExpanded(False)
        set_origin(node.layer(), run, again)
        nodes.append(node)
    project.removeMapLayers([node.layerId() for node in earlier.values()])
    if not (before and any(node.itemVisibilityChecked() for node in nodes)):
        for node in nodes:
            node.setItemVisibilityChecked(node is nodes[0])
            node.setExpanded(node is nodes[0])
    shown = [node.layer() for node in sorted(nodes, key=lambda node: not node.itemVisibilityChecked())]
    if (
        not before
        and isinstance(layers[0], QgsVectorLayer)
        and group != (root := project.layerTreeRoot()).children()[0]
    ):
        root.insertChildNode(0, group.clone())  # or the user's own fields would hide their answers
        group.parent().removeChildNode(group)
    name_legends(project)
    return shown


def subject_of(folder: Path, again: dict[str, Any], area: str | None) -> str:
    """The same run again is an update. So is any from today for the same `area`, cells and depth."""
    if area is None and again["algorithm"] == "today":  # an update, which leaves the subject as it is
        return ""
    if area is None:
        return hashlib.sha256(json.dumps(again, sort_keys=True).encode()).hexdigest()
    cells = open_layer(folder / "forecast.tif", Layer("", "")).extent().toString(3)
    return hashlib.sha256(f"{area} {cells} {read_run(folder)['variable']['depth']}".encode()).hexdigest()


def _role(spec: Layer) -> tuple[str, str | None]:
    return spec.file, spec.column


def group_of(layer: QgsMapLayer | None, project: QgsProject) -> QgsLayerTreeGroup | None:
    """Its run's, if it is still in it."""
    node = project.layerTreeRoot().findLayer(layer) if layer else None
    return node.parent() if node is not None and node.parent().customProperty(RUN_PROPERTY) else None


def _group_for(
    project: QgsProject, keys: tuple[str, str], main: QgsMapLayer, title: str
) -> QgsLayerTreeGroup:
    """By its series or its subject. It is the only one of ours that is ticked."""
    root = project.layerTreeRoot()
    ours = [group for group in root.findGroups(True) if group.customProperty(RUN_PROPERTY)]
    name, key = (_SERIES_PROPERTY, keys[0]) if keys[0] else (_SUBJECT_PROPERTY, keys[1])
    group = next((each for each in ours if key and each.customProperty(name) == key), None)
    for other in ours:
        other.setItemVisibilityChecked(False)
        other.setExpanded(other is group)
    if group is None:
        # Below the user's outlines and points, which a raster would hide, and above everything else.
        above = takewhile(lambda node: _stays_above(node, main), root.children())
        group = root.insertGroup(0 if isinstance(main, QgsVectorLayer) else len(list(above)), "")
        group.setCustomProperty(RUN_PROPERTY, True)
        group.setCustomProperty(_SERIES_PROPERTY, uuid.uuid4().hex)
    if keys[1]:
        group.setCustomProperty(_SUBJECT_PROPERTY, keys[1])
    if group.name() == group.customProperty(_NAME_PROPERTY, ""):  # a name that the user gave stays
        head = re.sub(r"( outlook)? from (?=\d)", " ", title.partition(" (")[0])
        taken = {other.name() for other in root.findGroups(True) if other is not group}
        names = (name + short_tags(title) for name in numbered(head, " no. "))
        group.setName(next(name for name in names if name not in taken))
        group.setCustomProperty(_NAME_PROPERTY, group.name())
    group.setItemVisibilityCheckedParentRecursive(True)
    return group


def _stays_above(node: QgsLayerTreeNode, result: QgsMapLayer) -> bool:
    if isinstance(node, QgsLayerTreeLayer):
        return isinstance(node.layer(), QgsVectorLayer) and not _hides(node.layer(), result)
    return not node.customProperty(RUN_PROPERTY) and all(
        _stays_above(each, result) for each in node.children()
    )


def _hides(layer: QgsVectorLayer, result: QgsMapLayer) -> bool:
    """As a map of filled countries would."""
    if layer.geometryType() != Qgis.GeometryType.Polygon or not layer.renderer():
        return False
    parts = [
        part for symbol in layer.renderer().symbols(QgsRenderContext()) for part in symbol.symbolLayers()
    ]
    fills = [part for part in parts if isinstance(part, QgsSimpleFillSymbolLayer)]
    if not any(
        fill.brushStyle() == Qt.BrushStyle.SolidPattern and fill.color().alpha() == 255 for fill in fills
    ):
        return False
    request = QgsFeatureRequest(result.extent()).setNoAttributes().setLimit(20)  # more are no backdrop
    request.setDestinationCrs(result.crs(), layer.transformContext())
    return any(each.geometry().boundingBox().contains(result.extent()) for each in layer.getFeatures(request))


def _renew(layer: QgsMapLayer, source: str, spec: Layer) -> None:
    """It stays the same layer, with its place, its opacity and a name that the user gave."""
    name, opacity, old = layer.name(), layer.opacity(), spec_of(layer)
    is_named = old and name != layer_name(old, current_step(layer))
    layer.setDataSource(source, name, layer.providerType())
    style(layer, spec)
    layer.setOpacity(opacity)
    if is_named:
        layer.setName(name)
    layer.triggerRepaint()


def group_mates(layer: QgsMapLayer, project: QgsProject) -> list[QgsMapLayer]:
    """The layers that step together with this one, itself among them."""
    group = group_of(layer, project)
    return [layer] if group is None else [mate.layer() for mate in group.findLayers() if mate.layer()]
