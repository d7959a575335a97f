"""The bundled estimator: what it learns from, and its error from networks left out whole."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...common.card import Card
from ...common.catalogue import DEFAULT_ESTIMATOR
from ..core.progress import Log
from ..models.estimator import Estimator, estimate
from ..models.estimator_network import ARCHITECTURE, Cover
from ..models.graph import Graph
from ..models.mixture import Z90
from ..read.cover import read_cover
from ..read.stations.days import StationDays
from ..read.stations.weather import StationWeather
from ..read.tables.columns import Corrections
from ..read.tables.stations import StationTables
from .estimator_examples import Examples, Network, draw_examples
from .estimator_network import train_network
from .export import rewrite_card

# By folder, what each station weighs. SCAN's are noisy, and Korea and the towers have few.
TRAINING = {"uscrn": 1, "scan": 0.7, "kma": 2, "met-eireann": 1, "fluxnet": 2, "open-meteo-bogor": 1}
MEASURED = ("met-eireann", "fluxnet", "kma", "scan", "uscrn")  # each is left out in turn
_TOWER_DEPTH = 5.0  # taken for the top sensor. The others' are not known, so they are not used.
_CREDIT = (
    "USCRN (NOAA), SCAN (USDA), KMA and Met Éireann (CC BY 4.0) stations; FLUXNET2015 towers (Pastorello et "
    "al. 2020, CC BY 4.0); and one tropical point of reanalysis (Open-Meteo, Copernicus C3S, CC BY 4.0)."
)
_SUMMARY = (
    "Small networks on the day's weather and the months before, for any depth and cover. Air temperature is "
    "enough; extremes, radiation, humidity, wind, rain and snow are used where they exist."
)


def read_network(folder: Path) -> Network:
    korean = folder.name == "kma"
    corrections = Corrections.parse(["wind.unit=m/s at 10 m"] if korean else [], None, None)
    days = StationDays(StationTables([str(folder)], [], corrections, Log()), Log())
    weather = StationWeather(days, Path(), Log())
    if korean:  # a blank is a dry day
        weather.measured["precip"] = np.nan_to_num(weather.measured["precip"])
    depths = {name: sum(depth) / 2 for name, depth in days.tables.soil_columns.items() if depth}
    soil = {depth: days.daily("soil", name) for name, depth in (depths or {"ts_1": _TOWER_DEPTH}).items()}
    cover = read_cover(weather.places, None, Log())[:, 0].tolist()
    return Network(folder.name, weather, soil, cover, TRAINING.get(folder.name, 0))


def station_rmse(miss: np.ndarray) -> float:
    """The mean of each sensor's RMSE, over (day, sensor)."""
    return float(np.sqrt(np.nanmean(miss[:, np.isfinite(miss).any(axis=0)] ** 2, axis=0)).mean())


def sensor_weights(values: np.ndarray) -> np.ndarray:
    """Of the finite values over (day, sensor). They sum to one, and each sensor counts alike."""
    known = np.isfinite(values)
    weights = (known / np.maximum(known.sum(axis=0), 1))[known]
    return weights / weights.sum()


def holding_nine_tenths(networks: Sequence[np.ndarray]) -> float:
    """The 90th percentile of values over (day, sensor), with each network counting alike."""
    values = np.concatenate([each[np.isfinite(each)] for each in networks])
    weights, order = np.concatenate([sensor_weights(each) for each in networks]), values.argsort()
    return float(values[order][np.searchsorted(weights[order].cumsum(), 0.9 * len(networks))])


def misses(estimator: Estimator, network: Network, cover: Cover = None) -> tuple[np.ndarray, ...]:
    """The miss, the expected error and the mark `outside`, over (day, sensor) of all the depths."""
    parts = []
    for depth, soil in network.soil.items():
        found = estimate(estimator.at(depth), network.weather, cover=cover)
        parts.append([found.estimate - soil, found.error + 0 * soil, found.outside + 0 * soil])
    return tuple(np.concatenate(parts, axis=-1))


def with_error_factor(estimator: Estimator, factor: float) -> Estimator:
    settings = estimator.card.settings | {"error_factor": round(factor, 3)}
    return replace(estimator, card=replace(estimator.card, settings=settings))


def error_factor(left_out: Sequence[tuple[Estimator, Network]]) -> float:
    """What makes the 90% interval hold 90% of days, at networks that these uncalibrated models never saw."""
    found = [misses(*pair) for pair in left_out]
    return holding_nine_tenths([np.abs(miss) / (Z90 * error) for miss, error, _ in found])


@dataclass
class Course:
    """Networks to learn from, in whole or in part."""

    networks: dict[str, Network]
    log: Log

    @classmethod
    def read(cls, folder: Path, log: Log) -> "Course":
        return cls({name: read_network(folder / name) for name in TRAINING}, log)

    @cached_property
    def _examples(self) -> Examples:
        return draw_examples(list(self.networks.values()), seed=0)

    def without(self, name: str | None, stations: np.ndarray | bool = True) -> Estimator:
        """Trained without a network, or some of its stations. Its error is not calibrated."""
        networks = list(self.networks.values())
        used = [~np.full(len(each.cover), each.name == name and stations) for each in networks]
        days = np.concatenate([each.weather.days for each in networks])
        card = Card(DEFAULT_ESTIMATOR, "Any depth, from weather", _SUMMARY, ARCHITECTURE, "estimate", leads=0)
        card.inputs, card.window = ["tmean"], 365
        card.training = {"data": _CREDIT, "start": str(days.min()), "end": str(days.max())}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"{card.name}.onnx"
            card = train_network(networks, self._examples, np.concatenate(used), card, path, log=self.log)
            return Estimator(card, Graph.open(path))

    def left_out(self) -> dict[str, tuple[Estimator, Network]]:
        """Each measured network, with a model that never saw it."""
        return {name: (self.without(name), self.networks[name]) for name in MEASURED}


def build(course: Course, path: Path) -> None:
    left_out = list(course.left_out().values())
    estimator = with_error_factor(course.without(None), error_factor(left_out))
    found = {
        "rmse": [misses(*pair)[0] for pair in left_out],
        "persistence_rmse": [np.diff(np.hstack([*each.soil.values()]), axis=0) for _, each in left_out],
    }
    scores = {name: round(float(np.mean([*map(station_rmse, each)])), 3) for name, each in found.items()}
    path.write_bytes(estimator.graph.content)
    rewrite_card(replace(estimator.card, scores={"held_out": "networks left out whole", **scores}), path)
