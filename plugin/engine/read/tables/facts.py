"""What else is known of each station: its zone, and covariates."""

from typing import Any

import numpy as np
import pandas as pd

from ....common.errors import InputError
from .cells import is_missing_code, numbers
from .stations import StationTables


def _fact(tables: StationTables, name: str) -> pd.Series | None:
    return next((tables.places[each] for each in tables.places if each.casefold() == name.casefold()), None)


def zones_of(tables: StationTables, polygons: Any, column: str | None) -> pd.Series:
    """From a column of the stations, or from the polygons that they stand in."""
    if polygons is None:
        if (zones := _fact(tables, column or "")) is None:
            raise InputError(f"The stations have no column {column}. They have {', '.join(tables.places)}.")
        return zones
    import shapely

    polygons, zones = polygons.to_crs(4326), pd.Series(None, tables.ids, object)
    named = [
        name for name in polygons if name != "geometry" and name.casefold() == (column or name).casefold()
    ]
    if column and not named:
        raise InputError(f"The zones have no field {column}. They have {', '.join(polygons)}.")
    for name, shape in zip(
        polygons[named[0]] if named else polygons.index + 1, polygons.geometry, strict=True
    ):
        zones[shapely.intersects_xy(shape, tables.places.lon.to_numpy(), tables.places.lat.to_numpy())] = name
    return zones


def covariate(tables: StationTables, weather: dict[str, np.ndarray], name: str) -> pd.Series:
    """By station: a fact about it, or the mean of a column of its readings."""
    if name.lower() in weather:
        return pd.DataFrame(weather[name.lower()], columns=tables.ids).mean()
    if (fact := _fact(tables, name)) is not None:
        values, stations = numbers(fact, "the stations"), np.arange(len(fact))
    else:
        values = np.concatenate([s.columns.numbers(s.columns.table.find(name)) for s in tables.sheets])
        stations = np.concatenate([sheet.stations.whole() for sheet in tables.sheets])
    means = pd.Series(np.where(is_missing_code(values), np.nan, values)).groupby(stations).mean()
    return means.reindex(range(len(tables.ids))).set_axis(tables.ids)
