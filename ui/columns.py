"""Correcting what was made of a table's columns, with its first rows and a plot of the result."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..plugin.runtime.settings import display
from ..plugin.text import tr
from .answers import Answers
from .choices import Choices
from .inspection import Inspection, Summary
from .preview import Preview
from .widgets import narrow

_DEPTH, _SHOWN_ROWS, _SHOWN_COLUMNS = "soil.depth", 4, 200


def _role_names() -> tuple[dict[str, str], dict[str, str]]:
    """For the left and the right of the form."""
    left = {"soil": tr("Soil temperature"), "depth": tr("Depth of each row"), "station": tr("Station")}
    left |= {"date": tr("Date"), "time": tr("Time of day"), "lon": tr("Longitude"), "lat": tr("Latitude")}
    right = {"tmean": tr("Air, mean"), "tmax": tr("Air, maximum"), "tmin": tr("Air, minimum")}
    right |= {"rh": tr("Humidity"), "rs": tr("Radiation"), "wind": tr("Wind"), "sunshine": tr("Sunshine")}
    right |= {"precip": tr("Precipitation"), "snow": tr("Snow depth")}
    left |= {"parameter": tr("Parameter of each row"), "value": tr("Value of each row")}
    return left, right | {
        "guidance": tr("Air, forecast (guidance)"),
        "elevation": tr("Height"),
        "doy": tr("Day of the year"),
    }


class ColumnsDialog(QDialog):
    def __init__(
        self, found: dict[str, Any], choices: Choices, values: Callable[[Choices], Any], parent: QWidget
    ) -> None:
        """`values` gives the parameters that read the table with some choices."""
        super().__init__(parent, windowTitle=tr("Columns and units"), minimumWidth=860)
        self.choices, self._values, self._filling = deepcopy(choices), values, False
        self.boxes: dict[str, tuple[QComboBox, QComboBox]] = {}
        self.rows, self.plot, self.summary, self.answers = QTableWidget(), Preview(), Summary(), Answers()
        self.inspection = Inspection(self._show)
        self.depth = QgsDoubleSpinBox(
            decimals=1, minimum=-1, maximum=10_000, suffix=f" {display().length}", keyboardTracking=False
        )
        self.depth.setClearValue(-1, tr("Not known"))
        self.depth.valueChanged.connect(self._depth_set)
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(
            kinds.Ok | kinds.Cancel | kinds.Reset, accepted=self.accept, rejected=self.reject
        )
        self.reset = buttons.button(kinds.Reset)
        self.reset.setToolTip(tr("Forget what was set for files with this header."))
        self.reset.clicked.connect(self._forget)
        self.answers.chosen.connect(self._answered)
        self.finished.connect(self.inspection.stop)
        layout = QVBoxLayout(self)
        layout.addWidget(self.rows)
        layout.addLayout(self._form(found))
        layout.addWidget(self.plot, 1)
        for widget in (self.summary, self.answers, buttons):
            layout.addWidget(widget)
        self._show_rows(found)
        self._show(found)

    def _form(self, found: dict[str, Any]) -> QGridLayout:
        grid, label = QGridLayout(), QLabel(tr("Depth of the soil column"))
        label.setBuddy(self.depth)
        for side, names in enumerate(_role_names()):
            grid.setColumnStretch(3 * side + 1, 1)
            for place, title in enumerate((tr("Column"), tr("Unit")), 3 * side + 1):
                grid.addWidget(QLabel(title), 0, place)
            for line, (role, name) in enumerate(names.items(), 1):
                widgets = (
                    QLabel(name),
                    narrow(QComboBox()),
                    QComboBox(accessibleName=tr("Unit of {}").format(name)),
                )
                _, column, unit = widgets
                self.boxes[role] = column, unit
                widgets[0].setBuddy(column)
                column.addItems(["", *found["columns"]])
                unit.addItems(["", *found["unit_choices"][role]])
                column.currentTextChanged.connect(partial(self._column_set, role))
                unit.currentTextChanged.connect(partial(self._unit_set, role))
                for place, widget in enumerate(widgets[: 2 + (unit.count() > 1)]):
                    grid.addWidget(widget, line + (side == 0 and line > 1), 3 * side + place)
                if role == "soil":
                    grid.addWidget(label, 2, 0)
                    grid.addWidget(self.depth, 2, 1)
        return grid

    def _show_rows(self, found: dict[str, Any]) -> None:
        names, rows = found["columns"][:_SHOWN_COLUMNS], found["rows"]
        self.rows.setRowCount(len(rows))
        self.rows.setColumnCount(len(names))
        self.rows.setHorizontalHeaderLabels(names)
        for line, cells in enumerate(rows):
            for place, text in enumerate(cells[:_SHOWN_COLUMNS]):
                self.rows.setItem(line, place, QTableWidgetItem(text))
        self.rows.setAccessibleName(tr("The table's first rows"))
        self.rows.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.rows.setTabKeyNavigation(False)
        self.rows.verticalHeader().hide()
        self.rows.resizeColumnsToContents()
        self.rows.resizeRowsToContents()
        self.rows.setFixedHeight(self.rows.rowHeight(0) * (_SHOWN_ROWS + 2))

    def _show(self, found: dict[str, Any]) -> None:
        self._filling, given = True, self.choices.columns
        for role, (column, unit) in self.boxes.items() if "roles" in found else ():
            column.setCurrentText(given.get(role, found["roles"].get(role, "")))
            unit.setCurrentText(given.get(f"{role}.unit") or found["role_units"].get(role) or "")
        cm = float(given.get(_DEPTH) or (sum(found["depth"]) / 2 if found.get("depth") else -1))
        self.depth.setValue(display().depth(cm) if cm >= 0 else cm)
        self._filling = False
        self.plot.plot(found.get("preview", {}))
        self.summary.tell(found, "; ")
        self.answers.offer(found.get("answers", []))

    def _set(self, key: str, value: str | None) -> None:
        if not self._filling:
            self.choices.columns.pop(key, None)
            self.choices.columns |= {} if value is None else {key: value}
            self._read()

    def _column_set(self, role: str, name: str) -> None:
        if not self._filling:  # what was said of the old column does not hold for this one
            for key in (f"{role}.unit", f"{role}.depth"):
                self.choices.columns.pop(key, None)
            if role == "soil":
                self.choices.others.pop("VARIABLE", None)
            self.boxes[role][1].setCurrentIndex(0)
        self._set(role, name)

    def _unit_set(self, role: str, unit: str) -> None:
        self._set(f"{role}.unit", unit or None)

    def _depth_set(self, depth: float) -> None:
        self._set(_DEPTH, f"{display().cm(depth):g}" if depth >= 0 else None)

    def _answered(self, option: str, value: str) -> None:
        self.choices.answer(option, value)
        self._read()

    def _forget(self) -> None:
        self.choices = Choices()
        self._read()

    def _read(self) -> None:
        self.summary.say(tr("Reading…"))
        self.inspection.start(self._values(self.choices))
