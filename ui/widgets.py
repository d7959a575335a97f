"""Small widgets that the panel's parts share."""

from collections.abc import Iterator, Mapping
from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QHBoxLayout, QLabel, QScrollArea, QToolButton, QVBoxLayout, QWidget


class Note(QLabel):
    """Wrapped plain text, hidden while empty. Names from users' files are never read as markup."""

    def __init__(self, text: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumWidth(1)  # a long path must not widen the dock
        self.say(text)

    def say(self, text: str, *, failure: bool = False) -> None:
        self.setText(text)
        # Only a rule is coloured, so that the text reads in any theme.
        self.setStyleSheet("border: 0; border-left: 3px solid #d73027; padding-left: 5px;" if failure else "")
        if self.parent() is not None or not text:
            self.setVisible(bool(text))


def narrow(box: QComboBox) -> QComboBox:
    """Let a list of long names shrink with the dock."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def choice_box(labels: Mapping[Any, str], kind: type[QComboBox] = QComboBox) -> QComboBox:
    box = narrow(kind())
    for value, label in labels.items():
        box.addItem(label, value)
    return box


def about_button(tip: str) -> QToolButton:
    return QToolButton(text="?", checkable=True, toolTip=tip, accessibleName=tip)


def row(*widgets: QWidget) -> QWidget:
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    holder.setFocusProxy(widgets[0])
    return holder


class Form(QVBoxLayout):
    """Labelled rows that line up across forms, and leave no gap when hidden."""

    def __init__(self, parent: QWidget, margin: int = 0) -> None:
        super().__init__(parent)
        self.setContentsMargins(margin, margin, margin, margin)

    def stack(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self.addWidget(widget)

    def add(self, text: str, field: QWidget) -> QWidget:
        label = QLabel(text, wordWrap=True)
        label.setBuddy(field)
        label.setFixedWidth(label.fontMetrics().averageCharWidth() * 15)
        field.setAccessibleName(text.replace("&", ""))
        line = row(label, field)
        line.layout().setAlignment(label, Qt.AlignmentFlag.AlignTop)
        line.layout().setStretch(1, 1)
        label.setContentsMargins(0, 3, 0, 0)
        self.addWidget(line)
        return line


def follow_the_eye(parent: QWidget) -> None:
    """Make Tab go down the form. Qt's own order is that of creation, and pages are built late."""

    def in_order(widget: QWidget) -> Iterator[QWidget]:
        widget = widget.widget() if isinstance(widget, QScrollArea) else widget
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
            yield widget
        for index in range(widget.layout().count() if widget.layout() else 0):
            if child := widget.layout().itemAt(index).widget():
                yield from in_order(child)

    widgets = list(in_order(parent))
    for before, after in zip(widgets, widgets[1:]):
        QWidget.setTabOrder(before, after)
