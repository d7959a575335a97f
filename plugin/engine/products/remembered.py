"""An input whose depths are forecast one after another, and each read only once."""

from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from ..core.history import History, Source
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.window import Window
from .derived import Unmeasured


@dataclass
class Memory:
    """What was loaded, in scratch files. A depth's forecast reads the weather and all other depths too."""

    log: Log  # the job's, for its words and units
    soil: dict[Any, tuple[History, Log]] = field(default_factory=dict)
    air: dict[Any, Cube | None] = field(default_factory=dict)
    weather: dict[Any, dict[str, Cube]] = field(default_factory=dict)

    def over(self, source: Source) -> Source:
        """Soil that is worked out keeps its own history."""
        return source if isinstance(source, Unmeasured) else cast("Source", _Remembered(source, self))

    def clear(self) -> None:
        for kept in (self.soil, self.air, self.weather):
            kept.clear()


class _Remembered:
    def __init__(self, source: Source, memory: Memory) -> None:
        self._source, self._memory = source, memory

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        memory, when = self._memory, (days[0], days[-1], issue, window)
        key, lacks_air = (self._source.quantity(issue), *when), air and when not in memory.air
        if lacks_air or key not in memory.soil:
            own = replace(log.muted(), naming=memory.log.naming, display=memory.log.display)
            memory.soil[key] = self._source.load(days, issue, window, own, air=lacks_air), own
        history, said = memory.soil[key]
        log.take(said)  # a depth is first read for another's sake, when nobody listens
        if lacks_air:
            memory.air[when] = history.air
        return replace(history, air=memory.air[when] if air else None, weather={}, levels={})

    def weather(self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log) -> dict[str, Cube]:
        if (when := (days[0], days[-1], issue, window)) not in self._memory.weather:
            self._memory.weather[when] = self._source.weather(days, issue, window, log)
        return self._memory.weather[when]

    def levels(self, *, quiet: bool = True) -> dict[float, Source]:
        return {cm: self._memory.over(level) for cm, level in self._source.levels(quiet=quiet).items()}
