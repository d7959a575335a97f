"""The estimating network, and its training."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from ...common.card import Card
from ...jobs.shared import COVERS
from ..core.progress import Log
from ..models.estimator_memory import COLUMNS, CONDUCTED, HALF_LIVES, SLOW_COLUMNS, depth_columns, remember
from ..models.estimator_network import OUTPUTS
from .estimator_examples import Examples, Network
from .export import Signature, export
from .loop import Lesson, Schedule, fit, tensor, use_threads

_MEMBERS, _WIDTH, _TRAITS = 3, 48, 3
_BATCH, _CLIMATE_NOISE = 512, 0.7
SCHEDULE = Schedule(epochs=4, rate=4e-3, weight_decay=0.3)
# Few stations state their cover. So each cover starts as a stretch of all the stations, ranked from the
# coolest in sunshine to the warmest, and that counts as much as `_RANKS_WORTH` stations that state it.
_RANKS = {"bare": (0.7, 1.0), "grass": (0.1, 0.75), "crop": (0.05, 0.65), "forest": (0.0, 0.05)}
_RANKS_WORTH = 3
_MONTH_STEP = 3  # °C
_WITNESSES = 3  # one or two stations do not make a climate familiar
_MARGINS = {"day": 2.0, "year": 2, "sun": 3, "latitude": 5, "warmth": 5}
_MARGINS |= {"range": 0.3, "humidity": 0.3, "rain": 0.3}


class _Layer(nn.Module):
    """A linear layer for each member of the ensemble."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter((2 * torch.rand(_MEMBERS, inputs, outputs) - 1) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(_MEMBERS, 1, outputs))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x @ self.weight + self.bias


