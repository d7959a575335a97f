"""Persistence and climatology, as models like any other."""

from dataclasses import dataclass

import numpy as np

from ...common.card import Card
from ...common.limits import MAX_DAYS
from .seasons import fit_seasons, harmonics
from .series import SCALE_FLOOR, Series
from .tile import Prediction, Tile
from .uncertainty import Rehearsal


@dataclass
class Persistence:
    card: Card
    halo: int = 0
    reach: int = 0
    years: int = 2
    device: str = "CPU"

    def predict(self, tile: Tile, issues: np.ndarray) -> Prediction:
        series = Series.of(tile.pick(tile.soil))
        rehearsal = Rehearsal(series, tile.days, issues)
        forecast, spread = (v.astype(np.float32) for v in self._guess(series, tile, rehearsal.days))
        return rehearsal.with_error(forecast, spread, self.card.settings["error_factor"])

    def _guess(self, series: Series, tile: Tile, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ahead = series.age[:, days, None] + np.arange(1, tile.leads + 1, dtype=np.int32)
        spread = series.scale[:, days, None] * np.sqrt(ahead, dtype=np.float32)
        return np.broadcast_to(series.filled[:, days, None], spread.shape), spread


@dataclass
class Climatology(Persistence):
    years: int = MAX_DAYS // 365

    def _guess(self, series: Series, tile: Tile, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fits, departure = fit_seasons(series.observed, tile.days, days)
        valid = tile.days[days, None] + np.arange(1, tile.leads + 1)
        forecast = np.einsum("sdk,dlk->sdl", fits, harmonics(valid))
        return forecast, np.broadcast_to(np.maximum(departure, SCALE_FLOOR)[..., None], forecast.shape)
