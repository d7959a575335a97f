"""A widget for each kind of option."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qgis.core import QgsMapLayer
from qgis.gui import QgsAuthConfigSelect, QgsCheckableComboBox, QgsDateEdit, QgsDoubleSpinBox
from qgis.PyQt.QtCore import QDate, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from ..plugin.algorithms.options import model_titles
from ..plugin.jobs.crops import CropLabels
from ..plugin.jobs.description import Option
from ..plugin.runtime.settings import display, models
from ..plugin.text import tr
from .cards import plain_words
from .picker import Picker
from .rows import Rows
from .widgets import Form, Note, about_button, choice_box, narrow, row


@dataclass
class Field:
    widget: QWidget
    get: Callable[[], Any]
    set: Callable[[Any], None]
    # Dates, names and layers belong to one input. Kept, they would quietly spoil the next run.
    remembered: bool = False
    refresh: Callable[[], None] = lambda: None
    state: Callable[[], Any] | None = None  # for a project to keep, where that is not its value


def make_field(option: Option) -> Field:
    makers = {"model": _model, "choice": _choice, "switch": _switch, "date": _date, "login": _login}
    makers |= {"data": _layer, "polygons": _layer, "whole": _number, "number": _number, "rows": _rows}
    field = makers.get(option.kind, _text)(option)
    field.remembered = field.remembered and not option.forget
    if option.offered is not None:
        field.set(option.offered)
    return field


def _layer(option: Option) -> Field:
    ask = tr("Open a folder") if "folder" in option.takes else tr("Pick a layer, or open files")
    empty = option.empty or (ask if option.required else tr("None"))
    box = Picker({*option.takes, option.kind}, empty)

    def pick(value: Any) -> None:
        box.restore(value.id() if isinstance(value, QgsMapLayer) else value)

    return Field(box, box.value, pick, state=box.state)


def _rows(option: Option) -> Field:
    table = Rows(option.takes)
    return Field(table, table.cells, table.set_cells)


def _select(box: QComboBox, value: Any) -> None:
    box.setCurrentIndex(max(0, box.findData(value)))


def _model(option: Option) -> Field:
    box, about, note, holder = narrow(QComboBox()), about_button(tr("About this model")), Note(), QWidget()
    Form(holder).stack(row(box, about), note)
    holder.setFocusProxy(box)

    def refresh() -> None:
        chosen = box.currentData()
        box.clear()
        if option.empty:
            box.addItem(option.empty, None)
        for name, found in models(option.takes[0]).items():
            box.addItem(found.title if box.findText(found.title) < 0 else f"{found.title} ({name})", name)
            box.setItemData(box.count() - 1, plain_words(found), Qt.ItemDataRole.WhatsThisRole)
        _select(box, chosen)

    def explain() -> None:
        note.say((box.currentData(Qt.ItemDataRole.WhatsThisRole) or "") if about.isChecked() else "")

    refresh()
    about.toggled.connect(explain)
    box.currentIndexChanged.connect(explain)
    return Field(holder, box.currentData, lambda name: _select(box, name), True, refresh)


class _List(QComboBox):
    opened = pyqtSignal()

    def showPopup(self) -> None:
        self.opened.emit()
        super().showPopup()


def _relabel(box: QComboBox, option: Option) -> None:
    """In the units that are shown, and with the presets that the user has added meanwhile."""
    shown = display()
    if option.name == "crop":
        labels = dict(CropLabels(shown))
    else:
        labels = {value: shown.reworded(label) for value, label in option.choices.items()}
    for value, label in labels.items():
        if box.findData(value) < 0:
            box.addItem(label, value)
        box.setItemText(box.findData(value), label)
    box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)


def _choice(option: Option) -> Field:
    box = choice_box(option.choices, QgsCheckableComboBox if option.many else _List)
    if not option.many:
        box.opened.connect(lambda: _relabel(box, option))
        return Field(
            box, box.currentData, lambda value: _select(box, value), True, lambda: _relabel(box, option)
        )
    box.setDefaultText(option.empty)

    def tick(values: list[str]) -> None:
        for index in range(box.count()):
            state = Qt.CheckState.Checked if box.itemData(index) in values else Qt.CheckState.Unchecked
            box.setItemCheckState(index, state)

    def refresh() -> None:
        if not option.takes:
            _relabel(box, option)
        for name, title in model_titles(option.takes[0]).items() if option.takes else ():
            if box.findData(name) < 0:
                box.addItemWithCheckState(title, Qt.CheckState.Unchecked, name)

    return Field(box, box.checkedItemsData, tick, True, refresh)


def _measure(option: Option) -> Field:
    """A temperature is given as it is shown, and a depth always in cm. Both follow the setting."""
    box, is_depth, shown = QgsDoubleSpinBox(decimals=1), option.name == "depth", display()
    exact: tuple[float, float] = (0, 0)  # a number in the box, and the one that it was rounded from

    def metric() -> float | None:
        box.interpretText()
        if box.value() == box.minimum():
            return None
        return exact[1] if box.value() == exact[0] else (shown.cm if is_depth else shown.celsius)(box.value())

    def show(value: float | None) -> None:
        nonlocal shown, exact
        shown = display()
        low, high = map(shown.depth, option.limits) if is_depth else option.limits
        box.setRange(low - 0.1, math.floor(high))  # the step below the lowest stands for no value
        box.setSuffix(f" {shown.length if is_depth else shown.degrees}")
        box.setClearValue(box.minimum(), shown.reworded(option.empty))
        box.setValue(
            box.minimum() if value is None else (shown.depth if is_depth else shown.temperature)(value)
        )
        exact = box.value(), value or 0

    def get() -> float | None:
        value = metric()
        return None if value is None else round(value if is_depth else display().temperature(value), 3)

    def put(value: float | None) -> None:
        show(value if value is None or is_depth else display().celsius(value))

    show(None)
    return Field(box, get, put, refresh=lambda: None if shown == display() else show(metric()))


def _number(option: Option) -> Field:
    if option.measure or option.name == "depth":
        return _measure(option)
    box, (low, high), optional = QgsDoubleSpinBox(), option.limits, option.offered is None
    kind = int if option.kind == "whole" else float
    box.setDecimals(0 if kind is int else 3 if 0 < low < 0.1 else 1)
    box.setRange(low - 1 if optional else low, high)  # the step below the lowest stands for no value
    box.setClearValue(box.minimum() if optional else option.offered, option.empty)
    box.clear()

    def get() -> float | None:
        box.interpretText()
        return None if box.value() < low else kind(box.value())

    return Field(box, get, lambda value: box.clear() if value is None else box.setValue(value), not optional)


def _switch(option: Option) -> Field:
    box = QCheckBox(option.label)
    return Field(box, box.isChecked, box.setChecked, True)


def _date(option: Option) -> Field:
    box = QgsDateEdit()
    box.setDisplayFormat("yyyy-MM-dd")

    def put(day: str | None) -> None:
        box.setDate(QDate.fromString(day, Qt.DateFormat.ISODate)) if day else box.clear()
        box.setNullRepresentation(option.empty)  # or clearing leaves today's date in sight

    put(None)
    return Field(box, lambda: None if box.isNull() else box.date().toString(Qt.DateFormat.ISODate), put)


def _text(option: Option) -> Field:
    line = QLineEdit(placeholderText=option.empty or tr("None"))
    return Field(line, lambda: line.text().strip() or None, lambda text: line.setText(text or ""))


def _login(option: Option) -> Field:
    """Only the entry's id is ever kept; the token stays in QGIS's encrypted store."""
    select = QgsAuthConfigSelect()
    narrow(select.findChild(QComboBox)).setMinimumContentsLength(3)  # three buttons share its row
    select.setMaximumHeight(select.findChild(QComboBox).sizeHint().height() + 8)
    return Field(select, lambda: select.configId() or None, lambda name: select.setConfigId(name or ""), True)
