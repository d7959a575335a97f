"""A run's values as a project keeps them, to update it or to chart one of its places."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)

from ..common.catalogue import DEFAULT_MODEL, repeating
from ..common.display import Display
from ..common.manifest import read_run
from ..common.sources import split_source
from ..jobs import Chart
from ..jobs.description import Option
from ..jobs.shared import FETCHED_FILES
from ..jobs.today import HISTORY_FILE
from ..layers.geopackage import stored_in
from ..layers.origin import run_of
from ..layers.steps import spec_of
from .features import whole_layer
from .options import UNSET, options_of

Values = dict[str, Any]
OF_THIS_COMPUTER = ("LOGIN", "KEY", "SCHEDULER")  # a project, which may be handed on, holds none of these
_HERE = "./"  # starts a path that is relative to the results' folder
# One place needs no area, and a chart never fetches: the weather would have moved on.
_NOT_IN_A_CHART = {"AREA", "EXTENT", "FETCH_GUIDANCE", "SOURCE"}
# The results' own copy of the fields outlasts a scratch layer or a selection.
_SAVED = {HISTORY_FILE: "INPUT", "fields.gpkg": "FIELDS"} | dict.fromkeys(FETCHED_FILES, "GUIDANCE")


def with_paths(value: Any, change: Callable[[str], str]) -> Any:
    """With `change` made to each text in it."""
    if isinstance(value, dict):
        return {name: with_paths(each, change) for name, each in value.items()}
    if isinstance(value, list):
        return [with_paths(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _plain(algorithm: Any, name: str, value: Any) -> Any:
    """For JSON. A selection is kept as it was, since another may be made meanwhile."""
    project, context = QgsProject.instance(), QgsProcessingContext()
    context.setProject(project)
    layer = whole_layer(value)
    if isinstance(value, QgsProcessingFeatureSourceDefinition) and (source := project.mapLayer(str(layer))):
        selected = f"$id IN ({', '.join(map(str, sorted(source.selectedFeatureIds()))) or 'NULL'})"
        return {"layer": layer, "filter": selected if value.selectedFeaturesOnly else value.filterExpression}
    is_texts = type(layer) is list and all(isinstance(each, str) for each in layer)
    if layer is None or is_texts or isinstance(layer, (str, int, float)):
        return layer
    return algorithm.parameterDefinition(name).valueAsJsonObject(layer, context)


def _from(folder: Path | None, text: str) -> str:
    with suppress(ValueError):  # it is on another drive
        if folder and Path(text).is_absolute():
            return _HERE + Path(os.path.relpath(text, folder)).as_posix()
    return text


def stored(algorithm: Any, values: Values, folder: Path | None = None) -> Values:
    """Paths are relative to the results' `folder`, so that a project can move with its data and results."""
    names = options_of(algorithm.job, algorithm.described).keys() - set(OF_THIS_COMPUTER)
    kept = {name: _plain(algorithm, name, value) for name, value in values.items() if name in names}
    kept = {name: value for name, value in kept.items() if value is not None}
    layers = sorted(
        {str(whole_layer(each)) for each in values.values()} & QgsProject.instance().mapLayers().keys()
    )
    return {
        "algorithm": algorithm.name(),
        "values": with_paths(kept, partial(_from, folder)),
        "layers": layers,
    }


def fetched(run: Values, folder: Path | None = None) -> Values:
    """The inputs that a run saved, which lie beside its layers or else in `folder`."""
    files = {name: file for file, name in _SAVED.items() if file in run["files"]}
    found: Values = {
        "fetched": {name: str(folder / file) if folder else _HERE + file for name, file in files.items()}
    }
    if "INPUT" in files:
        found["leads"] = next(len(each["dates"]) for each in run["layers"] if each["file"] == "forecast.tif")
    return found


def _found(layer: QgsMapLayer, values: Values) -> Values:
    """Each file where it lies now: moved along with the results, or left where it was."""
    here = then = stored_in(layer).path.parent
    with suppress(OSError, ValueError, KeyError):
        then = Path(read_run(here)["settings"]["out"])

    def path(text: str) -> str:
        if not (text.startswith(_HERE) or Path(text).is_absolute()):
            return text
        with suppress(ValueError):
            moved = os.path.normpath(here / os.path.relpath(then / text, then))
            if split_source(moved)[0].exists():
                return moved
        return os.path.normpath(then / text)

    def source(value: Any) -> Any:
        if not isinstance(value, dict):
            return with_paths(value, path)
        part = QgsProcessingFeatureSourceDefinition(value["layer"])
        part.filterExpression = value["filter"]
        return part

    return {name: source(value) for name, value in values.items() if name not in OF_THIS_COMPUTER}


def in_units(values: Values, options: dict[str, Option], display: Display) -> Values:
    """With its thresholds in the unit that is shown now."""
    was, typed = Display(bool(values.get("FAHRENHEIT"))), {}
    for name, option in options.items():
        if option.measure == "temperature" and values.get(name) is not None and was != display:
            typed[name] = round(display.temperature(was.celsius(values[name])), 1)
    return values | typed | ({"FAHRENHEIT": display.fahrenheit} if "FAHRENHEIT" in options else {})


def has_lost_a_layer(layer: QgsMapLayer) -> bool:
    return not all(map(QgsProject.instance().mapLayer, run_of(layer).get("layers", ())))


def for_update(layer: QgsMapLayer) -> Values:
    """The run that made a layer, from its newest data."""
    run = run_of(layer)
    for source in map(QgsProject.instance().mapLayer, run["layers"]):  # QGIS keeps what it has read of a file
        if isinstance(source, QgsVectorLayer) and not source.isEditable():
            selected = source.selectedFeatureIds()
            source.reload()
            source.selectByIds(selected)
    return {name: value for name, value in _found(layer, run["values"]).items() if name != "ISSUE_DATE"}


def can_chart(layer: QgsMapLayer | None) -> bool:
    run = run_of(layer)
    return "values" in run and ("issue_date" in run or run.get("algorithm") == "estimate")


def _subject(layer: QgsMapLayer) -> str:
    algorithm, spec = run_of(layer).get("algorithm"), spec_of(layer)
    if algorithm == "estimate":
        return algorithm
    is_frost = spec and spec.file.startswith(("frost_", "thaw_"))
    return "frost" if algorithm == "frost" or is_frost else "forecast"


def for_chart(layer: QgsMapLayer) -> Values:
    """The run that made a layer, again for one place."""
    run, names = run_of(layer), options_of(Chart, Chart.algorithms[0]).keys() - _NOT_IN_A_CHART
    own = _found(layer, run["values"] | run.get("fetched", {}))
    values = {name: value for name, value in own.items() if name in names and value != UNSET} | {
        "OF": _subject(layer)
    }
    values |= {"LEADS": run["leads"]} if "leads" in run else {}
    if values["OF"] != "estimate" and "model" in run:
        values["MODEL"] = repeating(values.get("MODEL") or DEFAULT_MODEL, run["model"]["format"])
    if "issue_date" in run and "as_of" not in run:  # it would bar the later runs that bridged the input
        values["ISSUE_DATE"] = run["issue_date"]
    if "rules" not in run:  # it is no outlook, or one of 0.1.0, whose crop set no depth
        values |= {"FIELDS": None, "CROP": None}
    if "threshold" in run and not (values.get("FIELDS") or values.get("CROP")):
        values["THRESHOLD"] = Display(bool(values.get("FAHRENHEIT"))).temperature(run["threshold"])
    return values
