"""A button for each answer to the engine's question."""

from collections.abc import Sequence
from functools import partial

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

_MOST, _SHORT = 8, 14  # buttons; letters that let two share a row


class Answers(QWidget):
    chosen = pyqtSignal(str, str)  # an option and its value

    def __init__(self) -> None:
        super().__init__(visible=False)
        self.buttons: list[QPushButton] = []
        QGridLayout(self).setContentsMargins(0, 0, 0, 0)

    def offer(self, answers: Sequence[Sequence[str]]) -> None:
        """Each is a label, an option and a value."""
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        self.buttons, across = [], 2 if all(len(label) <= _SHORT for label, *_ in answers) else 1
        for number, (label, option, value) in enumerate(answers[:_MOST]):
            button = QPushButton(label.replace("&", "&&"), autoDefault=False)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.clicked.connect(partial(self._choose, option, value))
            self.layout().addWidget(button, *divmod(number, across))
            self.buttons.append(button)
        self.setVisible(bool(answers))

    def _choose(self, option: str, value: str, *_: object) -> None:
        self.offer([])
        self.chosen.emit(option, value)
