"""The checks of one temperature at all of an input's stations. Arrays are (day, station)."""

from dataclasses import dataclass

import numpy as np

from ...core.calendar import day_of_year
from ...core.faults import Fault
from ...core.sphere import on_sphere
from ...core.strips import each_station, strips
from .climate import ANYWHERE, yearly_ceiling
from .fahrenheit import (
    ABOVE_THE_MEAN,
    HOTTEST,
    MILD,
    mostly,
    other_unit,
    too_warm,
    unlike_the_others,
    warmest,
)
from .series import Daily, Limits, judge

_FIRST_DAYS = 7  # whose median the first is held against
_DESPITE_A_LABEL = 30.0  # °C; a heated bed may pass its season's ceiling, but hardly this
_LOST_HOURS_DOUBT = 1.5  # °C


class UnclearUnitError(Exception):
    """The whole column may be in °F."""


@dataclass(kw_only=True)
class Network:
    days: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    past: int  # how many of the days may raise a question, or settle a station's unit
    limits: Limits
    unit: str | None  # that the values were converted from; None where °C is only assumed
    told: bool  # whether the user gave that unit
    maxima: bool

    def check(
        self, values: np.ndarray, faults: np.ndarray, air: np.ndarray | None, doubts: np.ndarray | None
    ) -> None:
        """Empties or converts `values`, marks `faults` and fills in each day's doubt, in place."""
        stated, lift = "F" if self.unit == "F" else "C", ABOVE_THE_MEAN * self.maxima
        past = values[: self.past]
        warm = too_warm(past, self.days, self.lat, lift=lift, latest=False) == 1
        self._require_unit(past, lift, latest=False)
        unlike = unlike_the_others(past, on_sphere(self.lon, self.lat), stated)
        converted = unlike & (warm | (stated == "F"))
        no_air = np.full(len(values), np.nan, np.float32)
        ceilings, season = yearly_ceiling(self.lat).T, day_of_year(self.days) - 1
        for station, own in each_station(values, faults, air, doubts):
            lost = (faults[:, station] > 0) & (faults[:, station] != Fault.UNCOVERED)
            if self.unit is None and (warm | unlike)[station] and not converted[station]:
                hot = own > np.maximum(warmest(self.days, self.lat[station]), MILD) + lift
                faults[hot, station], own[hot] = Fault.OTHER_UNIT, np.nan
            top, other = ceilings[station, season] + lift, other_unit(own, stated)
            first = (other if converted[station] else own)[~np.isnan(own)][:_FIRST_DAYS]
            start = float(np.median(first)) if len(first) > 2 else np.nan
            daily = Daily(
                *map(np.ascontiguousarray, (own, other, no_air if air is None else air[:, station], top))
            )
            own[:], found, doubt = judge(daily, self.limits, start, bool(converted[station]))
            faults[:, station] += found
            if doubts is not None:
                doubts[:, station] = np.maximum(doubt, lost * _LOST_HOURS_DOUBT)
        self._require_unit(past, lift, latest=True)

    def _require_unit(self, past: np.ndarray, lift: float, *, latest: bool) -> None:
        """By the first days as they were read, or by the latest as they were checked."""
        most = (HOTTEST if self.unit else ANYWHERE) + lift
        over, known = np.sum(
            [[(past[:, at] > most).sum(), np.isfinite(past[:, at]).sum()] for at in strips(past)], axis=0
        )
        hot = over > max(3, 0.02 * known)
        warm = too_warm(
            past, self.days, self.lat, lift=lift, latest=latest, least=_DESPITE_A_LABEL if self.unit else MILD
        )
        doubted = self.unit is None or (self.unit == "C" and not self.told and not np.isnan(self.lat).any())
        if (hot and (latest or mostly(warm))) or (doubted and mostly(warm)):
            raise UnclearUnitError
