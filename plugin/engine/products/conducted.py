"""A depth that is not measured, from those that are."""

from collections.abc import Hashable

import numpy as np

from ...common.errors import InputError
from ..core.history import History, Source
from ..core.progress import Log
from ..core.window import Window
from ..models.conduction import conduct
from .derived import Derived, sound

FROM_DEPTHS = "derived from other depths"
_DAY_WAVE, _DAY_WAVE_CM = 2.5, 12  # °C at the surface, and the depth over which it fades


class Conducted(Derived):
    def __init__(
        self,
        like: Source,
        others: dict[float, Source],
        depth: float,
        readings: Source | None,
        threads: int | None,
    ) -> None:
        super().__init__(like, depth, readings, threads)
        self.others, self.tags = dict(sorted(others.items())), (FROM_DEPTHS,)
        self.first_day = min(level.first_day for level in others.values())

    def regime(self, issue: np.datetime64) -> Hashable:
        return tuple(level.regime(issue) for level in self.others.values())

    def _inputs(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log
    ) -> dict[float, tuple[History, float]]:
        """Each level, with how far its value may lie from the day's mean."""
        found = {}
        for number, (depth, level) in enumerate(self.others.items()):
            try:
                history = level.load(days, issue, window, log.share(number, len(self.others)))
            except InputError as error:
                if depth == min(self.others, key=lambda each: abs(each - self.depth)):
                    raise
                log.note(f"The soil at {depth:g} cm was left out. {error.args[0]}")
                continue
            found[depth] = (
                history,
                level.quantity(issue).hour is not None and _DAY_WAVE * np.exp(-depth / _DAY_WAVE_CM),
            )
        return found

    def _derive(
        self, inputs: dict[float, tuple[History, float]], days: np.ndarray, piece: Window, sites: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        levels = np.stack([sound(history, piece)[:, sites] for history, _ in inputs.values()])
        values, error = conduct(levels, list(inputs), self.depth, days, self._latitude(piece)[sites])
        # The nearest level with a reading passes on what is doubtful about it.
        doubt = np.zeros_like(error)
        for i in np.argsort([-abs(depth - self.depth) for depth in inputs]):
            history, of_the_hour = list(inputs.values())[i]
            own = np.zeros_like(error)
            if history.checks:
                own = history.checks.doubts[:, piece.within(history.soil.window).slices[0], 0][:, sites]
            doubt = np.where(np.isfinite(levels[i]), np.hypot(own, of_the_hour), doubt)
        return values, np.hypot(error, doubt)
