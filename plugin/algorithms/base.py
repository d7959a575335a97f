"""An algorithm that calls one engine command."""

import tempfile
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterFolderDestination,
)
from qgis.PyQt.QtGui import QIcon

from ..common.about import ROOT
from ..common.manifest import Layer
from ..layers.styles import save_styles
from ..runtime.child import CancelledError
from ..runtime.engine import EngineError, run_engine
from ..text import tr
from . import parameters as make
from .arguments import Reader, Word
from .destinations import deliver, run_folder, style_when_loaded

Values = dict[str, Any]


def icon() -> QIcon:
    return QIcon(str(ROOT / "resources" / "icon.svg"))


class EngineAlgorithm(QgsProcessingAlgorithm):
    identifier: ClassVar[str]
    command: ClassVar[str]
    section: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()
        self._flags: dict[str, str] = {}  # by parameter; "" for the inputs
        self._files: dict[str, str] = {}  # the run's file for each destination
        self._styles: dict[str, Layer] = {}

    def define(self) -> None:
        """Add the options and results."""
        raise NotImplementedError

    def variables(self, values: Values) -> dict[str, str]:
        """For the engine's environment: what must not show on a command line."""
        return {}

    def finish(self, folder: Path, run: Values) -> Values:
        """Further outputs, once the engine has succeeded."""
        return {}

    def name(self) -> str:
        return self.identifier

    def groupId(self) -> str:
        return self.section

    def group(self) -> str:
        names = {"forecast": tr("Forecast"), "decide": tr("Sowing and frost"), "weather": tr("From weather")}
        return (names | {"carbon": tr("Soil carbon"), "data": tr("Data")})[self.section]

    def icon(self) -> QIcon:
        return icon()

    def createInstance(self) -> "EngineAlgorithm":
        return type(self)()

    def option(self, parameter: make.Parameter, flag: str | None = None) -> None:
        self._flags[parameter.name()] = (
            "--" + parameter.name().lower().replace("_", "-") if flag is None else flag
        )
        self.addParameter(parameter)

    def result(self, destination: make.Parameter, file: str) -> None:
        self._files[destination.name()] = file
        self.addParameter(destination)

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.define()
        self.addParameter(
            QgsProcessingParameterFolderDestination("FOLDER", tr("Folder for all results"), None, True, False)
        )

    def checkParameterValues(self, values: Values, context: QgsProcessingContext) -> tuple[bool, str]:
        """The engine judges data inputs, since it reads much that QGIS cannot open as a layer."""
        for parameter in self.parameterDefinitions():
            value = values.get(parameter.name())
            if (make.hints(parameter).get("data") and value) or (
                parameter.isDestination() and values.get("FOLDER") and not value
            ):
                continue
            if not parameter.checkValueIsAcceptable(value, context):
                return False, tr("{} is missing or has a wrong value.").format(parameter.description())
        return True, ""

    def prepareAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        reader = Reader(self, values, context)
        try:
            self._variables = self.variables(values)
            self._words: list[tuple[str, Word]] = [
                (flag, word)
                for name, flag in self._flags.items()
                for word in reader.words(self.parameterDefinition(name))
            ]
            if [flag for flag, _ in self._words].count("--area") > 1:
                raise QgsProcessingException(tr("Give an area or an extent, not both."))
        except QgsProcessingException as error:  # raised from here, it would reach the user as a traceback
            feedback.reportError(str(error), True)
            return False
        return True

    def _arguments(self, scratch: Path) -> list[str]:
        options, inputs = [], []
        for number, (flag, word) in enumerate(self._words):
            if isinstance(word, bool):
                options.append(flag if word else f"--no-{flag[2:]}")
            elif flag:
                options.append(
                    f"{flag}={word if isinstance(word, str) else word.save(scratch / str(number))}"
                )
            else:
                inputs.append(word if isinstance(word, str) else word.save(scratch / str(number)))
        # `=` and `--` keep a user's text from being read as an option.
        return [self.command, *options, *(["--", *inputs] if inputs else [])]

    def processAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        def on_event(event: Values) -> None:
            if "progress" in event:
                feedback.setProgress(100 * event["progress"])
                if event["text"] != shown[-1]:
                    shown.append(event["text"])
                    feedback.setProgressText(event["text"])
            elif "note" in event:
                feedback.pushWarning(event["note"])
            else:
                feedback.pushInfo(event["info"])

        shown = [""]
        folder = run_folder(self, values, context)
        try:
            with tempfile.TemporaryDirectory(prefix="soilcast-") as scratch:
                run = run_engine(
                    self._arguments(Path(scratch)), folder, on_event, feedback.isCanceled, self._variables
                )
            specs = [Layer(**entry) for entry in run["layers"]]
            save_styles(folder)
            inputs = [word for _, word in self._words if isinstance(word, str)]
            outputs, self._styles = deliver(self, self._files, folder, specs, inputs, values, context)
            return {"FOLDER": str(folder), **outputs, **self.finish(folder, run)}
        except CancelledError:
            return {}
        except EngineError as error:
            raise QgsProcessingException(str(error)) from None
        except OSError as error:
            raise QgsProcessingException(
                tr("The results could not be saved: {}. Choose another folder.").format(error)
            ) from None

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        for path, spec in self._styles.items():
            style_when_loaded(path, spec, context)
        return {}
