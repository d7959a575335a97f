"""What can be done with a result: step through it, chart a place, print it, read its report."""

from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsPointXY, QgsProject
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QPushButton, QWidget

from ..plugin.algorithms.repeating import for_charts
from ..plugin.common.manifest import read_run
from ..plugin.layers.groups import add_results
from ..plugin.layers.origin import run_of
from ..plugin.layers.print_layout import make_layout
from ..plugin.layers.steps import current_step, spec_of
from ..plugin.text import tr
from .chart import ChartWindow
from .credit import Credit
from .stepper import Stepper
from .widgets import Form, row


class Results(QWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__()
        self._iface, self._canvas = iface, iface.mapCanvas()
        self.folder: Path | None = None
        self.stepper, self.chart, self.credit = Stepper(iface), ChartWindow(iface), Credit()
        self.chart_button = QPushButton(tr("C&hart"), checkable=True, clicked=self._use_tool)
        self.chart_button.setToolTip(tr("Then click a cell or a station on the map"))
        self.layout_button = QPushButton(tr("&Layout"), clicked=self._print)
        self.layout_button.setToolTip(tr("Make a print layout of the map as it is shown"))
        self.report_button = QPushButton(tr("Report"), clicked=lambda: self._open("report.html"))
        self.folder_button = QPushButton(tr("Files"), clicked=lambda: self._open(""))
        self.chart.tool.setButton(self.chart_button)
        buttons = (self.chart_button, self.layout_button, self.report_button, self.folder_button)
        for button in buttons:
            button.setMinimumWidth(50)
        Form(self).stack(self.stepper, row(*buttons), self.credit)
        self.chart.tool.canvasClicked.connect(self._clicked)
        self.stepper.followed.connect(self._refresh)
        self._refresh()

    def add(self, folder: Path, values: dict[str, Any], area: str | None = None) -> None:
        self.folder = folder
        if layers := add_results(folder, QgsProject.instance(), for_charts(values, read_run(folder)), area):
            self._bring_into_view(layers[0])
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
        self.chart_button.setVisible(self._can_chart())
        self.credit.name(run_of(layer).get("credit") or "")
        self.layout_button.setVisible(bool(layer and layer.isSpatial()))
        self.report_button.setVisible(bool(self.folder and (self.folder / "report.html").exists()))
        self.folder_button.setVisible(self.folder is not None)

    def _can_chart(self) -> bool:
        return {"issue_date", "values"} <= run_of(self.stepper.layer()).keys()

    def _use_tool(self, on: bool) -> None:
        (self._canvas.setMapTool if on else self._canvas.unsetMapTool)(self.chart.tool)

    def _clicked(self, point: QgsPointXY) -> None:
        if self._can_chart():
            self.chart.draw(self.stepper.layer(), point)

    def _print(self) -> None:
        layout = make_layout(QgsProject.instance(), self.stepper.layer(), self._canvas.mapSettings())
        self._iface.openLayoutDesigner(layout)

    def _open(self, name: str) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(f"{self.folder}/{name}"))

    def shut_down(self) -> None:
        self._canvas.unsetMapTool(self.chart.tool)
        self.chart.deleteLater()
