"""The algorithms that do more in QGIS than call their command."""

import json
import shutil
from pathlib import Path

from qgis.core import QgsProcessingException, QgsProcessingOutputFile, QgsProcessingOutputString

from ..common.about import MODELS
from ..common.catalogue import SERIES_BASELINES, list_models
from ..runtime.settings import home, proxy_variables, stored_credentials
from ..text import numbered, tr
from .base import JobAlgorithm, Values


class DownloadAlgorithm(JobAlgorithm):
    def variables(self, values: Values) -> dict[str, str]:
        if not (values.get("AREA") or values.get("EXTENT")):
            raise QgsProcessingException(tr("Choose an area: the map view, or polygons."))
        variables = proxy_variables() | {"SOILCAST_CACHE": str(home() / "era5")}
        if login := values.get("LOGIN"):
            stored = stored_credentials(login)
            key = stored.get("password") or stored.get("token") or stored.get("PRIVATE-TOKEN")
            if not key:
                raise QgsProcessingException(
                    tr("That authentication entry has no token. Put it in as the password of a Basic entry.")
                )
            variables["CDSAPI_KEY"] = key
        return variables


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
