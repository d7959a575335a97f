"""Teaches the default model's field network what the site network misses on a grid."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch

from ...common.card import Card
from ...common.limits import USUAL_LEADS
from ..models.adaptive import mode_count
from ..models.context import CONTEXT_COUNT
from ..models.features import site_features
from ..models.series import Series
from ..models.surroundings import field_inputs
from ..models.tile import Tile
from .adaptive_networks import AdaptiveNetwork
from .loop import Lesson, tensor

_BATCH_DAYS = 8


def _field_examples(
    network: AdaptiveNetwork, blocks: Tile, card: Card
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its inputs, what the site network missed by, and the scale, each over (day, ..., row, column)."""
    days, shape = np.arange(len(blocks.days)), blocks.soil.shape[1:]
    missed = np.full((len(days), USUAL_LEADS, *shape), np.nan, np.float32)
    scale = np.zeros((len(days), 1, *shape), np.float32)
    for row in range(shape[0]):
        soil = Series.of(blocks.soil[:, row])
        air = None if blocks.air is None else Series.of(blocks.air[:, row])
        rows = site_features(soil, air, blocks.days, blocks.latitude[row]).rows
        absent = [tensor(np.zeros((1, count))) for count in (mode_count(card), CONTEXT_COUNT)]
        with torch.no_grad():
            change = network.local(tensor(rows.reshape(-1, rows.shape[2])), *absent)[0].cpu().numpy()
        change = change[:, :USUAL_LEADS].reshape(*rows.shape[:2], -1)
        outcome = (soil.ahead(days, USUAL_LEADS) - soil.filled[..., None]) / soil.scale[..., None]
        missed[:, :, row] = np.where(soil.ready()[..., None], outcome - change, np.nan).transpose(1, 2, 0)
        scale[:, 0, row] = soil.scale.T
    way = 1 if blocks.latitude.mean() > 0 else -1
    return field_inputs(blocks)[:, :, ::way], missed[:, :, ::way], scale[:, :, ::way]


def field_lesson(network: AdaptiveNetwork, blocks: Tile, card: Card, held_from: np.datetime64) -> Lesson:
    forms = [
        _field_examples(network, tile, card)
        for tile in ([blocks, replace(blocks, air=None)] if blocks.air is not None else [blocks])
    ]
    usable = np.isfinite(forms[0][1][:, 0]).any(axis=(1, 2))
    learn, held = (
        np.flatnonzero(usable & some)
        for some in (blocks.days + USUAL_LEADS < held_from, blocks.days >= held_from)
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
