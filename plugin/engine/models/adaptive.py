"""The default model: one network for any site, a second for its surroundings, and local calibration."""

from dataclasses import dataclass

import numpy as np

from ...common.card import Card
from ..decompose.ensemble import Decomposition
from .calibration import Calibration
from .components import squash, trailing_components
from .features import COUNT, site_features
from .graph import Network
from .guided import guidance_inputs
from .series import Series
from .surroundings import block_shifts, shifts_at
from .tile import Prediction, Tile
from .uncertainty import days_to_forecast, with_error

ARCHITECTURE = "adaptive"
_BATCH_ROWS = 20_000


def mode_count(card: Card) -> int:
    return 2 * (card.settings["imfs"] + 1) + 1


def mode_inputs(soil: Series, sites: np.ndarray, days: np.ndarray, card: Card) -> np.ndarray:
    """Each past-only EEMD component's value and slope today, then a one to say that they are there."""
    if not card.decomposition:
        return np.zeros((len(sites), mode_count(card)), np.float32)
    parts = trailing_components(soil.filled, sites, days, Decomposition(**card.decomposition), card.window, 2)
    parts /= soil.scale[sites, days, None, None]
    present = np.ones((len(sites), 1), np.float32)
    return np.hstack([squash(parts[..., 1]), squash(parts[..., 1] - parts[..., 0]), present])


@dataclass
class Adaptive:
    card: Card
    network: Network
    halo: int = 0
    years: int = 6

    @property
    def reach(self) -> int:
        return self.card.settings["reach"]

    @property
    def device(self) -> str:
        return self.network.device

    def predict(self, tile: Tile, issues: np.ndarray) -> Prediction:
        soil, latitude = tile.pick(tile.soil), tile.pick(tile.latitude)
        air = None if tile.air is None else tile.pick(tile.air)
        around = block_shifts(self.network, tile.blocks) if tile.blocks and self.reach else None
        step, pieces = max(1, _BATCH_ROWS // len(tile.days)), []
        for first in range(0, len(latitude), step):
            sites = slice(first, first + step)
            series = Series.of(soil[:, sites])
            shift = np.zeros((*series.filled.shape, self.card.leads), np.float32)
            if around and tile.in_blocks is not None:
                shift = shifts_at(*around, *tile.in_blocks[:, sites])
            weather = None if air is None else Series.of(air[:, sites])
            pieces.append(self._predict(tile, sites, series, weather, latitude[sites], shift, issues))
        return Prediction(*(np.concatenate(values) for values in zip(*pieces, strict=True)))

    def _local(self, rows: np.ndarray, modes: np.ndarray | None = None) -> list[np.ndarray]:
        flat = rows.reshape(-1, COUNT)
        modes = np.zeros((len(flat), mode_count(self.card)), np.float32) if modes is None else modes
        outputs = self.network.run(["change", "spread"], site=flat, modes=modes)
        return [values.reshape(*rows.shape[:2], -1) for values in outputs]

    def _predict(
        self,
        tile: Tile,
        sites: slice,
        soil: Series,
        air: Series | None,
        latitude: np.ndarray,
        shift: np.ndarray,
        issues: np.ndarray,
    ) -> Prediction:
        def celsius(change: np.ndarray, days: np.ndarray) -> np.ndarray:
            return soil.filled[:, days, None] + soil.scale[:, days, None] * change

        features = site_features(soil, air, tile.days, latitude)
        # The network also works without EEMD, which every past day could not afford.
        change, spread = self._local(features.rows)
        days, past = days_to_forecast(tile.days, issues, 1)
        calibration = Calibration(soil, features, change, shift, spread, tile.days, days[0])
        guess = spread[:, days] * soil.scale[:, days, None]

        def measure(rehearsed: np.ndarray) -> Prediction:
            return with_error(
                soil, rehearsed, guess, days, past, issues, 1, self.card.settings["error_factor"]
            )

        _, error, from_card, record = measure(celsius(calibration.apply(change[:, days], days), days))
        today = features.rows[:, issues]
        pairs = np.repeat(np.arange(len(today)), len(issues)), np.tile(issues, len(today))
        forecast = celsius(
            calibration.apply(self._local(today, mode_inputs(soil, *pairs, self.card))[0], issues), issues
        )
        if tile.guidance is not None:
            ahead = tile.guidance.ahead[sites]
            inputs = guidance_inputs(
                ahead.reshape(-1, self.card.leads), soil, air, *pairs, tile.guidance.observed
            )
            outputs = self.network.run(
                ["guided_change", "guided_spread"], guided=np.hstack([today.reshape(-1, COUNT), inputs])
            )
            guided, narrower = (values.reshape(forecast.shape) for values in outputs)
            forecast = np.where(np.isnan(ahead), forecast, celsius(guided, issues))
            # There is no past guidance to rehearse on. The guided network is taken to misjudge its error
            # here by as much as the unguided one does on its own, without surroundings or calibration.
            alone = measure(celsius(change[:, days], days)).error
            error = np.where(np.isnan(ahead), error, alone * narrower / spread[:, issues])
        return Prediction(forecast, error, from_card, record)
