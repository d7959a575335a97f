"""The data's credit, under a result's tools."""

from html import escape

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel

from ..plugin.layers.origin import LINKED, link_of


class Credit(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True, openExternalLinks=True)
        self.setMinimumWidth(1)

    def name(self, credit: str) -> None:
        """Our link is its only markup: a credit may come from a user's file."""
        text = escape(credit).replace(LINKED, f'<a href="{link_of(credit)}">{LINKED}</a>')
        self.setText(f"<small>{text}</small>")
        self.setVisible(bool(credit))
