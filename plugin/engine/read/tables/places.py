"""Where stations are, and what else is known of each."""

import re

import numpy as np
import pandas as pd

from ....common.errors import InputError
from .cells import is_missing_code, labels
from .columns import Columns


def id_key(name: str) -> str:
    """Spreadsheets drop leading zeros, so ids from two tables are compared without them."""
    return re.sub(r"^0+(?=.)", "", name.casefold())


def coordinates(columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """For each row, from its columns or the title above them; NaN where there are none."""
    table = columns.table
    if not {"lon", "lat"} <= columns.roles.keys():
        found = [
            re.search(rf"\b{name}\w*\s*[:=]\s*(-?\d+\.\d+)(?! ?°? ?[SW]\b)", table.preamble, re.I)
            for name in ("lon", "lat")
        ]
        lon, lat = (np.full(len(table.frame), float(value[1]) if value else np.nan) for value in found)
    else:
        lon, lat = (columns.numbers(columns.roles[role]) for role in ("lon", "lat"))
    lon, lat = (
        np.where(is_missing_code(lat) | ~np.isfinite(lon + lat), np.nan, values) for values in (lon, lat)
    )
    wrong = (np.abs(lat) > 90) | (np.abs(lon) > 360)
    if wrong.any():
        row = wrong.argmax()
        raise InputError(
            f"Longitude {lon[row]:g} and latitude {lat[row]:g} in {table.where(table.frame.index[row])} "
            "are not degrees, "
            "or are swapped. Correct the columns, or load the table as a layer with its CRS."
        )
    return np.where(lon > 180, lon - 360, lon), lat


def row_stations(columns: Columns, role: str = "station") -> tuple[np.ndarray, list[str]]:
    """Each row's station. Without an id column, a station is a point, or else the whole table."""
    table = columns.table
    if role in columns.roles:
        return labels(table.frame[columns.roles[role]])
    lon, lat = coordinates(columns)
    codes, points = pd.factorize(lon.round(5) + 1j * lat.round(5))
    if len(points) > 1:
        return codes, [f"{point.real:.5f} {point.imag:.5f}" for point in points]
    titled = re.search(r"station(?: name| id)?\s*:\s*(.+)", table.preamble, re.I)
    return np.zeros(len(table.frame), int), [titled[1].strip() if titled else table.name.split(".")[0]]


def places_in(columns: Columns) -> pd.DataFrame:
    """By station: lon, lat and every other column that has one value a station."""
    codes, names = row_stations(columns)
    lon, lat = coordinates(columns)
    # Of a station that moved, the last position counts in a list of stations. In readings it is
    # the first, since later rows must not bear on a forecast.
    points = pd.DataFrame({"lon": lon, "lat": lat}).groupby(codes)
    places = points.first() if columns.has_dates else points.last()
    for name in columns.others:
        values = columns.table.frame[name].groupby(codes, observed=True)
        if name not in places and (not columns.has_dates or values.nunique().max() == 1):
            places[name] = values.last().astype(object)
    places = places[places.index >= 0]
    return places.set_axis([names[code] for code in places.index])


def locate(ids: list[str], known: list[pd.DataFrame]) -> pd.DataFrame:
    """A row for each id, from the first of `known` that has each fact."""
    facts = pd.concat([pd.DataFrame({"lon": [], "lat": []}), *known])
    exact = facts.groupby(facts.index, sort=False).first().reindex(ids)
    loose = (
        facts.groupby([id_key(name) for name in facts.index], sort=False).first().reindex(map(id_key, ids))
    )
    return exact.where(exact.notna(), loose.set_axis(ids)).astype({"lon": float, "lat": float})
