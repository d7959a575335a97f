"""Where stations are, and what else is known of each."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from ....common.errors import InputError
from ....common.sources import TABLE_SUFFIXES
from .cells import distinct, is_missing_code, labels
from .columns import Columns
from .head import ANGLE, degrees, head_places, is_south_or_west, metres_in
from .table import Table
from .thinning import thinned

_SUFFIXES = re.compile(f"({'|'.join(map(re.escape, TABLE_SUFFIXES))})+$", re.I)
_PERIOD = re.compile(r"(?<=[^\W_])[-_ .](19|20)\d\d([-_.]?(0[1-9]|1[0-2])([-_.]?[0-3]\d)?)?$")
_HEIGHTS = (-450, 8850)


def id_key(name: str) -> str:
    """Spreadsheets drop leading zeros, so ids from two tables are compared without them."""
    return re.sub(r"^0+(?=.)", "", unicodedata.normalize("NFKC", name).casefold().rstrip("."))


COVER_COLUMNS = ("cover", "landcover", "groundcover", "igbp")  # the first that speaks counts


def file_id(table: Table) -> str:
    return table.folder + _SUFFIXES.sub("", table.name)


def without_period(name: str) -> str:
    """A file's id without the year, month or day that it ends with."""
    return _PERIOD.sub("", name)


def _point(facts: dict[str, str]) -> list[float]:
    return [degrees(facts[name]) if name in facts else np.nan for name in ("lon", "lat")]


def _height(facts: dict[str, str]) -> float:
    found = re.match(
        r"[-+]?\d+(\.\d+)?", re.sub(r",(?=\d{3}\b)", "", text := facts.get("elevation", "")).replace(",", ".")
    )
    return float(found[0]) * metres_in(text) if found else np.nan


def _angles(columns: Columns, name: str) -> np.ndarray:
    cells, values = columns.table.frame[name], columns.numbers(name)
    if cells.dtype.kind == "O" and np.isinf(values).any():  # such as 33°30'S
        codes, texts = distinct(cells)
        spelled = np.array([degrees(text) if re.fullmatch(ANGLE, text, re.I) else np.nan for text in texts])
        values = np.where(np.isinf(values), spelled[codes], values)
    return (
        np.where(values > 0, -values, values) if is_south_or_west(columns.table.described(name)) else values
    )


