"""The toolbar button, the menu entry and the Processing provider."""

from importlib import import_module
from typing import Any

from qgis.core import Qgis, QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, Qt, QTranslator
from qgis.PyQt.QtWidgets import QAction

from .algorithms.base import icon
from .algorithms.provider import Provider
from .common.about import ROOT
from .text import tr


class SoilCast:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.panel: Any = None
        self._translator = QTranslator()
        if self._translator.load(f"soilcast_{QgsApplication.locale()}", str(ROOT / "resources" / "i18n")):
            QCoreApplication.installTranslator(self._translator)

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self.provider.refreshAlgorithms()

    def initGui(self) -> None:
        from ..ui.panel import Panel

        self.initProcessing()
        designer = "designer" if Qgis.versionInt() >= 40300 else "old_designer"  # 4.3 is 4.4's nightly
        self.designer = import_module(f"..ui.{designer}", __package__).OpenInDesigner(self.iface)
        self.action = QAction(icon(), "SoilCast", self.iface.mainWindow(), objectName="soilcastAction")
        self.action.setToolTip(tr("SoilCast: forecast soil temperature"))
        self.panel = Panel(self.iface)
        self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.panel)
        self.panel.hide()
        self.panel.setToggleVisibilityAction(self.action)
        self.iface.addToolBarIcon(self.action)
        self.iface.addPluginToRasterMenu("SoilCast", self.action)

    def unload(self) -> None:
        if self.panel is not None:
            self.designer.remove()
            self.panel.shut_down()
            self.iface.removeDockWidget(self.panel)
            self.iface.removeToolBarIcon(self.action)
            self.iface.removePluginRasterMenu("SoilCast", self.action)
            self.panel.deleteLater()
            self.action.deleteLater()
            self.panel = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
        QCoreApplication.removeTranslator(self._translator)
