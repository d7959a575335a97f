"""A small plot of the daily values that would be read."""

import math
from itertools import groupby
from typing import Any

from qgis.PyQt.QtCore import QDate, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ..plugin.runtime.settings import display
from ..plugin.text import tr

_COLOURS = ("#0072b2", "#8c8c8c", "#009e73", "#cc79a7", "#56b4e9")
_FAULT = "#d55e00"
_Align = Qt.AlignmentFlag


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName=tr("Plot of what would be read"))
        self.setMinimumHeight(self.fontMetrics().height() * 10)
        self.data: dict[str, Any] = {}

    def plot(self, data: dict[str, Any]) -> None:
        """`data` is what `inspect` gives as `preview`."""
        self.data = data
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), self.palette().base())
            series = self.data.get("series", {})
            if known := [value for values in series.values() for value in values if value is not None]:
                self._draw(painter, series, math.floor(min(known)), math.floor(max(known)) + 1)
            else:
                painter.drawText(self.rect(), _Align.AlignCenter, tr("Nothing is read yet."))

    def _draw(self, painter: QPainter, series: dict[str, list[Any]], low: int, high: int) -> None:
        line, count = self.fontMetrics().height(), len(next(iter(series.values())))
        box = QRectF(self.rect()).adjusted(3.6 * line, 1.8 * line, -line, -1.5 * line)

        def point(day: int, value: float) -> QPointF:
            up = (min(max(value, low), high) - low) / (high - low)
            return QPointF(
                box.left() + box.width() * day / max(1, count - 1), box.bottom() - box.height() * up
            )

        for value in (low, (low + high) / 2, high):
            painter.setPen(self.palette().mid().color())
            painter.drawLine(point(0, value), point(max(1, count - 1), value))
            painter.setPen(self.palette().text().color())
            beside = QRectF(0, point(0, value).y() - line / 2, box.left() - 5, line)
            painter.drawText(beside, _Align.AlignRight, display().temperature_text(value))
        below, first = QRectF(box.left(), box.bottom() + 3, box.width(), line), self.data["first_day"]
        last = QDate.fromString(first, Qt.DateFormat.ISODate).addDays(count - 1)
        painter.drawText(below, _Align.AlignLeft, first)
        painter.drawText(below, _Align.AlignRight, last.toString(Qt.DateFormat.ISODate))

        keys = list(zip(series, _COLOURS))
        for name, colour in keys:
            painter.setPen(QPen(QColor(colour), 1.5))
            for missing, run in groupby(enumerate(series[name]), key=lambda pair: pair[1] is None):
                if points := [] if missing else [point(*pair) for pair in run]:
                    painter.drawPolyline(QPolygonF(points))
                    painter.drawPoint(points[0])
        painter.setPen(QPen(QColor(_FAULT), 1.5))
        for day, value in self.data["set_aside"]:
            painter.drawEllipse(point(day, value), 2.5, 2.5)
        keys += [(tr("○ set aside"), _FAULT)] if self.data["set_aside"] else []
        left = box.left()
        for name, colour in keys:
            text = self.fontMetrics().elidedText(
                name, Qt.TextElideMode.ElideMiddle, int(box.width() / len(keys)) - line
            )
            painter.setPen(QColor(colour))
            painter.drawText(QPointF(left, 1.1 * line), text)
            left += self.fontMetrics().horizontalAdvance(text) + line
