"""The day and the time of day in a cell, however it spells them."""

import re
from functools import lru_cache

import numpy as np

_DAY = re.compile(r"(\d{1,4})([-/.년 ]) ?(\d\d?)[-/.월 ] ?(\d{1,4})[.일]?")
_COMPACT = re.compile(r"((?:1[6-9]|20)\d\d)(\d\d)(\d\d)(?:[T _:-]?(\d\d):?(\d\d)?:?(?:\d\d)?)?Z?")
_COUNT = re.compile(r"[1-7]\d{4}(?:[.,]\d+)?|1[0-8]\d{8}(?:\d{3}|\.\d+)?|(?:19|20)\d\d[0-3]\d\d")
_CLOCK = re.compile(
    r"(?:[T ,_:-]*?(\d\d?)(?:[:.h]?(\d\d)(?:[:.](\d\d)(?:[.,]\d+)?)?)? ?(?:([ap])\.?(?:m\.?)?(?![a-z]))?)??"
    r" ?(?:Z|UTC|[A-Z]{2,3}T)? ?(?:[-+]\d\d(?::?\d\d)?)?",  # a station's day is that of its own clock
    re.I,
)
_MONTHS = "jan feb m(?:ar|är|rz) apr ma[yi] jun jul aug sep o[ck]t nov de[cz]"
_MONTH = re.compile(f"-(?:{'|'.join(f'({name})' for name in _MONTHS.split())})[a-zä]*-", re.I)
_WORD = r"(?P<month>[a-zä]{3,9})\.?"
_WORDED = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?P<year>\d{{4}})[- /]{_WORD}[- /](?P<day>\d\d?)",
        rf"(?P<day>\d\d?)\.?[- /]?{_WORD}[- /,]*(?P<year>\d{{4}}|\d\d)",
        rf"{_WORD}[- /](?P<day>\d\d?)[- /,]+(?P<year>\d{{4}}|\d\d)",
    )
]
_NEEDLESS = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(st|nd|rd|th)\b| \(.*\)$", re.I)
_YEAR_LAST = re.compile(r"^([a-z]{3} \d\d?) (\d\d:\S+(?: [A-Z]{3,4})?) (\d{4})$", re.I)  # as C and Java print
_remembered = lru_cache(2**16)  # the files of a folder have the same days


def _counted(text: str) -> np.datetime64:
    """A spreadsheet's days, Unix seconds or milliseconds, or a year with its day."""
    number = float(text.replace(",", "."))
    if number < 1e5:
        return np.datetime64("1899-12-30T00:00") + round(number * 1440)
    if number < 1e7:
        return np.datetime64(f"{text[:4]}-01-01T00:00") + 1440 * (int(text[4:]) - 1)
    return np.datetime64(int(number / 1000 if number > 1e11 else number), "s")


@_remembered
def split_stamp(text: str) -> tuple[str, str]:
    """The day in figures, and the rest. There are far fewer of each than of stamps."""
    if found := _DAY.match(text):
        return found[0], text[found.end() :]
    if _COUNT.fullmatch(text):
        return split_stamp(str(_counted(text)))
    if found := _COMPACT.fullmatch(text):
        return "{}-{}-{}".format(*found.groups()), f"{found[4] or 0}:{found[5] or '00'}"
    plain = _YEAR_LAST.sub(r"\1 \3 \2", _NEEDLESS.sub("", text))
    for found in filter(None, (pattern.match(plain) for pattern in _WORDED)):
        return f"{found['year']:0>4}-{found['month']}-{found['day']}", plain[found.end() :]
    if found := re.fullmatch(r"(\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?),? (\D*\d[^:]+)", text, re.I):
        return split_stamp(found[2])[0], found[1]
    return text, ""


@_remembered
def day_parts(day: str) -> tuple[float, float, float, int, bool]:
    """Its three numbers as written, the digits of the first, and whether dots part them."""
    if found := _DAY.fullmatch(day) or _DAY.fullmatch(_MONTH.sub(lambda word: f"-{word.lastindex}-", day)):
        return int(found[1]), int(found[3]), int(found[4]), len(found[1]), found[2] == "."
    return np.nan, np.nan, np.nan, 0, False


def clock_seconds(text: str) -> float:
    """Since midnight, up to 24:00. NaN for what is no time of day."""
    if not (found := _CLOCK.fullmatch(text)):
        return np.nan
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    if found[4]:
        hour = hour % 12 + 12 * (found[4].lower() == "p")
    return 3600 * hour + 60 * minute + second if hour <= 24 and minute < 60 else np.nan
