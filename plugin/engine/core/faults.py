"""Why a day's value was not taken as it was written."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Fault(IntEnum):
    NONE = 0
    IMPOSSIBLE = 1
    JUMP = 2
    STUCK = 3
    ZERO = 4
    OTHER_UNIT = 5
    UNCOVERED = 6
    CONVERTED = 7  # the only one that leaves the day a value


OF_THE_SENSOR = (Fault.IMPOSSIBLE, Fault.JUMP, Fault.STUCK, Fault.ZERO, Fault.OTHER_UNIT)
WORDS = {
    Fault.IMPOSSIBLE: "impossible value",
    Fault.JUMP: "sudden jump",
    Fault.STUCK: "stuck sensor",
    Fault.ZERO: "false zero",
    Fault.OTHER_UNIT: "likely in another unit",
    Fault.UNCOVERED: "too few hours of the day",
    Fault.CONVERTED: "converted from another unit",
}


class Episode(NamedTuple):
    """Days in a row with one fault, at one station."""

    station_id: str
    lon: float
    lat: float
    column: str
    fault: Fault
    first_day: np.datetime64
    last_day: np.datetime64
    value: float  # of the last day, as it was read

    @property
    def key(self) -> tuple[str, str, np.datetime64]:
        return self.station_id, self.column, self.first_day

    @property
    def days(self) -> int:
        return int((self.last_day - self.first_day).astype(int)) + 1

    @property
    def span(self) -> str:
        return f"on {self.last_day}" if self.days == 1 else f"from {self.first_day} to {self.last_day}"


def latest_faults(
    episodes: Iterable[Episode], ids: Sequence[str], first: np.datetime64, last: np.datetime64
) -> np.ndarray:
    """By station, in words: the newest episode of each column and kind between two days, or ""."""
    found: dict[str, dict[str, str]] = {name: {} for name in ids}
    for each in sorted(episodes, key=lambda each: each.last_day):
        if each.last_day >= first and each.first_day <= last and each.station_id in found:
            found[each.station_id][f"{each.column}: {WORDS[each.fault]}"] = each.span
    return np.array(["; ".join(map(" ".join, own.items())) for own in found.values()], object)
