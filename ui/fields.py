"""A widget for each kind of Processing parameter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qgis.core import Qgis
from qgis.gui import QgsAuthConfigSelect, QgsCheckableComboBox, QgsDateEdit, QgsDoubleSpinBox
from qgis.PyQt.QtCore import QDate, Qt
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLineEdit, QToolButton, QVBoxLayout, QWidget

from ..plugin.algorithms.parameters import Parameter, hints
from ..plugin.common.catalogue import BASELINES
from ..plugin.runtime.settings import models
from ..plugin.text import tr
from .cards import plain_words
from .picker import Picker
from .widgets import Note, narrow, row


@dataclass
class Field:
    widget: QWidget
    get: Callable[[], Any]
    set: Callable[[Any], None]
    # Dates, names and layers belong to one input. Kept, they would quietly spoil the next run.
    remembered: bool = False
    refresh: Callable[[], None] = lambda: None


def make_field(parameter: Parameter) -> Field:
    if hints(parameter).get("data") or parameter.type() == "source":
        field = _layer(parameter)
    elif "task" in hints(parameter) and parameter.type() == "string":
        field = _model(parameter)
    else:
        makers = {
            "enum": _choice,
            "number": _number,
            "boolean": _switch,
            "datetime": _date,
            "authcfg": _login,
            "string": _text,
        }
        field = makers[parameter.type()](parameter)
    field.remembered &= not hints(parameter).get("forget") and parameter.name() != "DATE_ORDER"
    if parameter.defaultValue() is not None:
        field.set(parameter.defaultValue())
    return field


def _layer(parameter: Parameter) -> Field:
    picker = Picker(
        set(hints(parameter).get("data", "polygons").split()),
        hints(parameter).get("empty")
        or (tr("Pick a layer, or open files") if "data" in hints(parameter) else tr("None")),
    )
    return Field(
        picker, picker.value, lambda v: picker.set_files(v) if isinstance(v, list) else picker.set_layer(v)
    )


def _select(box: QComboBox, value: Any) -> None:
    box.setCurrentIndex(max(0, box.findData(value)))


def _model(parameter: Parameter) -> Field:
    box, about, card, holder = narrow(QComboBox()), QToolButton(), Note(), QWidget()
    about.setText("?")
    about.setCheckable(True)
    about.setToolTip(tr("About this model"))
    about.setAccessibleName(about.toolTip())
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(row(box, about))
    layout.addWidget(card)
    holder.setFocusProxy(box)

    def refresh() -> None:
        chosen = box.currentData()
        box.clear()
        if hints(parameter)["empty"]:
            box.addItem(hints(parameter)["empty"], None)
        for name, found in models(hints(parameter)["task"]).items():
            box.addItem(found.title if box.findText(found.title) < 0 else f"{found.title} ({name})", name)
            box.setItemData(box.count() - 1, plain_words(found), Qt.ItemDataRole.WhatsThisRole)
        _select(box, chosen)

    def explain() -> None:
        card.say((box.currentData(Qt.ItemDataRole.WhatsThisRole) or "") if about.isChecked() else "")

    refresh()
    about.toggled.connect(explain)
    box.currentIndexChanged.connect(explain)
    return Field(holder, box.currentData, lambda name: _select(box, name), True, refresh)


def _choice(parameter: Parameter) -> Field:
    box = narrow(QgsCheckableComboBox() if parameter.allowMultiple() else QComboBox())
    for value, label in zip(parameter.options(), hints(parameter)["labels"], strict=True):
        box.addItem(label, value)
    if not parameter.allowMultiple():
        return Field(box, box.currentData, lambda value: _select(box, value), True)

    box.setDefaultText(hints(parameter).get("empty", ""))

    def tick(values: list[str]) -> None:
        for index in range(box.count()):
            box.setItemCheckState(
                index, Qt.CheckState.Checked if box.itemData(index) in values else Qt.CheckState.Unchecked
            )

    def refresh() -> None:
        if task := hints(parameter).get("task"):
            for name, card in models(task).items():
                if box.findData(name) < 0 and name not in BASELINES:
                    box.addItemWithCheckState(card.title, Qt.CheckState.Unchecked, name)

    return Field(box, box.checkedItemsData, tick, True, refresh)


def _number(parameter: Parameter) -> Field:
    box, optional = QgsDoubleSpinBox(), parameter.defaultValue() is None
    whole = parameter.dataType() == Qgis.ProcessingNumberParameterType.Integer
    box.setDecimals(0 if whole else 1)
    box.setRange(parameter.minimum() - optional, parameter.maximum())
    if optional:
        box.setClearValue(box.minimum(), hints(parameter)["empty"])
        box.clear()
    else:
        box.setClearValue(parameter.defaultValue())

    def get() -> float | None:
        box.interpretText()
        return None if box.value() < parameter.minimum() else (int if whole else float)(box.value())

    return Field(box, get, lambda value: box.clear() if value is None else box.setValue(value), not optional)


def _switch(parameter: Parameter) -> Field:
    box = QCheckBox(parameter.description())
    return Field(box, box.isChecked, box.setChecked, True)


def _date(parameter: Parameter) -> Field:
    box = QgsDateEdit()
    box.setDisplayFormat("yyyy-MM-dd")
    box.setNullRepresentation(hints(parameter)["empty"])
    box.clear()
    return Field(
        box,
        lambda: None if box.isNull() else box.date().toString(Qt.DateFormat.ISODate),
        lambda day: box.setDate(QDate.fromString(day, Qt.DateFormat.ISODate)) if day else box.clear(),
    )


def _text(parameter: Parameter) -> Field:
    line = QLineEdit()
    line.setPlaceholderText(hints(parameter).get("empty", ""))
    return Field(line, lambda: line.text().strip() or None, lambda text: line.setText(text or ""))


def _login(parameter: Parameter) -> Field:
    """Only the entry's id is ever kept; the token stays in QGIS's encrypted store."""
    select = QgsAuthConfigSelect()
    narrow(select.findChild(QComboBox))
    select.setMaximumHeight(select.findChild(QComboBox).sizeHint().height() + 8)
    return Field(select, lambda: select.configId() or None, lambda name: select.setConfigId(name or ""), True)
