"""Dates as map classes."""

from datetime import date, timedelta

import numpy as np

from ...common.manifest import ramp_at

Classes = list[tuple[float, str, str]]
_MOST_CLASSES = 10


def day_of_year(dates: np.ndarray) -> np.ndarray:
    """From 1 to 365 on a calendar with no leap day, so that a number is the same date in every year."""
    months = dates.astype("datetime64[M]")
    starts = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])
    return starts[months.astype(int) % 12] + (dates - months).astype(int) + 1


def day_text(day: float) -> str:
    moment = date(2001, 1, 1) + timedelta(int(day) - 1)
    return f"{moment.day} {moment:%b}"


def date_classes(days: np.ndarray, ramp: str) -> Classes:
    """Up to about ten spans of days of the year, coloured in the season's order even across New Year."""
    found = np.unique(days[(days >= 1) & (days <= 365)]).astype(int)
    if not len(found):
        return []
    width = next(w for w in (1, 2, 5, 7, 14, 21, 37) if len(np.unique((found - 1) // w)) <= _MOST_CLASSES)
    bins = np.unique((found - 1) // width)
    first = np.argmax(np.diff(bins, prepend=bins[-1] - 365 / width))
    classes = []
    for i, number in enumerate(bins.tolist()):
        low, high = number * width + 1, min((number + 1) * width, 365)
        label = day_text(low) if low == high else f"{day_text(low)} to {day_text(high)}"
        classes.append((float(high), label, ramp_at(ramp, (i - first) % len(bins) / max(len(bins) - 1, 1))))
    return classes