class EstimatingNetwork(nn.Module):
    """Air temperature as uniform soil would conduct it, and what small networks add to that.

    They also learn the few ways in which stations differ under the same weather. A station has its own
    measure of each such trait, and so has a cover.
    """

    steps: torch.Tensor
    centre: torch.Tensor
    scale: torch.Tensor
    covers: torch.Tensor

    def __init__(self, columns: np.ndarray, depth: np.ndarray) -> None:
        super().__init__()
        # Fading means are much alike, so each is taken less the next quicker one.
        steps, count = torch.eye(columns.shape[1]), len(HALF_LIVES)
        for column in range(len(CONDUCTED) * count):
            if column % count:
                steps[column - 1, column] = -1
        self.register_buffer("steps", steps)
        inputs = self._inputs(torch.from_numpy(columns), torch.from_numpy(depth))[0]
        self.register_buffer("centre", inputs.mean(0))
        self.register_buffer("scale", inputs.std(0).clamp(min=0.05))
        self.register_buffer("covers", torch.zeros(_TRAITS, len(COVERS)))
        self.layers = nn.Sequential(
            *(_Layer(inputs.shape[1], _WIDTH), nn.SiLU(), _Layer(_WIDTH, _WIDTH // 2), nn.SiLU()),
            _Layer(_WIDTH // 2, 2 + _TRAITS),
        )

    def _inputs(self, weather: torch.Tensor, depth: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        count = len(HALF_LIVES)
        # Term by term, since ONNX Runtime rounds the sum of a row by where the row lies in memory.
        terms = (
            weather[:, : len(CONDUCTED) * count].reshape(-1, len(CONDUCTED), count) * depth[:, None, :count]
        )
        conducted = reduce(torch.add, terms.unbind(2))
        air = conducted[:, :1]
        parts = [weather @ self.steps, conducted, air - weather[:, :1], depth[:, count:] + 0 * air]
        return torch.cat(parts, 1), air[:, 0]

    def members(self, weather: torch.Tensor, depth: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Each one's estimate, and their mean spread and effect of each trait."""
        inputs, air = self._inputs(weather, depth)
        inputs = (inputs - self.centre) / self.scale
        if self.training:  # what changes slowly would give the station away
            inputs[:, SLOW_COLUMNS] += _CLIMATE_NOISE * torch.randn_like(inputs[:, SLOW_COLUMNS])
        found = self.layers(inputs)
        mean = found.mean(0)
        return air + 3 * found[..., 0], 0.2 + nn.functional.softplus(mean[:, 1]), mean[:, 2:]

    def forward(self, weather: torch.Tensor, depth: torch.Tensor) -> tuple[torch.Tensor, ...]:
        estimates, spread, effects = self.members(weather, depth)
        return estimates.mean(0), spread, effects @ self.covers


def _cover_traits(traits: np.ndarray, sunny: np.ndarray, stated: np.ndarray) -> np.ndarray:
    """(trait, cover), from each station's traits and cover, and each trait's effect in sunshine."""
    rank = ((traits @ sunny).argsort().argsort() + 0.5) / len(traits)
    found = []
    for cover in COVERS:
        low, high = np.quantile(rank, _RANKS[cover], method="nearest")
        start, own = traits[(rank >= low) & (rank <= high)].mean(axis=0), traits[stated == cover]
        found.append((_RANKS_WORTH * start + own.sum(axis=0)) / (_RANKS_WORTH + len(own)))
    return np.transpose(found)


def _climates(networks: Sequence[Network], used: np.ndarray) -> dict[str, Any]:
    """For months of each warmth, the range of all else that several stations reached."""
    parts, first = [], 0
    for network in networks:
        weather, stations = network.weather.completed(), first + np.arange(len(network.cover))
        days = np.any([np.isfinite(soil + weather["tmean"]) for soil in network.soil.values()], axis=0)
        days &= used[stations]
        climate = remember(weather, network.weather.latitude).climate
        climate["station"], first = np.broadcast_to(stations, days.shape), first + len(stations)
        parts.append(pd.DataFrame({name: values[days] for name, values in climate.items()}))
    table = pd.concat(parts)
    alike = table.groupby([(table.pop("month") / _MONTH_STEP).round() * _MONTH_STEP, table.pop("station")])
    lows, highs = alike.min().groupby("month"), alike.max().groupby("month")
    months = lows.size().index[lows.size() >= _WITNESSES].astype(float)
    ranges = {}
    for name, margin in _MARGINS.items():
        low = lows[name].agg(lambda ends: ends.nsmallest(_WITNESSES).max())[months] - margin
        high = highs[name].agg(lambda ends: ends.nlargest(_WITNESSES).min())[months] + margin
        ranges[name] = [end.astype(float).bfill().ffill().fillna(0).round(2).tolist() for end in (low, high)]
    return {"months": months.tolist(), "ranges": ranges}


def train_network(
    networks: Sequence[Network], examples: Examples, used: np.ndarray, card: Card, path: Path, *, log: Log
) -> Card:
    """Learn from the stations that are `used`, and write the model with its error not yet calibrated."""
    use_threads(1)  # its layers are too small to share out
    torch.manual_seed(SCHEDULE.seed)
    rows = np.flatnonzero(used[examples.station])
    depths, at = np.unique(examples.depth, return_inverse=True)
    where = np.stack([depth_columns(depth) for depth in depths])
    some = rows[:: 1 + len(rows) // 20_000]
    sample = {"weather": examples.columns[some], "depth": where[at[some]]}
    network, traits = EstimatingNetwork(*sample.values()), nn.Embedding(len(used), _TRAITS)
    nn.init.normal_(traits.weight, std=0.1)

    def batches(rng: np.random.Generator) -> Iterator[np.ndarray]:
        yield from np.array_split(rng.permutation(rows), 1 + len(rows) // _BATCH)

    def loss(batch: np.ndarray) -> torch.Tensor:
        estimates, spread, effects = network.members(
            tensor(examples.columns[batch]), tensor(where[at[batch]])
        )
        soil, huber = tensor(examples.soil[batch]), nn.functional.smooth_l1_loss
        miss = soil - estimates.mean(0).detach()
        own = 3 * traits(tensor(examples.station[batch]).long())
        # The spread is a Laplace distribution's, which a faulty sensor sways little.
        doubt = (miss.abs() / spread + spread.log()).mean()
        return huber(estimates, soil.expand_as(estimates)) + 0.3 * (
            doubt + huber((effects * own).sum(1), miss)
        )

    fit(nn.ModuleList([network, traits]), Lesson(batches, loss, lambda: float(loss(some))), SCHEDULE, log)
    sun = sample["weather"][:, COLUMNS.index(("sun", 0))]
    with torch.no_grad():
        effects = network.members(*map(tensor, sample.values()))[2].cpu().numpy()
        stated = np.array([cover for each in networks for cover in each.cover], object)
        own = 3 * traits.weight.cpu().numpy()[used]
        network.covers[:] = tensor(_cover_traits(own, effects[sun >= np.median(sun)].mean(0), stated[used]))
    trained = [float(end(examples.depth[rows])) for end in (np.min, np.max)]
    settings = {"depths": trained, "covers": list(COVERS), "climates": _climates(networks, used)}
    card = replace(card, depth=trained, settings=settings | {"error_factor": 1.0})
    free = {name: [0] for name in (*sample, *OUTPUTS)}
    export(network, Signature(sample, OUTPUTS, free), card, path)
    return card
