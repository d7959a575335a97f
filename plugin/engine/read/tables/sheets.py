"""One table of readings: each row's time and station, and its soil sensors."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ....common.errors import Answer, ChoiceError, InputError, hint
from ...core.progress import Log
from .columns import Columns
from .depths import stated_depth
from .places import file_id, id_key, row_stations, without_period
from .repeats import by_sensor, told_apart
from .roles import TIMING, role_of
from .sensors import Sensor, find_sensors, head_depth
from .stacked import unstacked
from .strays import without_strays
from .times import row_times
from .wide import Setting, station_columns

_WIDE_NAME = "soil temperature"
_DAY = np.timedelta64(1, "D")


@dataclass
class Sheet:
    """With one column a station, `wide` gives each column's station."""

    columns: Columns
    times: np.ndarray
    stations: np.ndarray
    wide: dict[str, int]
    sensors: list[Sensor]


def undated(columns: Columns) -> ChoiceError:
    dated = columns.dated_others()
    cause = f"has dates in {', '.join(dated)}" if dated else "has no dates"
    return ChoiceError(
        f"{columns.table.name} {cause}. Name the column that holds them{hint('column', 'date=NAME')}.",
        {},
        [Answer(name, "column", f"date={name}") for name in dated],
    )


def _first_table(columns: Columns, log: Log) -> Columns:
    """Below another header, columns mean other things."""
    table = columns.table
    name = next(columns.roles[role] for role in TIMING if role in columns.roles)
    if table.frame[name].dtype.kind != "O":
        return columns
    again = table.frame[table.frame[name].isin([name, name.lower(), "date", "time"])]
    for line, row in again.drop_duplicates().iterrows():
        cells = [(" ".join(cell.split()), own) for own, cell in row.items() if isinstance(cell, str)]
        if all(
            own.startswith((cell, "unnamed")) or own.endswith(cell) or not role_of(cell)
            for cell, own in cells
        ):
            continue
        above = table.frame.loc[: line - 1]
        if above.tail(1).notna().any(axis=None):
            raise InputError(
                f"The columns change in {table.where(line)}. Save each part as a file of its own."
            )
        log.note(f"A second table starts in {table.where(line)}, and was not read.")
        return replace(columns, table=replace(table, frame=above.copy()))
    return columns


def _continued(name: str, times: np.ndarray, setting: Setting) -> str:
    """fern_2023 and fern_2024 are one station if they hold those years. Otherwise those are ids."""
    stem = without_period(name)
    if stem == name or setting.stems[stem] < 2 or id_key(name) in setting.listed:
        return name
    digits = re.sub(r"\D", "", name[len(stem) :])
    period = np.datetime64(f"{digits[:4]}-{digits[4:6]}".rstrip("-"))
    first, last = np.array([times.min() + _DAY, times.max() + 7 * _DAY]).astype(period.dtype)
    # A whole date may be that of the download.
    return stem if period == first or (len(digits) == 8 and first - 1 <= period <= last) else name


def _wide_sheet(columns: Columns, times: np.ndarray, wide: dict[str, int]) -> Sheet:
    depths = {stated_depth(columns.table.described(name)) for name in wide}
    depth = columns.corrections.depth or (depths.pop() if len(depths) == 1 else None) or head_depth(columns)
    roles = {role: name for role, name in columns.roles.items() if name not in wide}
    sensors = [Sensor(depth, {None: _WIDE_NAME})] if depth else []
    return Sheet(replace(columns, roles=roles, soil=[]), times, np.empty(0), wide, sensors)


def make_sheet(columns: Columns, setting: Setting, number: Callable[[str], int], log: Log) -> Sheet:
    """`number` gives a station's position among those of all tables."""
    columns = _first_table(columns, log)
    table, times = columns.table, row_times(columns)
    dated = ~np.isnat(times)
    if not dated.any():
        raise undated(columns)
    for role in {"lon", "lat"} & columns.roles.keys():  # a row of totals has no place
        table.frame[columns.roles[role]] = table.frame[columns.roles[role]].mask(~dated)
    has_ids = columns.roles.keys() & {"station", "parameter", "depth"} and not columns.corrections.wide
    if not has_ids and (wide := station_columns(columns, setting, log)):
        times = without_strays(times, columns.table, setting.until, log)
        return _wide_sheet(columns, times, {name: number(name) for name in wide})
    columns, sensor_column = told_apart(columns, times, log)
    codes, names = row_stations(columns)
    if (nameless := dated & (codes < 0)).any():
        raise InputError(
            f"The station is blank in {table.where(table.frame.index[nameless.argmax()])}. Fill it "
            "in on every row."
        )
    if names == [file_id(table)]:
        names = [_continued(names[0], times[dated], setting)]
    codes, names = by_sensor(columns, codes, names, times, sensor_column)
    used = np.bincount(codes[dated], minlength=len(names)) > 0  # not a total's or a repeated header's
    numbers = [number(name) if use else -1 for name, use in zip(names, used, strict=True)]
    stations = np.array([*numbers, -1], np.int32)[codes]
    if spread := unstacked(columns, stations, times, setting.variable, log):
        columns, rows = spread
        stations, times = stations[rows], times[rows]
    sensors = find_sensors(columns, setting.variable, log)
    columns = replace(columns, soil=[sensor.columns_for("mean")[0] for sensor in sensors])
    return Sheet(columns, without_strays(times, columns.table, setting.until, log), stations, {}, sensors)
