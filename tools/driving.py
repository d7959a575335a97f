"""Drives the panel from a script inside the QGIS desktop."""

import time
from collections.abc import Callable
from typing import Any

from qgis.core import QgsPointXY
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QEventLoop, QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface, plugins


def pause(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def wait_until(condition: Callable[[], object], seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        pause(0.02)


def open_panel() -> Any:
    iface.mainWindow().setGeometry(0, 0, 1366, 740)
    plugin = plugins["soilcast"]
    if not plugin.panel.isVisible():
        plugin.action.trigger()
    wait_until(plugin.panel.isVisible, 10)
    return plugin.panel


def click_map(x: float, y: float) -> None:
    """In the map's own coordinates."""
    spot = iface.mapCanvas().getCoordinateTransform().transform(QgsPointXY(x, y))
    place = QPoint(round(spot.x()), round(spot.y()))
    QTest.mouseClick(iface.mapCanvas().viewport(), Qt.MouseButton.LeftButton, pos=place)


def close_designers() -> None:
    """And delete them: a script never returns to the loop that would, and a leftover crashes QGIS."""
    for designer in iface.openLayoutDesigners():
        window = designer.window()
        designer.close()
        QCoreApplication.sendPostedEvents(window, QEvent.Type.DeferredDelete)


def finish(panel: Any, seconds: float = 300) -> None:
    wait_until(lambda: panel.work is None and not panel.runs.waits, seconds)


def let_map_draw() -> None:
    pause(0.5)
    wait_until(lambda: not iface.mapCanvas().isDrawing(), 60)
    pause(0.2)
