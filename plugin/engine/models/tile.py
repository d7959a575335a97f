"""What a model is given and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from ...common.card import Card
from ...common.limits import USUAL_LEADS
from ..core.guidance import Ahead, rehearsed_from
from ..core.parallel import Shared
from ..core.window import Window
from .mixture import Mixture

_FEWEST_CASES = 30
_LASTING = 0.97  # the correlation of an estimate's error with that of the day before


@dataclass(frozen=True, kw_only=True)
class Tile:
    days: np.ndarray
    soil: np.ndarray  # (day, row, column) over the core and its halo
    air: np.ndarray | None
    latitude: np.ndarray  # NaN where unknown
    core: Window
    wanted: np.ndarray  # the cells of the core to forecast
    blocks: "Tile | None" = None  # the same ground and its surroundings in blocks of about 1°
    in_blocks: np.ndarray | None = None  # (site, 2): each site's row and column in the blocks' core
    shared: Shared | None = None  # of blocks that serve several tiles: what has been made of them
    weather: dict[str, np.ndarray] = field(default_factory=dict)  # further drivers, as `air`
    levels: dict[float, np.ndarray] = field(default_factory=dict)  # other depths, by cm below that of `soil`
    guidance: Ahead | None = None
    leads: int = USUAL_LEADS  # that are wanted; a model may give more

    def during(self, first: np.datetime64, last: np.datetime64) -> "Tile":
        keep = slice(np.searchsorted(self.days, first), np.searchsorted(self.days, last, side="right"))
        if guidance := self.guidance:
            ends = np.searchsorted(guidance.days, [max(first, self.days[0], rehearsed_from(last)), last + 1])
            guidance = guidance.part(days=slice(*ends))
        return replace(
            self,
            days=self.days[keep],
            soil=self.soil[keep],
            air=None if self.air is None else self.air[keep],
            blocks=self.blocks and self.blocks.during(first, last),
            weather={name: values[keep] for name, values in self.weather.items()},
            levels={cm: values[keep] for cm, values in self.levels.items()},
            guidance=guidance,
        )

    def pick(self, values: np.ndarray) -> np.ndarray:
        """(..., row, column) over the tile → (..., site) for the wanted cells."""
        return values[(..., *self.core.slices)][..., self.wanted]


class Prediction(NamedTuple):
    """Arrays over (site, issue date, lead)."""

    forecast: np.ndarray
    mixture: Mixture
    from_card: np.ndarray  # where the site's own history was too short to measure the error
    record: np.ndarray  # (site, lead, Record's fields), up to the last issue date

    @property
    def error(self) -> np.ndarray:
        return self.mixture.error

    def up_to(self, leads: int) -> "Prediction":
        mixture = Mixture(*(values[:, :, :leads] for values in self.mixture))
        return Prediction(
            self.forecast[..., :leads], mixture, self.from_card[..., :leads], self.record[:, :leads]
        )

    def at(self, sites: np.ndarray) -> "Prediction":
        mixture = Mixture(*(values[sites] for values in self.mixture))
        return Prediction(self.forecast[sites], mixture, self.from_card[sites], self.record[sites])

    def only(self, usable: np.ndarray) -> "Prediction":
        """NaN where a site and issue date is not `usable`."""
        blank = np.where(usable, np.float32(0), np.float32(np.nan))[..., None]
        mixture = self.mixture._replace(width=self.mixture.width + blank[..., None])
        return Prediction(self.forecast + blank, mixture, self.from_card & usable[..., None], self.record)

    def take(self, other: "Prediction", where: np.ndarray) -> None:
        """Its forecasts `where` a site and issue date is marked."""
        mine, theirs = ((each.forecast, each.from_card, *each.mixture) for each in (self, other))
        for whole, values in zip(mine, theirs, strict=True):
            whole[where] = values[where]
        self.record[where[:, -1]] = other.record[where[:, -1]]

    def shifted(self, offset: np.ndarray, scatter: np.ndarray) -> "Prediction":
        """To match probes. Both are over (site, issue date)."""
        return self._replace(
            forecast=self.forecast + offset[..., None], mixture=self.mixture.widened(scatter[..., None])
        )

    def inheriting(self, error: np.ndarray) -> "Prediction":
        """An `error` of the history itself, over (site, issue date). It lasts, so it ties the days."""
        found = self._replace(mixture=self.mixture.widened(error[..., None]), record=self.record.copy())
        shared = np.nan_to_num(error[:, -1:] / found.error[:, -1]) ** 2
        record = Record(*np.moveaxis(found.record, -1, 0))
        record.memory[:] += shared * np.maximum(_LASTING - record.memory, 0)
        record.rebound[:] *= 1 - shared
        return found

    @classmethod
    def joined(cls, pieces: Sequence["Prediction"], axis: int = 0) -> "Prediction":
        """Along sites, or along issue dates with the last one's record."""
        forecasts, mixtures, from_card, records = zip(*pieces, strict=True)
        mixture = Mixture(*(np.concatenate(values, axis) for values in zip(*mixtures, strict=True)))
        record = records[-1] if axis else np.concatenate(records)
        return cls(np.concatenate(forecasts, axis), mixture, np.concatenate(from_card, axis), record)


class Record(NamedTuple):
    """How a site's past forecasts did over the last year."""

    cases: np.ndarray
    squared: np.ndarray  # sum of squared errors
    persistence_squared: np.ndarray
    memory: np.ndarray  # correlation of an error with the same forecast's error a day earlier
    rebound: np.ndarray  # with its error two days earlier, beyond what the day between explains
    guided: np.ndarray  # how many of the cases had guidance

    @staticmethod
    def preferring(guided: np.ndarray, unguided: np.ndarray) -> np.ndarray:
        """Of two records over (site, lead, field), the guided one where it has cases enough."""
        guided[..., -1] = guided[..., 0]
        return np.where(guided[..., :1] >= _FEWEST_CASES, guided, unguided)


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
