"""As `designer.py`, for QGIS before 4.4, whose toolbox and designer are Processing's Python."""

from typing import Any

from processing.gui.ContextAction import ContextAction
from processing.gui.ProviderActions import ProviderContextMenuActions

from ..plugin.algorithms.provider import editable_copy, is_bundled_model
from ..plugin.text import tr


class OpenInDesigner(ContextAction):
    def __init__(self, iface: Any) -> None:
        super().__init__()
        self.name = tr("Open in Model Designer…")
        ProviderContextMenuActions.registerProviderContextMenuActions([self])

    def remove(self) -> None:
        ProviderContextMenuActions.deregisterProviderContextMenuActions([self])

    def isEnabled(self) -> bool:
        return is_bundled_model(self.itemData)

    def execute(self) -> None:
        from processing.modeler.ModelerDialog import ModelerDialog

        self.dialog = ModelerDialog.create(editable_copy(self.itemData))
        self.dialog.show()
