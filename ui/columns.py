"""Correcting what was made of a table's columns."""

from typing import Any

from qgis.PyQt.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QGridLayout, QLabel, QWidget

from ..plugin.text import tr
from .widgets import narrow


def _role_names() -> dict[str, str]:
    names = {"station": tr("Station"), "date": tr("Date"), "time": tr("Time of day")}
    names |= {"lon": tr("Longitude"), "lat": tr("Latitude"), "soil": tr("Soil temperature")}
    names |= {"tmean": tr("Air, mean"), "tmax": tr("Air, maximum"), "tmin": tr("Air, minimum")}
    names |= {"rh": tr("Humidity"), "rs": tr("Radiation"), "wind": tr("Wind"), "sunshine": tr("Sunshine")}
    return names | {"guidance": tr("Air, forecast (guidance)")}


class ColumnsDialog(QDialog):
    def __init__(self, found: dict[str, Any], parent: QWidget) -> None:
        super().__init__(parent, windowTitle=tr("Columns and units"), minimumWidth=520)
        self.boxes: dict[str, tuple[QComboBox, QComboBox]] = {}
        grid = QGridLayout(self)
        for line, (role, name) in enumerate(_role_names().items()):
            label, column, unit = QLabel(name), narrow(QComboBox()), QComboBox()
            self.boxes[role] = column, unit
            column.addItems(["", *found["columns"]])
            column.setCurrentText(found["roles"].get(role, ""))
            unit.addItems(["", *found["unit_choices"][role]])
            unit.setCurrentText(found["role_units"].get(role) or "")
            unit.setEnabled(unit.count() > 1)
            unit.setAccessibleName(tr("Unit of {}").format(name))
            column.activated.connect(lambda _, unit=unit: unit.setCurrentIndex(0))  # the old column's unit
            label.setBuddy(column)
            for place, widget in enumerate((label, column, unit)):
                grid.addWidget(widget, line, place)
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel, accepted=self.accept, rejected=self.reject)
        grid.addWidget(buttons, grid.rowCount(), 0, 1, 3)
        self._proposed = self._chosen()

    def _chosen(self) -> dict[str, tuple[str, str]]:
        return {role: (name.currentText(), unit.currentText()) for role, (name, unit) in self.boxes.items()}

    def corrections(self) -> dict[str, tuple[str, str]]:
        return {role: pair for role, pair in self._chosen().items() if pair != self._proposed[role]}
