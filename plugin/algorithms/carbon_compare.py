"""`soilcast:carboncompare`"""

from ..jobs.designs import DESIGNS
from ..text import tr
from . import parameters as make
from . import shared
from .training import TrainingAlgorithm


class CarbonCompare(TrainingAlgorithm):
    identifier, command, section = "carboncompare", "carbon-compare", "carbon"

    def displayName(self) -> str:
        return tr("Train and compare series models")

    def shortHelpString(self) -> str:
        return tr(
            "Trains CEEMDAN-LSTM-CNN in up to eight variants and its two baselines, and scores them "
            "beside persistence and the mean. The one that does best on a validation period joins the "
            "model list.\n"
            "A series needs 200 readings. It needs the training extra."
        )

    def define(self) -> None:
        shared.add_series(self)
        self.option(make.choice("TRAIN", tr("Networks"), DESIGNS, list(DESIGNS)))
        self.option(
            make.choice(
                "PRESET", tr("Sizes"), {"quick": tr("Quick"), "paper": tr("The paper's: minutes a network")}
            )
        )
        self.option(make.expert(make.model("MODEL", tr("Also score"), "series", tr("None"))))
        self.add_model_options()
        shared.add_points(self, "POINTS", tr("Errors by series"), "errors.gpkg")
        shared.add_file(self, "REPORT", tr("Report"), "report.html")
