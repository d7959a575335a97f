"""What the default model's site networks are to make small."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch

from ...common.limits import MAX_LEADS, USUAL_LEADS
from .examples import Examples
from .loop import Lesson, tensor

Loss = Callable[[Sequence[torch.Tensor], dict[str, torch.Tensor]], torch.Tensor]  # by row and lead
_BATCH_ROWS, _CHECK_ROWS = 1024, 20_000
_LATE_SHARE = 0.3  # of the usual leads' weight, for those after them


def lesson(
    network: torch.nn.Module, inputs: Sequence[str], loss: Loss, *, learn: Examples, check: Examples
) -> Lesson:
    def mean_loss(rows: np.ndarray, source: Examples = learn) -> torch.Tensor:
        batch = {name: tensor(values[rows]) for name, values in source.items()}
        known, batch["outcome"] = batch["outcome"].isfinite(), batch["outcome"].nan_to_num()
        each = loss(network(*(batch[name] for name in inputs)), batch)
        return (each * known).sum() / known.sum().clamp(min=1)

    def split(rows: np.ndarray, size: int) -> list[np.ndarray]:
        return np.array_split(rows, 1 + len(rows) // size)

    def batches(rng: np.random.Generator) -> Iterable[np.ndarray]:
        return split(rng.permutation(len(learn["outcome"])), _BATCH_ROWS)

    held = split(np.arange(len(check["outcome"])), _CHECK_ROWS)
    return Lesson(
        batches, mean_loss, lambda: float(np.mean([float(mean_loss(rows, check)) for rows in held]))
    )


def squared_loss(
    outputs: Sequence[torch.Tensor], batch: dict[str, torch.Tensor], leads: torch.Tensor | float = 1.0
) -> torch.Tensor:
    """Of a guess, and a little for the likelihood of its spread."""
    guess, spread = outputs
    miss = guess - batch["outcome"]
    # Past 100, a miss is a sensor's fault.
    squares = (miss**2 * leads * batch["weight"]).clamp(max=100)
    return squares + 0.1 * (spread.log() + 0.5 * ((miss.detach() / spread) ** 2).clamp(max=100))


def lead_weights(examples: Examples) -> torch.Tensor:
    """Each lead counts against persistence's error at that lead."""
    usual = np.nan_to_num(np.nanmean(examples["outcome"] ** 2 * examples["weight"], axis=0), nan=1)
    return tensor(np.where(np.arange(MAX_LEADS) < USUAL_LEADS, 1, _LATE_SHARE) * 1.5 / np.maximum(usual, 0.1))


def shape_loss(outputs: Sequence[torch.Tensor], batch: dict[str, torch.Tensor]) -> torch.Tensor:
    """The likelihood of what came, and of whether it was frozen: many sensors read exactly 0 °C."""
    (weight, centre, width), outcome = outputs, batch["outcome"][..., None]
    error, zero = batch["anchors"][..., 0], batch["anchors"][..., 3:]
    density = (weight * torch.exp(-0.5 * ((outcome - centre) / width) ** 2) / width).sum(2)
    frozen = (weight * torch.special.ndtr((zero - centre) / width)).sum(2)
    said = torch.where(outcome[..., 0] <= zero[..., 0] + 1e-4, frozen, 1 - frozen)
    return -torch.log(density * error + 1e-5) - 2 * torch.log(said.clamp(min=0) + 1e-4)
