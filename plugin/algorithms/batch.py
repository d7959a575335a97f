"""`soilcast:batch`"""

from qgis.core import Qgis, QgsProcessingParameterFile

from ..common.limits import MAX_LEADS
from ..text import tr
from . import parameters as make
from . import shared
from .base import EngineAlgorithm


class Batch(EngineAlgorithm):
    identifier, command, section = "batch", "batch", "forecast"

    def displayName(self) -> str:
        return tr("Forecast a folder of stacks")

    def shortHelpString(self) -> str:
        return tr(
            "Forecasts each file and each folder inside a folder as a stack of its own, and writes a "
            "summary table. A bad stack is reported and the rest go on.\n"
            "Run it again with the same results folder to resume: finished stacks are not done twice."
        )

    def define(self) -> None:
        self.option(
            make.hinted(
                QgsProcessingParameterFile(
                    "STACKS", tr("Folder of stacks"), Qgis.ProcessingFileParameterBehavior.Folder
                ),
                data=" ",
                empty=tr("Open a folder"),
            ),
            "",
        )
        self.option(make.model("MODEL", tr("Model"), "forecast"))
        self.option(make.date("ISSUE_DATE", tr("Issue date"), tr("each stack's last day")))
        self.option(make.number("LEADS", tr("Days ahead"), MAX_LEADS, 1, MAX_LEADS))
        self.option(make.switch("BACKTEST", tr("Also backtest each stack")))
        shared.add_area(self)
        self.option(make.expert(make.text("VARIABLE", tr("Variable"), tr("found by its name"))))
        self.option(make.expert(make.text("SCHEDULER", tr("Dask scheduler"), tr("this computer"))))
        shared.add_file(self, "OUTPUT", tr("Summary"), "summary.csv")
