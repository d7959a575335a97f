"""The algorithms that do more in QGIS than call their command."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from qgis.core import QgsProcessingContext, QgsProcessingOutputFile, QgsProcessingOutputString

from ..common.about import MODELS
from ..common.catalogue import SERIES_BASELINES, list_models
from ..runtime.settings import home
from ..text import numbered, tr
from .base import JobAlgorithm, Values
from .repeating import fetched, stored


class TodayAlgorithm(JobAlgorithm):
    def charting(self, values: Values, context: QgsProcessingContext, run: Values, folder: Path) -> Values:
        return stored(self, values) | fetched(run, folder)


class InspectAlgorithm(JobAlgorithm):
    def initAlgorithm(self, configuration: Values | None = None) -> None:
        super().initAlgorithm()
        self.addOutput(QgsProcessingOutputString("FOUND", tr("What was found, as JSON")))

    def finish(self, folder: Path, run: Values) -> Values:
        return {"FOUND": json.dumps(run["found"])}


class TrainingAlgorithm(JobAlgorithm):
    def initAlgorithm(self, configuration: Values | None = None) -> None:
        super().initAlgorithm()
        self.addOutput(QgsProcessingOutputFile("TRAINED", tr("The model's file")))

    def finish(self, folder: Path, run: Values) -> Values:
        """Keeps the model in the profile, never in place of another, the user's or a bundled one."""
        if not run.get("model_files"):
            return {}
        source, shelf = folder / run["model_files"][0], home() / "models"
        shelf.mkdir(parents=True, exist_ok=True)
        files = [*MODELS.glob("*.onnx"), *shelf.glob("*.onnx")]
        taken = {*list_models("forecast"), *SERIES_BASELINES, *(path.stem for path in files)}
        name = next(name for name in numbered(source.stem, "-") if name not in taken)
        shutil.copyfile(source, shelf / f"{name}.partial")
        return {"TRAINED": str((shelf / f"{name}.partial").replace(shelf / f"{name}.onnx"))}
