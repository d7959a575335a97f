"""One table of readings: each row's time and station, and its soil sensors."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ....common.errors import Answer, ChoiceError, InputError, hint
from ...core.progress import Log
from ...core.shelf import Blocks, Shelf
from .blocks import ShelvedFrame
from .columns import Columns
from .depths import stated_depth
from .places import file_id, id_key, stations_by_block, without_period
from .repeats import by_sensor, told_apart
from .roles import TIMING, role_of
from .sensors import Sensor, find_sensors, head_depth
from .stacked import is_stacked, unstacked
from .strays import without_strays
from .times import times_by_block
from .wide import Setting, station_columns

_WIDE_NAME = "soil temperature"
_DAY = np.timedelta64(1, "D")


@dataclass
class Sheet:
    """With one column a station, `wide` gives each column's station."""

    columns: Columns
    times: Blocks
    stations: Blocks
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


def time_span(times: Iterable[np.ndarray]) -> np.ndarray:
    """The first and the last; NaT where there is none."""
    ends = np.array([[np.fmin.reduce(each), np.fmax.reduce(each)] for each in times])
    return np.array([np.fmin.reduce(ends[:, 0]), np.fmax.reduce(ends[:, 1])])


def _first_table(columns: Columns, log: Log) -> Columns:
    """Below another header, columns mean other things."""
    table = columns.table
    name = next(columns.roles[role] for role in TIMING if role in columns.roles)
    if "O" not in table.kinds(name):
        return columns
    again = table.rows(
        each.isin([name, name.lower(), "date", "time"]).to_numpy() for each in table.pieces(name)
    )
    for line, row in again.drop_duplicates().iterrows():
        cells = [(" ".join(cell.split()), own) for own, cell in row.items() if isinstance(cell, str)]
        if all(
            own.startswith((cell, "unnamed")) or own.endswith(cell) or not role_of(cell)
            for cell, own in cells
        ):
            continue
        above = table.in_memory().frame.loc[: line - 1]
        if above.tail(1).notna().any(axis=None):
            raise InputError(
                f"The columns change in {table.where(line)}. Save each part as a file of its own."
            )
        log.note(f"A second table starts in {table.where(line)}, and was not read.")
        return replace(columns, table=replace(table, frame=above.copy()))
    return columns


def _continued(name: str, times: Blocks, setting: Setting) -> str:
    """fern_2023 and fern_2024 are one station if they hold those years. Otherwise those are ids."""
    stem = without_period(name)
    if stem == name or setting.stems[stem] < 2 or id_key(name) in setting.listed:
        return name
    digits = re.sub(r"\D", "", name[len(stem) :])
    period = np.datetime64(f"{digits[:4]}-{digits[4:6]}".rstrip("-"))
    first, last = (time_span(times) + _DAY * np.array([1, 7])).astype(period.dtype)
    # A whole date may be that of the download.
    return stem if period == first or (len(digits) == 8 and first - 1 <= period <= last) else name


def _wide_sheet(columns: Columns, times: Blocks, wide: dict[str, int]) -> Sheet:
    depths = {stated_depth(columns.table.described(name)) for name in wide}
    depth = columns.corrections.depth or (depths.pop() if len(depths) == 1 else None) or head_depth(columns)
    roles = {role: name for role, name in columns.roles.items() if name not in wide}
    sensors = [Sensor(depth, {None: _WIDE_NAME})] if depth else []
    return Sheet(replace(columns, roles=roles, soil=[]), times, Blocks(times.shelf, []), wide, sensors)


def _stations(
    columns: Columns, times: Blocks, setting: Setting, number: Callable[[str], int], sensor_column: str | None
) -> Iterator[np.ndarray]:
    table, (found, names) = columns.table, stations_by_block(columns)
    codes = Blocks(Shelf(times.shelf.scratch), found)
    for block, (own, time) in enumerate(zip(codes, times, strict=True)):
        if (nameless := ~np.isnat(time) & (own < 0)).any():
            raise InputError(
                f"The station is blank in {table.where(table.lines(block)[nameless.argmax()])}. Fill it "
                "in on every row."
            )
    if names == [file_id(table)]:
        names = [_continued(names[0], times, setting)]
    codes, names = by_sensor(columns, codes, names, times, sensor_column)
    used = np.zeros(len(names), bool)  # not a total's or a repeated header's
    for own, time in zip(codes, times, strict=True):
        used[own[~np.isnat(time)]] = True
    numbers = np.array(
        [*(number(name) if use else -1 for name, use in zip(names, used, strict=True)), -1], np.int32
    )
    return (numbers[own] for own in codes)


def _unstacked(sheet: Sheet, variable: str, log: Log) -> Sheet:
    """The rows of one time may lie anywhere in a table, so it is held whole for this."""
    table, shelf = sheet.columns.table, sheet.times.shelf
    stations, times = sheet.stations.whole(), sheet.times.whole()
    if not (
        spread := unstacked(replace(sheet.columns, table=table.in_memory()), stations, times, variable, log)
    ):
        return sheet
    columns, rows = spread
    if table.is_shelved:
        columns.table = columns.table.with_frame(ShelvedFrame(shelf, [columns.table.frame]))
    return replace(
        sheet, columns=columns, times=Blocks(shelf, [times[rows]]), stations=Blocks(shelf, [stations[rows]])
    )


def make_sheet(
    columns: Columns, setting: Setting, number: Callable[[str], int], shelf: Shelf, log: Log
) -> Sheet:
    """`number` gives a station's position among those of all tables."""
    columns = _first_table(columns, log)
    table, times = columns.table, Blocks(shelf, times_by_block(columns))
    if np.isnat(time_span(times)).all():
        raise undated(columns)
    for block, blank in enumerate(map(np.isnat, times)):
        for name in columns.named("lon", "lat") if blank.any() else ():  # a row of totals has no place
            table.blank(name, block, blank)
    has_ids = columns.roles.keys() & {"station", "parameter", "depth"} and not columns.corrections.wide
    if not has_ids and (wide := station_columns(columns, setting, log)):
        times = without_strays(times, columns.table, setting.until, log)
        return _wide_sheet(columns, times, {name: number(name) for name in wide})
    columns, sensor_column = told_apart(columns, times, log)
    sheet = Sheet(
        columns, times, Blocks(shelf, _stations(columns, times, setting, number, sensor_column)), {}, []
    )
    if is_stacked(columns, setting.variable):
        sheet = _unstacked(sheet, setting.variable, log)
    sensors = find_sensors(sheet.columns, setting.variable, log)
    columns = replace(sheet.columns, soil=[sensor.columns_for("mean")[0] for sensor in sensors])
    times = without_strays(sheet.times, columns.table, setting.until, log)
    return Sheet(columns, times, sheet.stations, {}, sensors)
