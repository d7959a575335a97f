"""The algorithm for a job: it calls the job's command and delivers what came."""

import tempfile
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtGui import QIcon

from ..common.about import ROOT
from ..jobs import SECTIONS
from ..jobs.description import Algorithm, Destination, Job
from ..runtime.child import CancelledError
from ..runtime.engine import EngineError, run_engine
from ..text import tr
from .arguments import Reader
from .destinations import Delivery
from .options import options_of
from .parameters import option_parameter, result_parameter

Values = dict[str, Any]
_FOLDER = Destination("FOLDER", tr("Folder for all results"), "", usual=False)


def icon() -> QIcon:
    return QIcon(str(ROOT / "resources" / "icon.svg"))


class JobAlgorithm(QgsProcessingAlgorithm):
    def __init__(self, job: type[Job], described: Algorithm) -> None:
        super().__init__()
        self.job, self.described = job, described

    def variables(self, values: Values) -> dict[str, str]:
        """For the engine's environment: what must not show on a command line."""
        return {}

    def finish(self, folder: Path, run: Values) -> Values:
        """Further outputs, once the engine has succeeded."""
        return {}

    def name(self) -> str:
        return self.described.id

    def displayName(self) -> str:
        return tr(self.described.title)

    def shortHelpString(self) -> str:
        return tr(self.described.help)

    def groupId(self) -> str:
        return self.job.section

    def group(self) -> str:
        return tr(SECTIONS[self.job.section])

    def icon(self) -> QIcon:
        return icon()

    def createInstance(self) -> "JobAlgorithm":
        return type(self)(self.job, self.described)

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self._options = options_of(self.job, self.described)
        for name, option in self._options.items():
            self.addParameter(option_parameter(name, option))
        for result in (*self.described.destinations, _FOLDER):
            self.addParameter(result_parameter(result))

    def checkParameterValues(self, values: Values, context: QgsProcessingContext) -> tuple[bool, str]:
        for parameter in self.parameterDefinitions():
            value, option = values.get(parameter.name()), self._options.get(parameter.name())
            # The engine judges data, since it reads much that QGIS cannot open as a layer.
            is_data = value and option and option.kind == "data"
            if not is_data and not parameter.checkValueIsAcceptable(value, context):
                return False, tr("{} is missing or has a wrong value.").format(parameter.description())
        return True, ""

    def prepareAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        try:
            self._variables = self.variables(values)
            self._words = Reader(self, values, context).words(self._options)
            if [word.prefix for word in self._words].count("--area=") > 1:
                raise QgsProcessingException(tr("Give an area or an extent, not both."))
        except QgsProcessingException as error:  # raised from here, it would reach the user as a traceback
            feedback.reportError(str(error), True)
            return False
        return True

    def processAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        try:
            delivery = self._delivery = Delivery(self, values, context)
            delivery.check([word.source() for word in self._words])
            with tempfile.TemporaryDirectory(prefix="soilcast-") as scratch:
                words = [word.spelled(Path(scratch, str(n))) for n, word in enumerate(self._words)]
                run = run_engine([self.job.command, *words], delivery.folder, feedback, self._variables)
            return delivery.deliver(run, feedback) | self.finish(delivery.folder, run)
        except CancelledError:
            return {}
        except EngineError as error:
            raise QgsProcessingException(str(error)) from None
        except OSError as error:
            message = tr("The results cannot be saved: {}. Choose another place.").format(error)
            raise QgsProcessingException(message) from None

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        self._delivery.show(context)
        return {}
