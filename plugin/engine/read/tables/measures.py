"""A column's numbers as its publisher meant them: scaled, and without those flagged as bad."""

import re
from collections.abc import Iterator

import numpy as np

from ....common.errors import Answer, ChoiceError, hint
from ...core.weather import WATER
from .cells import distinct, first_values
from .columns import Columns
from .roles import TEMPERATURES
from .table import Table
from .units import scale_of, spelled_unit

_FIRST_READINGS = 50
_BLANK_IS_NONE = "강수량|적설"  # KMA writes rain and snow only where there is any


def _flags(table: Table, column: str) -> str | None:
    template = table.layout.flag[0]
    if template.startswith(">"):  # the next column, whose name is repeated
        following = table.frame.columns[table.frame.columns.get_loc(column) + 1 :][:1]
        return next((name for name in following if name.startswith(template[1:])), None)
    return next((name for each in template.split("|") if (name := each.format(column)) in table.frame), None)


def _trusted_by_block(columns: Columns, column: str) -> Iterator[np.ndarray]:
    table = columns.table
    flags = table.pieces(name) if (name := _flags(table, column)) else None
    for values in columns.numbers_by_block(column):
        if "missing" in table.facts:
            values = np.where(values == float(table.facts["missing"]), -np.inf, values)
        if flags:
            codes, texts = distinct(next(flags))
            bad = np.array([bool(re.fullmatch(table.layout.flag[1], text)) for text in texts])[codes]
            values = np.where(bad & ~np.isnan(values), -np.inf, values)
        yield values


def trusted(columns: Columns, column: str) -> np.ndarray:
    """-inf where a flag, or the head's code for missing data, says that a number is no reading."""
    return np.concatenate(list(_trusted_by_block(columns, column)))


def _unscaled(columns: Columns, role: str, column: str) -> Iterator[np.ndarray]:
    blank_is_none = role in WATER and re.search(_BLANK_IS_NONE, column)
    for values in _trusted_by_block(columns, column):
        yield np.where(np.isnan(values), 0, values) if blank_is_none else values


def _scale(columns: Columns, role: str, column: str) -> float:
    table, given = columns.table, columns.corrections
    if role in given.scales:
        return given.scales[role]
    of_layout = table.layout.unit if role in TEMPERATURES else ""
    described = table.described(column)
    of_head = columns.unit_in_head(column) if role in TEMPERATURES and not spelled_unit(described) else ""
    scale = scale_of(f"{described} {of_layout} {of_head}")
    if scale > 1 or (scale == 1 and of_layout != "?"):
        return scale
    read = (values[np.isfinite(values)] for values in _unscaled(columns, role, column))
    if (first_values(read, _FIRST_READINGS) % 1).any():  # someone has scaled them already
        return 1
    if of_layout == "?" and not given.units.keys() & TEMPERATURES and not given.unit:
        if "soil" in given.scales:
            return given.scales["soil"]
        raise ChoiceError(
            f"{column} in {table.name} is in whole numbers, which its publisher gives as tenths of a °C or "
            f"as °F. State the scale{hint('column', 'soil.scale=0.1')} or the unit{hint('units')}.",
            {},
            [Answer("Tenths of a °C", "column", "soil.scale=0.1"), Answer("°F", "units", "F")],
        )
    return scale


def measured_by_block(columns: Columns, role: str, column: str) -> Iterator[np.ndarray]:
    scale = _scale(columns, role, column)
    return (each if scale == 1 else (each * scale).round(6) for each in _unscaled(columns, role, column))


def measured(columns: Columns, role: str, column: str) -> np.ndarray:
    return np.concatenate(list(measured_by_block(columns, role, column)))
