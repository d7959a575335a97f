"""Trains the default model's networks, one after another, on grids and stations together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ...common.card import Card
from ..core.progress import Log
from ..models.adaptive import mode_count
from ..models.features import site_features
from ..models.guided import HAS_GUIDANCE
from ..models.series import Series
from ..models.surroundings import field_inputs
from ..models.tile import Tile
from .adaptive_networks import REACH, AdaptiveNetwork, SiteNetwork
from .examples import Draw, Examples, Records, draw_examples
from .export import Signature, export, load_weights
from .loop import Lesson, Schedule, fit, split_in_time, tensor
from .validation import validation_scores

MAX_EXAMPLES = 1_500_000
_BATCH_ROWS, _BATCH_DAYS = 1024, 8
SiteInputs = Callable[[Examples, np.ndarray], tuple[torch.Tensor, np.ndarray]]


def train_adaptive(
    records: Sequence[Records],
    card: Card,
    schedule: Schedule,
    path: Path,
    log: Log,
    *,
    most: int = MAX_EXAMPLES,
) -> None:
    """The first record's last days are held out of all records, to stop on."""
    main, schedule = records[0].tile, replace(schedule, averaging=0.002, weight_decay=0.1)
    learn, held = (
        main.days[days] for days in split_in_time(np.flatnonzero(np.isfinite(main.soil).any(axis=(1, 2))), 1)
    )
    count = min(most, 4 * sum(int(np.isfinite(record.tile.soil).sum()) for record in records) + 20_000)
    earliest = min(record.tile.days[0] for record in records)
    examples = draw_examples(
        records, Draw(earliest, learn[-1], count, vary=True), card, schedule.seed, log.part(0, 0.3)
    )
    checks = draw_examples(
        records, Draw(held[0], held[-1], count // 10, vary=False), card, schedule.seed, log.part(0.3, 0.33)
    )
    torch.manual_seed(schedule.seed)
    network = AdaptiveNetwork(mode_count(card), card.settings["width"])
    if schedule.start:
        load_weights(network, schedule.start)
    brief = replace(schedule, epochs=-(-schedule.epochs // 2))
    lesson = _site_lesson(network.local, _local_inputs, examples, checks)
    card.training["epochs"] = fit(network.local, lesson, brief, log.part(0.33, 0.55))
    guided = [
        Examples(*(values[_has_guidance(some).any(axis=1)] for values in some)) for some in (examples, checks)
    ]
    if all(len(some.site) > 100 for some in guided):
        lesson = _site_lesson(network.weather, _guided_inputs, *guided)
        fit(network.weather, lesson, schedule, log.part(0.55, 0.7))
        card.inputs = ["soil", "air", "guidance"]
    blocks = main.blocks
    if blocks and np.isfinite(blocks.soil).any(axis=0).sum() >= 50:
        long = replace(schedule, epochs=5 * schedule.epochs, patience=2 * schedule.epochs, weight_decay=0.25)
        fit(network.around, _field_lesson(network, blocks, card, held[0]), long, log.part(0.7, 1))
        card.settings["reach"] = REACH

    network.eval()
    with torch.no_grad():
        change, spread = (
            v.cpu().numpy() for v in network.local(tensor(np.hstack([checks.site, checks.modes])))
        )
    miss = (change - checks.change) * checks.scale
    card.scores, card.settings["error_factor"] = validation_scores(
        miss, checks.change * checks.scale, spread * checks.scale, held
    )
    samples = {
        "site": checks.site[:500],
        "modes": checks.modes[:500],
        "field": np.random.default_rng(0).random((2, network.around.first.in_channels, 9, 11), np.float32),
        "guided": np.hstack([checks.site, checks.guidance])[:500],
    }
    outputs = ["change", "spread", "shift", "guided_change", "guided_spread"]
    free = {name: [0, 2, 3] if name in ("field", "shift") else [0] for name in (*samples, *outputs)}
    export(network, Signature(samples, outputs, free), card, path)


def _local_inputs(examples: Examples, rows: np.ndarray) -> tuple[torch.Tensor, np.ndarray]:
    # Half go without EEMD, as the past days that calibrate a forecast do.
    modes = examples.modes[rows] * (np.arange(len(rows)) % 2)[:, None]
    return tensor(np.hstack([examples.site[rows], modes])), examples.change[rows]


def _has_guidance(examples: Examples, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    return examples.guidance[rows, HAS_GUIDANCE] > 0


def _guided_inputs(examples: Examples, rows: np.ndarray) -> tuple[torch.Tensor, np.ndarray]:
    change = np.where(_has_guidance(examples, rows), examples.change[rows], np.nan)
    return tensor(np.hstack([examples.site[rows], examples.guidance[rows]])), change


def _lead_weights(change: np.ndarray, weight: np.ndarray) -> torch.Tensor:
    """Each lead counts against persistence's error at that lead."""
    return tensor(1 / np.maximum(np.nan_to_num(np.nanmean(change**2 * weight, axis=0), nan=1), 0.1))


def _site_lesson(network: SiteNetwork, inputs: SiteInputs, examples: Examples, checks: Examples) -> Lesson:
    leads = _lead_weights(examples.change, examples.weight)

    def loss(rows: np.ndarray, source: Examples = examples) -> torch.Tensor:
        features, outcome = inputs(source, rows)
        known = tensor(np.isfinite(outcome))
        change, spread = network(features)
        miss = change - tensor(np.nan_to_num(outcome))
        # Past 100, a miss is a sensor's fault.
        squares = (miss**2 * leads * tensor(source.weight[rows])).clamp(max=100)
        likelihood = spread.log() + 0.5 * ((miss.detach() / spread) ** 2).clamp(max=100)
        return ((squares + 0.1 * likelihood) * known).sum() / known.sum().clamp(min=1)

    def batches(rng: np.random.Generator) -> Iterable[np.ndarray]:
        return np.array_split(rng.permutation(len(examples.site)), 1 + len(examples.site) // _BATCH_ROWS)

    return Lesson(batches, loss, lambda: float(loss(np.arange(len(checks.site)), checks)))


def _field_examples(
    network: AdaptiveNetwork, blocks: Tile, card: Card
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """SiteInputs, what the site network missed by, and the scale, each over (day, ..., row, column)."""
    days, shape = np.arange(len(blocks.days)), blocks.soil.shape[1:]
    missed = np.full((len(days), card.leads, *shape), np.nan, np.float32)
    scale = np.zeros((len(days), 1, *shape), np.float32)
    for row in range(shape[0]):
        soil = Series.of(blocks.soil[:, row])
        air = None if blocks.air is None else Series.of(blocks.air[:, row])
        rows = site_features(soil, air, blocks.days, blocks.latitude[row]).rows
        with torch.no_grad():
            change = (
                network.local(tensor(np.pad(rows, ((0, 0), (0, 0), (0, mode_count(card))))))[0].cpu().numpy()
            )
        outcome = (soil.ahead(days, card.leads) - soil.filled[..., None]) / soil.scale[..., None]
        missed[:, :, row] = np.where(soil.ready()[..., None], outcome - change, np.nan).transpose(1, 2, 0)
        scale[:, 0, row] = soil.scale.T
    way = 1 if blocks.latitude.mean() > 0 else -1
    return field_inputs(blocks)[:, :, ::way], missed[:, :, ::way], scale[:, :, ::way]


def _field_lesson(network: AdaptiveNetwork, blocks: Tile, card: Card, held_from: np.datetime64) -> Lesson:
    forms = [
        _field_examples(network, tile, card)
        for tile in ([blocks, replace(blocks, air=None)] if blocks.air is not None else [blocks])
    ]
    usable = np.isfinite(forms[0][1][:, 0]).any(axis=(1, 2))
    learn, held = (
        np.flatnonzero(usable & some)
        for some in (blocks.days + card.leads < held_from, blocks.days >= held_from)
    )
    _, missed, scale = forms[-1]
    leads = tensor(
        1 / np.maximum(np.nan_to_num(np.nanmean((missed * scale) ** 2, axis=(0, 2, 3)), nan=1), 1e-4)
    )[:, None, None]
    shape = blocks.soil.shape[1:]

    def loss(batch: tuple[int, np.ndarray, tuple[slice, ...]]) -> torch.Tensor:
        form, days, part = batch
        field, missed, scale = (tensor(values[days, :, part[0], part[1]]) for values in forms[form])
        miss = (network.around(field) - missed.nan_to_num()) * scale
        return (miss**2 * leads * missed.isfinite()).sum() / missed.isfinite().sum().clamp(min=1)

    def batches(rng: np.random.Generator) -> Iterable[tuple[int, np.ndarray, tuple[slice, ...]]]:
        for days in np.array_split(rng.permutation(learn), 1 + len(learn) // _BATCH_DAYS):
            # Users' downloads end anywhere, so half the batches see a small part of the grid.
            sides = [min(size, int(rng.integers(2, 24)) if rng.random() < 0.5 else 64) for size in shape]
            corners = [rng.integers(size - side + 1) for size, side in zip(shape, sides, strict=True)]
            part = tuple(slice(c, c + s) for c, s in zip(corners, sides, strict=True))
            yield int(rng.integers(len(forms))), days, part

    def validate() -> float:
        chunks = np.array_split(held, 1 + len(held) // 32)
        everywhere = (slice(None), slice(None))
        losses = [float(loss((form, days, everywhere))) for form in range(len(forms)) for days in chunks]
        return float(np.mean(losses))

    return Lesson(batches, loss, validate)
