"""The estimating network: any depth, any cover, and whatever weather there is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.card import Card
from .estimator_inputs import fading_mean
from .estimator_memory import HALF_LIVES, conduction, depth_columns, remember
from .graph import Graph

ARCHITECTURE = "fading-memory"
OUTPUTS = ["estimate", "spread", "shifts"]
SETTINGS = {"depths", "covers", "climates", "error_factor"}
Cover = str | Sequence[str | None] | np.ndarray | None  # of all sites, or of each; None is unstated
_ROWS = 4096  # few enough for the layers to stay in the processor's cache
# The spread is that among the stations trained on. Other networks miss most on the days on which covers
# lie far apart, by these multiples of that distance. A stated cover leaves its height and watering unknown.
_UNSTATED, _STATED = 1.5, 1.25
_OUTSIDE = 2  # times the spread


def unfamiliar(climate: dict[str, np.ndarray], seen: dict[str, Any]) -> np.ndarray:
    """Whether anything lies beyond what was seen in months as warm as the last."""
    month, steps = climate["month"], np.array(seen["months"])
    edges = (steps[1:] + steps[:-1]) / 2
    step = np.searchsorted(edges, month)
    beyond = (month < 2 * steps[0] - edges[0]) | (month > 2 * steps[-1] - edges[-1])
    for name, ends in seen["ranges"].items():
        low, high = np.array(ends, np.float32)
        beyond |= (climate[name] < low[step]) | (climate[name] > high[step])
    return beyond


def _outputs(graph: Graph, columns: np.ndarray, wanted: np.ndarray, depth: float) -> list[np.ndarray]:
    """Over the wanted days and sites."""
    columns, at, parts = columns.reshape(len(columns), -1), np.flatnonzero(wanted), []
    where = depth_columns(depth)[None]
    for first in range(0, len(at), _ROWS):
        some = at[first : first + _ROWS]
        # Kernels round a last few rows differently, which would make an estimate depend on its batch.
        rows = columns.take(np.resize(some, -(-len(some) // 64) * 64), axis=1).T
        found = graph.run(OUTPUTS, weather=np.ascontiguousarray(rows), depth=where)
        parts.append([values[: len(some)] for values in found])
    return [np.concatenate(each) for each in zip(*parts, strict=True)]


def _carried_down(soil: np.ndarray, distance: float) -> np.ndarray:
    means = (fading_mean(soil, float(days)) if days else soil for days in HALF_LIVES)
    return sum((weight * mean for weight, mean in zip(conduction(distance), means, strict=True)), 0 * soil)


def run_network(
    graph: Graph, card: Card, weather: dict[str, np.ndarray], latitude: np.ndarray, cover: Cover
) -> np.ndarray:
    """The first four of `Estimates`, from completed weather."""
    wanted = np.isfinite(weather["tmean"] + latitude)
    estimate, error, outside, bareness = out = np.full((4, *wanted.shape), np.nan, np.float32)
    if not wanted.any():
        return out
    settings, depth = card.settings, max(card.depth or [0])
    shallowest, deepest = settings["depths"]
    columns, climate = remember(weather, latitude)
    usual, spread, shifts = _outputs(graph, columns, wanted, min(depth, deepest))
    names = np.broadcast_to(np.array(cover, object), len(latitude))
    numbers = np.array([settings["covers"].index(name) if name else -1 for name in names])
    number = np.broadcast_to(numbers, wanted.shape)[wanted]
    estimate[wanted] = usual + np.where(number < 0, 0, shifts[np.arange(len(usual)), number])
    bare, forest = map(settings["covers"].index, ("bare", "forest"))
    bareness[wanted] = shifts[:, bare] - shifts[:, forest]
    if depth > deepest:
        estimate[:] = _carried_down(estimate, depth - deepest)
    beyond = unfamiliar(climate, settings["climates"])[wanted] | (not shallowest <= depth <= deepest)
    apart = np.sqrt(sum(shift**2 for shift in shifts.T) / shifts.shape[1])
    doubts = np.where(beyond, _OUTSIDE, 1) * spread, np.where(number < 0, _UNSTATED, _STATED) * apart
    error[wanted], outside[wanted] = settings["error_factor"] * np.hypot(*doubts), beyond
    return out
