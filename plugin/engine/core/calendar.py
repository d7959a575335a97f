"""Days, as datetime64[D]."""

from datetime import date

import numpy as np


def day_of_year(dates: np.ndarray) -> np.ndarray:
    """From 1 to 365 on a calendar with no leap day, so that a number is the same date in every year."""
    months = dates.astype("datetime64[M]")
    starts = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])
    return starts[months.astype(int) % 12] + (dates - months).astype(int) + 1


def day_range(first: np.datetime64, last: np.datetime64) -> np.ndarray:
    return np.arange(first, last + 1, dtype="datetime64[D]")


def day_or(day: str | date | None, usual: np.datetime64) -> np.datetime64:
    return usual if day is None else np.datetime64(day, "D")


def on_days(values: np.ndarray, first: np.datetime64, days: np.ndarray) -> np.ndarray:
    """From values that start on `first` to those on `days`, NaN where there are none."""
    at = (days - first).astype(int)
    found = values[at.clip(0, len(values) - 1)]
    found[(at < 0) | (at >= len(values))] = np.nan
    return found
