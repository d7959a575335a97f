"""A small table to type into."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem


class Rows(QTableWidget):
    """Its last row is always blank."""

    def __init__(self, headers: Sequence[str]) -> None:
        super().__init__(1, len(headers))
        self.setHorizontalHeaderLabels(headers)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.setTabKeyNavigation(False)
        self.setFixedHeight(self.fontMetrics().height() * 6)
        self.cellChanged.connect(lambda row: self.setRowCount(max(self.rowCount(), row + 2)))

    def cells(self) -> list[str] | None:
        items = [self.item(r, c) for r in range(self.rowCount() - 1) for c in range(self.columnCount())]
        return [item.text().strip() if item else "" for item in items] or None

    def set_cells(self, cells: list[str] | None) -> None:
        self.setRowCount(0)
        self.setRowCount(1)
        for index, text in enumerate(cells or ()):
            self.setItem(*divmod(index, self.columnCount()), QTableWidgetItem(text))
