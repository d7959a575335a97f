"""Where to forecast from today: a layer, the map view, or a click."""

from __future__ import annotations

import re
import zlib
from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsPointXY,
    QgsProcessingException,
    QgsProject,
    QgsReferencedPointXY,
)
from qgis.gui import QgsMapMouseEvent, QgsMapToolPan, QgsVertexMarker
from qgis.PyQt.QtCore import QEvent, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QLineEdit, QPushButton, QWidget

from ..plugin.algorithms.degrees import DEGREES, point_in_degrees
from ..plugin.text import tr
from .inputs import view_of
from .picker import Picker
from .widgets import Form, choice_box, row

LAYER, VIEW, POINT = range(3)
_PAIR = re.compile(r"\s*(-?\d+(?:\.\d*)?)\s*[,; ]\s*(-?\d+(?:\.\d*)?)\s*")


class _Pointer(QgsMapToolPan):
    """Dragging still pans, so it can be in hand from the start."""

    clicked = pyqtSignal(QgsPointXY)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not self.isDragging():
            self.clicked.emit(event.mapPoint())
        else:
            super().canvasReleaseEvent(event)


class Place(QWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__(visible=False)
        self._iface, self._canvas = iface, iface.mapCanvas()
        ways = {
            LAYER: tr("A layer of fields or points"),
            VIEW: tr("The map view"),
            POINT: tr("A click on the map"),
        }
        self.way, self.picker = choice_box(ways), Picker({"polygons", "points"}, tr("Pick a layer"))
        self.point = QLineEdit(placeholderText=tr("Longitude, latitude"))
        self.click_button = QPushButton(tr("Pic&k"), checkable=True, clicked=self._use_tool)
        self.click_button.setToolTip(tr("Then click the map"))
        self.tool, self.marker = _Pointer(self._canvas), QgsVertexMarker(self._canvas)
        self.tool.setButton(self.click_button)
        self.marker.setIconSize(14)
        self.marker.setPenWidth(3)
        self.marker.setColor(QColor("black"))  # no ramp has it
        form = Form(self)
        form.add(tr("&Where"), self.way)
        self._rows = {
            LAYER: form.add(tr("Layer"), self.picker),
            POINT: form.add(tr("Point"), row(self.point, self.click_button)),
        }
        self.way.currentIndexChanged.connect(self._arrange)
        self.way.activated.connect(self._chosen)
        self.point.textChanged.connect(self._arrange)
        self.tool.clicked.connect(self._clicked)
        self._canvas.destinationCrsChanged.connect(self._arrange)
        iface.currentLayerChanged.connect(self._suggest)
        self.restore({})

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._suggest()
            self._use_tool(self.way.currentIndex() == POINT and not self.point.text())
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._arrange()
        return super().event(event)

    def _chosen(self, way: int) -> None:
        self._is_chosen = True
        self._use_tool(way == POINT)

    def _arrange(self) -> None:
        for way, line in self._rows.items():
            line.setVisible(way == self.way.currentIndex())
        is_wanted = self.isVisible() and self.way.currentIndex() == POINT
        if not is_wanted:
            self._use_tool(False)
        self.marker.hide()
        if is_wanted and (point := self._point()) is not None:
            try:
                to_map = QgsCoordinateTransform(DEGREES, self._crs(), QgsProject.instance())
                self.marker.setCenter(to_map.transform(point))
            except QgsCsException:  # this map cannot show it
                return
            self.marker.show()

    def _crs(self) -> Any:
        return self._canvas.mapSettings().destinationCrs()

    def _use_tool(self, on: bool) -> None:
        if on:
            self._canvas.setMapTool(self.tool)
        elif self._canvas.mapTool() is self.tool:  # it came unasked, so it must not leave the map with none
            self._iface.actionPan().trigger()

    def _clicked(self, point: QgsPointXY) -> None:
        try:
            self.point.setText("{:.4f}, {:.4f}".format(*point_in_degrees(point, self._crs())))
        except QgsProcessingException:  # off the globe
            self.point.clear()

    def _point(self) -> QgsReferencedPointXY | None:
        pair = _PAIR.fullmatch(self.point.text())
        return QgsReferencedPointXY(QgsPointXY(*map(float, pair.groups())), DEGREES) if pair else None

    def _suggest(self) -> None:
        """Until there is a place: the active or the only layer, and with no layer a click."""
        if not (self.isVisible() and self.problem()):
            return
        self.picker.suggest(self._iface.activeLayer())
        if not self._is_chosen:
            self.way.setCurrentIndex(LAYER if self.picker.box.count() > 1 else POINT)

    def problem(self) -> str:
        if self.way.currentIndex() == LAYER and self.picker.value() is None:
            return tr("Pick a layer of fields or points, or choose the map view or a click.")
        if self.way.currentIndex() == POINT and self._point() is None:
            return tr("Press Pick and click the map, or type a longitude and a latitude, like -93.6, 42.0.")
        return ""

    def values(self) -> dict[str, Any]:
        ways = {"AREA": self.picker.value(), "EXTENT": view_of(self._canvas), "POINT": self._point()}
        return dict([list(ways.items())[self.way.currentIndex()]])

    def name(self) -> str:
        """Tells apart fields that lie in the same cells. A view or a click is only its cells."""
        if self.way.currentIndex() != LAYER:
            return ""
        layer, is_part = self.picker.layer(), self.picker.selected_only.isChecked()
        selected = sorted(layer.selectedFeatureIds()) if layer and is_part else []
        return f"{self.picker.box.currentData()} {zlib.crc32(str(selected).encode())}"

    def state(self) -> dict[str, Any]:
        return {"way": self.way.currentIndex(), "layer": self.picker.state(), "point": self.point.text()}

    def restore(self, state: dict[str, Any]) -> None:
        self._is_chosen = False
        self.way.setCurrentIndex(state.get("way", LAYER))
        self.picker.restore(state.get("layer"))
        self.point.setText(state.get("point", ""))
        self._suggest()
        self._arrange()

    def shut_down(self) -> None:
        self.hide()
        self._canvas.scene().removeItem(self.marker)
