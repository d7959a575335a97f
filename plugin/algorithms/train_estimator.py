"""`soilcast:trainestimator`"""

from ..jobs.designs import TREE_METHODS
from ..text import tr
from . import parameters as make
from . import shared
from .training import TrainingAlgorithm


class TrainEstimator(TrainingAlgorithm):
    identifier, command, section = "trainestimator", "train-estimator", "weather"

    def displayName(self) -> str:
        return tr("Train an estimator")

    def shortHelpString(self) -> str:
        return tr(
            "Trains a tree model that estimates soil temperature from weather, on stations that measure "
            "both. It is checked against its ONNX export and joins the model list. It needs the training "
            "extra."
        )

    def define(self) -> None:
        shared.add_input(self, "table")
        sets = {
            "1": "Tmean, RH, Rs, U2",
            "2": "Tmean",
            "3": "Tmean, RH",
            "4": "Tmean, Rs",
            "5": "Tmax, Tmin",
            "6": "Tmean, U2",
        }
        self.option(make.choice("METHOD", tr("Method"), TREE_METHODS))
        self.option(
            make.choice(
                "INPUTS",
                tr("Inputs"),
                {"memory": tr("All weather, with its past")}
                | {n: f"{n}: {text}" for n, text in sets.items()},
            )
        )
        self.option(make.switch("PER_STATION", tr("A model for each station")))
        self.add_model_options()
