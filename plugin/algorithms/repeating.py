"""What a chart needs to repeat a run for one place."""

from pathlib import Path
from typing import Any

from ..jobs import Chart
from ..jobs.shared import FETCHED_FILES
from ..jobs.today import HISTORY_FILE
from .features import whole_layer
from .options import options_of

# One place needs no area and no cluster, and a chart never fetches: the weather would have moved on.
_NOT_AGAIN = {"AREA", "EXTENT", "SCHEDULER", "FETCH_GUIDANCE", "SOURCE", "LOGIN"}
_FETCHED = {HISTORY_FILE: "INPUT"} | dict.fromkeys(FETCHED_FILES, "GUIDANCE")


def for_charts(values: dict[str, Any], run: dict[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """The run's `values`, and the files that it `fetched`.

    With no `folder`, those are named from the layer's own, so that a project can move with its results.
    """
    names = options_of(Chart, Chart.algorithms[0]).keys() - _NOT_AGAIN
    kept = {name: whole_layer(value) for name, value in values.items() if name in names}
    fetched = {name: str(folder / file) for file, name in _FETCHED.items() if file in run["files"]}
    if "INPUT" in fetched:
        kept["LEADS"] = next(len(each["dates"]) for each in run["layers"] if each["file"] == "forecast.tif")
    return {"values": kept, "fetched": fetched}
