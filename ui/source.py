"""Data to read, what the engine finds in it, and corrections to that."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QPushButton, QWidget

from ..plugin.algorithms.options import UNSET, options_of
from ..plugin.common.errors import name_some
from ..plugin.common.sources import is_table
from ..plugin.jobs import Inspect
from ..plugin.runtime.settings import engine_python
from ..plugin.text import tr
from .answers import Answers
from .choices import Choices, any_remembered, recall, remember
from .columns import ColumnsDialog
from .inspection import Inspection, Summary
from .picker import Picker, kind_of
from .widgets import Form, choice_box, narrow

OF_A_TABLE = ("COLUMNS", "DATE_ORDER", "STATIONS")


class Source(QWidget):
    inspected = pyqtSignal()

    def __init__(self, label: str, picker: Picker) -> None:
        super().__init__()
        self._options = options_of(Inspect, Inspect.algorithms[0])
        self._holds, self._parameters = "soil", {"INPUT", *OF_A_TABLE}
        self._inspection, self._choices = Inspection(self._show), Choices()
        self._header: list[str] | None = None  # as it is read with no choices, which is what they are kept by
        self.found: dict[str, Any] = {}
        self.retell: Callable[[], None] = lambda: None  # what was found, in other units
        self.picker, self.summary, self.variable = picker, Summary(), narrow(QComboBox())
        self.answers, self.columns = (
            Answers(),
            QPushButton(tr("&Check or correct…"), clicked=self._ask_columns),
        )
        self.date_order = choice_box(self._options["DATE_ORDER"].choices)
        self.stations = Picker({"table"}, self._options["STATIONS"].empty)
        form = Form(self)
        self._rows = {"INPUT": form.add(label, picker)}
        form.stack(self.summary, self.answers)
        widgets = (self.variable, self.columns, self.date_order, self.stations)
        for name, widget in zip(("VARIABLE", *OF_A_TABLE), widgets):
            self._rows[name] = form.add(self._options[name].label, widget)
            self._rows[name].hide()
        picker.changed.connect(self._picked)
        self.stations.changed.connect(self.inspect)
        self.answers.chosen.connect(self._answered)
        self.variable.activated.connect(lambda: self._answered("variable", self.variable.currentText()))
        self.date_order.currentIndexChanged.connect(self._order_chosen)

    def is_table(self) -> bool:
        layer, paths = self.picker.layer(), self.picker.box.currentData()
        if self.found.get("kind") == "stations":  # as a NetCDF file may hold
            return True
        return kind_of(layer) == "table" if layer else bool(paths) and is_table(Path(paths[0]))

    def _arrange(self) -> None:
        useful = {"VARIABLE": self.variable.count() > 1} | dict.fromkeys(OF_A_TABLE, self.is_table())
        useful["COLUMNS"], shown = "roles" in self.found, "INPUT" in self._parameters
        for name, widget in self._rows.items():
            widget.setVisible(name in self._parameters and useful.get(name, True))
        self.summary.setVisible(shown and bool(self.summary.text()))
        self.answers.setVisible(shown and bool(self.answers.buttons))

    def _picked(self) -> None:
        """Choices that were made for the last input would spoil this one."""
        self.found, self._header = {}, None
        self.variable.clear()
        self.stations.set_layer(None)
        self._choose(Choices())

    def _choose(self, choices: Choices) -> None:
        self._choices = choices
        if self._header:
            remember(self._header, choices)
        self.date_order.setCurrentIndex(self.date_order.findData(choices.others.get("DATE_ORDER", UNSET)))
        self.inspect()

    def _answered(self, option: str, value: str) -> None:
        if option == "variable" and "soil" in self._choices.columns:
            option, value = "column", f"soil={value}"
        self._choices.answer(option, value)
        self._choose(self._choices)

    def _order_chosen(self) -> None:
        if (order := self.date_order.currentData()) != self._choices.others.get("DATE_ORDER", UNSET):
            self._answered("date_order", order)

    def _ask_columns(self) -> None:
        dialog = ColumnsDialog(self.found, self._choices, self._inspecting, self)
        dialog.accepted.connect(lambda: self._choose(dialog.choices))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def inspect(self) -> None:
        self._inspection.stop()
        self.retell = lambda: None
        self.summary.say("")
        self.answers.offer([])
        if self.picker.value() is not None and engine_python():
            self.summary.say(tr("Reading…"))
            self._inspection.start(self._inspecting(self._choices))
        self._arrange()

    def _show(self, found: dict[str, Any]) -> None:
        if self._header is None and "roles" in found:
            self._header, kept = found["columns"], recall(found["columns"])
            if kept:
                self.found = found
                self._choose(
                    Choices(kept.columns | self._choices.columns, kept.others | self._choices.others)
                )
                return
            remember(self._header, self._choices)
        if names := found.get("variables"):
            self.variable.clear()
            self.variable.addItems(names)
            self.variable.setCurrentIndex(self.variable.findText(found.get("variable", "")))
            if "VARIABLE" not in self._parameters and len(names) > 1:  # the job chooses among them
                found["title"] = name_some(names, 4)
        # After a failure the columns stay at hand, to undo a correction.
        kept_columns = {key: value for key, value in self.found.items() if key not in ("preview", "answers")}
        self.found = found if len(found) > 1 else kept_columns | found
        own = tr("Read as you set it for files with this header.") if self._header and self._choices else ""
        self.retell = partial(self.summary.tell, found, more=own)
        self.retell()
        self.answers.offer(found.get("answers", []))
        self._arrange()
        self.inspected.emit()

    def state(self) -> dict[str, Any]:
        return {"input": self.picker.state(), "stations": self.stations.state(), **asdict(self._choices)}

    def restore(self, state: dict[str, Any]) -> None:
        self.picker.restore(state.get("input"))
        self.stations.restore(state.get("stations"))
        if choices := Choices(state.get("columns", {}), state.get("others", {})):
            self._choose(choices)

    def busy(self) -> bool:
        return self._inspection.busy()

    def may_recall(self) -> bool:
        """Whether choices that were made for this table's header may still come to light."""
        return self.busy() and self._header is None and self.is_table() and any_remembered()

    def as_probes(self) -> dict[str, Any]:
        """Beside a grid, the job's own variable and units are not this table's."""
        others, columns = self._choices.others, dict(self._choices.columns)
        columns |= {
            key: others[name]
            for name, key in (("VARIABLE", "soil"), ("UNITS", "soil.unit"))
            if name in others
        }
        own = {
            "COLUMNS": None,
            "DATE_ORDER": self.date_order.currentData(),
            "STATIONS": self.stations.value(),
        }
        return Choices(columns).laid_over(own)

    def _reading(self, choices: Choices) -> dict[str, Any]:
        return choices.laid_over({"INPUT": self.picker.value(), "STATIONS": self.stations.value()})

    def _inspecting(self, choices: Choices) -> dict[str, Any]:
        return self._reading(choices) | {"HOLDS": self._holds}
