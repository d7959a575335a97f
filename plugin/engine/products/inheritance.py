"""What a history passes on to any model's forecasts: doubt in its last reading, its own error, a pull."""

from typing import NamedTuple

import numpy as np

from ..core.history import History
from ..core.scratch import Cube
from ..core.window import Area
from ..models.pull import FADING
from ..models.tile import Prediction

_DOUBT_LEFT = 0.9  # after each day ahead


class Inheritance(NamedTuple):
    """Over (site, issue date), where the history has them."""

    doubts: np.ndarray | None
    error: np.ndarray | None
    pull: list[np.ndarray]  # as in `Pull`

    @classmethod
    def of(cls, history: History, sites: Area, issues: np.ndarray) -> "Inheritance":
        at, doubts = np.searchsorted(history.days, issues), None

        def read(cube: Cube) -> np.ndarray:
            return np.nan_to_num(cube.read(sites.window)[at][:, sites.inside].T)

        if history.checks:
            cells = sites.window.within(history.soil.window).slices
            doubts = history.checks.doubts[(at, *cells)][:, sites.inside].T
        error = read(history.error) if history.error else None
        return cls(doubts, error, [*map(read, history.pull or ())])

    def latest(self, values: np.ndarray) -> np.ndarray:
        if self.doubts is not None:
            values = np.where(np.isinf(self.doubts), np.float32(np.nan), values)
        return values + self.pull[0] + self.pull[1] if self.pull else values

    def added(self, found: Prediction) -> Prediction:
        """A start that may be wrong widens the error, and one known to be wrong gives no forecast."""
        leads = np.arange(1, found.forecast.shape[2] + 1, dtype=np.float32)
        if self.doubts is not None:
            doubts = np.where(self.doubts > 0, self.doubts, 0)[..., None] * _DOUBT_LEFT ** (leads - 1)
            found = found._replace(mixture=found.mixture.widened(doubts)).only(~np.isinf(self.doubts))
        if self.error is not None:
            found = found.inheriting(self.error)
        if self.pull:
            (lasting, fading, growth), left = (values[..., None] for values in self.pull), FADING**leads
            wider = found.mixture.widened(growth * np.sqrt(1 - left**2))
            found = found._replace(forecast=found.forecast + lasting + fading * left, mixture=wider)
        return found
