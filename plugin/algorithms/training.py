"""An algorithm whose result is a model, kept in the user's profile."""

import shutil
from itertools import count
from pathlib import Path

from qgis.core import QgsProcessingOutputFile

from ..common.about import MODELS
from ..common.catalogue import BASELINES, SERIES_BASELINES
from ..runtime.settings import home
from ..text import tr
from . import parameters as make
from . import shared
from .base import EngineAlgorithm, Values


class TrainingAlgorithm(EngineAlgorithm):
    def add_model_options(self) -> None:
        self.option(make.text("NAME", tr("Name"), tr("from its design")))
        shared.add_seed(self)
        self.addOutput(QgsProcessingOutputFile("TRAINED", tr("The model's file")))

    def finish(self, folder: Path, run: Values) -> Values:
        """Never in place of another model, the user's or a bundled one."""
        if not run.get("model_files"):
            return {}
        source, shelf = folder / run["model_files"][0], home() / "models"
        shelf.mkdir(parents=True, exist_ok=True)
        taken = {
            *BASELINES,
            *SERIES_BASELINES,
            *(path.stem for place in (MODELS, shelf) for path in place.glob("*.onnx")),
        }
        name = next(name for n in count(1) if (name := source.stem + (f"-{n}" if n > 1 else "")) not in taken)
        shutil.copyfile(source, shelf / f"{name}.partial")
        return {"TRAINED": str((shelf / f"{name}.partial").replace(shelf / f"{name}.onnx"))}
