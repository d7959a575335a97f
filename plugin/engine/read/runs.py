"""The runs of a weather forecast: what files call them and their leads, and which of them a job may use."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...common.errors import InputError, hint
from ...common.limits import LONGEST_RUN_DAYS, MAX_LEADS
from ..core.guidance import LONGEST_BRIDGE_DAYS, Rows, guidance_days
from ..core.progress import Log
from .spans import DAY, HOUR

# Of names in lower case, without spaces and punctuation.
_WHEN = "(date|time|datetime|day|at|on|hour|hr)*(utc|local|z)?"
RUN_NAME = (
    rf"(forecast|fcst|fc|model)?(issued?|issuance|run|init(ial|iali[sz](ed|ation))?|ref(erence)?|base|cycle|asof){_WHEN}"
    rf"|(forecast|fcst)(made|created|start|origin){_WHEN}|(date|time)(of)?(issued?|run|forecast)"
    r"|(analysis|data)(date|time)|modellauf"
)
_LENGTH = "(in)?(?:(?P<days>d|days?)|(?P<hours>h|hrs?|hours?))?"
LEAD_NAME = (
    rf"((forecast|fcst)?(lead(time)?|step|horizon)|forecastperiod|predictiontimedelta){_LENGTH}"
    r"|(forecast|fcst|f)(?P<day>day)|(?P<ahead>days)(ahead|out)|(forecast|fcst|f)(hour|hr|h|xx)|hoursahead|tau"
)


def plain(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


def lead_seconds(name: object, first: np.ndarray) -> int:
    """Of one unit of a lead, by its name or else by the `first` run's leads."""
    said = re.fullmatch(LEAD_NAME, plain(name))
    if said and (said["days"] or said["day"] or said["ahead"]):
        return DAY
    if said and (said["hours"] or not said[1]):
        return HOUR
    leads = np.unique(first[np.isfinite(first)])
    if leads.max(initial=0) > LONGEST_RUN_DAYS or (len(leads) > 1 and not (leads % 3).any()):
        return HOUR
    if leads.max(initial=0) <= MAX_LEADS:
        return DAY
    raise InputError(f"The guidance's {name} may count days or hours. Name it lead_days or lead_hours.")


@dataclass
class Horizon:
    """What a job may know."""

    issues: np.ndarray
    may_bridge: bool  # it was given no issue date

    @property
    def days(self) -> np.ndarray:
        return guidance_days(self.issues)

    def last_run(self, runs: np.ndarray, log: Log) -> np.datetime64:
        """The day of the newest of `runs` that may count."""
        issue, days = self.issues[-1], runs[~np.isnat(runs)].astype("datetime64[D]")
        if issue < days.max() <= issue + LONGEST_BRIDGE_DAYS * self.may_bridge:
            return days.max()
        why = f" Later runs bridge only if the newest is within {LONGEST_BRIDGE_DAYS} days of the input."
        why *= self.may_bridge
        if days.min() > issue:
            raise InputError(
                f"The guidance's first run is of {days.min()}, after the issue date {issue}.{why} Use runs "
                "that existed by then, or a later input."
            )
        if days.max() > issue:
            log.note(f"The guidance's runs after {issue} were left out.{why}")
        return issue

    def usable(self, runs: np.ndarray, times: np.ndarray, last_run: np.datetime64) -> np.ndarray:
        """Marks readings. A total may be stamped on the day after its own."""
        runs, dates, days = runs.astype("datetime64[D]"), times.astype("datetime64[D]"), self.days
        in_time = (runs >= days[0] - LONGEST_RUN_DAYS) & (runs <= last_run) & (dates <= days[-1] + 1)
        return in_time & (dates >= runs) & (dates <= runs + LONGEST_RUN_DAYS + 1)

    def require_forecast(
        self, runs: np.ndarray, times: np.ndarray, last_run: np.datetime64, log: Log
    ) -> None:
        """Refuses runs that say nothing of the days after them."""
        runs, dates = runs.astype("datetime64[D]"), times.astype("datetime64[D]")
        known = runs <= last_run
        if not (known & (dates > runs)).any():
            raise InputError(
                "The guidance is no forecast: none of its dates is after its run. Check which is the "
                f"issue date. Observed weather has none, and gives a bound{hint('guidance_observed')}."
            )
        if count := int((known & (dates < runs)).sum()):
            log.note(f"{count:,} value(s) of the guidance are dated before their run, and were left out.")
        if not (self.usable(runs, dates, last_run) & (dates > self.issues[0])).any():
            raise InputError(
                f"The guidance's runs say nothing of the days after {self.issues[0]}. The newest by then is "
                f"of {runs[known].max()}, and none counts past {LONGEST_RUN_DAYS} days. Use a later one."
            )

    def rows(self, plan: pd.DataFrame, *, runs: bool) -> pd.DataFrame:
        """The days of issue and the dates, of a plan of `spans`, that are worth keeping."""
        rows, (first, last) = plan[["issued", "date"]].drop_duplicates(), self.days[[0, -1]].astype(int)
        wanted = rows.date.between(first, last)
        wanted &= (rows.date - rows.issued).between(0, LONGEST_RUN_DAYS) if runs else True
        return rows[wanted].sort_values(["issued", "date"], ignore_index=True)


class Found(NamedTuple):
    """Guidance as it was read. The first three are as in `Guidance`."""

    dates: np.ndarray
    runs: np.ndarray | None
    values: dict[str, Rows]
    said: np.ndarray  # marks the rows that have a mean at any place
    end: np.datetime64  # of its files, where it has no runs
    assumed: bool  # that it is in the unit that was tried
    analysed: bool = False  # its files show that it is no forecast
    credit: str = ""  # this and the blend are as in `Part`
    blend: str = ""
