"""The shapes that a forecast from today is about, and those that it needs data for."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...common.errors import InputError, hint
from ...jobs.today import Today
from ..core.sphere import on_sphere
from ..read.inputs import Inputs
from ..read.shapes import in_degrees, numbers_of, read_features, read_shapes
from .probes import NONE_KM


class Shapes(NamedTuple):
    shown: Any  # a GeoSeries `in_degrees`
    needed: Any  # likewise, with the probes
    fields: Any  # a GeoDataFrame of those that each get a row, or None


def shapes_of(job: Today, inputs: Inputs) -> Shapes:
    drawn = read_features(job.area) if numbers_of(job.area) is None else None
    shapes = in_degrees(read_shapes(job.area) if drawn is None else drawn.geometry)
    if (fields := inputs.features("fields")) is not None:  # one on the coast needs its own look for land
        both = in_degrees(pd.concat([shapes, in_degrees(fields.geometry)], ignore_index=True)).make_valid()
        shapes = both[both.intersects(both[: len(shapes)].union_all())]
    else:
        fields = drawn
    return Shapes(shapes, _with_probes(shapes, inputs) if job.probes else shapes, fields)


def _with_probes(shapes: Any, inputs: Inputs) -> Any:
    """Those that are near enough to count."""
    lon, lat = inputs.probe_tables.places[["lon", "lat"]].dropna().to_numpy().T
    if not len(lon):
        raise InputError(f"The probes have no coordinates. Add them, as columns or a list{hint('stations')}.")
    west, south, east, north = shapes.total_bounds
    lon = lon - 360 * np.round((lon - (west + east) / 2) / 360)
    away = np.linalg.norm(
        on_sphere(lon, lat) - on_sphere(lon.clip(west, east), lat.clip(south, north)), axis=1
    )
    if not (near := away < NONE_KM).any():
        raise InputError(f"No probe lies within {NONE_KM} km of the area. Check their coordinates.")
    return pd.concat([shapes, type(shapes).from_xy(lon[near], lat[near], crs=4326)])