def coordinates(columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """For each row, from its columns or the head above them; NaN where there are none."""
    table = columns.table
    if {"lon", "lat"} <= columns.roles.keys():
        lon, lat = (_angles(columns, columns.roles[role]) for role in ("lon", "lat"))
    else:
        lon, lat = (np.full(len(table.frame), value) for value in _point(table.facts))
    lon, lat = (
        np.where(is_missing_code(lat) | ~np.isfinite(lon + lat), np.nan, values) for values in (lon, lat)
    )
    wrong = (np.abs(lat) > 90) | (np.abs(lon) > 360)
    if wrong.any():
        row = wrong.argmax()
        raise InputError(
            f"Longitude {lon[row]:g} and latitude {lat[row]:g} in {table.where(table.lines(0)[row])} "
            "are not degrees, "
            "or are swapped. Correct the columns, or load the table as a layer with its CRS."
        )
    return np.where(lon > 180, lon - 360, lon), lat


def _elevations(columns: Columns) -> np.ndarray:
    table = columns.table
    if not (name := columns.roles.get("elevation")):
        return np.full(len(table.frame), _height(table.facts))
    values = columns.numbers(name)
    metres = values * metres_in(columns.corrections.units.get("elevation") or table.described(name))
    return np.where(
        ~is_missing_code(values) & (metres > _HEIGHTS[0]) & (metres < _HEIGHTS[1]), metres, np.nan
    )


def row_stations(columns: Columns) -> tuple[np.ndarray, list[str]]:
    """Each row's station. Without an id column, a station is a point, or else the whole table."""
    table = columns.table
    if "station" in columns.roles:
        return labels(table.frame[columns.roles["station"]])
    lon, lat = coordinates(columns)
    codes, points = pd.factorize(lon.round(5) + 1j * lat.round(5))
    if len(points) > 1:
        return codes, [f"{point.real:.5f} {point.imag:.5f}" for point in points]
    return np.zeros(len(table.frame), int), [table.facts.get("station") or file_id(table)]


def stations_by_block(columns: Columns) -> tuple[Iterator[np.ndarray], list[str]]:
    few = thinned(columns.table, columns.named("station") or columns.named("lon", "lat"))
    codes, names = row_stations(replace(columns, table=few.table))
    return few.spread(codes), names


def _by_station(pieces: Iterable[Any], codes: Iterable[np.ndarray], how: str) -> Any:
    """The "first" or "last" that is not blank."""
    found = (each.groupby(own, observed=True).agg(how) for each, own in zip(pieces, codes, strict=True))
    return reduce(lambda *both: pd.concat(both).groupby(level=0).agg(how), found)


def _is_constant(pieces: Iterable[pd.Series], codes: Iterable[np.ndarray]) -> bool:
    """Whether a column has one value a station."""
    seen: list[pd.DataFrame] = []
    for cells, own in zip(pieces, codes, strict=True):
        seen = [pd.concat([*seen, pd.DataFrame({"code": own, "cell": cells}).dropna()]).drop_duplicates()]
        if seen[0].code.duplicated().any():
            return False
    return len(seen[0]) > 0


def _points(columns: Columns) -> Iterator[pd.DataFrame]:
    few = thinned(columns.table, columns.named("lon", "lat", "elevation"))
    columns = replace(columns, table=few.table)
    points = dict(zip(("lon", "lat"), coordinates(columns), strict=True))
    if "elevation" in columns.roles or "elevation" in columns.table.facts:
        points["elevation"] = _elevations(columns)
    for block in zip(*map(few.spread, points.values()), strict=True):
        yield pd.DataFrame(dict(zip(points, block, strict=True)))


def places_in(
    columns: Columns, stations: tuple[Iterable[np.ndarray], Sequence[str]] | None = None
) -> pd.DataFrame:
    """By station: lon, lat, elevation in metres, and every other column that has one value a station.
    `stations` are each row's, by block, and their names."""
    found, names = stations or stations_by_block(columns)
    table, codes = columns.table, found if stations else list(found)
    # Of a station that moved, the last position counts in a list of stations. In readings it is
    # the first, since later rows must not bear on a forecast.
    places = _by_station(_points(columns), codes, "first" if columns.has_dates else "last")
    taken = set(places)
    for name in columns.others:
        if name.lower() not in taken and (not columns.has_dates or _is_constant(table.pieces(name), codes)):
            places[name] = _by_station(table.pieces(name), codes, "last").astype(object)
        elif re.sub("[^a-z]", "", name.lower()) in COVER_COLUMNS:  # as with the position
            places[name] = _by_station(table.pieces(name), codes, "first").astype(object)
    places = places[places.index >= 0]
    return places.set_axis([names[code] for code in places.index])


def places_above(columns: Columns) -> pd.DataFrame:
    """From a list of stations in the head."""
    listed = [place for place in head_places(columns.table.preamble) if "station" in place]
    rows = [[*_point(place), _height(place)] for place in listed]
    places = pd.DataFrame(rows, [place["station"] for place in listed], ["lon", "lat", "elevation"], float)
    return places.dropna(axis=1, how="all")


def locate(ids: list[str], known: list[pd.DataFrame]) -> pd.DataFrame:
    """A row for each id, from the first of `known` that has each fact."""
    facts = pd.concat([pd.DataFrame({"lon": [], "lat": []}), *known])
    exact = facts.groupby(facts.index, sort=False).first().reindex(ids)
    others = facts[~facts.index.isin(ids)]  # station 1 is not 001, where the readings have both
    loose = others.groupby(others.index.map(id_key), sort=False).first().reindex(map(id_key, ids))
    numeric = facts.columns.intersection(["lon", "lat", "elevation"])
    return exact.where(exact.notna(), loose.set_axis(ids)).astype(dict.fromkeys(numeric, float))
