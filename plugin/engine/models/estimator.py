"""Runs estimators: for each day and site, the best that its weather allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...common.card import Card, broken
from ...common.catalogue import find_model, list_models
from ...common.errors import InputError
from ..core.weather import Weather
from ..read.tables.places import id_key
from .estimator_inputs import INPUT_SETS, familiar_values, features
from .graph import Graph

DEFAULT_DEPTH = 5.0


class Estimates(NamedTuple):
    """Over (day, site)."""

    estimate: np.ndarray
    error: np.ndarray
    outside: np.ndarray  # 1 where an input lies outside what the model saw
    model: np.ndarray  # which estimator spoke, or -1


@dataclass
class Estimator:
    card: Card
    graph: Graph

    def run(self, rows: np.ndarray, station: np.ndarray) -> np.ndarray:
        (found,) = self.graph.run(["estimate"], weather=np.column_stack([rows, station]).astype(np.float32))
        return found[:, 0]


def measured_error(card: Card) -> str:
    return (
        "Its RMSE on {held_out} was {rmse:.2f} °C; that of persistence, which needs yesterday's "
        "soil reading, {persistence_rmse:.2f} °C."
    ).format(**card.scores)


def load_estimators(name: str | None, depth: float | None) -> list[Estimator]:
    """The named one, or the bundled ones of a depth, those with most inputs first."""
    if name:
        found = [find_model(name, "estimate")]
        card = found[0][0]
        if depth is not None and card.depth and not card.depth[0] <= depth <= card.depth[1]:
            raise InputError(
                f"{card.title} was not trained for {depth:g} cm. Leave out the depth or the model."
            )
    else:
        cards = list_models("estimate")
        depths = {name: card.depth[0] for name, card in cards.items() if card.depth}
        depth = DEFAULT_DEPTH if depth is None else depth
        found = [find_model(name, "estimate") for name in depths if depths[name] == depth]
        if not found:
            known = ", ".join(f"{d:g}" for d in sorted(set(depths.values())))
            raise InputError(f"No estimator is bundled for {depth:g} cm. Choose {known} cm, or train one.")
    for card, _ in found:
        if card.settings.get("input_set") not in INPUT_SETS:
            raise broken(card.title)
    found.sort(key=lambda pair: -len(pair[0].inputs))
    return [Estimator(card, Graph.open(path)) for card, path in found if path]


def estimate(estimators: Sequence[Estimator], weather: Weather, ids: Sequence[str] = ()) -> Estimates:
    values = weather.completed()
    shape = values["tmean"].shape
    out = Estimates._make([*np.full((3, *shape), np.nan, np.float32), np.full(shape, -1, np.int8)])
    for number, estimator in enumerate(estimators):
        settings = estimator.card.settings
        station = np.zeros(shape[1])
        if settings["stations"]:  # a model for each of them, and none for any other
            known = {id_key(name): i for i, name in enumerate(settings["stations"])}
            station = np.array([known.get(id_key(name), np.nan) for name in ids or [""] * shape[1]])
        needs = sum(values[name] for name in INPUT_SETS[settings["input_set"]])
        wanted = (out.model < 0) & np.isfinite(needs + station + weather.latitude)
        if not wanted.any():
            continue
        found = estimator.run(
            features(values, settings["input_set"])[wanted], np.broadcast_to(station, shape)[wanted]
        )
        out.estimate[wanted], out.model[wanted] = found, number
        out.error[wanted] = np.interp(found, *settings["error_by_estimate"])
        checked = familiar_values(values, weather.latitude, settings["input_set"])
        beyond = [(checked[n] < low) | (checked[n] > high) for n, (low, high) in settings["ranges"].items()]
        out.outside[wanted] = np.any(beyond, axis=0)[wanted]
    return out
