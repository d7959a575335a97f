"""What can be done with a result: step through it, update it, chart a place, print it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsPointXY, QgsProject
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QPushButton, QWidget

from ..plugin.algorithms.repeating import can_chart
from ..plugin.layers.geopackage import stored_in
from ..plugin.layers.groups import add_results, group_of
from ..plugin.layers.origin import run_of
from ..plugin.layers.steps import current_step, spec_of
from ..plugin.text import tr
from .chart import ChartWindow
from .credit import Credit
from .printing import LayoutButton
from .stepper import Stepper
from .widgets import Form, row


class Results(QWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__()
        self._iface, self._canvas = iface, iface.mapCanvas()
        self.folder: Path | None = None
        self.stepper, self.chart, self.credit = Stepper(iface), ChartWindow(iface), Credit()
        self.update_button = QPushButton(tr("&Update"))
        self.update_button.setToolTip(
            tr("Repeat this result's run on the newest data, in place of its layers")
        )
        self.chart_button = QPushButton(tr("C&hart"), checkable=True, clicked=self._use_tool)
        self.chart_button.setToolTip(tr("Then click a field, a cell or a station on the map"))
        self.layout_button = LayoutButton(iface, self.stepper.layer)
        self.report_button = QPushButton(tr("Report"), clicked=lambda: self._open("report.html"))
        self.folder_button = QPushButton(tr("Files"), clicked=lambda: self._open(""))
        self.chart.tool.setButton(self.chart_button)
        buttons = (
            self.update_button,
            self.chart_button,
            self.layout_button,
            self.report_button,
            self.folder_button,
        )
        for button in buttons:
            button.setMinimumWidth(50)
        Form(self).stack(self.stepper, row(*buttons), self.credit)
        self.chart.tool.canvasClicked.connect(self._clicked)
        self.stepper.followed.connect(self._refresh)
        iface.currentLayerChanged.connect(self._picked)
        QgsProject.instance().cleared.connect(self._forget)
        self._refresh()

    def add(self, folder: Path, again: dict[str, Any], subject: str = "", series: str = "") -> str:
        """Gives what has changed, if it takes an earlier run's place."""
        if layers := add_results(folder, QgsProject.instance(), again, subject, series):
            self._bring_into_view(layers[0])
            self.layout_button.renew(layers)
        self.folder = folder
        self._refresh()
        return run_of(layers[0]).get("changes", "") if layers else ""

    def _picked(self, layer: QgsMapLayer | None) -> None:
        if spec_of(layer):
            self._forget()

    def _forget(self) -> None:
        self.folder = None
        self._refresh()

    def _bring_into_view(self, layer: QgsMapLayer) -> None:
        if (spec := spec_of(layer)) and spec.dates:
            self.stepper.prepare_time(spec.dates, current_step(layer))
        self._iface.setActiveLayer(layer)
        self.stepper.follow(layer)
        extent = self._canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
        if layer.isSpatial() and not extent.intersects(self._canvas.extent()):
            self._iface.zoomToActiveLayer()

    def _refresh(self) -> None:
        layer = self.stepper.layer()
        is_grouped = group_of(layer, QgsProject.instance()) is not None
        if is_grouped and self.folder is None:  # the project was just opened
            self.folder = stored_in(layer).path.parent
        self.update_button.setVisible(is_grouped and "algorithm" in run_of(layer))
        self.chart_button.setVisible(can_chart(layer))
        self.credit.name(run_of(layer).get("credit") or "")
        self.layout_button.setVisible(bool(layer and layer.isSpatial()))
        self.report_button.setVisible(bool(self.folder and (self.folder / "report.html").exists()))
        self.folder_button.setVisible(self.folder is not None)

    def _use_tool(self, on: bool) -> None:
        (self._canvas.setMapTool if on else self._canvas.unsetMapTool)(self.chart.tool)

    def _clicked(self, point: QgsPointXY) -> None:
        if can_chart(self.stepper.layer()):
            self.chart.draw(self.stepper.layer(), point)

    def _open(self, name: str) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(f"{self.folder}/{name}"))

    def shut_down(self) -> None:
        self._canvas.unsetMapTool(self.chart.tool)
        self.chart.deleteLater()
