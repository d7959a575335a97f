"""The training loop that every network shares."""

import copy
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from ...common.errors import InputError
from ..core.device import wants_cuda
from ..core.parallel import available_threads
from ..core.progress import Log

VALIDATION_SHARE = 0.15


@dataclass(frozen=True)
class Schedule:
    epochs: int
    seed: int = 0
    rate: float = 2e-3
    patience: int = 4  # epochs without a better validation loss before it stops
    weight_decay: float = 0.01
    anneal: bool = True
    averaging: float = 1.0  # each step's share in a running mean of the weights, which is what is validated
    start: Path | None = None  # a model whose weights are fine-tuned


def training_device() -> torch.device:
    return torch.device("cuda" if wants_cuda() and torch.cuda.is_available() else "cpu")


def use_threads(count: int | None) -> None:
    torch.set_num_threads(count or available_threads())


def tensor(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(values)).to(training_device(), torch.float32)


def split_in_time(days: np.ndarray, leads: int) -> tuple[np.ndarray, np.ndarray]:
    """Earlier days to learn from and later ones to stop on. No target of the first lies among the second."""
    if len(days) < 90:
        raise InputError(
            f"The history is too short to train on: {len(days)} usable days, and it takes 90. Add "
            "earlier days."
        )
    held = days[int(len(days) * (1 - VALIDATION_SHARE)) :]
    return days[days + leads <= held[0]], held


class Lesson(NamedTuple):
    batches: Callable[[np.random.Generator], Iterable[Any]]
    loss: Callable[[Any], torch.Tensor]  # of one batch
    validate: Callable[[], float]


def fit(network: torch.nn.Module, lesson: Lesson, schedule: Schedule, log: Log) -> int:
    """Keep the weights that validate best, which may be the first ones. Returns their epoch."""
    rng, (batches, loss, validate) = np.random.default_rng(schedule.seed), lesson
    network.to(training_device())
    optimiser = torch.optim.AdamW(network.parameters(), schedule.rate, weight_decay=schedule.weight_decay)

    def score() -> float:
        network.eval()
        with torch.no_grad():
            return validate()

    best, best_epoch, weights = score(), 0, copy.deepcopy(network.state_dict())
    averages = [parameter.detach().clone() for parameter in network.parameters()]

    def swap() -> None:
        for parameter, average in zip(network.parameters(), averages, strict=True):
            parameter.data, average.data = average.data, parameter.data

    for epoch in range(1, schedule.epochs + 1):
        network.train()
        plan = list(batches(rng))
        for step, batch in enumerate(plan):
            done = (epoch - 1 + (step + 1) / len(plan)) / schedule.epochs
            if schedule.anneal:
                optimiser.param_groups[0]["lr"] = schedule.rate * min(
                    done * 30, 0.505 + 0.495 * math.cos(math.pi * done)
                )
            optimiser.zero_grad()
            loss(batch).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            for parameter, average in zip(network.parameters(), averages, strict=True):
                average.lerp_(parameter.detach(), min(1, max(schedule.averaging, 3 / len(plan))))
            if step % 20 == 0:
                log.progress(done, f"Training, epoch {epoch} of {schedule.epochs}")
        swap()
        current = score()
        log.info(f"Epoch {epoch}: validation loss {current:.4f}")
        if current < best:
            best, best_epoch, weights = current, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= schedule.patience:
            break
        swap()
    network.load_state_dict(weights)
    network.eval()
    return best_epoch
