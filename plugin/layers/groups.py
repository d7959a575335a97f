"""Puts a run's results on the map as one group."""

import json
from itertools import takewhile
from pathlib import Path
from typing import Any

from qgis.core import QgsLayerTreeLayer, QgsLayerTreeNode, QgsMapLayer, QgsProject, QgsVectorLayer

from ..common.manifest import Layer, read_run
from .steps import RUN_PROPERTY
from .styles import open_layer, style

_KEPT = ("title", "model", "issue_date", "as_of", "skill", "findings", "credit", "threshold", "bound")


def run_of(layer: QgsMapLayer | None) -> dict[str, Any]:
    """What the project remembers of the run that made a layer."""
    return json.loads(layer.customProperty(RUN_PROPERTY, "{}")) if layer else {}


def add_results(folder: Path, project: QgsProject, values: dict[str, Any]) -> list[QgsMapLayer]:
    """Only the first layer is ticked. `values` are the run's parameters, which a chart needs again."""
    run = read_run(folder)
    specs = [Layer(**entry) for entry in run["layers"]]
    if not specs:
        return []
    root = project.layerTreeRoot()
    # Below the user's outlines and points, which a raster would hide, and above everything else.
    place = len(list(takewhile(_is_users_vector, root.children())))
    for earlier in root.findGroups():
        if earlier.customProperty(RUN_PROPERTY):
            earlier.setItemVisibilityChecked(False)
            earlier.setExpanded(False)
    group = root.insertGroup(place if specs[0].file.endswith(".tif") else 0, f"SoilCast: {run['title']}")
    group.setCustomProperty(RUN_PROPERTY, True)
    kept = json.dumps({"values": values, **{key: run[key] for key in _KEPT if key in run}})
    layers: list[QgsMapLayer] = []
    for spec in specs:
        layer = open_layer(folder / spec.file, spec)
        style(layer, spec)
        layer.setCustomProperty(RUN_PROPERTY, kept)
        project.addMapLayer(layer, False)
        node = group.addLayer(layer)
        node.setItemVisibilityChecked(not layers)
        node.setExpanded(not layers)
        layers.append(layer)
    return layers


def _is_users_vector(node: QgsLayerTreeNode) -> bool:
    return isinstance(node, QgsLayerTreeLayer) and isinstance(node.layer(), QgsVectorLayer)


def group_mates(layer: QgsMapLayer, project: QgsProject) -> list[QgsMapLayer]:
    """The layers that step together with this one, itself among them."""
    node = project.layerTreeRoot().findLayer(layer)
    if node is None or not node.parent().customProperty(RUN_PROPERTY):
        return [layer]
    return [mate.layer() for mate in node.parent().findLayers() if mate.layer()]
