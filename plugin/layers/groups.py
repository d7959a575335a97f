"""Puts a run's results on the map as one group, or in place of the last run's of the same subject."""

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

from ..common.manifest import Layer, read_run
from .origin import run_of, set_origin
from .print_layout import keep_prints
from .steps import RUN_PROPERTY, current_step, layer_name, spec_of
from .styles import open_layer, style

_SUBJECT_PROPERTY = "soilcast/subject"


def add_results(
    folder: Path, project: QgsProject, charting: dict[str, Any], area: str | None = None
) -> list[QgsMapLayer]:
    """The layers, with one that is ticked first.

    A run that names its `area` updates the group of that area, those cells and that depth.
    """
    run = read_run(folder)
    specs = [Layer(**entry) for entry in run["layers"]]
    if not specs:
        return []
    layers = [open_layer(folder / spec.file, spec) for spec in specs]
    subject = "" if area is None else f"{area} {layers[0].extent().toString(3)} {run['variable']['depth']}"
    group = _group_for(project, subject, layers[0], run["title"])
    earlier = {_role(spec): node for node in group.findLayers() if (spec := spec_of(node.layer()))}
    keep_prints(project, [node.layer() for node in earlier.values()])
    is_new_kind = _role(specs[0]) not in earlier
    nodes: list[QgsLayerTreeLayer] = []
    for spec, layer in zip(specs, layers, strict=True):
        if (node := earlier.pop(_role(spec), None)) is not None:
            _renew(node.layer(), layer.source(), spec)
        else:
            style(layer, spec)
            node = group.insertLayer(len(nodes), project.addMapLayer(layer, False))
            node.setItemVisibilityChecked(False)
            node.setExpanded(False)
        set_origin(node.layer(), run, charting)
        nodes.append(node)
    project.removeMapLayers([node.layerId() for node in earlier.values()])
    if is_new_kind or not any(node.itemVisibilityChecked() for node in nodes):
        for node in nodes:
            node.setItemVisibilityChecked(node is nodes[0])
            node.setExpanded(node is nodes[0])
    return [node.layer() for node in sorted(nodes, key=lambda node: not node.itemVisibilityChecked())]


def _role(spec: Layer) -> tuple[str, str | None]:
    return spec.file, spec.column


def _group_for(project: QgsProject, subject: str, main: QgsMapLayer, title: str) -> QgsLayerTreeGroup:
    """It is the only one of ours that is ticked."""
    root = project.layerTreeRoot()
    ours = [group for group in root.findGroups(True) if group.customProperty(RUN_PROPERTY)]
    group = next(
        (each for each in ours if subject and each.customProperty(_SUBJECT_PROPERTY) == subject), None
    )
    for other in ours:
        other.setItemVisibilityChecked(False)
        other.setExpanded(other is group)
    if group is None:
        # Below the user's outlines and points, which a raster would hide, and above everything else.
        above = takewhile(lambda node: _stays_above(node, main), root.children())
        group = root.insertGroup(0 if isinstance(main, QgsVectorLayer) else len(list(above)), _name(title))
        group.setCustomProperty(RUN_PROPERTY, True)
        group.setCustomProperty(_SUBJECT_PROPERTY, subject)
    elif group.name() in (_name(run_of(node.layer()).get("title")) for node in group.findLayers()):
        group.setName(_name(title))  # a name that the user gave stays
    group.setItemVisibilityCheckedParentRecursive(True)
    return group


def _name(title: str | None) -> str:
    return f"SoilCast: {title}"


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
    node = project.layerTreeRoot().findLayer(layer)
    if node is None or not node.parent().customProperty(RUN_PROPERTY):
        return [layer]
    return [mate.layer() for mate in node.parent().findLayers() if mate.layer()]
