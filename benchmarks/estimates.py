"""the bundled estimator, at stations and whole networks that it never saw"""

from dataclasses import replace

import numpy as np
from common import DATA, THREADS, table
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.models.estimator import Estimator, estimate, load_estimator
from soilcast.plugin.engine.models.estimator_inputs import INPUT_SETS, features
from soilcast.plugin.engine.models.mixture import Z90
from soilcast.plugin.engine.train.estimator_bundle import (
    Course,
    error_factor,
    holding_nine_tenths,
    misses,
    read_network,
    sensor_weights,
    station_rmse,
    with_error_factor,
)
from soilcast.plugin.engine.train.estimator_examples import Network
from soilcast.plugin.engine.train.estimator_training import Design

TITLES = {"met-eireann": "Ireland", "fluxnet": "towers", "kma": "Korea", "azmet": "Arizona"}
FOLDS = 5
# The release's trees are still bundled. It gave each day to the first that its weather allowed.
TREES = ("all-weather", "extremes-and-humidity", "daily-extremes", "mean-temperature")


def released(network: Network) -> list[np.ndarray]:
    """As `misses`, at the depths that the release had trees for."""
    parts = []
    for depth in sorted(network.soil.keys() & {0, 5, 10, 20, 50}):
        names = [f"{depth:g}-cm-from-{name}" for name in TREES[depth > 0 :]]
        each = np.array([estimate(load_estimator(name, None), network.weather)[:2] for name in names])
        values, error = np.choose(np.isfinite(each[:, 0]).argmax(axis=0), each)
        parts.append([values - network.soil[depth], error])
    return list(np.concatenate(parts, axis=-1))


def share(marks: np.ndarray) -> str:
    return f"{sensor_weights(marks) @ marks[np.isfinite(marks)]:.0%}"


def scores(miss: np.ndarray, error: np.ndarray) -> list[str]:
    """RMSE, what the 90% interval holds, and its width over that which would hold 90%."""
    size = np.abs(miss) / (Z90 * error)
    return [
        f"{station_rmse(miss):.2f}",
        share((size <= 1) + 0 * size),
        f"{1 / holding_nine_tenths([size]):.2f}",
    ]


def persistence(network: Network) -> str:
    return f"{station_rmse(np.diff(np.hstack([*network.soil.values()]), axis=0)):.2f}"


def refitted_trees(course: Course, depth: float, fold: np.ndarray) -> np.ndarray:
    """Their misses at USCRN, by the release's recipe on the same folds."""
    networks = [course.networks[name] for name in ("uscrn", "scan") if depth in course.networks[name].soil]
    weather, soil = [each.weather.completed() for each in networks], networks[0].soil[depth]
    found = np.full_like(soil, np.nan)
    for input_set in ("memory-extremes", "memory-humidity"):  # the richer one has the last word
        x, y, folds = [], [], []
        for each, values in zip(networks, weather, strict=True):
            known = np.isfinite(each.soil[depth] + sum(values[name] for name in INPUT_SETS[input_set]))
            x.append(features(values, input_set)[known])
            y.append(each.soil[depth][known])
            folds.append(np.broadcast_to(fold if each.name == "uscrn" else -1, known.shape)[known])
            if each.name == "uscrn":
                day, station = np.nonzero(known)
        design = Design("xgboost", input_set, per_station=False, seed=0, threads=THREADS)
        for number in range(FOLDS):
            learn, test = np.concatenate(folds) != number, folds[0] == number
            trees = design.fit(np.concatenate(x)[learn], np.concatenate(y)[learn])
            found[day[test], station[test]] = trees.predict(x[0][test])
    return found - soil


def stations_left_out(course: Course, factor: float) -> None:
    network, rows = course.networks["uscrn"], []
    fold = np.random.default_rng(0).permutation(len(network.cover)) % FOLDS
    models = [with_error_factor(course.without("uscrn", fold == number), factor) for number in range(FOLDS)]
    for depth, soil in network.soil.items():
        part = replace(network, soil={depth: soil})
        miss, error, _ = np.choose(fold, [misses(model, part) for model in models])
        trees = f"{station_rmse(refitted_trees(course, depth, fold)):.2f}" if depth == 5 else ""
        rows.append([f"{depth:g} cm", *scores(miss, error), trees, persistence(part)])
    table(["USCRN, stations left out", "RMSE", "holds", "width", "ffc19f3: RMSE", "persistence"], rows)


def networks_left_out(left_out: dict[str, tuple[Estimator, Network]]) -> None:
    # The bundled model's error is not scaled on Arizona. Each other network's is scaled on the rest.
    models = {
        name: (with_error_factor(model, error_factor([left_out[n] for n in left_out if n != name])), network)
        for name, (model, network) in left_out.items()
        if name in TITLES
    }
    models["azmet"] = load_estimator(None, None), read_network(DATA / "stations/azmet")
    rows = []
    for name, (model, network) in models.items():
        miss, error, outside = misses(model, network)
        stated = misses(model, network, network.cover if any(network.cover) else "bare")
        ours = [*scores(miss, error), *scores(*stated[:2]), share(outside)]
        rows.append([TITLES[name], *ours, *scores(*released(network)), persistence(network)])
    kinds = [f"{kind}: {score}" for kind in ("unstated", "stated") for score in ("RMSE", "holds", "width")]
    table(["left out whole", *kinds, "outside", "ffc19f3: RMSE", "holds", "width", "persistence"], rows)


def main() -> None:
    course = Course.read(DATA / "stations", Log())
    left_out = course.left_out()
    networks_left_out(left_out)
    stations_left_out(course, error_factor([pair for name, pair in left_out.items() if name != "uscrn"]))
