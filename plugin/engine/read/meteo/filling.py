"""A series that one model begins and others go on with."""

from dataclasses import dataclass, field

import numpy as np

from ....common.quantities import ERA5_LEVELS
from .days import Ask, Daily
from .joining import Join
from .service import ERA5, TITLES, ServiceError

SHARED_DAYS = 45  # before a gap, that show the offset
# Rain, sun and snow have no steady offset: one would leave snow lying after the thaw.
TEMPERATURES = (*ERA5_LEVELS, "tmean", "tmax", "tmin")
_LARGEST_OFFSET = 18  # °C; two grids' heights explain less


@dataclass
class Filling:
    """Arrays are over (day, site)."""

    days: np.ndarray
    values: Daily
    land: np.ndarray  # marks the sites to fill: only ERA5-Land is empty over the sea
    doubts: Daily = field(default_factory=dict)  # of the soil's values that stand in
    joins: dict[tuple[str, str], Join] = field(default_factory=dict)  # by model and name, on its ask's days

    def gaps(self, name: str) -> np.ndarray:
        """Marks the days that some site lacks. Those before all values are not gaps: no offset is known."""
        known = np.isfinite(self.values[name][:, self.land])
        return ~known.all(axis=1) & np.maximum.accumulate(known.any(axis=1) | ~known.any())

    def last_day(self, name: str) -> np.datetime64:
        """The day before the first, if there are no values."""
        return self.days[0] + np.flatnonzero(np.isfinite(self.values[name]).any(axis=1)).max(initial=-1)

    def ask_for(self, model: str, names: list[str], until: np.datetime64) -> Ask | None:
        """What another model would have to give for the gaps up to a day."""
        gaps = {name: np.flatnonzero(self.gaps(name) & (self.days <= until)) for name in names}
        if not (gaps := {name: at for name, at in gaps.items() if len(at)}):
            return None
        at = np.concatenate(list(gaps.values()))
        return Ask(model, list(gaps), self.days[max(at.min() - SHARED_DAYS, 0) : at.max() + 1])

    def fill(self, ask: Ask, other: Daily) -> np.ndarray:
        """Gives the days on which it filled the soil or the air."""
        span, at = np.searchsorted(self.days, ask.days), np.arange(len(ask.days))
        filled = np.zeros(len(span), bool)
        for name, values in other.items():
            own = self.values[name][span]
            # One reanalysis is as good a history as another.
            alone = ~np.isfinite(self.values[name]).any(axis=0) & (ask.model == ERA5)
            taken = np.isnan(own) & np.isfinite(values) & self.gaps(name)[span, None] & self.land
            if name in TEMPERATURES:
                _check_agreement(ask.model, values - own)
                join = self.joins[ask.model, name] = Join(own, values)
                offset, doubt = join.offset(at, at)
                values, filled = values - offset, filled | taken.any(axis=1)
                if name in ERA5_LEVELS:
                    self._doubt(name, span, np.where(alone, 0, doubt), taken)
            self.values[name][span] = np.where(taken, values, own)
        return ask.days[filled]

    def join_runs(self, model: str, said: Daily, at: np.ndarray, late: int) -> Daily:
        """Takes from a model's runs, over (run, step, site), the offset that was known on each one's day.

        Those days are `at` in the model's last ask, and the series was `late` by so many. Gives the
        doubts of the soil's step 0.
        """
        for name, values in said.items():
            values[..., ~self.land] = np.nan
            for step in range(values.shape[1]) if name in TEMPERATURES else ():
                values[:, step] -= self.joins[model, name].offset(at - late, at + step)[0]
        return {
            name: self.joins[model, name].offset(at - late, at)[1] for name in said if name in ERA5_LEVELS
        }

    def _doubt(self, name: str, span: np.ndarray, doubt: np.ndarray, taken: np.ndarray) -> None:
        """That of the day which it goes on from stays."""
        doubts = self.doubts.setdefault(name, np.zeros_like(self.values[name]))
        before = np.maximum.accumulate(~taken * np.arange(len(span))[:, None])
        earlier = np.take_along_axis(doubts[span], before, 0)
        doubts[span] = np.where(taken, np.hypot(earlier, doubt), earlier)


def _check_agreement(model: str, apart: np.ndarray) -> None:
    if len(known := np.abs(apart[np.isfinite(apart)])) and np.median(known) > _LARGEST_OFFSET:
        raise ServiceError(
            f"{TITLES[model]} is {np.median(known):.0f} °C from the model before it on the days that they "
            "share, so one of them is wrong or was misread. Try again later."
        )
