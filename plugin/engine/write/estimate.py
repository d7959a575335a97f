"""The files of an estimate."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...common.columns import name_column
from ...jobs.description import Job
from ..core.grid import Grid
from ..products.estimate import BOUNDS, Estimation
from ..products.result import Map
from .legends import styled_layer
from .maps import Style, write_maps
from .output import Output
from .vectors import station_attributes, write_points

_SLIDER_DAYS = 366
_CLASSES = {
    "outside": [(0.0, "Weather that the model saw", "#d9d9d9"), (1.0, "Outside what it saw", "#d55e00")]
}


def _write_stations(result: Estimation, output: Output) -> None:
    """Batch by batch, since decades of many stations are millions of rows."""
    path, ids = output.folder / "estimate.gpkg", np.array(result.places.ids, object)
    ends, written = defaultdict[str, list[float]](list), np.zeros(len(result.days), bool)
    attributes: dict[str, np.ndarray] = {}
    for window, found in result.batches():
        site, day = np.nonzero(np.isfinite(found.estimate.T))
        if len(day):
            columns = {"station_id": ids[window.top + site], "date": result.days[day]}
            middle, error = (values[day, site].astype(np.float64) for values in (found.estimate, found.error))
            bounds = {name: middle + errors * error for name, errors in BOUNDS.items()}
            for name, values in {"estimate": middle, "error": error, **bounds}.items():
                columns[name] = values.round(3)
                ends[name] += [columns[name].min(), columns[name].max()]
            columns["outside"], written[day] = found.outside[day, site].astype(np.int16), True
            columns |= {key: np.full(len(day), text, object) for key, text in output.marks.items()}
            attributes = attributes or station_attributes(result.places, columns)
            columns |= {key: values[window.top + site] for key, values in attributes.items()}
            write_points(path, columns, result.places.part(window), site, output.log)
    dates = result.days[written][-_SLIDER_DAYS:].astype(str).tolist()
    for name, each in result.maps(**ends, outside=[]).items():
        units = each._replace(values=0).shown(result.display).units
        layer = styled_layer(path.name, name, Map(np.array(each.values), each.title, units))
        layer.first, layer.labels = len(dates) - 1, [name_column(attributes) or "station_id", name]
        layer.steps = layer.dates = layer.step_values = dates
        layer.table, layer.column, layer.step_column = "estimate", name, "date"
        output.layers.append(replace(layer, classes=_CLASSES.get(name, [])))


def write(job: Job, result: Estimation, output: Output) -> None:
    if isinstance(result.places, Grid):
        data = result.unbounded()
        newest = next(day for day in reversed(range(len(result.days))) if data.estimate[day].count())
        style = Style(classes=_CLASSES, first=newest)
        write_maps("estimate", data, result.places, output, style)
        del data["outside"]  # makes room for a bound
        for name in BOUNDS:
            write_maps("estimate", result.bound(name, data), result.places, output, style)
    else:
        _write_stations(result, output)
