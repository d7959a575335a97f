"""A layer of the project, or files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsIconUtils,
    QgsMapLayer,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog, QMenu, QToolButton, QWidget

from ..plugin.layers.steps import spec_of
from ..plugin.text import tr
from .widgets import Form, choice_box, row

_LAST_FOLDER = "soilcast/last_folder"


def kind_of(layer: QgsMapLayer) -> str | None:
    if (spec := spec_of(layer)) and (spec.column or Path(spec.file).stem) not in ("forecast", "estimate"):
        return None  # of results, only temperatures can be an input
    if isinstance(layer, QgsRasterLayer):
        return "grid" if layer.providerType() == "gdal" else None
    if isinstance(layer, QgsVectorLayer):
        kinds = {Qgis.GeometryType.Polygon: "polygons", Qgis.GeometryType.Line: None}
        return kinds.get(layer.geometryType(), "table")
    return None


class Picker(QWidget):
    changed = pyqtSignal()

    def __init__(self, kinds: set[str], empty: str) -> None:
        super().__init__()
        self._kinds = kinds
        self.box = choice_box({None: empty})
        self.selected_only = QCheckBox(tr("Selected features only"), visible=False, clicked=self.changed)
        menu, tip = QMenu(self), tr("Open files or a folder")
        menu.addAction(tr("Files…"), lambda: self._ask(folder=False))
        menu.addAction(tr("Folder…"), lambda: self._ask(folder=True))
        browse = QToolButton(icon=QgsApplication.getThemeIcon("mActionFileOpen.svg"), toolTip=tip)
        browse.setAccessibleName(tip)
        browse.setMenu(menu)
        browse.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        Form(self).stack(row(self.box, browse), self.selected_only)
        self.setFocusProxy(self.box)
        self.box.currentIndexChanged.connect(self._picked)
        project = QgsProject.instance()
        project.layersAdded.connect(self._add_layers)
        project.layersRemoved.connect(self._remove_layers)
        self._add_layers(list(project.mapLayers().values()))

    def _add_layers(self, layers: list[QgsMapLayer]) -> None:
        for layer in layers:
            is_points = kind_of(layer) == "table" and layer.geometryType() == Qgis.GeometryType.Point
            if kind_of(layer) in self._kinds or (is_points and "points" in self._kinds):
                self.box.addItem(QgsIconUtils.iconForLayer(layer), layer.name(), layer.id())
                layer.nameChanged.connect(self._rename)

    def _rename(self) -> None:
        self.box.setItemText(self.box.findData(self.sender().id()), self.sender().name())

    def _remove_layers(self, identifiers: list[str]) -> None:
        for index in sorted((self.box.findData(identifier) for identifier in identifiers), reverse=True):
            if index == self.box.currentIndex():
                self.box.setCurrentIndex(0)  # rather than slip to another layer unnoticed
            self.box.removeItem(index)

    def _picked(self) -> None:
        layer = self.layer()
        self.selected_only.setVisible(isinstance(layer, QgsVectorLayer))
        self.selected_only.setChecked(isinstance(layer, QgsVectorLayer) and layer.selectedFeatureCount() > 0)
        self.changed.emit()

    def _ask(self, *, folder: bool) -> None:
        start = QgsSettings().value(_LAST_FOLDER, "")
        if not folder:
            self.set_files(QFileDialog.getOpenFileNames(self, tr("Open files"), start)[0])
        elif path := QFileDialog.getExistingDirectory(self, tr("Open a folder"), start):
            self.set_files([path])

    def set_files(self, paths: list[str]) -> None:
        if paths:
            QgsSettings().setValue(_LAST_FOLDER, str(Path(paths[0]).parent))
            more = tr(" and {} more").format(len(paths) - 1) if len(paths) > 1 else ""
            if self.box.findData(paths) < 0:
                icon = QgsApplication.getThemeIcon("mIconFile.svg")
                self.box.addItem(icon, Path(paths[0]).name + more, paths)
            self.box.setCurrentIndex(self.box.findData(paths))

    def set_layer(self, layer: QgsMapLayer | None) -> None:
        self.box.setCurrentIndex(max(0, self.box.findData(layer.id())) if layer else 0)

    def state(self) -> Any:
        """Files, or a layer's id, with the selection where only that counts: QGIS saves none."""
        if isinstance(layer := self.layer(), QgsVectorLayer) and self.selected_only.isChecked():
            return {"layer": layer.id(), "selected": layer.selectedFeatureIds()}
        return self.box.currentData()

    def restore(self, state: Any) -> None:
        if isinstance(state, list):
            self.set_files(state)
            return
        own = state if isinstance(state, dict) else {"layer": state or ""}
        self.set_layer(layer := QgsProject.instance().mapLayer(own["layer"]))
        if isinstance(layer, QgsVectorLayer) and "selected" in own:
            layer.selectByIds(own["selected"])
            self.selected_only.setChecked(True)

    def suggest(self, active: QgsMapLayer | None) -> None:
        """If nothing is picked: the active layer, or the only one that could serve. Never a result."""
        layers = map(
            QgsProject.instance().mapLayer, map(str, map(self.box.itemData, range(self.box.count())))
        )
        own = [layer for layer in layers if layer is not None and not spec_of(layer)]
        if self.value() is None and (active in own or len(own) == 1):
            self.set_layer(active if active in own else own[0])

    def layer(self) -> QgsMapLayer | None:
        data = self.box.currentData()
        return QgsProject.instance().mapLayer(data) if isinstance(data, str) else None

    def value(self) -> Any:
        """As a Processing parameter takes it."""
        data = self.box.currentData()
        if isinstance(self.layer(), QgsVectorLayer) and self.selected_only.isChecked():
            return QgsProcessingFeatureSourceDefinition(data, True)
        return data[0] if isinstance(data, list) and len(data) == 1 else data
