"""Results by place: GeoTIFFs for a grid, a GeoPackage for stations."""

from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from ...common.services import CREDIT
from ..core.grid import Grid
from ..core.places import Places
from ..products.result import Map
from .legends import Classes, styled_layer
from .output import Output
from .rasters import Bands, write_raster
from .vectors import write_points

STATION_FACTS = ["set_aside", "basis"]  # coordinates that become columns


@dataclass
class Style:
    # By variable, where it is not its own range.
    scales: dict[str, tuple[float, float]] = field(default_factory=dict)
    classes: dict[str, Classes] = field(default_factory=dict)
    first: int = 0  # the step to show
    step: str = "day"  # what a lead counts


@dataclass
class _Steps:
    """What the first axis of maps stands for."""

    labels: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    columns: dict[str, np.ndarray] = field(default_factory=dict)  # that tell a station's rows apart
    column: str | None = None  # the one of them to step by

    @classmethod
    def of(cls, values: xr.DataArray, step: str) -> "_Steps":
        axis = str(values.dims[0])
        if axis not in ("lead", "time", "season", "model"):
            return cls()
        steps = values[axis].to_numpy()
        if axis == "time":
            days = steps.astype("datetime64[D]")
            return cls(days.astype(str).tolist(), days.astype(str).tolist(), {"date": days}, "date")
        if axis != "lead":
            return cls(steps.tolist(), [], {axis: steps}, axis)
        if "valid_date" not in values.coords:
            return cls([f"{step} {lead}" for lead in steps], [], {axis: steps}, axis)
        days = values.valid_date.to_numpy().astype("datetime64[D]")
        labels = [f"{day} (day {lead})" for day, lead in zip(days, steps, strict=True)]
        columns = {"issue_date": days - steps, "valid_date": days, "lead": steps}
        return cls(labels, days.astype(str).tolist(), columns, "valid_date")


def with_values(data: xr.Dataset) -> xr.Dataset:
    return data[[name for name in data if data[name].notnull().any()]]


def write_maps(
    name: str, data: xr.Dataset, places: Places, output: Output, style: Style | None = None
) -> None:
    """`name` is that of the stations' file. On a grid each variable is a file."""
    style = style or Style()
    steps = _Steps.of(next(iter(data.values())), style.step)
    maps = {str(key): each.to_numpy().reshape(-1, *places.shape) for key, each in data.items()}
    for key, values in maps.items():
        title, units = data[key].long_name, data[key].units
        layer = styled_layer(f"{key}.tif", key, Map(values, title, units), style.scales.get(key))
        layer.steps, layer.dates, layer.first = steps.labels, steps.dates, style.first
        layer.classes = style.classes.get(key, [])
        if isinstance(places, Grid):
            bands = Bands(values, steps.dates or steps.labels or [title], units)
            credit = {"TIFFTAG_COPYRIGHT": CREDIT} if CREDIT in output.credit else {}
            write_raster(output.folder / layer.file, bands, places, **output.marks, **credit)
        else:
            layer.file, layer.table, layer.column, layer.step_column = f"{name}.gpkg", name, key, steps.column
            layer.step_values = steps.columns[steps.column].astype(str).tolist() if steps.column else []
        output.layers.append(layer)
    if not isinstance(places, Grid):
        station, step = np.nonzero(
            np.any([np.isfinite(values[..., 0].T) for values in maps.values()], axis=0)
        )
        columns = {"station_id": np.array(places.ids, object)[station]}
        columns |= {key: values[step] for key, values in steps.columns.items()}
        columns |= {key: values[step, station, 0].astype(np.float64).round(5) for key, values in maps.items()}
        columns |= {key: data[key].to_numpy()[station] for key in STATION_FACTS if key in data.coords}
        columns |= {key: np.full(len(station), text, object) for key, text in output.marks.items()}
        write_points(output.folder / f"{name}.gpkg", columns, places, station, output.log)
