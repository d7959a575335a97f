"""Two sensors at one station and depth are never averaged: while the first one runs, it counts."""

from collections import defaultdict

import numpy as np
import pandas as pd

from .cells import is_missing_code
from .repeats import SHARED_DAYS

_DAY = np.timedelta64(1, "D")


def _amid(times: np.ndarray, earlier: np.ndarray, *, same_name: bool) -> np.ndarray:
    """Files with one name for it repeat or continue a series, unless their readings interleave."""
    after = earlier[np.searchsorted(earlier, times).clip(max=len(earlier) - 1)]
    before = earlier[(np.searchsorted(earlier, times, "right") - 1).clip(0)]
    amid = (before <= times) & (times <= after) & (after - before <= _DAY)
    between = amid & (before != after) & (before.astype("datetime64[D]") == after.astype("datetime64[D]"))
    return amid & (not same_name or len(np.unique(times[between].astype("datetime64[D]"))) > SHARED_DAYS)


class Turns:
    def __init__(self) -> None:
        self._earlier: dict[int, list[tuple[str, np.ndarray]]] = defaultdict(list)
        self._latest: dict[int, np.datetime64] = {}

    def taken(self, name: str, stations: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """A column's rows for which an earlier table has another sensor's readings."""
        taken = np.zeros(len(values), bool)
        (read,) = np.nonzero(np.isfinite(values) & ~is_missing_code(values) & ~np.isnat(times))
        for station, at in pd.Series(read).groupby(stations[read]).indices.items():
            rows, ordered = read[at], np.sort(times[read[at]])
            latest = self._latest.get(station, ordered[0])
            for other, earlier in self._earlier[station] if ordered[0] <= latest else ():
                if earlier[0] <= ordered[-1] and ordered[0] <= earlier[-1]:
                    taken[rows] |= _amid(times[rows], earlier, same_name=other == name)
            self._earlier[station].append((name, ordered))
            self._latest[station] = max(latest, ordered[-1])
        return taken
