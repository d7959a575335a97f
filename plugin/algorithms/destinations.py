"""Checks the places that Processing was asked to put results, and brings a run's files there."""

import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback, QgsProcessingUtils

from ..common.manifest import RUN_FILE, Layer
from ..layers import geopackage
from ..layers.geopackage import Stored
from ..layers.loading import Marker, load_styled, renew_open_layers
from ..layers.styles import save_style, save_styles
from ..text import tr

_OTHER_SUFFIXES = {".tif": ".tiff", ".html": ".htm"}


class Delivery:
    def __init__(self, algorithm: Any, values: dict[str, Any], context: QgsProcessingContext) -> None:
        # Asking for a layer's path books it for loading. Whether the run makes it is not known yet.
        self._booked = QgsProcessingContext()
        self._booked.copyThreadSafeSettings(context)
        self._job, self._results = algorithm.job, algorithm.described.destinations
        self._asked: dict[str, str] = {}  # by parameter
        self._layers: dict[str, tuple[Stored, Layer]] = {}  # by the path that was asked for
        for parameter in algorithm.destinationParameterDefinitions():
            is_layer = parameter.type() in ("rasterDestination", "vectorDestination")
            ask = algorithm.parameterAsOutputLayer if is_layer else algorithm.parameterAsFileOutput
            if values.get(parameter.name()) and (path := ask(values, parameter.name(), self._booked)):
                self._asked[parameter.name()] = path
        temporary = QgsProcessingUtils.tempFolder(context)
        folder = self._asked.get("FOLDER") or tempfile.mkdtemp(prefix="soilcast-", dir=temporary)
        self.folder = Path(folder).absolute()

    def check(self, inputs: list[Stored]) -> None:
        """Before the run, so that no long run ends with nowhere to go."""
        folder = self.folder.resolve()
        _check_writable(folder)
        taken = {folder, *(folder / file for file in self._job.files())}
        for result in self._results:
            if name := self._asked.get(result.parameter):
                target, suffix = Path(name).resolve(), Path(result.file).suffix
                is_file = not re.match(r"\w\w+:", name)  # unlike ogr:dbname=… or memory:
                if not is_file or target.suffix.lower() not in (suffix, _OTHER_SUFFIXES.get(suffix)):
                    message = tr("{} must be the path of a file that ends in {}. {} is not.")
                    raise QgsProcessingException(message.format(tr(result.label), suffix, name))
                is_input = any(source.is_at(target, Path(result.file).stem) for source in inputs)
                # The engine sets its earlier file aside as a whole, so that must not hold other layers.
                shared = geopackage.exists(target) and geopackage.is_shared(geopackage.open_to_change(target))
                if is_input or (
                    target in taken
                    and (shared or target not in (folder / result.file, folder / result.instead))
                ):
                    message = tr("{} is an input or another output. Choose another name.")
                    raise QgsProcessingException(message.format(target))
                if target.is_dir():
                    raise QgsProcessingException(tr("{} is a folder. Name a file.").format(target))
                _check_writable(target.parent)
                taken.add(target)

    def deliver(self, run: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, str]:
        """The outputs. One that was not asked for stays in the run's folder."""
        save_styles(self.folder)
        specs = {entry["file"]: Layer(**entry) for entry in reversed(run["layers"])}
        made = {
            to.parameter: file
            for to in self._results
            for file in (to.file, to.instead)
            if file in run["files"]
        }
        places = {name: Stored(Path(self._asked.get(name, self.folder / made[name]))) for name in made}
        moved = [name for name in made if not places[name].is_at(self.folder / made[name], "")]
        # No target changes until every copy is whole. GeoPackages, which may be locked, then go first.
        with ExitStack() as files, ExitStack() as packages:
            for name in moved:
                source, target = self.folder / made[name], places[name].path
                if geopackage.exists(target):
                    merge = geopackage.merging(source, target, specs[source.name])
                    places[name] = packages.enter_context(merge)
                else:
                    files.enter_context(_copying(source, target.resolve()))
            if moved and "FOLDER" not in self._asked:
                record = places[moved[0]].path.with_suffix(f".{RUN_FILE}")
                files.enter_context(_copying(self.folder / RUN_FILE, record))
        for name, file in made.items():
            if places[name].table not in ("", Path(file).stem):
                message = tr("{} has a layer {} of your own, so the result is its layer {}.")
                feedback.pushWarning(message.format(places[name].path, Path(file).stem, places[name].table))
            if name in self._asked and file in specs:
                self._layers[self._asked[name]] = places[name], specs[file]
            if name in moved and file in specs and file.endswith(".tif"):
                save_style(places[name].path, specs[file])
        return {"FOLDER": str(self.folder)} | {name: place.source() for name, place in places.items()}

    def show(self, context: QgsProcessingContext, mark: Marker) -> None:
        """In the main thread."""
        for asked, (place, spec) in self._layers.items():
            if context.project() and spec.table:
                renew_open_layers(context.project(), place, spec, mark)
            if self._booked.willLoadLayerOnCompletion(asked):
                details = self._booked.layerToLoadOnCompletionDetails(asked)
                load_styled(context, place.source(), details, spec, mark)


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    trial = nearest / f".soilcast-{uuid.uuid4().hex}"  # on Windows, tempfile retries a refusal for hours
    try:
        trial.touch()
        trial.unlink()
    except OSError as error:
        raise OSError(f"{nearest}: {error.strerror}") from error


@contextmanager
def _copying(source: Path, target: Path) -> Iterator[None]:
    """The copy takes the target's place if the block ends well."""
    partial = target.with_name(f".{target.name}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        shutil.copyfile(source, partial)
        yield
        partial.replace(target)
        target.with_name(f"{target.name}.aux.xml").unlink(missing_ok=True)  # the old file's band names
    finally:
        partial.unlink(missing_ok=True)
