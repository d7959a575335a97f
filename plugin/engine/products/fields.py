"""Results for each of a user's polygons, however small."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.grid import Grid
from ..read.shapes import touched_cells
from .interpolation import nearest, on_sphere

NEAREST_STATION_KM = 50


def field_weights(fields: Any, places: Grid | pd.DataFrame, known: np.ndarray) -> sparse.csr_array:
    """(field, place), summing to one: cells by the share covered, or the stations inside, or the nearest."""
    import shapely

    pieces = []
    if isinstance(places, Grid):
        for shape in fields.geometry.to_crs(places.crs.to_wkt()):
            rows, columns, share = touched_cells(shape or shapely.Polygon(), places)
            pieces.append((rows * places.shape[1] + columns, share))
    else:
        usable = np.flatnonzero(known.ravel() & places.lat.notna().to_numpy())
        lon, lat = places.lon.to_numpy()[usable], places.lat.to_numpy()[usable]
        for shape in fields.geometry.to_crs(4326).make_valid():
            at = usable[shapely.intersects_xy(shape, lon, lat)]
            if shape and len(usable) and not len(at):
                index, _, gap = nearest(
                    on_sphere(lon, lat), on_sphere(*shapely.get_coordinates(shape.centroid).T)
                )
                at = usable[index[gap <= NEAREST_STATION_KM, 0]]
            pieces.append((at, np.ones(len(at))))
    pieces = [(at[known.ravel()[at]], share[known.ravel()[at]]) for at, share in pieces]
    starts = np.cumsum([0, *(len(at) for at, _ in pieces)])
    shares = np.concatenate([share / (share.sum() or 1) for _, share in pieces])
    return sparse.csr_array(
        (shares, np.concatenate([at for at, _ in pieces]), starts), (len(pieces), known.size)
    )


def field_means(weights: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """(step, row, column) → (step, field); NaN for a field with no data."""
    means = (weights @ values.reshape(len(values), -1).T).T
    return np.where(weights.sum(axis=1) > 0, means, np.nan)
