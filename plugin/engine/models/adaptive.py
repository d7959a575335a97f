"""The default model: one network for any site, a second for its surroundings, and local calibration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...common.card import Card
from ..core.guidance import Ahead
from .calibration import Calibration, Guess
from .components import squash, trailing_components
from .features import FEATURE_COUNT, Features, site_features
from .graph import Graph
from .guided import guidance_inputs, without_offset
from .series import Series
from .surroundings import block_shifts, shifts_at
from .tile import Prediction, Tile
from .uncertainty import Rehearsal

ADAPTIVE = "adaptive"
_BATCH_ROWS = 20_000


def mode_count(card: Card) -> int:
    return 2 * (card.settings["imfs"] + 1) + 1


def mode_inputs(soil: Series, sites: np.ndarray, days: np.ndarray, card: Card) -> np.ndarray:
    """Each past-only EEMD component's value and slope today, then a one to say that they are there."""
    if not card.decomposition:
        return np.zeros((len(sites), mode_count(card)), np.float32)
    parts = trailing_components(soil.filled, sites, days, card, 2)
    parts /= soil.scale[sites, days, None, None]
    present = np.ones((len(sites), 1), np.float32)
    return np.hstack([squash(parts[..., 1]), squash(parts[..., 1] - parts[..., 0]), present])


class _Sites(NamedTuple):
    """A batch of a tile's sites."""

    soil: Series
    features: Features
    shift: np.ndarray
    air: Series | None
    guidance: Ahead | None


@dataclass
class Adaptive:
    card: Card
    graph: Graph
    halo: int = 0
    years: int = 6

    @property
    def reach(self) -> int:
        return self.card.settings["reach"]

    @property
    def device(self) -> str:
        return self.graph.device

    def predict(self, tile: Tile, issues: np.ndarray) -> Prediction:
        soil, latitude = tile.pick(tile.soil), tile.pick(tile.latitude)
        air = None if tile.air is None else tile.pick(tile.air)
        around = block_shifts(self.graph, tile.blocks) if tile.blocks and self.reach else None
        step, pieces = max(1, _BATCH_ROWS // len(tile.days)), []
        for first in range(0, len(latitude), step):
            sites = slice(first, first + step)
            series = Series.of(soil[:, sites])
            shift = np.zeros((*series.filled.shape, self.card.leads), np.float32)
            if around and tile.in_blocks is not None:
                shift = shifts_at(*around, *tile.in_blocks[:, sites])
            weather = None if air is None else Series.of(air[:, sites])
            features = site_features(series, weather, tile.days, latitude[sites])
            guidance = tile.guidance and tile.guidance.part(sites)
            pieces.append(
                self._predict(_Sites(series, features, shift, weather, guidance), tile.days, issues)
            )
        return Prediction(*(np.concatenate(values) for values in zip(*pieces, strict=True)))

    def _local(self, rows: np.ndarray, modes: np.ndarray | None = None) -> list[np.ndarray]:
        flat = rows.reshape(-1, FEATURE_COUNT)
        modes = np.zeros((len(flat), mode_count(self.card)), np.float32) if modes is None else modes
        outputs = self.graph.run(["change", "spread"], site=flat, modes=modes)
        return [values.reshape(*rows.shape[:2], -1) for values in outputs]

    def _predict(self, sites: _Sites, dates: np.ndarray, issues: np.ndarray) -> Prediction:
        soil, features, rehearsal = sites.soil, sites.features, Rehearsal(sites.soil, dates, issues)
        days = rehearsal.days

        def celsius(change: np.ndarray, days: np.ndarray) -> np.ndarray:
            return soil.filled[:, days, None] + soil.scale[:, days, None] * change

        # The network also works without EEMD, which every past day could not afford.
        change, spread = self._local(features.rows)
        calibration = Calibration.fit(soil, features, Guess(change, sites.shift, spread), dates, days[0])
        own_error, factor = spread[:, days] * soil.scale[:, days, None], self.card.settings["error_factor"]
        past = rehearsal.with_error(
            celsius(calibration.apply(change[:, days], days), days), own_error, factor
        )
        today = features.rows[:, issues]
        pairs = np.repeat(np.arange(len(today)), len(issues)), np.tile(issues, len(today))
        with_modes = self._local(today, mode_inputs(soil, *pairs, self.card))[0]
        found = past._replace(forecast=celsius(calibration.apply(with_modes, issues), issues))
        if sites.guidance is None:
            return found
        ahead, observed = without_offset(sites.guidance, sites.air, dates, issues), sites.guidance.observed
        inputs = guidance_inputs(ahead.reshape(-1, self.card.leads), soil, sites.air, pairs, observed)
        rows = np.hstack([today.reshape(-1, FEATURE_COUNT), inputs])
        outputs = self.graph.run(["guided_change", "guided_spread"], guided=rows)
        guided, narrower = (values.reshape(found.forecast.shape) for values in outputs)
        # There is no past guidance to rehearse on. The guided network is taken to misjudge its error
        # here by as much as the unguided one does on its own, without surroundings or calibration.
        alone = rehearsal.with_error(celsius(change[:, days], days), own_error, factor).error
        return found._replace(
            forecast=np.where(np.isnan(ahead), found.forecast, celsius(guided, issues)),
            error=np.where(np.isnan(ahead), found.error, alone * narrower / spread[:, issues]),
        )
