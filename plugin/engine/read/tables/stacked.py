"""Tables with a row for each depth or parameter, turned into tables with a column for each."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....common.errors import Answer, ChoiceError, InputError, hint
from ....common.limits import MAX_STATION_DAYS
from ....common.quantities import Depth, depth_text
from ...core.progress import Log
from ...core.units import temperature_unit, to_celsius
from .cells import MISSING_CODES, distinct, is_missing_code, labels
from .columns import Columns, assign_roles
from .depths import CENTIMETRES, bare_depth, depth_of, length_unit, stated_depth
from .layouts import layout_of
from .measures import trusted
from .roles import MEASURED, role_of
from .table import unique_names

_MOST_UNKNOWN = 20  # parameters of no known role, kept so that the user can pick one
_SOWING_DEPTH = 5


class Piece(NamedTuple):
    """A column to be."""

    name: str
    legend: str
    rows: np.ndarray
    values: np.ndarray


def depth_question(what: str, *more: Answer) -> ChoiceError:
    answers = [Answer(f"Depths in {unit}", "column", f"depth.unit={unit}") for unit in CENTIMETRES]
    return ChoiceError(
        f"{what} State the unit of the depths{hint('column', 'depth.unit=cm')}.", {}, [*answers, *more]
    )


def _row_depths(columns: Columns, log: Log) -> tuple[np.ndarray, list[Depth | None]]:
    """Each row's position among the depths; -1 for one above the ground."""
    table, name = columns.table, columns.roles["depth"]
    codes, texts = distinct(table.frame[name])
    if "depth_to" in columns.roles:
        lower, ends = distinct(table.frame[columns.roles["depth_to"]])
        codes, pairs = pd.factorize(codes % len(texts) * len(ends) + lower % len(ends))
        texts = pd.Series([f"{texts[each // len(ends)]} to {ends[each % len(ends)]}" for each in pairs])
        texts = texts.str.replace("^ to | to $", "", regex=True)
    texts = texts.mask(pd.to_numeric(texts, errors="coerce").isin(MISSING_CODES[:-4]), "")
    unit = columns.corrections.units.get("depth") or length_unit(table.described(name))
    unitless = [text for text in texts if bare_depth(text, "cm") and not unit]
    if len({bare_depth(text, "m") for text in unitless}) > 1:
        raise depth_question(f"{name} in {table.name} has no unit.")
    if unitless:
        log.note(f"{name} has no unit, so the depth is unknown. State it{hint('column', 'depth.unit=cm')}.")
    depths = [stated_depth(text) or (bare_depth(text, unit) if unit else None) for text in texts]
    if (
        len({text.casefold() for text, depth in zip(texts, depths, strict=True) if text and not depth})
        > len(unitless) + 1
    ):
        raise InputError(f"{name} in {table.name} holds words, not depths. Write them like 5 cm.")
    kinds = list(dict.fromkeys(depths))
    position = np.array([kinds.index(depth) for depth in depths])
    below = texts.str.match("[-−]").to_numpy()
    if below.any():  # then they are heights
        position[~below & np.array([bool(depth and depth[1]) for depth in depths])] = -1
    return position[codes], kinds


def _in_one_unit(columns: Columns, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, str]:
    """By a column of units: the values in the first row's, and that as a legend."""
    if "unit" not in columns.roles:
        return values, ""
    codes, texts = labels(columns.table.frame[columns.roles["unit"]].iloc[rows])
    units = [temperature_unit(text) for text in texts]
    for code, unit in enumerate(units):
        if unit and units[0] and unit != units[0]:
            celsius = to_celsius(values, unit)
            first = {"C": celsius, "K": celsius + 273.15, "F": celsius * 1.8 + 32}[units[0]]
            values = np.where((codes == code) & ~is_missing_code(values), first, values)
    return values, f"({texts[0]})" if texts else ""


def _stacked_columns(columns: Columns, variable: str) -> list[str]:
    """Those whose meaning changes from row to row."""
    table, roles = columns.table, columns.roles
    value = [roles["value"]] if "value" in roles else []
    if "parameter" in roles and (
        found := value or (columns.soil if "soil" in columns.corrections.columns else [])
    ):
        return found
    named = [name for name in columns.others if name.casefold() == variable]
    found = named or columns.soil or value
    by_depth = [name for name in found if "depth" in roles and not depth_of(name, table.described(name))]
    return by_depth or (found if "unit" in roles and len(found) == 1 else [])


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


def _pieces(columns: Columns, stacked: list[str], variable: str, log: Log) -> list[Piece]:
    table, count = columns.table, len(columns.table.frame)
    by_parameter = "parameter" in columns.roles and stacked[0] in (
        columns.roles.get("value"),
        columns.corrections.columns.get("soil"),
    )
    kind, names, soils = (
        _parameters(columns, variable) if by_parameter else (np.zeros(count, int), [""], [True])
    )
    level, depths = _row_depths(columns, log) if "depth" in columns.roles else (np.zeros(count, int), [None])
    key = np.where(
        (kind < 0) | ((level < 0) & np.array([*soils, False])[kind]), -1, kind * len(depths) + level.clip(0)
    )
    groups = {each: rows for each, rows in pd.Series(key).groupby(key).indices.items() if each >= 0}
    pieces = []
    for column in stacked:
        values = trusted(columns, column)
        said = table.explained(column)
        filled = {each: rows for each, rows in groups.items() if not np.isnan(values[rows]).all()}
        nearest = min(
            filled,
            key=lambda each: abs(np.mean(depths[each % len(depths)] or 1e3) - _SOWING_DEPTH),
            default=0,
        )
        for each, rows in filled.items():
            parameter, at = divmod(each, len(depths))
            name, depth = names[parameter] or column, depths[at] if soils[parameter] else None
            own, unit = _in_one_unit(columns, rows, values[rows])
            legend = (
                f"{said} {unit}"
                if name == column
                else f"{said} {unit} {' '.join(re.findall('[(].*[)]', column))}"
            )
            if depth:
                legend = (
                    f"soil temperature {depth_text(depth)} {legend} ({columns.stated_unit(column) or ''})"
                )
                keeps_name = len(filled) == 1 or (name.casefold() == variable and each == nearest)
                name = name if keeps_name else f"{name} at {depth_text(depth)}"
            pieces.append(Piece(name, legend.strip(), rows, own))
    return pieces


def unstacked(
    columns: Columns, stations: np.ndarray, times: np.ndarray, variable: str, log: Log
) -> tuple[Columns, np.ndarray] | None:
    """The columns of the new table, and the old row that each of its rows starts from."""
    stacked = _stacked_columns(columns, variable)
    if not stacked or not (pieces := _pieces(columns, stacked, variable, log)):
        return None
    table, roles = columns.table, columns.roles
    moment = pd.factorize(times.astype(np.int64))[0] * (stations.max() + 2) + stations
    repeat = np.zeros(len(times), np.int64)  # a repeated row stays one, so that it is counted and named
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
        if piece.legend.startswith("soil temperature") and name not in found.soil and "soil" not in chosen:
            found.soil.append(name)
    return found, first
