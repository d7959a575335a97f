"""Dates from cells. Where day and month could be swapped, it asks rather than guesses."""

import re
from datetime import date

import numpy as np
import pandas as pd

from ....common.errors import InputError, hint
from .cells import distinct
from .table import Table

_CLOCK = (
    r"(?:[T ,_]+(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r" ?(?P<half>[ap]\.?m\.?)?)?"
)
_ZONE = r" ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?"  # a station's day is that of its own clock
_NUMERIC = re.compile(
    rf"^(?P<a>\d{{1,4}})(?P<mark>[-/.년 ]) ?(?P<b>\d\d?)[-/.월 ] ?(?P<c>\d{{1,4}})[.일]?{_CLOCK}{_ZONE}$",
    re.I,
)
_COMPACT = r"^((?:1[6-9]|20)\d\d)(\d\d)(\d\d)T?(?:(\d\d):?(\d\d)?(?:\d\d)?)?Z?$"
_MONTHS = "jan feb m(?:ar|är|rz) apr ma[yi] jun jul aug sep o[ck]t nov de[cz]"


def parse_dates(table: Table, column: pd.Series, order: str | None) -> np.ndarray:
    """datetime64[s]; NaT where a cell has no digit, as in a blank or a total's row."""
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None).to_numpy("datetime64[s]")
    codes, written = distinct(column)

    def place(position: int) -> str:
        return f"{written[position]} in {table.where(column.index[np.argmax(codes == position)])}"

    parts = written.str.normalize("NFKC").map(_in_figures).str.extract(_NUMERIC)
    a, b, c, hour, minute, second = (
        parts[k].astype(float) for k in ("a", "b", "c", "hour", "minute", "second")
    )
    year_first = (parts.a.str.len() == 4) | (order == "ymd")
    open_order = a.notna() & ~year_first
    if open_order.any() and order is None:
        day_first, month_first = open_order & (a > 12), open_order & (b > 12)
        if day_first.any() and month_first.any():
            raise InputError(
                f"{place(day_first.idxmax())} has the day first, but {place(month_first.idxmax())} the "
                "month. Write all dates alike."
            )
        evident = (parts.mark[open_order] == ".").all() or (a == b)[open_order].all()
        if not (day_first.any() or month_first.any() or evident):
            raise InputError(
                f"The date {place((open_order & (a != b)).idxmax())} could have the day or the month "
                f"first. State which{hint('date_order')}."
            )
        order = "mdy" if month_first.any() else "dmy"
    year = a.where(year_first, c)
    year = year.where(year >= 100, year + np.where(year > date.today().year % 100 + 1, 1900, 2000))
    month = b.where(year_first | (order != "mdy"), a)
    day = c.where(year_first, b if order == "mdy" else a)
    half = parts.half.fillna("").str.lower().str[:1]
    hour = hour.where(half == "", hour % 12 + np.where(half == "p", 12, 0))
    known = (
        (month <= 12) & (month >= 1) & (day >= 1) & (year >= 1600) & (year <= 2200) & ~(hour > 24)
    ).to_numpy()
    months = np.where(known, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + np.where(known, day - 1, 0).astype(np.int64)
    known = known & (days.astype("datetime64[M]") == months)
    wrong = ~known & written.str.contains(r"\d").to_numpy()
    if wrong.any():
        others = table.frame[np.isin(codes, np.flatnonzero(wrong))].notna().sum(axis=1) > 1
        if others.any():  # else it is a footnote, alone in its row
            raise InputError(
                f"{place(codes[column.index.get_loc(others.idxmax())])} is not a date. Write it like "
                "2024-03-15."
            )
    seconds = (3600 * hour.fillna(0) + 60 * minute.fillna(0) + second.fillna(0)).to_numpy(np.int64)
    return np.where(known, days.astype("datetime64[s]") + seconds, np.datetime64("NaT", "s"))[codes]


def _in_figures(text: str) -> str:
    """Other spellings become year-month-day."""
    if re.fullmatch(r"[1-7]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        return str(np.datetime64("1899-12-30T00:00") + round(float(text.replace(",", ".")) * 1440))
    if found := re.match(_COMPACT, text):
        return "{}-{}-{} {}:{}".format(*found.groups("00"))
    if not re.search("[a-z]{3}", text, re.I):
        return text
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(st|nd|rd|th)\b", "", text, flags=re.I)
    for month, name in enumerate(_MONTHS.split(), 1):
        word = rf"{name}[a-zä]*\.?"
        for pattern in (
            rf"(?P<y>\d{{4}})[- /]{word}[- /](?P<d>\d\d?)",
            rf"(?P<d>\d\d?)\.?[- /]?{word}[- /,]*(?P<y>\d{{4}}|\d\d)",
            rf"{word}[- /](?P<d>\d\d?)[- /,]+(?P<y>\d{{4}}|\d\d)",
        ):
            if found := re.match(pattern, text, re.I):
                return f"{found['y']:0>4}-{month}-{found['d']}{text[found.end() :]}"
    return text


def joined(table: Table, template: str, *columns: str) -> pd.Series:
    """One text of a date from several columns, such as year, month and day."""
    coded = [distinct(table.frame[column]) for column in columns]
    codes, rows = pd.MultiIndex.from_arrays([codes for codes, _ in coded]).factorize()
    cells = [[texts.iloc[code] for (_, texts), code in zip(coded, row, strict=True)] for row in rows]
    texts = np.array([template.format(*row) if re.search(r"\d", row[0]) else "" for row in cells], object)
    dates = pd.Series(texts[codes], table.frame.index)
    return dates.str.replace(r" (\d\d?)(\d\d)$", r" \1:\2", regex=True) if len(columns) == 2 else dates


def table_times(table: Table, columns: dict[str, str], order: str | None) -> np.ndarray | None:
    """From a date column, with a time column if there is one, or from year, month and day."""
    clock = [columns["time"]] if "time" in columns else []
    if "date" in columns:
        column = joined(table, "{} {}", columns["date"], *clock) if clock else table.frame[columns["date"]]
    elif {"year", "month", "day"} <= columns.keys():
        column = joined(
            table, "{}-{}-{}" + " {}" * len(clock), columns["year"], columns["month"], columns["day"], *clock
        )
    elif clock:
        column = table.frame[clock[0]]
    else:
        return None
    return parse_dates(table, column, order)
