"""Tables with a row for each depth or parameter, turned into tables with a column for each."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....common.errors import InputError
from ....common.limits import MAX_STATION_DAYS
from ....common.quantities import Depth, depth_text, from_sowing_depth
from ...core.progress import Log
from ...core.units import temperature_unit, to_celsius
from .cells import is_missing_code, labels
from .columns import Columns, assign_roles
from .depths import depth_of
from .layouts import layout_of
from .levels import row_depths
from .measures import trusted
from .roles import MEASURED, role_of
from .table import unique_names

_MOST_UNKNOWN = 20  # parameters of no known role, kept so that the user can pick one


class Group(NamedTuple):
    parameter: str
    depth: Depth | None
    rows: np.ndarray


class Piece(NamedTuple):
    """A column to be."""

    name: str
    legend: str
    is_soil: bool
    rows: np.ndarray
    values: np.ndarray


def _in_one_unit(columns: Columns, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, str]:
    """By a column of units: the values in the first row's, and that unit."""
    if "unit" not in columns.roles:
        return values, ""
    codes, texts = labels(columns.table.frame[columns.roles["unit"]].iloc[rows])
    units = [temperature_unit(text) for text in texts]
    for code, unit in enumerate(units):
        if unit and units[0] and unit != units[0]:
            celsius = to_celsius(values, unit)
            first = {"C": celsius, "K": celsius + 273.15, "F": celsius * 1.8 + 32}[units[0]]
            values = np.where((codes == code) & ~is_missing_code(values), first, values)
    return values, texts[0] if texts else ""


def _stacked_columns(columns: Columns, variable: str) -> tuple[list[str], bool]:
    """Those whose meaning changes from row to row, and whether a parameter tells it."""
    table, roles = columns.table, columns.roles
    value = [roles["value"]] if "value" in roles else []
    chosen = columns.soil if "soil" in columns.corrections.columns else []
    if "parameter" in roles and (value or chosen):
        return value or chosen, True
    named = [name for name in columns.others if name.casefold() == variable]
    found = named or columns.soil or value
    by_depth = [name for name in found if "depth" in roles and not depth_of(name, table.described(name))]
    return by_depth or (found if "unit" in roles and len(found) == 1 else []), False


def is_stacked(columns: Columns, variable: str) -> bool:
    return bool(_stacked_columns(columns, variable)[0])


def _parameters(columns: Columns, variable: str) -> tuple[np.ndarray, list[str], list[bool]]:
    """Each row's position among the parameters, or -1 if it is not wanted; and which have a depth."""
    table = columns.table
    codes, names = labels(table.frame[columns.roles["parameter"]])
    layout = layout_of(table.name, table.preamble, [*table.frame, *names])
    roles = [role_of(layout.explain(name) or name) for name in names]
    given = (variable, *map(str.casefold, columns.corrections.columns.values()))
    wanted = np.array(
        [role in MEASURED or name.casefold() in given for name, role in zip(names, roles, strict=True)]
    )
    wanted = np.append(wanted | (np.cumsum(~wanted) <= _MOST_UNKNOWN), False)
    return np.where(wanted[codes], codes, -1), names, [role in ("soil", "value") for role in roles]


def _groups(columns: Columns, dated: np.ndarray, by_parameter: bool, variable: str, log: Log) -> list[Group]:
    same = np.zeros(len(columns.table.frame), int)
    kind, names, deep = _parameters(columns, variable) if by_parameter else (same, [""], [True])
    counted = dated & np.array([*deep, False])[kind]
    level, depths = row_depths(columns, counted, log) if "depth" in columns.roles else (same, [None])
    key = np.where(kind < 0, -1, kind * len(depths) + level)
    found = [(divmod(each, len(depths)), rows) for each, rows in pd.Series(key).groupby(key).indices.items()]
    return [Group(names[i], depths[at] if deep[i] else None, rows) for (i, at), rows in found if i >= 0]


def _pieces(columns: Columns, column: str, groups: list[Group], variable: str) -> Iterator[Piece]:
    values, stated = trusted(columns, column), columns.stated_unit(column) or ""
    groups = [group for group in groups if not np.isnan(values[group.rows]).all()]
    groups.sort(
        key=lambda group: (
            not group.depth or group.depth != columns.corrections.depth,
            from_sowing_depth(group.depth),
        )
    )
    said = " ".join([columns.table.explained(column), *re.findall("[(].*[)]", column)])
    for number, (parameter, depth, rows) in enumerate(groups):
        own, unit = _in_one_unit(columns, rows, values[rows])
        name, legend = parameter or column, f"{said} ({unit or stated})"
        # The name that the user gave stays with the depth that is meant.
        if depth and len(groups) > 1 and (number or name.casefold() != variable):
            name = f"{name} at {depth_text(depth)}"
        yield Piece(name, f"{depth_text(depth)} {legend}" if depth else legend, bool(depth), rows, own)


def unstacked(
    columns: Columns, stations: np.ndarray, times: np.ndarray, variable: str, log: Log
) -> tuple[Columns, np.ndarray] | None:
    """The columns of the new table, and the old row that each of its rows starts from."""
    stacked, by_parameter = _stacked_columns(columns, variable)
    groups = _groups(columns, ~np.isnat(times), by_parameter, variable, log) if stacked else []
    groups = [group for group in groups if not np.isnat(times[group.rows]).all()]  # not a row of totals
    if not (pieces := [piece for column in stacked for piece in _pieces(columns, column, groups, variable)]):
        return None
    table, roles = columns.table, columns.roles
    moment = pd.factorize(times.astype(np.int64))[0] * (stations.max() + 2) + stations
    repeat = np.zeros(len(times), np.int64)  # a repeated row stays a row, so that it is counted and named
    for piece in pieces:
        repeat[piece.rows] = pd.Series(piece.rows).groupby(moment[piece.rows]).cumcount()
    target, _ = pd.factorize(pd.factorize(moment)[0] * (repeat.max() + 1) + repeat)
    _, first = np.unique(target, return_index=True)
    if len(first) * len(pieces) > MAX_STATION_DAYS:
        raise InputError(
            f"{table.name} has {len(pieces):,} depths or parameters at {len(first):,} times, past the limit "
            f"of {MAX_STATION_DAYS:,} values. Keep the rows that you need."
        )
    spent = {*stacked, *(roles[role] for role in ("depth", "depth_to", "parameter", "unit") if role in roles)}
    kept = table.frame.drop(columns=list(spent)).iloc[first]
    for role, name in roles.items():  # air temperature may stand in any one of a time's rows
        if role in MEASURED and name not in spent:
            kept[name] = table.frame[name].groupby(target).first().to_numpy()
    names = unique_names([*kept.columns, *(piece.name for piece in pieces)])[kept.shape[1] :]
    new = np.full((len(pieces), len(first)), np.nan)
    for values, piece in zip(new, pieces, strict=True):
        values[target[piece.rows]] = piece.values
    frame = pd.concat([kept, pd.DataFrame(new.T, kept.index, names)], axis=1)
    legend = table.legend | {name: piece.legend for name, piece in zip(names, pieces, strict=True)}
    spread = replace(table, frame=frame, legend=legend)
    spread.layout.flag = ("", "")  # they were applied row by row
    chosen = {role: name for role, name in columns.corrections.columns.items() if name not in spent}
    found = assign_roles(spread, replace(columns.corrections, columns=chosen))
    for name, piece in zip(names, pieces, strict=True):
        if piece.is_soil and name not in found.soil and "soil" not in chosen:
            found.soil.append(name)
    return found, first
