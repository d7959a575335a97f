"""The input, what was found in it, and the area. All pages share them."""

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsReferencedRectangle
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QPushButton, QWidget

from ..plugin.algorithms.parameters import UNSET
from ..plugin.common.sources import is_table
from ..plugin.layers.steps import spec_of
from ..plugin.runtime.settings import engine_python
from ..plugin.text import tr
from .columns import ColumnsDialog
from .picker import Picker, kind_of
from .tasks import AlgorithmWork
from .widgets import Form, Note, narrow, row

AREA = ("AREA", "EXTENT")
SHARED = ("INPUT", "VARIABLE", "STATIONS", "COLUMNS", "DATE_ORDER", *AREA)
WHOLE, VIEW, POLYGONS = range(3)


class Inputs(QWidget):
    changed = pyqtSignal()

    def __init__(self, iface: Any) -> None:
        super().__init__()
        self._iface, self._holds = iface, "soil"
        self._parameters: set[str] = set()
        self._work: AlgorithmWork | None = None
        self._corrections: dict[str, tuple[str, str]] = {}
        self.found: dict[str, Any] = {}
        self.picker = Picker({"grid", "table"}, tr("Pick a layer, or open files"))
        self.stations = Picker({"table"}, tr("In the input"))
        self.polygons = Picker({"polygons"}, tr("Pick a polygon layer"))
        self.summary, self.columns = Note(), QPushButton(tr("&Columns…"))
        self.variable, self.date_order, self.area = (narrow(QComboBox()) for _ in range(3))
        for value, text in (
            (UNSET, tr("Dates: auto")),
            ("dmy", tr("Day first")),
            ("mdy", tr("Month first")),
            ("ymd", tr("Year first")),
        ):
            self.date_order.addItem(text, value)
        self.area.addItems([tr("All of the input"), tr("The map view"), tr("Polygons")])
        form = Form(self)
        self._rows = {"INPUT": form.add(tr("&Input"), self.picker)}
        form.addWidget(self.summary)
        self._rows |= {
            "VARIABLE": form.add(tr("&Variable"), self.variable),
            "COLUMNS": form.add(tr("Table"), row(self.columns, self.date_order)),
            "STATIONS": form.add(tr("Coordinates"), self.stations),
            "AREA": form.add(tr("&Area"), self.area),
            "POLYGONS": form.add(tr("Polygons"), self.polygons),
        }
        self.area.currentIndexChanged.connect(self._arrange)
        self.picker.changed.connect(self._picked)
        self.stations.changed.connect(self.inspect)
        self.variable.activated.connect(self._variable_chosen)
        self.date_order.activated.connect(self.inspect)
        self.columns.clicked.connect(self._correct_columns)

    def serve(self, parameters: set[str], holds: str | None) -> None:
        """Show what a page's algorithm takes."""
        self._parameters = parameters
        if holds and holds != self._holds:
            self._holds = holds
            self.variable.clear()
            self.inspect()
        self._arrange()

    def is_table(self) -> bool:
        layer, paths = self.picker.layer(), self.picker.box.currentData()
        return kind_of(layer) == "table" if layer else bool(paths) and is_table(Path(paths[0]))

    def _arrange(self) -> None:
        table = self.is_table()
        useful = {"VARIABLE": self.variable.count() > 1, "COLUMNS": table, "STATIONS": table}
        for name, widget in self._rows.items():
            widget.setVisible(name in self._parameters and useful.get(name, True))
        self._rows["POLYGONS"].setVisible("AREA" in self._parameters and self.area.currentIndex() == POLYGONS)
        self.summary.setVisible("INPUT" in self._parameters and bool(self.summary.text()))
        self.columns.setEnabled("columns" in self.found)

    def suggest(self) -> None:
        """Start from the active layer, or the only one that could serve."""
        active = self._iface.activeLayer()
        for picker in (self.picker, self.polygons):
            if picker.value() is None and not spec_of(active):
                picker.set_layer(active)
            if picker.value() is None and picker.box.count() == 2:
                picker.box.setCurrentIndex(1)

    def _picked(self) -> None:
        """Choices that were made for the last input would spoil this one."""
        self._corrections, self.found = {}, {}
        self.variable.clear()
        self.date_order.setCurrentIndex(0)
        self.stations.set_layer(None)
        self.inspect()
        self.changed.emit()

    def _variable_chosen(self) -> None:
        if "soil" in self._corrections:
            self._corrections["soil"] = (self.variable.currentText(), self._corrections["soil"][1])
        self.inspect()

    def _correct_columns(self) -> None:
        dialog = ColumnsDialog(self.found, self)
        dialog.accepted.connect(lambda: self.correct(dialog.corrections()))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def correct(self, corrections: dict[str, tuple[str, str]]) -> None:
        self._corrections |= corrections
        if "soil" in corrections:
            self.variable.clear()
        self.inspect()

    def inspect(self) -> None:
        if self._work:
            self._work.cancel()
        self._work = None
        self.summary.say("")
        if self.picker.value() is not None and engine_python():
            self.summary.say(tr("Reading…"))
            work = self._work = AlgorithmWork(
                "soilcast:inspect", self._source() | {"HOLDS": self._holds}, silent=True
            )
            work.ended.connect(lambda result, message: self._show(work, result, message))
            work.start()
        self._arrange()

    def busy(self) -> bool:
        return self._work is not None

    def _show(self, work: AlgorithmWork, result: dict[str, Any] | None, message: str) -> None:
        if work is not self._work:
            return
        self._work, found = None, json.loads(result["FOUND"]) if result else {"problem": message}
        if names := found.get("variables"):
            self.variable.clear()
            self.variable.addItems(names)
            self.variable.setCurrentIndex(self.variable.findText(found.get("variable", "")))
        self.found = found if result else self.found  # the columns stay at hand, to undo a correction
        self.summary.say(found.get("problem") or _describe(found), failure="problem" in found)
        self._arrange()

    def _source(self) -> dict[str, Any]:
        values = {"INPUT": self.picker.value(), "VARIABLE": self.variable.currentText() or None}
        columns = [cell for role, pair in self._corrections.items() for cell in (role, *pair)]
        return values | {
            "STATIONS": self.stations.value(),
            "COLUMNS": columns or None,
            "DATE_ORDER": self.date_order.currentData(),
        }

    def problem(self) -> str:
        if "INPUT" in self._parameters and self.picker.value() is None:
            return tr("Pick an input first. With no data yet, choose Get ERA5 above.")
        if "AREA" in self._parameters and self.area.currentIndex() == POLYGONS and not self.polygons.value():
            return tr("Pick the polygon layer of the area.")
        return ""

    def values(self) -> dict[str, Any]:
        canvas = self._iface.mapCanvas()
        view = QgsReferencedRectangle(canvas.extent(), canvas.mapSettings().destinationCrs())
        area = {WHOLE: {}, VIEW: {"EXTENT": view}, POLYGONS: {"AREA": self.polygons.value()}}[
            self.area.currentIndex()
        ]
        source = self._source() if "INPUT" in self._parameters else {}
        return {name: value for name, value in (source | area).items() if name in self._parameters}


def _describe(found: dict[str, Any]) -> str:
    readings = found.get("readings_a_day", 1)
    lines = [
        (tr("{title}, in {units}") if "units" in found else "{title}").format(**found)
        + (tr(", with air") if found.get("air") else ""),
        (tr("{first_day} to {last_day}") if "first_day" in found else "").format(**found)
        + (tr(", {} readings a day").format(readings) if readings > 1 else ""),
        found["size"] + (tr(", synthetic") if found.get("synthetic") else ""),
    ]
    return "\n".join(filter(None, lines))
