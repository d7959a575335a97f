"""Trains a network on one or more series, with the past-only inputs that it will meet when it forecasts."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from ...common.card import Card
from ...common.errors import InputError
from ...common.limits import MAX_STEPS_AHEAD
from ...jobs.designs import DESIGNS, PRESETS, VARIANTS
from ..core.plots import Plot
from ..core.progress import Log
from ..decompose.ensemble import Decomposition
from ..models.carbon import Scaled, SeriesModel, network_inputs, split_windows
from ..models.graph import Graph
from ..products.trials import Trial, cuts
from .export import Signature, export, rewrite_card
from .loop import Lesson, Schedule, fit, tensor
from .series_networks import series_network


class Cases(NamedTuple):
    recent: np.ndarray  # (case, part, step)
    change: np.ndarray  # (case, part), scaled; the parts add up to the series' own change
    weight: np.ndarray  # a miss counts against the series' usual change, not that of a quiet spell


def new_card(design: str, preset: str) -> Card:
    hybrid, paper = design in VARIANTS, preset == "paper"
    summary = f"A {DESIGNS[design]} on the series itself"
    summary = "One LSTM-CNN for each past-only CEEMDAN mode" if hybrid else summary
    summary += f", at the {preset} preset's sizes."
    card = Card(design, DESIGNS[design], summary, design, task="series", inputs=["series"])
    card.settings = {"steps": 15 if design == "lstm" else 10, "preset": preset}
    card.window = (1024 if paper else 128) if hybrid else card.settings["steps"]
    if hybrid:
        card.decomposition = asdict(
            Decomposition("ceemdan", imfs=9 if paper else 5, trials=100 if paper else 32)
        )
    return card


def past_only_cases(plot: Plot, first: int, end: int, card: Card) -> Cases:
    """Those whose outcome is a reading from `first` to before `end`."""
    scaled, steps = Scaled.of(plot), plot.steps[max(first, 11) - 1 : end]
    parts, follows = split_windows(scaled.windows(steps, card.window), card), np.diff(steps) == 1
    scale, change = scaled.series.scale[0, steps[:-1]], np.diff(parts[..., -1], axis=0)
    # The residue is carried forward, so the slowest mode answers for its drift.
    change[:, -2] += change[:, -1]
    cases = Cases(
        network_inputs(parts[:-1], scale), change[:, :-1] / scale[:, None], scale**2 / np.mean(scale**2)
    )
    return Cases(*(values[follows] for values in cases))


def fit_series(
    card: Card, learn: Cases, held: Cases, seed: int, log: Log, *, per_mode: float = 0.02
) -> torch.nn.Module:
    """A mode's last value jumps about as readings come in, and those jumps cancel in the sum. So the sum's
    miss counts in full, and each mode's own by `per_mode`."""
    if min(len(learn.change), len(held.change)) < 10:
        raise InputError(
            "Too few readings follow one another by one step to train on. Average the series to longer steps."
        )
    design, preset = card.architecture, card.settings["preset"]
    torch.manual_seed(seed)
    network = series_network(design, learn.recent.shape[1], learn.recent.shape[2], PRESETS[preset])
    epochs, size = 30 if design == "lstm" else 100, 100 if design in VARIANTS else 64
    paper = Schedule(epochs, seed, 1e-3, patience=epochs, weight_decay=0, anneal=False)
    schedule = paper if preset == "paper" else Schedule(40, seed, 3e-3, patience=12)

    def loss(rows: np.ndarray, cases: Cases = learn) -> torch.Tensor:
        miss = network(tensor(cases.recent[rows])) - tensor(cases.change[rows])
        return ((miss.sum(1) ** 2 + per_mode * (miss**2).sum(1)) * tensor(cases.weight[rows])).mean()

    def batches(rng: np.random.Generator) -> Iterable[np.ndarray]:
        return np.array_split(rng.permutation(len(learn.change)), -(-len(learn.change) // size))

    fit(network, Lesson(batches, loss, lambda: float(loss(np.arange(len(held.change)), held))), schedule, log)
    return network


def train_series(plots: Sequence[Plot], card: Card, seed: int, path: Path, log: Log) -> SeriesModel:
    """On each plot's first readings, stopping by its next. The last 20% only score it."""

    def cases(period: int) -> Cases:
        edges = [(0, *cuts(plot)) for plot in plots]
        each = [
            past_only_cases(plot, at[period], at[period + 1], card)
            for plot, at in zip(plots, edges, strict=True)
        ]
        return Cases(*map(np.concatenate, zip(*each, strict=True)))

    learn, held = cases(0), cases(1)
    network = fit_series(card, learn, held, seed, log)
    signature = Signature({"recent": held.recent[:200]}, ["change"], {"recent": [0], "change": [0]})
    export(network, signature, card, path)
    card.scores = final_scores(SeriesModel(card, Graph.open(path)), plots)
    rewrite_card(card, path)
    return SeriesModel(card, Graph.open(path))


def learned_spans(plots: Sequence[Plot]) -> dict[str, list[float]]:
    """Each series' first and last reading before the test, which no later score may count."""
    return {plot.name: plot.when[[0, cuts(plot)[1] - 1]].tolist() for plot in plots}


def final_scores(model: SeriesModel, plots: Sequence[Plot]) -> dict[str, Any]:
    """For the card. The validation period stops the training and chooses the model, so it would flatter."""
    trials = [Trial.of(plot, cuts(plot)[1], len(plot.values), MAX_STEPS_AHEAD) for plot in plots]
    terms = [trial.terms(trial.run(model)).over(0) for trial in trials]
    ratio = np.nanmean(
        [np.sqrt(t.squared / np.where(t.persistence_squared, t.persistence_squared, np.nan)) for t in terms],
        axis=0,
    )
    return {"period": "test", "rmse_over_persistence": np.nan_to_num(ratio, nan=1).round(3).tolist()}
