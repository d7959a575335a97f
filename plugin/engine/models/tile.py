"""What a model is given and what it gives back."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from ...common.card import Card
from ..core.guidance import Ahead, rehearsed_from
from ..core.window import Window


@dataclass(frozen=True, kw_only=True)
class Tile:
    days: np.ndarray
    soil: np.ndarray  # (day, row, column) over the core and its halo
    air: np.ndarray | None
    latitude: np.ndarray
    core: Window
    wanted: np.ndarray  # the cells of the core to forecast
    blocks: "Tile | None" = None  # the same ground and its surroundings in blocks of about 1°
    in_blocks: np.ndarray | None = None  # (2, site): each site's row and column in the blocks' core
    guidance: Ahead | None = None

    def during(self, first: np.datetime64, last: np.datetime64) -> "Tile":
        keep = slice(np.searchsorted(self.days, first), np.searchsorted(self.days, last, side="right"))
        air = None if self.air is None else self.air[keep]
        blocks = self.blocks and self.blocks.during(first, last)
        if guidance := self.guidance:
            ends = np.searchsorted(guidance.days, [max(first, rehearsed_from(last)), last + 1])
            guidance = guidance.part(days=slice(*ends))
        return replace(
            self, days=self.days[keep], soil=self.soil[keep], air=air, blocks=blocks, guidance=guidance
        )

    def pick(self, values: np.ndarray) -> np.ndarray:
        """(..., row, column) over the tile → (..., site) for the wanted cells."""
        return values[(..., *self.core.slices)][..., self.wanted]


class Prediction(NamedTuple):
    """Arrays over (site, issue date, lead)."""

    forecast: np.ndarray
    error: np.ndarray  # expected RMSE
    from_card: np.ndarray  # where the site's own history was too short to measure the error
    record: np.ndarray  # (site, lead, Record's fields), up to the last issue date


class Record(NamedTuple):
    """How a site's past forecasts did over the last year."""

    cases: np.ndarray
    squared: np.ndarray  # sum of squared errors
    persistence_squared: np.ndarray
    memory: np.ndarray  # correlation of an error with the same forecast's error a day earlier


RECORD_FIELDS = len(Record._fields)


class Model(Protocol):
    card: Card
    years: int  # whole calendar years of history that it reads before the issue date's

    @property
    def halo(self) -> int:
        """Cells beyond its own that bear on a cell's forecast."""

    @property
    def reach(self) -> int:
        """The same, in blocks of about 1°."""

    @property
    def device(self) -> str: ...

    def predict(self, tile: Tile, issues: np.ndarray) -> Prediction:
        """Forecast from each day index in `issues`, using for each only the days up to it."""
