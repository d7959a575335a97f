"""Dates as they stand in band descriptions and file names."""

import re
from datetime import datetime, timedelta

import numpy as np

_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_DATE = re.compile(
    _YEAR + r"(?P<mark>[-_./]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
    r"(?:[T_ -]?(?P<hour>[01]\d|2[0-3])(?::?(?P<minute>[0-5]\d)(?::?[0-5]\d)?)?Z?"
    r"(?!_?(?:[cm]m|in)(?![a-z])))?(?!\d)"
)
_DAY_OF_YEAR = re.compile(r"(?:doy|A)" + _YEAR + r"(?P<day>[0-3]\d\d)(?!\d)")


def split_stamp(text: str) -> tuple[np.datetime64, str]:
    """The first date in `text`, or NaT, and the text without it. The year must come first, and a
    depth that follows is no hour."""
    for found in _DATE.finditer(text):
        year, month, day, hour, minute = (
            int(found[k] or 0) for k in ("year", "month", "day", "hour", "minute")
        )
        try:
            return np.datetime64(datetime(year, month, day, hour, minute), "s"), _without(text, found)
        except ValueError:
            continue
    if ordinal := _DAY_OF_YEAR.search(text):
        moment = datetime(int(ordinal["year"]), 1, 1) + timedelta(int(ordinal["day"]) - 1)
        return np.datetime64(moment, "s"), _without(text, ordinal)
    return np.datetime64("NaT", "s"), text


def _without(text: str, found: re.Match[str]) -> str:
    return (text[: found.start()] + text[found.end() :]).strip(" _-.")
