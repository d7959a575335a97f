"""Opens the bundled Processing models in the Model Designer, which QGIS offers only for the user's own."""

from processing.gui.ContextAction import ContextAction
from qgis.core import QgsProcessingModelAlgorithm

from ..plugin.text import tr


class OpenInDesigner(ContextAction):
    def __init__(self) -> None:
        super().__init__()
        self.name = tr("Open in Model Designer…")

    def isEnabled(self) -> bool:
        item = self.itemData
        return isinstance(item, QgsProcessingModelAlgorithm) and item.provider().id() == "soilcast"

    def execute(self) -> None:
        from processing.modeler.ModelerDialog import ModelerDialog

        # A copy with no file, so that Save asks where and a plugin upgrade cannot undo the user's edits.
        model = QgsProcessingModelAlgorithm()
        model.loadVariant(self.itemData.toVariant())
        self.dialog = ModelerDialog.create(model)
        self.dialog.show()
