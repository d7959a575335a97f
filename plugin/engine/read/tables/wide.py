"""Whether a table has a column for each station."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....common.errors import Answer, ChoiceError, hint, name_some
from ...core.progress import Log
from .cells import first_cells, first_values, is_missing_code
from .columns import Columns
from .corrections import EVERY_COLUMN
from .depths import are_centimetres, stated_depth
from .levels import depth_question
from .places import id_key
from .roles import MEASURED, TIMING
from .signs import is_elsewhere, is_other, label_of
from .units import spelled_unit
from .words import spaced, words

_FIRST_READINGS, _MOST_ANSWERS = 30, 8
_WIDEST_SPREAD = 60  # between stations' temperatures, in any one unit
_CHANNEL = r"(?i)(column|col|(?-i:field)|channel|ch|port|input|adc|var|value)[ _]?\d+( ?\(.*\))?"
_OTHER_UNIT = r"(?i)[_(\[](v|mm|m/s|w/m2|ppm|dbm?)[)\]]?$"
_LAYER = r"\b(top|bottom|shallow|deep|bare|turf|sod|raw|filled|corrected|calibrated)\b"
_HOUR = r"(?i)(.*\D)?\d\d?(:\d\d| ?[ap]m\b).*"
_CODED = r"\bt[abs] \d{3}\b"  # air or soil at a height
_ALWAYS_OTHER = r"\b(temp|dew\w*|wet|panel|logger|internal|board|cpu|chill|heat|feels)\b"
_EACH_A_STATION = Answer("Each column is a station", "column", f"station={EVERY_COLUMN}")


class Setting(NamedTuple):
    """What bears on a table from outside it."""

    listed: Collection[str]  # the ids in the lists of stations
    variable: str  # the column that the user named, in lower case
    headers: Counter[tuple[str, ...]]  # of all tables
    stems: Counter[str]  # their files' ids, without a period
    until: np.datetime64 | None  # the issue date, where one is given


def _first(columns: Columns, name: str) -> np.ndarray:
    read = (each[np.isfinite(each) & ~is_missing_code(each)] for each in columns.numbers_by_block(name))
    return first_values(read, _FIRST_READINGS)


def _holds_words(columns: Columns, name: str) -> bool:
    """Remarks, as opposed to NA or a dash."""
    cells = first_cells(columns.table.first(name, kept=pd.Series.dropna))
    return any(re.search(r"[^\W\d]{5}", cell) and cell.lower() not in ("missing", "nodata") for cell in cells)


def _counts_rows(values: np.ndarray) -> bool:
    return len(values) > 9 and bool((np.diff(values) == 1).all())


def _is_no_temperature(columns: Columns, name: str) -> bool:
    """Battery_V is none, but Battery Park and Snow Hill may be stations."""
    text, role = columns.table.described(name), columns.table.meaning(name).role
    if role or columns.table.layout.explain(name) == "":
        return role not in ("soil", "value")
    if not (is_other(text) or is_elsewhere(text)) or re.fullmatch(r"(?i)logger[ _]?\d+", name):
        return bool(re.search(_OTHER_UNIT, text))
    rest = [word for word in label_of(text) if len(word) > 3 and word not in ("level", "speed", "point")]
    return not name.istitle() or all(is_other(word) or is_elsewhere(word) for word in rest)


def _runs_with(columns: Columns, name: str, stations: list[str]) -> bool:
    """Road End, SD and Rain are stations too if their first readings follow one's."""
    table = columns.table
    is_open = table.meaning(name).role not in MEASURED and table.layout.explain(name) is None
    if not (stations and is_open) or re.search(_ALWAYS_OTHER, " ".join(words(table.described(name)))):
        return False
    both = np.stack([columns.numbers(name), columns.numbers(stations[0])])
    own, other = both[:, (np.isfinite(both) & ~is_missing_code(both)).all(axis=0)][:, :_FIRST_READINGS]
    return len(own) > 9 and abs(np.mean(own - other)) < 10 and np.std(own - other) < 0.7 * np.std(other)


def _which_column(columns: Columns, names: list[str], *more: Answer) -> ChoiceError:
    return ChoiceError(
        f"No column looks like soil temperature more than the others: {columns.table.name} has "
        f"{name_some(names)}. Name the one that is{hint('variable')}.",
        {"variables": names},
        [*(Answer(name, "variable", name) for name in names[:_MOST_ANSWERS]), *more],
    )


