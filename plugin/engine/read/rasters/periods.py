"""Which stretch of time each value stands for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

HOUR_SECONDS, DAY_SECONDS = 3600, 86400
OF_A_PERIOD = ("mean", "min", "max")
OF_A_TEMPERATURE = (None, "instant", *OF_A_PERIOD)  # unlike a spread or a sum
NO_TIME = np.datetime64("NaT", "s")


class Timing(NamedTuple):
    times: np.ndarray  # a day's statistic stands at that day's start, a shorter period's at its middle
    statistic: str | None = None  # one of OF_A_PERIOD, "instant", or None where the file does not say
    period: int = 0  # in seconds; 0 for instants, and where the file does not say


class Bounds(NamedTuple):
    middles: np.ndarray
    seconds: np.ndarray

    @property
    def daily(self) -> bool:
        """CDO bounds a day by its first and last reading, which may be 18 hours apart."""
        return 18 * HOUR_SECONDS <= self.seconds.max() <= 25 * HOUR_SECONDS


def likeliest(said: Sequence[str | None]) -> str | None:
    """Of all that is said of a variable. Its labels outlive a reduction to days, so an extreme beats a
    mean, and a mean an instant."""
    ranked = [each for kinds in (("min", "max"), OF_A_PERIOD) for each in said if each in kinds]
    return next(filter(None, [*ranked, *said]), None)


def a_day_apart(times: np.ndarray) -> bool:
    steps = np.diff(np.unique(times[~np.isnat(times)]))
    return bool((steps >= np.timedelta64(23, "h")).all())


def timing(stamps: np.ndarray, statistic: str | None, bounds: Bounds | None = None) -> Timing:
    """Files stamp a period at its start, its middle or its end. Part of a day among whole ones gets NaT."""
    if statistic not in OF_A_PERIOD:
        return Timing(stamps, statistic)
    if bounds is None or not bounds.seconds.any():
        daily = len(stamps) > 1 and a_day_apart(stamps)
        return Timing(_midnights(stamps), statistic, DAY_SECONDS) if daily else Timing(stamps, statistic)
    if not bounds.daily:
        return Timing(bounds.middles, statistic, int(bounds.seconds.max()))
    whole = bounds.seconds >= bounds.seconds.max() - 2 * HOUR_SECONDS  # clocks change
    return Timing(np.where(whole, _midnights(bounds.middles), NO_TIME), statistic, DAY_SECONDS)


def _midnights(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[D]").astype("datetime64[s]")
