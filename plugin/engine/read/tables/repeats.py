"""Rows that share a station and a time, and the column that tells them apart."""

import re
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from ....common.errors import Answer, ChoiceError, InputError, hint
from ...core.progress import Log
from ...core.shelf import Blocks, Shelf
from .cells import distinct, first_cells, labels
from .columns import Columns
from .depths import length_unit, stated_depth
from .roles import MEASURED, bare, role_of
from .signs import label_of, statistic_of
from .table import Table
from .thinning import labels_by_block
from .words import spaced

SHARED_DAYS = 2  # a sensor and the one that replaces it may share as many
_REPLICATE = "(replicate|rep|port|channel|serial|treatment|block)(id|no|nr|number)?"
_LEVEL = "level|layer|height|z|.*depth.*"


def _moments(frame: pd.DataFrame, times: np.ndarray, keys: list[str]) -> np.ndarray:
    return frame.groupby([times, *keys], sort=False, dropna=False).ngroup().to_numpy()


def _seldom_repeats(table: Table, times: Blocks, keys: list[str]) -> bool:
    """By the rows of some of its times, which spares a long table from being held whole."""
    marks = Blocks(Shelf(times.shelf.scratch), (pd.util.hash_array(each) % len(times) == 0 for each in times))
    some = np.concatenate([each[own] for each, own in zip(times, marks, strict=True)])
    return len(some) > 0 and _moments(table.rows(marks, keys), some, keys).max() > 0.9 * len(some)


def _separating(columns: Columns, by_block: Blocks) -> str | None:
    """The column without which most readings would be repeats that disagree."""
    frame, roles = columns.table.frame, columns.roles
    reading = roles.get("soil") or roles.get("value")
    unused = [name for name in columns.others if name not in roles.values() and role_of(name) not in MEASURED]
    if not (reading and unused):
        return None
    keys = columns.named("station", "lon", "lat", "depth", "depth_to", "parameter")
    if len(by_block) > 1 and _seldom_repeats(columns.table, by_block, keys):
        return None
    times = by_block.whole()
    moment = _moments(
        pd.DataFrame({key: frame[key].to_numpy() for key in keys}, range(len(times))), times, keys
    )
    if moment.max() > 0.75 * len(frame):
        return None
    rows = pd.DataFrame({"moment": moment, "value": columns.numbers(reading)})
    rows = rows[~np.isnat(times)].dropna().drop_duplicates()
    sharing = rows.moment.value_counts()
    if len(sharing) >= 0.75 * len(rows):
        return None
    for name in unused:
        codes = distinct(frame[name])[0][rows.index]
        few = len(np.unique(codes)) <= 2 * sharing.max() * (
            frame[roles["station"]].nunique() if "station" in roles else 1
        )
        if few and rows.assign(value=codes).duplicated().mean() < 0.01:
            return name
    return None


def told_apart(columns: Columns, times: Blocks, log: Log) -> tuple[Columns, str | None]:
    """With that column as the depth or the station, or else beside it, as one that names sensors."""
    if not (name := _separating(columns, times)):
        return columns, None
    table, roles = columns.table, columns.roles
    cells = first_cells(table.first(name, kept=pd.Series.drop_duplicates))
    if any(statistic_of(cell) == "mean" and not label_of(cell) for cell in cells):
        raise InputError(f"{table.name} has a row for each statistic in {name}. Keep only the rows of one.")
    if re.search(r"\b(hours?|hr|time)\b", spaced(name)) or all(
        re.match(r"\d\d?:\d\d", cell) for cell in cells
    ):
        raise ChoiceError(
            f"Rows of one time in {table.name} differ in {name}. Say if it holds the time of "
            f"day{hint('column', f'time={name}')} or the station.",
            {},
            [Answer(f"The {role}", "column", f"{role}={name}") for role in ("time", "station")],
        )
    is_level = re.fullmatch(_LEVEL, bare(name)) or length_unit(name) or all(map(stated_depth, cells))
    if is_level and "depth" not in roles:
        return replace(columns, roles=roles | {"depth": name}), None
    if role_of(name) != "station":
        log.note(f"Rows of one time in {table.name} differ in {name}, so each of its values is a station.")
    if roles.keys() & {"station", "lon"}:
        return columns, name
    return replace(columns, roles=roles | {"station": name}), None


def by_sensor(
    columns: Columns, stations: Blocks, names: list[str], times: Blocks, also: str | None
) -> tuple[Blocks, list[str]]:
    """Sensors that run side by side at one station and depth are stations of their own."""
    frame, roles = columns.table.frame, columns.roles
    for column in columns.others:
        is_id = role_of(column) == "station" or re.fullmatch(_REPLICATE, bare(column))
        if column in roles.values() or (column != also and (not is_id or bare(column) == "id")):
            continue
        sensors, texts = labels_by_block(columns.table, column)
        found = (pd.unique(a * (len(texts) + 1) + b) for a, b in zip(stations, sensors, strict=True))
        if len(reduce(np.union1d, found)) <= len(names):
            continue
        codes, sensor = stations.whole(), labels(frame[column])[0]
        keys = [distinct(frame[roles[role]])[0] for role in ("depth", "parameter") if role in roles]
        counts = pd.Series(sensor).groupby([codes, times.whole().astype("datetime64[D]"), *keys]).nunique()
        shared = (counts > 1).groupby(level=[0, 1]).any().groupby(level=0).sum()
        split = np.isin(codes, shared.index[shared > SHARED_DAYS]) & (sensor >= 0) & (codes >= 0)
        added, pairs = pd.factorize(codes[split] * len(texts) + sensor[split])
        codes[split] = added + len(names)
        stations = Blocks(stations.shelf, columns.table.split(codes))
        names = [*names, *(f"{names[pair // len(texts)]} {texts[pair % len(texts)]}" for pair in pairs)]
    return stations, names
