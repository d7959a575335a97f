"""Air temperature for the days after an issue date. It is only ever what the user names as guidance."""

from dataclasses import dataclass

import numpy as np

from ...common.limits import MAX_LEADS
from .calendar import day_range
from .scratch import Cube
from .window import Area

OFFSET_DAYS = 30  # before the issue date, on which guidance and the input's air temperature are compared


@dataclass
class Guidance:
    days: np.ndarray
    values: Cube  # on the input's own cells or stations
    observed: bool  # known to have no error
    bound: bool  # observed, or for all that is known; its scores are then labelled a bound

    def ahead(self, sites: Area, issues: np.ndarray, days: np.ndarray, air: np.ndarray | None) -> np.ndarray:
        """Over (site, issue date, lead); NaN where there is none. `air` is the input's own, (day, site)."""
        values = self.values.read(sites.window)[:, sites.inside].T
        at = (issues - self.days[0]).astype(int)
        ahead = values[:, at[:, None] + np.arange(1, MAX_LEADS + 1)]
        if air is None or self.observed:
            return ahead
        # Another model's hills give it an offset, which the days that both cover reveal.
        shared, ours, theirs = np.intersect1d(self.days, days, return_indices=True)
        offsets = values[:, ours] - air[theirs].T
        for i, issue in enumerate(issues):
            recent = offsets[:, (shared <= issue) & (shared > issue - OFFSET_DAYS)]
            ahead[:, i] -= (np.nansum(recent, axis=1) / (np.isfinite(recent).sum(axis=1) + 1))[:, None]
        return ahead


def guidance_days(issues: np.ndarray) -> np.ndarray:
    return day_range(issues[0] - OFFSET_DAYS, issues[-1] + MAX_LEADS)
