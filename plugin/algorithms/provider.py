"""SoilCast in the Processing toolbox."""

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingModelAlgorithm,
    QgsProcessingProvider,
)
from qgis.PyQt.QtGui import QIcon

from ..common.about import ROOT
from ..jobs import JOBS, Inspect, Today
from ..jobs.shared import Training
from .base import JobAlgorithm, icon
from .special import InspectAlgorithm, TodayAlgorithm, TrainingAlgorithm

_SPECIAL = {Today: TodayAlgorithm, Inspect: InspectAlgorithm, Training: TrainingAlgorithm}


def is_bundled_model(algorithm: QgsProcessingAlgorithm) -> bool:
    return isinstance(algorithm, QgsProcessingModelAlgorithm) and algorithm.provider().id() == "soilcast"


def editable_copy(model: QgsProcessingModelAlgorithm) -> QgsProcessingModelAlgorithm:
    """It has no file, so that Save asks where and a plugin upgrade cannot undo the user's edits."""
    copy = QgsProcessingModelAlgorithm()
    copy.loadVariant(model.toVariant())
    return copy


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "soilcast"

    def name(self) -> str:
        return "SoilCast"

    def icon(self) -> QIcon:
        return icon()

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """QGIS 4 asks this instead."""
        return [("GTiff", "tif")]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg"]

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def loadAlgorithms(self) -> None:
        for job in JOBS:
            kind = next((kind for base, kind in _SPECIAL.items() if issubclass(job, base)), JobAlgorithm)
            for described in job.algorithms:
                self.addAlgorithm(kind(job, described))
        # A model finds its steps in the registry, so models load on the refresh that follows registration.
        registered = QgsApplication.processingRegistry().providerById(self.id())
        for path in sorted((ROOT / "resources" / "processing").glob("*.model3")) if registered else ():
            model = QgsProcessingModelAlgorithm()
            if model.fromFile(str(path)):
                self.addAlgorithm(model)
