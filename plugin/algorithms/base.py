"""The algorithm for a job: it calls the job's command and delivers what came."""

from __future__ import annotations

import tempfile
from contextlib import nullcontext
from functools import partial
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
from ..jobs import MANUAL, SECTIONS
from ..jobs.description import Algorithm, Destination, Job
from ..layers.origin import set_origin
from ..runtime import cache
from ..runtime.child import CancelledError
from ..runtime.engine import EngineError, run_engine
from ..runtime.manual import manual_url
from ..text import tr
from .arguments import Reader
from .destinations import Delivery
from .fetching import fetching_variables
from .options import UNSET, options_of
from .parameters import option_parameter, result_parameter

Values = dict[str, Any]
_FOLDER = Destination("FOLDER", tr("Folder for all results"), "", usual=False)


def icon() -> QIcon:
    return QIcon(str(ROOT / "resources" / "icon.svg"))


class JobAlgorithm(QgsProcessingAlgorithm):
    def __init__(self, job: type[Job], described: Algorithm) -> None:
        super().__init__()
        self.job, self.described = job, described
        self._run: Values = {}

    def charting(self, values: Values, context: QgsProcessingContext, run: Values, folder: Path) -> Values:
        """What the panel needs to chart a place of the layers that Processing loads."""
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

    def helpUrl(self) -> str:
        return manual_url(MANUAL[self.job])

    def groupId(self) -> str:
        return self.job.section

    def group(self) -> str:
        return tr(SECTIONS[self.job.section])

    def icon(self) -> QIcon:
        return icon()

    def createInstance(self) -> JobAlgorithm:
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
            is_crop = option and option.name == "crop"  # whose presets may have grown since QGIS started
            if not (is_data or is_crop) and not parameter.checkValueIsAcceptable(value, context):
                return False, tr("{} is missing or has a wrong value.").format(parameter.description())
        return True, ""

    def prepareAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        try:
            self._words = Reader(self, values, context).words(self._options)
            self._check_area([word.prefix for word in self._words].count("--area="))
            self._variables = self._fetching(values, context)
        except QgsProcessingException as error:  # raised from here, it would reach the user as a traceback
            feedback.reportError(str(error), True)
            return False
        return True

    def _check_area(self, count: int) -> None:
        area, ways = self.job.options().get("area"), tr("an area or an extent")
        if "POINT" in self._options:
            ways = tr("an area, an extent or a point")
        if count > 1:
            raise QgsProcessingException(tr("Give {}, but only one of them.").format(ways))
        if area and area.required and not count:
            raise QgsProcessingException(tr("Say where: give {}.").format(ways))

    def _fetching(self, values: Values, context: QgsProcessingContext) -> dict[str, str]:
        """For the engine's environment: what must not show on a command line."""
        fetches = "SOURCE" in self._options
        if "FETCH_GUIDANCE" in self._options:
            fetches = self.parameterAsBoolean(values, "FETCH_GUIDANCE", context)
        if not fetches:
            return {}
        # From the command's own words, so that the secret can only be for the service that it names.
        source = next((str(word.value) for word in self._words if word.prefix == "--source="), UNSET)
        return fetching_variables(source, self.parameterAsString(values, "LOGIN", context))

    def processAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        try:
            delivery = self._delivery = Delivery(self, values, context)
            delivery.check([word.source() for word in self._words])
            using = cache.in_use() if self._variables else nullcontext()
            with tempfile.TemporaryDirectory(prefix="soilcast-") as scratch, using:
                words = [word.spelled(Path(scratch, str(n))) for n, word in enumerate(self._words)]
                run = run_engine([self.job.command, *words], delivery.folder, feedback, self._variables)
            outputs = delivery.deliver(run, feedback)
            self._run, self._values = run, values
            return outputs | self.finish(delivery.folder, run)
        except CancelledError:
            return {}
        except EngineError as error:
            raise QgsProcessingException(str(error)) from None
        except OSError as error:
            message = tr("The results cannot be saved: {}. Choose another place.").format(error)
            raise QgsProcessingException(message) from None

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        if self._run:
            charting = self.charting(self._values, context, self._run, self._delivery.folder)
            self._delivery.show(context, partial(set_origin, run=self._run, again=charting))
        return {}
