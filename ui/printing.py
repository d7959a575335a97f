"""The Layout button, and the charts that its sheets wait for."""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsPrintLayout, QgsProcessingException, QgsProject, QgsSettings
from qgis.PyQt.QtCore import QLocale, pyqtSignal
from qgis.PyQt.QtWidgets import QMenu, QSizePolicy, QToolButton

from ..plugin.algorithms.degrees import point_in_degrees
from ..plugin.algorithms.repeating import can_chart, for_chart
from ..plugin.layers.geopackage import stored_in
from ..plugin.layers.print_layout import PAPERS, has_chart, make_layout, renew_layouts, show_chart
from ..plugin.layers.steps import spec_of
from ..plugin.text import tr
from .tasks import Work

_PAPER_SETTING = "soilcast/paper"
_LETTER_COUNTRIES = ("US", "CA", "MX", "PH", "CL", "CO")


def _paper() -> str:
    usual = PAPERS[QLocale.system().name().rpartition("_")[2] in _LETTER_COUNTRIES]
    return QgsSettings().value(_PAPER_SETTING, usual)


def _charted_point(layer: QgsMapLayer) -> tuple[float, float] | None:
    """In the selected field or station, or else the first that has an answer."""
    answered = layer.getFeatures('"latest" IS NOT NULL')
    for row in (each for rows in (layer.getSelectedFeatures(), answered) for each in rows):
        with suppress(QgsProcessingException, ValueError):  # it has no place
            return point_in_degrees(row.geometry().pointOnSurface().asPoint(), layer.crs())
    return None


class LayoutButton(QToolButton):
    failed = pyqtSignal(str)

    def __init__(self, iface: Any, layer: Callable[[], QgsMapLayer | None]) -> None:
        super().__init__(text=tr("&Layout"), toolTip=tr("Make a sheet to print or to hand over"))
        self._iface, self._layer = iface, layer
        self.works: dict[str, Work] = {}  # by the layout that waits for each
        menu = QMenu(self)
        for paper in PAPERS:
            menu.addAction(tr("On {}").format(paper), partial(self._on_paper, paper))
        self.setMenu(menu)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        self.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Preferred)
        self.clicked.connect(self._print)

    def _on_paper(self, paper: str) -> None:
        QgsSettings().setValue(_PAPER_SETTING, paper)
        self._print()

    def _print(self) -> None:
        view, layer = self._iface.mapCanvas().mapSettings(), self._layer()
        self._chart(layout := make_layout(QgsProject.instance(), layer, view, _paper()), layer)
        self._iface.openLayoutDesigner(layout)

    def renew(self, layers: list[QgsMapLayer]) -> None:
        for layout, layer in renew_layouts(QgsProject.instance(), layers):
            self._chart(layout, layer)

    def _chart(self, layout: QgsPrintLayout, layer: QgsMapLayer) -> None:
        spec = spec_of(layer)
        if not (has_chart(layout) and spec and spec.printed and can_chart(layer)):
            return
        if point := _charted_point(layer):
            item = layout.itemById("chart").uuid()  # the layout may be renamed or deleted meanwhile
            if item in self.works:
                self.works[item].abandon()
            work = self.works[item] = Work(partial(self._charted, item, stored_in(layer).path.parent))
            work.start("chart", for_chart(layer) | {"LON": point[0], "LAT": point[1]}, unseen=True)

    def _charted(self, item: str, folder: Path, result: dict[str, Any], message: str) -> None:
        del self.works[item]
        layouts = QgsProject.instance().layoutManager().printLayouts()
        layout = next((each for each in layouts if each.itemByUuid(item)), None)
        try:
            if layout and result:  # beside the results, so that it moves with them
                target = folder / f"sheet-chart-{uuid.uuid4().hex[:6]}.png"
                show_chart(layout, shutil.copyfile(Path(result["FOLDER"], "forecast.png"), target))
        except OSError as error:
            message = f"{folder}: {error.strerror}."
        if layout and message:
            self.failed.emit(tr("The sheet has no chart. {}").format(message))