def _are_layers(columns: Columns, names: list[str]) -> bool:
    """Sensors, hours or versions at one place, as a publisher's columns are, and top and bottom."""
    layered = [name for name in names if re.search(_LAYER, spaced(name))]
    places = {tuple(filter(str.isalpha, label_of(re.sub(_LAYER, "", spaced(name))))) for name in layered}
    hours = [name for name in names if re.fullmatch(_HOUR, name)]
    hours += [name for name in names if len(names) == 24 and re.fullmatch(r"(?i)h(ou)?r?[ _]?\d+", name)]
    return (
        bool(columns.table.layout.columns)
        or (2 * len(layered) > len(names) and len(places) < max(len(layered), 2))
        or 2 * len(hours) > len(names)
        or any(re.search(_CODED, spaced(name)) for name in names)
        or len({each for name in names for each in re.findall(r"\b(max|min|mean)\b", spaced(name))}) > 1
    )


def _are_labelled_alike(columns: Columns, names: list[str]) -> bool:
    """As north_soil_5cm and south_soil_5cm are, and T1 and T2 are not."""
    table = columns.table
    kinds = {(table.meaning(name).role, stated_depth(table.described(name))) for name in names}
    labels = {tuple(filter(str.isalpha, label_of(name))) for name in names}
    return (
        len(names) > 1
        and len(kinds) == 1
        and len(labels - {()}) == len(names)
        and not _are_layers(columns, names)
    )


def _unlisted(columns: Columns, first: dict[str, np.ndarray], others: list[str]) -> list[str]:
    """With no list of stations, the evidence is that nothing in the table is anything else."""
    table, given, names = columns.table, columns.corrections, list(first)
    if columns.has_readings or "lon" in columns.roles:
        alone = not others and "lon" not in columns.roles and not {"soil", "value"} & given.columns.keys()
        return names if alone and _are_labelled_alike(columns, names) else []
    if not names:
        return []
    sizes = [abs(float(name)) for name in names if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", name)]
    if len(sizes) == len(names) and "depth" in given.units:
        columns.soil = names
        return []
    if len(sizes) == len(names) and (
        are_centimetres(sizes) or sizes[:3] == [2, 4, 8] or any(0 < size < 1 for size in sizes)
    ):
        what = f"The columns {name_some(names)} of {table.name} may be depths or stations."
        raise depth_question(
            f"{what} Say if they are stations{hint('column', 'station=*')}.", _EACH_A_STATION
        )
    with_unit = [name for name in names if spelled_unit(table.described(name))]
    if len(with_unit) == 1 and len(names + others) > 1:
        columns.roles["value"] = with_unit[0]
        return []
    channels = len(names) > 1 and any(re.fullmatch(_CHANNEL, name) for name in names)
    middles = [np.sort(values)[len(values) // 2] for values in first.values()]
    unlike = np.ptp(middles) > _WIDEST_SPREAD or 0 < len(with_unit) < len(names)
    unclear = (
        channels
        or unlike
        or any(table.meaning(name).role in MEASURED for name in names)
        or _are_layers(columns, names)
    )
    if others or (unclear and not _are_labelled_alike(columns, names)):
        raise _which_column(columns, names, *[_EACH_A_STATION] * (len(names) > 1))
    return names


def _is_no_name(name: str, columns: Columns, setting: Setting) -> bool:
    """A logger gives the one column of every file the same name."""
    return bool(re.fullmatch(_CHANNEL, name)) or setting.headers[tuple(columns.table.frame)] > 1


def station_columns(columns: Columns, setting: Setting, log: Log) -> list[str]:
    """Empty if the table is one station's."""
    table, given = columns.table, columns.corrections
    timing = {name for role, name in columns.roles.items() if role in TIMING}
    known = [name for name in table.frame if id_key(name) in setting.listed and name not in timing]
    if not (known or given.wide) and setting.variable in map(str.casefold, table.frame):
        return []  # then columns are variables
    taken = {*known, *(name for role, name in columns.roles.items() if role not in MEASURED)}
    first = {
        name: _first(columns, name)
        for name in table.frame
        if name not in taken and not name.startswith("unnamed")
    }
    numeric = [name for name, values in first.items() if len(values) and not _counts_rows(values)]
    others = [name for name in numeric if _is_no_temperature(columns, name)]
    stations = [name for name in numeric if name not in others]
    others = [name for name in others if not _runs_with(columns, name, stations)]
    rest = {name: first[name] for name in numeric if name not in others}
    names = [*known, *rest] if known or given.wide else _unlisted(columns, rest, others)
    if len(names) == 1 and not (known or given.wide) and _is_no_name(names[0], columns, setting):
        columns.roles["value"] = names.pop()
    if not names:
        return []
    empty = [name for name, values in first.items() if not len(values) and not _holds_words(columns, name)]
    if empty := [*(name for name in known if not len(_first(columns, name))), *empty]:
        log.note(
            f"These columns of {table.name} have no readings, and get no forecast: {name_some(empty, 20)}."
        )
    if others:
        log.note(f"Not taken for stations, as they hold no temperature: {name_some(others)}.")
    log.info(f"{table.name} has a column for each station: {name_some(names)}.")
    return names
