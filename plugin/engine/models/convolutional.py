"""Conv2D, Conv3D and ConvLSTM (Yu, Hao and Li 2021), with or without past-only EEMD."""

from dataclasses import dataclass

import numpy as np

from ...common.card import CALIBRATED, Card
from .calibration import Calibration, Guess
from .components import squash, trailing_components
from .features import site_features
from .graph import Graph
from .leaning import kept_share
from .series import Series
from .tile import Prediction, Tile
from .uncertainty import Rehearsal

ARCHITECTURES = ("conv2d", "conv3d", "convlstm")
PAST_EVERY = 5  # days between the past forecasts that measure the error; each needs its own EEMD
CALIBRATED_EVERY = 6  # the same, over the one to two years that the calibration learns from
# Calibration starts half way between persistence and the network, which may be far from where it learned.
_TRUST = 0.5
_BATCH_ROWS = 20_000


def network_inputs(series: Series, days: np.ndarray, card: Card) -> tuple[np.ndarray, np.ndarray]:
    """Recent days (day, channel, step, site) as scaled departures from today, and which sites are known.

    Training calls this too, so that the two cannot drift apart.
    """
    steps, known = card.settings["days"], series.ready(days).T
    which, sites = np.nonzero(known)
    today = days[which]
    if card.decomposition:
        values = trailing_components(series.filled, sites, today, card, steps)
    else:
        recent = series.filled[sites[:, None], np.maximum(today[:, None] + np.arange(1 - steps, 1), 0)]
        values = (recent - recent[:, -1:])[:, None]
    inputs = np.zeros((len(days), values.shape[1], steps, len(series.filled)), np.float32)
    inputs[which, :, :, sites] = squash(values / series.scale[sites, today, None, None])
    return inputs, known.astype(np.float32)


@dataclass
class Convolutional:
    card: Card
    graph: Graph
    reach: int = 0
    years: int = 2

    @property
    def halo(self) -> int:
        return self.card.settings["halo"]

    @property
    def device(self) -> str:
        return self.graph.device

    def predict(self, tile: Tile, issues: np.ndarray) -> Prediction:
        series = Series.of(tile.pick(tile.soil))
        if self.card.settings.get(CALIBRATED):
            return self._calibrated(tile, series, issues)
        rehearsal = Rehearsal(series, tile.days, issues, PAST_EVERY)
        return self._with_error(series, rehearsal, self._changes(tile, rehearsal.days))

    def _changes(self, tile: Tile, days: np.ndarray) -> np.ndarray:
        """What the network says, scaled, over (site, day, lead)."""
        around, shape = Series.of(tile.soil), tile.soil.shape[1:]
        change = np.empty((tile.wanted.sum(), len(days), self.card.leads), np.float32)
        for i in range(len(days)):
            recent, known = network_inputs(around, days[i : i + 1], self.card)
            feed = {"recent": recent.reshape(*recent.shape[:3], *shape), "known": known.reshape(1, 1, *shape)}
            change[:, i] = tile.pick(self.graph.run(["change"], **feed)[0][0]).T
        return change

    def _with_error(self, series: Series, rehearsal: Rehearsal, change: np.ndarray) -> Prediction:
        last, scale = series.filled[:, rehearsal.days, None], series.scale[:, rehearsal.days, None]
        spread = np.repeat(scale, self.card.leads, 2)
        return rehearsal.with_error(last + scale * change, spread, self.card.settings["error_factor"])

    def _calibrated(self, tile: Tile, series: Series, issues: np.ndarray) -> Prediction:
        """Each year's issues learn from the 1 January before theirs, in a backtest as in a forecast."""
        years, latitude = tile.days.astype("datetime64[Y]"), tile.pick(tile.latitude)
        taught = (tile.days.astype(int) % CALIBRATED_EVERY == 0) & (years >= years[issues[0]] - 1)
        days = np.union1d(np.flatnonzero(taught[: issues[-1]]), issues)
        said, step, batches = _TRUST * self._changes(tile, days), max(1, _BATCH_ROWS // len(years)), []
        for first in range(0, len(latitude), step):
            sites = slice(first, first + step)
            soil, each = Series(*(values[sites] for values in series)), []
            features = site_features(soil, None, tile.days, latitude[sites], self.card.leads)
            change = np.full_like(features.to_normal, np.nan)
            change[:, days] = said[sites]
            spread = np.full_like(change, self.card.settings["error_factor"])
            for year in np.unique(years[issues]):
                rehearsal = Rehearsal(soil, tile.days, issues[years[issues] == year], CALIBRATED_EVERY)
                past = np.where((taught & (years >= year - 1))[:, None], change, np.nan)
                guess, at = Guess(past, np.zeros_like(change), spread, CALIBRATED_EVERY), rehearsal.days
                calibration = Calibration.fit(soil, features, guess, tile.days, at[0])
                kept = kept_share(soil, latitude[sites], at, self.card.leads)
                each.append(self._with_error(soil, rehearsal, kept * calibration.apply(change[:, at], at)))
            batches.append(Prediction.joined(each, axis=1))
        return Prediction.joined(batches)
