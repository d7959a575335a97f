"""Each row's time, from whichever columns tell it, and within the day that it tells of."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from .cells import distinct, first_cells, looks_like_date
from .columns import Columns
from .dates import DAY, days_and_seconds, require_read
from .roles import TIMING, bare
from .signs import statistic_of
from .stamps import clock_seconds
from .table import Table
from .thinning import thinned

_FIRST_ROWS, _FIRST_MIDNIGHTS = 200, 3
_SPREADSHEETS_EPOCH = np.datetime64("1904-01-02")  # a bare time of day is exported with a date up to this


def _whole(text: str) -> str:
    """A column with blanks is often exported as 2024.0."""
    return f"{float(text):g}" if re.fullmatch(r"\d+(\.\d*)?([eE]\+?\d+)?", text) else text


def _joined(table: Table, *columns: str) -> pd.Series:
    """One text from a year, a month and a day."""
    coded = [distinct(table.frame[column]) for column in columns]
    key = np.zeros(len(table.frame), np.int64)
    for codes, texts in coded:
        key = key * len(texts) + codes % len(texts)
    _, first, rows = np.unique(key, return_index=True, return_inverse=True)
    cells = zip(*(texts.map(_whole).to_numpy()[codes[first]] for codes, texts in coded), strict=True)
    dates = ["-".join(row) if re.search(r"\d", row[0]) else "" for row in cells]
    return pd.Series(np.array(dates, object)[rows], table.lines(0))


def _by_day_of_year(columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    year, day = (columns.numbers(columns.roles[role]) for role in ("year", "doy"))
    year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
    known = (year >= 1600) & (year <= 2200) & (day >= 1) & (day < 367)
    years = np.where(known, year - 1970, 0).astype(np.int64).astype("datetime64[Y]")
    whole, part = np.divmod(np.where(known, day - 1, 0), 1)
    days = years.astype("datetime64[D]") + whole.astype(np.int64)
    known &= days.astype("datetime64[Y]") == years
    cells = columns.table.frame[columns.roles["doy"]]
    require_read(columns.table, cells, ~known & np.isfinite(year + day), "a day of its year. Count from 1")
    return np.where(known, days, np.datetime64("NaT", "D")), np.round(part * 1440).astype(np.int64) * 60


def clock_of(table: Table, name: str) -> np.ndarray:
    """Seconds from 13:30, 1330, 13.5 or a spreadsheet's share of a day."""
    codes, texts = distinct(table.frame[name], "NFKC")
    number = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").to_numpy(float)
    most = np.nanmax(number[codes[: 10 * _FIRST_ROWS]], initial=0)
    if most > 2400:
        number = number // 100
    packed = np.where(number % 100 < 60, number // 100 * 3600 + number % 100 * 60, np.nan)
    plain = packed if most > 24 else number * (DAY if 0 < most < 1 and bare(name) == "time" else 3600)
    plain = np.where(number >= 100, packed, plain)
    spelled = np.array([clock_seconds(text) for text in texts], float)
    seconds = np.where(np.isnan(number), spelled, np.where((plain >= 0) & (plain <= DAY), plain, np.nan))
    wrong = np.isnan(seconds) & texts.str.contains(r"\d").to_numpy()
    require_read(table, table.frame[name], wrong[codes], "a time of day. Write it like 13:30")
    return np.nan_to_num(seconds).round().astype(np.int64)[codes]


def _written(columns: Columns, daily: bool) -> tuple[np.ndarray, np.ndarray]:
    table, roles, order = columns.table, columns.roles, columns.corrections.date_order
    clock = roles.get("time")
    by_parts = {"year", "month", "day"} <= roles.keys()
    if clock and not (by_parts or "date" in roles or {"year", "doy"} <= roles.keys()):
        return days_and_seconds(table, table.frame[clock], order, daily=daily)
    if "date" in roles:
        days, seconds = days_and_seconds(table, table.frame[roles["date"]], order, daily=daily)
    elif by_parts:
        days, seconds = days_and_seconds(
            table, _joined(table, roles["year"], roles["month"], roles["day"]), "ymd"
        )
    elif {"year", "doy"} <= roles.keys():
        days, seconds = _by_day_of_year(columns)
    else:
        start = pd.Series(re.sub(r"\s", "", table.facts["start"]), table.lines(0))
        days, seconds = days_and_seconds(table, start, order)
    if clock and seconds[:_FIRST_ROWS].any():  # the date has a clock of its own
        return days, seconds
    if clock and any(map(looks_like_date, first_cells(table.frame[clock], 20))):
        own_days, seconds = days_and_seconds(table, table.frame[clock], order, daily=daily)
        days = np.where(own_days > _SPREADSHEETS_EPOCH, own_days, days)
    elif clock:
        seconds = clock_of(table, clock)
    if "minute" in roles:
        minutes = np.nan_to_num(columns.numbers(roles["minute"]), neginf=0).astype(np.int64)
        seconds = seconds + 60 * np.where(seconds % 3600 == 0 if clock else True, minutes, 0)
    return days, seconds


def _midnight_comes_last(days: np.ndarray, seconds: np.ndarray) -> bool:
    """Some loggers write 24:00 as 0:00 of the day that ends, between 23:00 and the next day's 1:00."""
    moved = np.flatnonzero((days[1:] != days[:-1]) | (seconds[1:] != seconds[:-1])) + 1
    at = np.flatnonzero(seconds[moved[1:-1]] == 0)[:_FIRST_MIDNIGHTS] + 1
    before, now, after = moved[at - 1], moved[at], moved[at + 1]
    closing = (days[before] == days[now]) & (days[after] == days[now] + 1) & (seconds[after] > 0)
    return len(at) > 0 and bool(closing.all())


def _stamps_end_periods(columns: Columns) -> bool:
    table = columns.table
    read = columns.soil or [name for role, name in columns.roles.items() if role == "value"]
    sampled = read and all(statistic_of(table.described(name)) == "instant" for name in read)
    named = re.search("end(date)?time|timestampend", bare(columns.roles.get("date", "")))
    return bool(table.layout.ends or named) and not sampled


def row_times(columns: Columns, *, daily: bool = True) -> np.ndarray:
    """datetime64[s]. A stamp that ends a day goes to its last second, or to its start if it is alone."""
    days, seconds = _written(columns, daily)
    first = ~np.isnat(days[:_FIRST_ROWS])
    clocks, dates = np.unique(seconds[:_FIRST_ROWS][first]), np.unique(days[:_FIRST_ROWS][first])
    once_a_day = len(clocks) == 1 and len(dates) > 1
    if _stamps_end_periods(columns):
        early = seconds < DAY / 2 if once_a_day else seconds == 0
        days, seconds = days - early.astype(int), np.where(early | once_a_day, DAY, seconds)
    elif seconds.any() and _midnight_comes_last(days, seconds):
        seconds = np.where(seconds == 0, DAY, seconds)
    return days.astype("datetime64[s]") + np.where(seconds == DAY, 0 if once_a_day else DAY - 1, seconds)


def times_by_block(columns: Columns) -> Iterator[np.ndarray]:
    # The rest tells a footnote from a row with a bad date.
    few = thinned(columns.table, columns.named(*TIMING), with_the_rest=True)
    return few.spread(row_times(replace(columns, table=few.table)))
