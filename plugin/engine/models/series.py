"""Each site's series as it looked on each day. No value here depends on a later day."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..core.parallel import checkpoint

WARM_UP_DAYS = 10  # readings before a past forecast says anything about the error
SCALE_FLOOR = 0.05  # °C; frozen soil can read exactly 0.0 for months


class Series(NamedTuple):
    """Arrays over (site, day)."""

    observed: np.ndarray  # NaN in gaps
    filled: np.ndarray  # gaps hold the last reading; days before the first reading hold that one
    scale: np.ndarray  # the usual size of a daily change lately
    age: np.ndarray  # days since the last reading
    readings: np.ndarray  # so far

    @classmethod
    def of(cls, values: np.ndarray) -> "Series":
        """From (day, site) or (day, row, column)."""
        checkpoint()
        observed = np.ascontiguousarray(values.reshape(len(values), values[0].size).T, np.float32)
        return cls(observed, *_follow(observed))

    def ready(self, days: np.ndarray | slice = slice(None)) -> np.ndarray:
        return (self.age[:, days] == 0) & (self.readings[:, days] >= WARM_UP_DAYS)

    def ahead(self, days: np.ndarray, leads: int) -> np.ndarray:
        """What came 1 to `leads` days after each of `days`, as (site, day, lead); NaN past the end."""
        padded = np.pad(self.observed, ((0, 0), (0, leads)), constant_values=np.nan)
        return padded[:, days[:, None] + np.arange(1, leads + 1)]


@njit(cache=True, nogil=True)
def _follow(observed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    filled, scale = np.zeros_like(observed), np.empty_like(observed)
    age, count = np.empty(observed.shape, np.int32), np.empty(observed.shape, np.int32)
    fast_decay, slow_decay = 0.5 ** (1 / 15), 0.5 ** (1 / 120)
    for site in range(len(observed)):
        last, since, seen = 0.0, 9999, 0
        fast = slow = 0.0
        fast_weight = slow_weight = 1e-9
        for day in range(observed.shape[1]):
            value = observed[site, day]
            since += 1
            if not np.isnan(value):
                if seen == 0:
                    filled[site, :day] = value
                elif since == 1:
                    square = (value - last) ** 2
                    fast, fast_weight = fast * fast_decay + square, fast_weight * fast_decay + 1
                    slow, slow_weight = slow * slow_decay + square, slow_weight * slow_decay + 1
                last, since, seen = value, 0, seen + 1
            filled[site, day], age[site, day], count[site, day] = last, since, seen
            scale[site, day] = np.sqrt(0.7 * fast / fast_weight + 0.3 * slow / slow_weight + SCALE_FLOOR**2)
    return filled, scale, age, count
