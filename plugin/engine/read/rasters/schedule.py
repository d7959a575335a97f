"""When a variable has readings, and what a day of them amounts to."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ....common.errors import InputError
from .part import Part
from .periods import DAY_SECONDS, HOUR_SECONDS, OF_A_PERIOD

Timetable = tuple[int, ...]  # the seconds of the day at which a complete day has its readings
LONGEST_STEP_HOURS = 6  # readings further apart miss the daily cycle


class Schedule:
    """Whatever takes `until` is judged by the days up to it alone."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = sorted(parts, key=lambda part: (part.times.min(), part.path))
        self.spans = [(part.times.min(), part.times.max()) for part in self.parts]
        self.times = np.unique(np.concatenate([part.times for part in parts]))
        self.days, starts = np.unique(self.times.astype("datetime64[D]"), return_index=True)
        seconds = (self.times - self.times.astype("datetime64[D]")).astype(int)
        self.timetables = [tuple(day.tolist()) for day in np.split(seconds, starts[1:])]

    def parts_until(self, until: np.datetime64) -> list[Part]:
        starts = np.array([start for start, _ in self.spans], "datetime64[D]")
        return self.parts[: max(1, int((starts <= until).sum()))]

    def schedule(self, until: np.datetime64) -> Timetable:
        """The usual readings of a day."""
        return self._usual[max(0, int(np.searchsorted(self.days, until, side="right")) - 1)]

    @cached_property
    def _usual(self) -> list[Timetable]:
        counts: Counter[Timetable] = Counter()
        usual = [self.timetables[0]]
        for schedule in self.timetables:
            counts[schedule] += 1
            usual.append(max(usual[-1], schedule, key=lambda s: (counts[s], len(s))))
        return usual[1:]

    def complete_days(self, schedule: Timetable) -> np.ndarray:
        return self.days[[set(schedule) <= set(found) for found in self.timetables]]

    def complete_as_they_came(self) -> list[bool]:
        return [set(usual) <= set(found) for usual, found in zip(self._usual, self.timetables, strict=True)]

    def statistic(self, until: np.datetime64) -> str | None:
        """What each reading is, as far as the files say."""
        return next(filter(None, (part.statistic for part in self.parts_until(until))), None)

    def hour(self, until: np.datetime64) -> int | None:
        """Where a day is one reading that does not stand for all of it. Daily means are stamped at
        midnight too, so a reading at midnight is an instant only if its file says so."""
        (first, *others), statistic = self.schedule(until), self.statistic(until)
        short = any(0 < part.period < DAY_SECONDS for part in self.parts_until(until))
        if others or (not short and statistic in OF_A_PERIOD):
            return None
        return first // HOUR_SECONDS if first or short or statistic == "instant" else None

    def longest_step(self, until: np.datetime64) -> float:
        """In hours, between the readings of a day."""
        seconds = np.array(self.schedule(until))
        return np.diff(seconds, append=seconds[0] + DAY_SECONDS).max() / HOUR_SECONDS

    def gives_extreme(self, statistic: str, until: np.datetime64) -> bool:
        """Whether a day's lowest or highest value can be had."""
        period = max(part.period for part in self.parts_until(until))
        if self.statistic(until) == statistic:
            return not period or period >= self.longest_step(until) * HOUR_SECONDS
        return self.longest_step(until) <= LONGEST_STEP_HOURS

    def require_daily(self, until: np.datetime64) -> None:
        days = self.days[self.days <= until]
        gap = int(np.median(np.diff(days).astype(int))) if len(days) > 1 else 1
        if gap > 1:
            kind = "monthly data" if 28 <= gap <= 31 else f"one reading every {gap} days"
            raise InputError(
                f"{self.parts[0].path} holds {kind}, not a daily series. Use hourly or daily data."
            )
        self.require_one_kind(until)
        # A daily mean is stamped 00:00, and so is the first hour of a day: they cannot be told apart.
        if self.schedule(until) == (0,) and len(set(self.timetables[: len(days)])) > 1:
            raise _mixed()

    def require_one_kind(self, until: np.datetime64) -> None:
        parts = self.parts_until(until)
        if long := next((part for part in parts if part.period > DAY_SECONDS), None):
            raise InputError(
                f"Each value of {long.path} stands for {long.period / DAY_SECONDS:.3g} days, not for one. "
                "Use hourly or daily data."
            )
        if any(part.period == DAY_SECONDS for part in parts) and any(
            part.statistic == "instant" or 0 < part.period < DAY_SECONDS for part in parts
        ):
            raise _mixed()


def _mixed() -> InputError:
    return InputError("The input mixes daily values with readings at other hours. Use files of one kind.")
