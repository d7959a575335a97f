"""Conv2D, Conv3D and ConvLSTM (Yu, Hao and Li 2021), with or without past-only EEMD."""

from dataclasses import dataclass

import numpy as np

from ...common.card import Card
from .components import squash, trailing_components
from .graph import Graph
from .series import Series
from .tile import Prediction, Tile
from .uncertainty import Rehearsal

ARCHITECTURES = ("conv2d", "conv3d", "convlstm")
PAST_EVERY = 5  # days between the past forecasts that measure the error; each needs its own EEMD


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
        around, series = Series.of(tile.soil), Series.of(tile.pick(tile.soil))
        rehearsal = Rehearsal(series, tile.days, issues, PAST_EVERY)
        days, shape = rehearsal.days, tile.soil.shape[1:]
        change = np.empty((len(series.filled), len(days), self.card.leads), np.float32)
        for i in range(len(days)):
            recent, known = network_inputs(around, days[i : i + 1], self.card)
            feed = {"recent": recent.reshape(*recent.shape[:3], *shape), "known": known.reshape(1, 1, *shape)}
            change[:, i] = tile.pick(self.graph.run(["change"], **feed)[0][0]).T
        scale = series.scale[:, days, None]
        forecast, spread = series.filled[:, days, None] + scale * change, np.repeat(scale, self.card.leads, 2)
        return rehearsal.with_error(forecast, spread, self.card.settings["error_factor"])
