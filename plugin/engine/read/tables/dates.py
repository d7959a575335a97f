"""Dates from cells. Where day and month could be swapped, it asks rather than guesses."""

from collections.abc import Callable
from datetime import date

import numpy as np
import pandas as pd

from ....common.errors import Answer, ChoiceError, InputError, hint
from ....jobs.shared import DATE_ORDERS
from .cells import distinct
from .stamps import clock_seconds, day_parts, split_stamp
from .table import Table

DAY = 86400
_NO_DAY = np.datetime64("NaT", "D")


def _days(parts: pd.DataFrame, order: str, years: tuple[int, int] = (1600, 2200)) -> np.ndarray:
    """NaT for one that does not exist. A year of four digits that comes first settles its own date."""
    year_first = (parts.digits == 4) | (order == "ymd")
    year = parts.a.where(year_first, parts.c)
    year = year.where(year >= 100, year + np.where(year > date.today().year % 100 + 1, 1900, 2000))
    month = parts.b.where(year_first | (order != "mdy"), parts.a)
    day = parts.c.where(year_first, parts.b if order == "mdy" else parts.a)
    known = (month.between(1, 12) & (day >= 1) & year.between(*years)).to_numpy()
    months = np.where(known, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + np.where(known, day - 1, 0).astype(np.int64)
    return np.where(known & (days.astype("datetime64[M]") == months), days, _NO_DAY)


def _unbroken(days: np.ndarray) -> float:
    """The share of days that the next one follows."""
    steps = np.diff(np.unique(days[~np.isnat(days)])).astype(int)
    return 0 if not len(steps) or np.isnat(days).mean() > 0.1 else float((steps == 1).mean())


def _order(parts: pd.DataFrame, place: Callable[[int], str], daily: bool) -> str:
    parts = parts[parts.digits.between(1, 3)]
    if parts.empty:  # the year leads them all
        return "ymd"
    shares = {order: _unbroken(_days(parts, order)) if daily else 0 for order in DATE_ORDERS}
    if shares["ymd"] > 0.8 and max(shares["dmy"], shares["mdy"]) < 0.5:
        return "ymd"
    day_first, month_first = parts.a > 12, parts.b > 12
    if day_first.any() and month_first.any():
        raise InputError(
            f"{place(day_first.idxmax())} has the day first, but {place(month_first.idxmax())} the "
            "month. Write all dates alike."
        )
    if month_first.any() or (shares["mdy"] == 1 and not parts.dotted.all()):
        return "mdy"
    if day_first.any() or shares["dmy"] == 1 or parts.dotted.all() or (parts.a == parts.b).all():
        return "dmy"
    raise ChoiceError(
        f"The date {place((parts.a != parts.b).idxmax())} could have the day or the month first. State "
        f"which{hint('date_order')}.",
        {},
        [Answer(DATE_ORDERS[order], "date_order", order) for order in ("dmy", "mdy")],
    )


def require_read(table: Table, column: pd.Series, wrong: np.ndarray, advice: str) -> None:
    """`wrong` marks the rows whose cell has digits but could not be read."""
    others = table.rows(table.split(wrong)).notna().sum(axis=1) > 1
    if others.any():  # else it is a footnote, alone in its row
        raise InputError(f"{column[others.idxmax()]} in {table.where(others.idxmax())} is not {advice}.")


def days_and_seconds(
    table: Table, column: pd.Series, order: str | None, *, daily: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Kept apart, since 24:00 is of the day that it ends. Only a `daily` series settles its own order."""
    if column.dtype.kind == "M":
        times = column.dt.tz_localize(None).to_numpy("datetime64[s]")
        days = times.astype("datetime64[D]")
        return days, np.where(np.isnat(times), 0, (times - days).astype(np.int64))
    codes, written = distinct(column, "NFKC")
    halves = np.array([split_stamp(text) for text in written], object)
    (day_codes, day_texts), (clock_codes, clock_texts) = (
        pd.factorize(halves[:, 0]),
        pd.factorize(halves[:, 1]),
    )
    parts = pd.DataFrame(map(day_parts, day_texts), columns=["a", "b", "c", "digits", "dotted"])

    def place(day: int) -> str:
        row = np.argmax(day_codes[codes] == day)
        return f"{written[codes[row]]} in {table.where(column.index[row])}"

    seconds = np.array([clock_seconds(text) for text in clock_texts], float)[clock_codes]
    order = order or _order(parts, place, daily)
    days = _days(parts, order)
    if daily and 0 < np.isnat(days).mean() < 0.05:  # a few wild years are strays, and are set aside later
        days = _days(parts, order, (100, 9999))
    days = days[day_codes]
    days[np.isnan(seconds)] = _NO_DAY
    wrong = np.isnat(days)
    wrong[wrong] = written[wrong].str.contains(r"\d")
    require_read(table, column, wrong[codes], "a date. Write it like 2024-03-15")
    return days[codes], np.nan_to_num(seconds).astype(np.int64)[codes]


def parse_dates(table: Table, column: pd.Series, order: str | None, *, daily: bool = True) -> np.ndarray:
    """datetime64[s]; NaT where a cell has no digit, as in a blank or a total's row."""
    days, seconds = days_and_seconds(table, column, order, daily=daily)
    return days.astype("datetime64[s]") + seconds
