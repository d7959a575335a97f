"""Data to read, what the engine finds in it, and corrections to that."""

import json
from pathlib import Path
from typing import Any

from qgis.PyQt.QtWidgets import QComboBox, QPushButton, QWidget

from ..plugin.algorithms.options import options_of
from ..plugin.common.errors import name_some
from ..plugin.common.sources import is_table
from ..plugin.jobs import Inspect
from ..plugin.runtime.settings import engine_python
from ..plugin.text import tr
from .columns import ColumnsDialog
from .picker import Picker, kind_of
from .tasks import Work
from .widgets import Form, Note, choice_box, narrow

OF_A_TABLE = ("COLUMNS", "DATE_ORDER", "STATIONS")


class Source(QWidget):
    def __init__(self, label: str, picker: Picker) -> None:
        super().__init__()
        self._options = options_of(Inspect, Inspect.algorithms[0])
        self._holds, self._parameters = "soil", {"INPUT", *OF_A_TABLE}
        self._work: Work | None = None
        self._corrections: dict[str, tuple[str, str]] = {}
        self.found: dict[str, Any] = {}
        self.picker, self.summary, self.variable = picker, Note(), narrow(QComboBox())
        self.columns = QPushButton(tr("&Check or correct…"), clicked=self._ask_columns)
        self.date_order = choice_box(self._options["DATE_ORDER"].choices)
        self.stations = Picker({"table"}, self._options["STATIONS"].empty)
        form = Form(self)
        self._rows = {"INPUT": form.add(label, picker)}
        form.addWidget(self.summary)
        widgets = (self.variable, self.columns, self.date_order, self.stations)
        for name, widget in zip(("VARIABLE", *OF_A_TABLE), widgets, strict=True):
            self._rows[name] = form.add(self._options[name].label, widget)
            self._rows[name].hide()
        picker.changed.connect(self._picked)
        self.stations.changed.connect(self.inspect)
        self.variable.activated.connect(self._variable_chosen)
        self.date_order.activated.connect(self.inspect)

    def is_table(self) -> bool:
        layer, paths = self.picker.layer(), self.picker.box.currentData()
        return kind_of(layer) == "table" if layer else bool(paths) and is_table(Path(paths[0]))

    def _arrange(self) -> None:
        useful = {"VARIABLE": self.variable.count() > 1} | dict.fromkeys(OF_A_TABLE, self.is_table())
        useful["COLUMNS"] = "columns" in self.found
        for name, widget in self._rows.items():
            widget.setVisible(name in self._parameters and useful.get(name, True))
        self.summary.setVisible("INPUT" in self._parameters and bool(self.summary.text()))

    def _picked(self) -> None:
        """Choices that were made for the last input would spoil this one."""
        self._corrections, self.found = {}, {}
        self.variable.clear()
        self.date_order.setCurrentIndex(0)
        self.stations.set_layer(None)
        self.inspect()

    def _variable_chosen(self) -> None:
        if "soil" in self._corrections:
            self._corrections["soil"] = (self.variable.currentText(), self._corrections["soil"][1])
        self.inspect()

    def _ask_columns(self) -> None:
        dialog = ColumnsDialog(self.found, self)
        dialog.accepted.connect(lambda: self._correct(dialog.corrections()))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _correct(self, corrections: dict[str, tuple[str, str]]) -> None:
        self._corrections |= corrections
        if "soil" in corrections:
            self.variable.clear()
        self.inspect()

    def inspect(self) -> None:
        if self._work:
            self._work.abandon()
        self._work = None
        self.summary.say("")
        if self.picker.value() is not None and engine_python():
            self.summary.say(tr("Reading…"))
            self._work = Work(self._show)
            self._work.start("inspect", self._reading() | {"HOLDS": self._holds}, unseen=True)
        self._arrange()

    def _show(self, result: dict[str, Any], message: str) -> None:
        self._work, found = None, json.loads(result["FOUND"]) if result else {"problem": message}
        if names := found.get("variables"):
            self.variable.clear()
            self.variable.addItems(names)
            self.variable.setCurrentIndex(self.variable.findText(found.get("variable", "")))
            if "VARIABLE" not in self._parameters and len(names) > 1:  # the job chooses among them
                found["title"] = name_some(names, 4)
        self.found = found if result else self.found  # the columns stay at hand, to undo a correction
        self.summary.say(
            found["problem"] if "problem" in found else _describe(found), failure="problem" in found
        )
        self._arrange()

    def busy(self) -> bool:
        return self._work is not None

    def of_the_table(self) -> dict[str, Any]:
        columns = [cell for role, pair in self._corrections.items() for cell in (role, *pair)]
        values = (columns or None, self.date_order.currentData(), self.stations.value())
        return dict(zip(OF_A_TABLE, values, strict=True))

    def _reading(self) -> dict[str, Any]:
        variable = self.variable.currentText() or None
        return {"INPUT": self.picker.value(), "VARIABLE": variable, **self.of_the_table()}


def _describe(found: dict[str, Any]) -> str:
    title = (tr("{title}, in {units}") if "units" in found else "{title}").format(**found)
    days = (tr("{first_day} to {last_day}") if "first_day" in found else "").format(**found)
    size, readings = found["size"], found.get("readings_a_day", 1)
    title += tr(", with air") if found.get("air") else ""
    days += tr(", {} readings a day").format(readings) if readings > 1 else ""
    size += tr(", synthetic") if found.get("synthetic") else ""
    return "\n".join(filter(None, (title, days, size)))
