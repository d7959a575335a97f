"""The files of an estimate."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...jobs.description import Job
from ..core.grid import Grid
from ..products.estimate import Estimation
from .legends import styled_layer
from .maps import Style, write_maps
from .output import Output
from .vectors import write_points

_SLIDER_DAYS = 366
_CLASSES = {
    "outside": [(0.0, "Weather that the model saw", "#d9d9d9"), (1.0, "Outside what it saw", "#d55e00")]
}


def _write_stations(result: Estimation, output: Output) -> None:
    """Batch by batch, since decades of many stations are millions of rows."""
    path, ids = output.folder / "estimate.gpkg", np.array(result.places.ids, object)
    ends, written = defaultdict[str, list[float]](list), np.zeros(len(result.days), bool)
    for window, found in result.batches():
        site, day = np.nonzero(found.model.T >= 0)
        if len(day):
            columns = {"station_id": ids[window.top + site], "date": result.days[day]}
            for name in ("estimate", "error"):
                columns[name] = getattr(found, name)[day, site].astype(np.float64).round(3)
                ends[name] += [columns[name].min(), columns[name].max()]
            columns["outside"], written[day] = found.outside[day, site].astype(np.int16), True
            write_points(path, columns, result.places, window.top + site, output.log)
    dates = result.days[written][-_SLIDER_DAYS:].astype(str).tolist()
    for name, each in result.maps().items():
        layer = styled_layer(path.name, name, each._replace(values=np.array(ends[name])))
        layer.steps = layer.dates = layer.step_values = dates
        layer.table, layer.column, layer.step_column = "estimate", name, "date"
        output.layers.append(replace(layer, classes=_CLASSES.get(name, [])))


def write(job: Job, result: Estimation, output: Output) -> None:
    if isinstance(result.places, Grid):
        write_maps("estimate", result.whole(), result.places, output, Style(classes=_CLASSES))
    else:
        _write_stations(result, output)
