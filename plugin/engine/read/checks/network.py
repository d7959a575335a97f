"""The checks of one temperature at all of an input's stations. Arrays are (day, station)."""

from dataclasses import dataclass

import numpy as np

from ...core.faults import Fault
from ...core.sphere import on_sphere
from .climate import ANYWHERE, ceiling
from .fahrenheit import ABOVE_THE_MEAN, HOTTEST, mostly, other_unit, too_warm, unlike_the_others
from .series import Daily, Limits, judge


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
    maxima: bool

    def check(self, values: np.ndarray, faults: np.ndarray, air: np.ndarray | None) -> np.ndarray:
        """Empties or converts `values` and marks `faults`, in place. Gives each day's doubt."""
        stated, lift = "F" if self.unit == "F" else "C", ABOVE_THE_MEAN * self.maxima
        past = values[: self.past]
        warm = too_warm(past, self.days, self.lat, lift=lift, latest=False)
        if mostly(warm) and (self.unit is None or self._often_above(past, HOTTEST + lift)):
            raise UnclearUnitError
        suspects = warm == 1 if stated == "C" else ~np.isnan(warm)
        converted = unlike_the_others(past, suspects, on_sphere(self.lon, self.lat), stated)
        doubts, no_air = np.zeros_like(values), np.full(len(values), np.nan, np.float32)
        for station, own in enumerate(values.T):
            top = ceiling(self.lat[[station]], self.days)[:, 0] + lift
            if self.unit is None and warm[station] == 1 and not converted[station]:
                faults[own > top, station], own[own > top] = Fault.OTHER_UNIT, np.nan
            arrays = (own, other_unit(own, stated), no_air if air is None else air[:, station], top)
            daily = Daily(*map(np.ascontiguousarray, arrays))
            own[:], found, doubts[:, station] = judge(daily, self.limits, bool(converted[station]))
            faults[:, station] += found
        if self._often_above(past, (HOTTEST if self.unit else ANYWHERE) + lift) or (
            self.unit is None and mostly(too_warm(past, self.days, self.lat, lift=lift, latest=True))
        ):
            raise UnclearUnitError
        return doubts

    @staticmethod
    def _often_above(values: np.ndarray, level: float) -> bool:
        return bool((values > level).sum() > max(3, 0.02 * np.isfinite(values).sum()))
