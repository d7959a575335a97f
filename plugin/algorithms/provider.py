"""SoilCast in the Processing toolbox."""

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..common.about import ROOT
from .backtest import Backtest
from .base import icon
from .batch import Batch
from .carbon import Carbon
from .carbon_compare import CarbonCompare
from .chart import Chart
from .clip import Clip
from .compare import Compare
from .decide import Decide
from .decompose import Decompose
from .download import Download
from .estimate import Estimate
from .forecast_raster import ForecastRaster
from .forecast_stations import ForecastStations
from .frost import Frost
from .inspect import Inspect
from .probes import Probes
from .sample import Sample
from .train import Train
from .train_estimator import TrainEstimator

ALGORITHMS = (
    *(ForecastRaster, ForecastStations, Backtest, Batch, Train),
    *(Decide, Chart, Probes, Frost, Estimate, Compare, TrainEstimator, Carbon, CarbonCompare),
    *(Download, Clip, Decompose, Inspect, Sample),
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "soilcast"

    def name(self) -> str:
        return "SoilCast"

    def icon(self) -> QIcon:
        return icon()

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg"]

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
        # A model finds its steps in the registry, so models load on the refresh that follows registration.
        registered = QgsApplication.processingRegistry().providerById(self.id())
        for path in sorted((ROOT / "resources" / "processing").glob("*.model3")) if registered else ():
            model = QgsProcessingModelAlgorithm()
            if model.fromFile(str(path)):
                self.addAlgorithm(model)
