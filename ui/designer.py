"""Opens the bundled Processing models in the Model Designer, which QGIS offers only for the user's own.

For QGIS 4.4 and later, whose toolbox and designer are C++. `old_designer.py` serves those before.
"""

from typing import Any

from qgis.core import QgsApplication
from qgis.gui import QgsGui, QgsModelDesignerDialog, QgsProcessingToolboxContextAction

from ..plugin.algorithms.provider import editable_copy, is_bundled_model
from ..plugin.text import tr


def _algorithm(provider: str, name: str) -> Any:
    return QgsApplication.processingRegistry().algorithmById(f"{provider}:{name}")


class OpenInDesigner(QgsProcessingToolboxContextAction):
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Open in Model Designer…"))
        self._iface = iface
        QgsGui.processingGuiRegistry().registerProviderToolboxContextAction("soilcast", self)

    def remove(self) -> None:
        QgsGui.processingGuiRegistry().deregisterProviderToolboxContextActions("soilcast")

    def isCompatibleWithAlgorithm(self, provider: str, name: str) -> bool:
        return is_bundled_model(_algorithm(provider, name))

    def trigger(self, context: Any) -> None:
        dialog = QgsModelDesignerDialog(self._iface.mainWindow())  # which keeps it until it is closed
        dialog.setModel(editable_copy(_algorithm(context.providerId(), context.algorithmName())))
        dialog.show()
