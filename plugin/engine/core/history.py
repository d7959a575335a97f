"""The daily values that a job works on, whether they came from a grid or from stations."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...common.quantities import Quantity
from .places import Places
from .progress import Log
from .scratch import Cube
from .window import Area, Window


class Checks(NamedTuple):
    """What the checks made of the soil's days, over (day, row, column)."""

    faults: np.ndarray
    as_read: np.ndarray
    doubts: np.ndarray  # added to the error of a forecast issued that day; infinite if none may be


class Pull(NamedTuple):
    """What readings have taught that an estimated history does not show yet, since it must not jump."""

    lasting: Cube  # added to a forecast issued that day
    fading: Cube  # likewise, but less with each lead
    growth: Cube  # the error that joins the history's as that fades


@dataclass
class History:
    days: np.ndarray  # every day from first to last, datetime64[D]
    soil: Cube
    air: Cube | None = None
    _: KW_ONLY
    checks: Checks | None = None  # of stations
    # Where the soil is not as measured: each day's expected error, which a forecast from it inherits whole.
    error: Cube | None = None
    pull: Pull | None = None
    weather: dict[str, Cube] = field(default_factory=dict)  # further drivers
    levels: dict[float, Cube] = field(default_factory=dict)  # other depths, by cm below that of `soil`


class Source(Protocol):
    """An opened input of soil temperature."""

    scratch: Path
    stale_days: int  # how old a site's newest reading may be on the issue date
    synthetic: bool
    credit: str  # for the data, where its terms ask for one
    first_day: np.datetime64
    tags: Sequence[str]  # what every title must say, such as that the soil is an estimate

    @property
    def places(self) -> Places: ...

    def quantity(self, issue: np.datetime64) -> Quantity: ...

    def last_day(self) -> np.datetime64:
        """The last complete day."""

    def usual_issue(self) -> np.datetime64:
        """The last day that came in whole, be it sound or not."""

    def issue_days(self) -> np.ndarray:
        """The days that were complete as they came in."""

    def check_issue(self, issue: np.datetime64, log: Log) -> None:
        """Refuse an issue date that cannot be forecast from, and note what the days before it lack."""

    def regime(self, issue: np.datetime64) -> Hashable:
        """Issue dates with one regime see the same daily values, so a backtest may share their history."""

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        """Daily °C, made by the rules that held on `issue`."""

    def weather(self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log) -> dict[str, Cube]:
        """Those of `guidance.DRIVERS` but the mean that the input holds, likewise. None is derived."""

    def levels(self, *, quiet: bool = True) -> dict[float, "Source"]:
        """The input's soil temperatures by depth in cm. A layer stands for its middle.

        Quietly, their faults go unsaid, and one that cannot be read is left out.
        """

    def summary(self) -> dict[str, Any]:
        """What was found, for the panel and for run.json."""


class Opened(NamedTuple):
    """An input, and the part of it that a job is about."""

    source: Source
    area: Area

    @property
    def places(self) -> Places:
        return self.source.places.part(self.area.window)
