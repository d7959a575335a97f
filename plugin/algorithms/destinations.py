"""Brings a run's files to the places that Processing was asked for, styled."""

import shutil
import tempfile
from collections import deque
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
)

from ..common.manifest import RUN_FILE, Layer
from ..common.sources import split_source
from ..layers.steps import layer_name
from ..layers.styles import save_style, style
from ..text import tr


def run_folder(
    algorithm: QgsProcessingAlgorithm, values: dict[str, Any], context: QgsProcessingContext
) -> Path:
    named = algorithm.parameterAsFileOutput(values, "FOLDER", context) if values.get("FOLDER") else ""
    return Path(
        named or tempfile.mkdtemp(prefix="soilcast-", dir=QgsProcessingUtils.tempFolder(context))
    ).absolute()


def deliver(
    algorithm: QgsProcessingAlgorithm,
    files: dict[str, str],
    folder: Path,
    specs: list[Layer],
    inputs: list[str],
    values: dict[str, Any],
    context: QgsProcessingContext,
) -> tuple[dict[str, str], dict[str, Layer]]:
    """Each output's path, and the style of each path. An output that was not asked for stays in `folder`."""
    outputs, styles = {}, {}
    copies: dict[Path, Path] = {}
    for name, file in files.items():
        if not (folder / file).exists():
            continue
        is_layer = algorithm.parameterDefinition(name).type() != "fileDestination"
        ask = algorithm.parameterAsOutputLayer if is_layer else algorithm.parameterAsFileOutput
        outputs[name] = (ask(values, name, context) if values.get(name) else "") or str(folder / file)
        target = Path(outputs[name]).resolve()
        if target != (folder / file).resolve():
            _check(target, file, [*(split_source(source)[0].resolve() for source in inputs), *copies])
            copies[target] = folder / file
        if spec := next((spec for spec in specs if spec.file == file), None):
            styles[outputs[name]] = spec
    if copies and not values.get("FOLDER"):
        copies[next(iter(copies)).with_suffix(f".{RUN_FILE}")] = folder / RUN_FILE
    _copy_together(copies)
    for path, spec in styles.items():
        if Path(path).resolve() in copies and not spec.file.endswith(".gpkg"):
            save_style(Path(path), spec)
    return outputs, styles


def _check(target: Path, file: str, taken: list[Path]) -> None:
    suffix = Path(file).suffix
    if target.suffix.lower() not in (suffix, {".tif": ".tiff", ".html": ".htm"}.get(suffix)):
        raise QgsProcessingException(tr("{} must end in {}.").format(target.name, suffix))
    if target in taken:
        raise QgsProcessingException(
            tr("{} is an input or another output. Choose another name.").format(target)
        )
    if suffix == ".gpkg" and target.exists():
        raise QgsProcessingException(
            tr("{} exists, and may hold other layers. Choose a new name.").format(target)
        )


def _copy_together(copies: dict[Path, Path]) -> None:
    """No target is replaced until every copy is whole."""
    partial = {target: target.with_name(f".{target.name}.partial") for target in copies}
    try:
        for target, source in copies.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, partial[target])
        for target, path in partial.items():
            path.replace(target)
            target.with_name(f"{target.name}.aux.xml").unlink(missing_ok=True)  # the old file's band names
    finally:
        for path in partial.values():
            path.unlink(missing_ok=True)


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, spec: Layer) -> None:
        super().__init__()
        self._spec = spec

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        style(layer, self._spec)


# QGIS calls a post-processor after the algorithm is gone, and holds no Python reference to it.
_stylers: deque[_Styler] = deque(maxlen=10_000)


def style_when_loaded(path: str, spec: Layer, context: QgsProcessingContext) -> None:
    """Processing opens outputs with their default styles off."""
    if context.willLoadLayerOnCompletion(path):
        details = context.layerToLoadOnCompletionDetails(path)
        details.name, details.forceName = layer_name(spec), True
        _stylers.append(_Styler(spec))
        details.setPostProcessor(_stylers[-1])
