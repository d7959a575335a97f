"""The toolbar button, the menu entry and the Processing provider."""

from typing import Any

from qgis.core import QgsApplication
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
        from processing.gui.ProviderActions import ProviderContextMenuActions

        from ..ui.designer import OpenInDesigner
        from ..ui.panel import Panel

        self.initProcessing()
        self._toolbox_menu, self.designer = ProviderContextMenuActions, OpenInDesigner()
        self._toolbox_menu.registerProviderContextMenuActions([self.designer])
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
            self._toolbox_menu.deregisterProviderContextMenuActions([self.designer])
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
