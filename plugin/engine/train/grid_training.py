"""Trains a convolutional network on a stack, with the inputs that it will meet when it forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ...common.card import Card
from ..core.parallel import on_threads
from ..core.progress import Log
from ..models.convolutional import network_inputs
from ..models.series import Series
from ..models.tile import Tile
from .export import Signature, export, load_weights
from .grid_networks import NETWORKS
from .loop import Lesson, Schedule, fit, split_in_time, tensor
from .validation import validation_scores

BATCH_DAYS = 8
PATCH_CELLS = 64  # a side; larger grids train on patches


@dataclass
class Fields:
    """What the network sees and should say, each over (day, ..., row, column)."""

    recent: np.ndarray
    known: np.ndarray
    scale: np.ndarray
    change: np.ndarray  # °C by lead; NaN where unknown

    @classmethod
    def of(cls, soil: np.ndarray, card: Card, log: Log) -> "Fields":
        series, days, shape = Series.of(soil), np.arange(len(soil)), soil.shape[1:]
        channels = card.decomposition["imfs"] + 1 if card.decomposition else 1
        recent = np.empty((len(days), channels, card.settings["days"], *shape), np.float16)

        def fill(day: int) -> None:
            recent[day] = network_inputs(series, days[day : day + 1], card)[0].reshape(recent.shape[1:])

        for done, _ in enumerate(on_threads(fill, range(len(days)), torch.get_num_threads())):
            log.progress(done / len(days), "Preparing each day's inputs")
        known = series.ready()
        change = np.where(known[..., None], series.ahead(days, card.leads) - series.filled[..., None], np.nan)

        def gridded(values: np.ndarray) -> np.ndarray:
            return np.ascontiguousarray(np.moveaxis(np.atleast_3d(values), 0, -1)).reshape(
                len(days), -1, *shape
            )

        return cls(recent, gridded(known), gridded(series.scale), gridded(change))

    def predict(self, network: torch.nn.Module, days: np.ndarray) -> np.ndarray:
        """Changes in °C."""
        with torch.no_grad():
            batches = [network(tensor(self.recent[[day]]), tensor(self.known[[day]])).cpu() for day in days]
        return torch.cat(batches).numpy() * self.scale[days]


def train_on_fields(
    fields: Fields, card: Card, schedule: Schedule, log: Log
) -> tuple[torch.nn.Module, np.ndarray]:
    """The trained network, and the days that it was validated on."""
    usable = np.flatnonzero(np.isfinite(fields.change[:, 0]).any(axis=(1, 2)))
    learn, held = split_in_time(usable, card.leads)
    torch.manual_seed(schedule.seed)
    network = NETWORKS[card.architecture](*fields.recent.shape[1:3], card.settings["width"], card.leads)
    if schedule.start:
        load_weights(network, schedule.start)
    rows, columns = fields.known.shape[2:]
    patches = [
        (slice(top, top + PATCH_CELLS), slice(left, left + PATCH_CELLS))
        for top in range(0, rows, PATCH_CELLS)
        for left in range(0, columns, PATCH_CELLS)
    ]
    # Each lead counts against persistence's error at that lead, so that the first is not drowned.
    weights = 1 / np.maximum(
        np.nan_to_num(np.nanmean(fields.change[learn] ** 2, axis=(0, 2, 3)), nan=1), 1e-4
    )
    weights = weights[:, None, None]

    def batches(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, slice, slice]]:
        plan = [
            (days, *patch)
            for patch in patches
            for days in np.array_split(rng.permutation(learn), max(1, len(learn) // BATCH_DAYS))
        ]
        return (plan[i] for i in rng.permutation(len(plan)))

    def loss(batch: tuple[np.ndarray, slice, slice]) -> torch.Tensor:
        at = (batch[0], ..., *batch[1:])
        change = tensor(fields.change[at])
        miss = (
            network(tensor(fields.recent[at]), tensor(fields.known[at])) * tensor(fields.scale[at])
            - change.nan_to_num()
        )
        return (miss**2 * tensor(weights) * change.isfinite()).sum() / change.isfinite().sum().clamp(min=1)

    def validate() -> float:
        return float(np.nanmean((fields.predict(network, held) - fields.change[held]) ** 2 * weights))

    card.training["epochs"] = fit(network, Lesson(batches, loss, validate), schedule, log)
    return network, held


def train_convolutional(tile: Tile, card: Card, schedule: Schedule, path: Path, log: Log) -> None:
    soil, dates = tile.soil, tile.days
    share = 0.4 if card.decomposition else 0.02
    fields = Fields.of(soil, card, log.part(0, share))
    network, held = train_on_fields(fields, card, schedule, log.part(share, 1))
    change = np.moveaxis(fields.change[held], 1, -1)
    miss = np.moveaxis(fields.predict(network, held), 1, -1) - change
    card.scores, factor = validation_scores(miss, change, np.moveaxis(fields.scale[held], 1, -1), dates[held])
    card.settings |= {"error_factor": factor, "halo": network.halo}
    examples = {name: getattr(fields, name)[held[:2]].astype(np.float32) for name in ("recent", "known")}
    free = {"recent": [0, 3, 4], "known": [0, 2, 3], "change": [0, 2, 3]}
    export(network, Signature(examples, ["change"], free), card, path)
