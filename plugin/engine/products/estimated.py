"""An estimate that was made earlier, as the input of a forecast."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...common.quantities import Quantity
from ..core.history import History, Source
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.window import Window
from ..models.estimator import load_estimator
from ..read.inputs import Inputs
from .derived import Unmeasured, through_gaps

FROM_ESTIMATE = "from an estimate"


class Estimated(Unmeasured):
    """`depth` is the user's word, which serves where the estimate has lost its own."""

    def __init__(self, like: Source, inputs: Inputs, depth: float | None) -> None:
        super().__init__(like, FROM_ESTIMATE)
        self._inputs = inputs
        told = None if depth is None else (depth, depth)
        self._depth = like.quantity(like.first_day).depth or inputs.estimate_depth() or told

    def quantity(self, issue: np.datetime64) -> Quantity:
        return replace(self.like.quantity(issue), depth=self._depth)

    def levels(self, *, quiet: bool = True) -> dict[float, Source]:
        return {}

    def _usual_error(self) -> float:
        self._inputs.log.note(
            "Where the estimate has lost its expected error, the bundled estimator's usual one stands in."
        )
        return load_estimator(None, None).card.scores["rmse"]

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        history = self.like.load(days, issue, window, log, air=air)
        stated = self._inputs.estimate_errors(days, window)

        def slabs() -> Iterator[np.ndarray]:
            before = np.nan
            for soil, given in zip(history.soil.slabs(), stated.slabs(), strict=True):
                lost = np.isfinite(soil) & ~(given > 0)
                error = through_gaps(
                    soil, np.where(lost, self._usual_error(), given) if lost.any() else given
                )
                error = np.where(np.isnan(error), before, error)
                before = error[-1]
                yield error

        return replace(history, error=Cube(self.scratch, window, slabs()))
