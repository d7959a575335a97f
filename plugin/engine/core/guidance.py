"""Weather for the days after an issue date. It is only ever what the user names as guidance."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from ...common.limits import MAX_LEADS
from .calendar import day_range
from .scratch import Cube
from .window import Area

DRIVERS = ("tmean", "tmax", "tmin", "rs", "precip", "snow")  # the weather that a forecast can use
LONGEST_BRIDGE_DAYS = 10  # from an input's end to a later run


class Ahead(NamedTuple):
    """What the guidance said on each of some days. NaN where it said nothing."""

    days: np.ndarray
    weather: dict[str, np.ndarray]  # (site, day, lead); always with `tmean`
    range: np.ndarray  # (site, day, lead): days from each value's run to its date
    today: dict[str, np.ndarray]  # (site, day): the newest word on that day itself
    observed: bool  # what really happened
    has_runs: bool  # so that what it says of a past day is what it said then

    def part(self, sites: slice = slice(None), days: slice = slice(None)) -> "Ahead":
        return self._replace(
            days=self.days[days],
            weather={name: values[sites, days] for name, values in self.weather.items()},
            range=self.range[sites, days],
            today={name: values[sites, days] for name, values in self.today.items()},
        )


@dataclass
class Guidance:
    """Daily values on the input's own places. Each row of a cube is one run's word on one date."""

    dates: np.ndarray  # of each row
    runs: np.ndarray | None  # the day on which each row's run was issued, rising; None without runs
    values: dict[str, Cube]  # by driver, in the units of `weather.WEATHER`; always with `tmean`
    _: KW_ONLY
    observed: bool = False  # known to have no error
    bound: bool = False  # observed, or for all that is known; its scores are then labelled a bound
    as_of: np.datetime64 | None = None  # the newest run, where later runs bridge a stale input

    @property
    def tags(self) -> list[str]:
        """What every title must say."""
        bound = ["bound with observed weather"] if self.bound else []
        return bound + ([] if self.as_of is None else [f"as of {self.as_of}"])

    def longest_lead(self, issues: np.ndarray) -> int:
        """That it covers. Runs after an issue date have no say."""
        if self.runs is None or self.as_of is not None:
            return int((self.dates.max() - issues[-1]).astype(int))
        following = np.searchsorted(issues, self.runs)  # the first issue date that may use each row
        usable = following < len(issues)
        return int((self.dates[usable] - issues[following[usable]]).astype(int).max(initial=0))

    def days_for(self, issues: np.ndarray) -> np.ndarray:
        """The issue dates, and the days before them on which it has anything to say."""
        first = self.dates.min() if self.runs is None else self.runs[0]
        return day_range(min(max(first, rehearsed_from(issues[0])), issues[0]), issues[-1])

    def ahead(self, sites: Area, days: np.ndarray, leads: int) -> Ahead:
        """Each of `days` gets, for each date and site, the newest run that existed on that day.

        Only the last of them is bridged.
        """
        rows = {name: cube.read(sites.window)[:, sites.inside].T for name, cube in self.values.items()}
        shape = (len(rows["tmean"]), len(days), leads + 1)
        chosen = np.full(shape, -1, np.int32)
        offsets = (self.dates - days[0]).astype(int)
        known = days.copy()
        if self.as_of is not None:
            known[-1] = self.as_of
        since = np.zeros(len(offsets), int) if self.runs is None else np.searchsorted(known, self.runs)
        for row, (date, first) in enumerate(zip(offsets, since, strict=True)):  # older runs first
            at = np.arange(max(first, date - leads, 0), min(date + 1, len(days)))
            chosen[np.flatnonzero(np.isfinite(rows["tmean"][:, row]))[:, None], at, date - at] = row
        site = np.arange(shape[0])[:, None, None]
        found = {name: np.where(chosen < 0, np.nan, values[site, chosen]) for name, values in rows.items()}
        ranges = np.arange(leads + 1) if self.runs is None else (self.dates - self.runs).astype(int)[chosen]
        return Ahead(
            days=days,
            weather={name: values[..., 1:] for name, values in found.items()},
            range=np.where(chosen < 0, np.nan, ranges)[..., 1:].astype(np.float32),
            today={name: values[..., 0] for name, values in found.items()},
            observed=self.observed,
            has_runs=self.runs is not None,
        )


def rehearsed_from(issue: np.datetime64) -> np.datetime64:
    """Always a 1 January, so that a year of a backtest shares the runs that each forecast would read."""
    return (issue.astype("datetime64[Y]") - 2).astype("datetime64[D]")


def guidance_days(issues: np.ndarray) -> np.ndarray:
    """The dates that are worth reading."""
    return day_range(rehearsed_from(issues[0]), issues[-1] + MAX_LEADS)
