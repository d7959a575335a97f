"""the bundled estimator, at stations and whole networks that it never saw"""

from dataclasses import replace

import numpy as np
from common import DATA, table
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.models.estimator import Estimator, estimate, load_estimators
from soilcast.plugin.engine.models.uncertainty import Z90
from soilcast.plugin.engine.train.estimator_bundle import (
    Course,
    error_factor,
    holding_nine_tenths,
    read_network,
    sensor_weights,
    station_rmse,
    tested,
    with_error_factor,
)
from soilcast.plugin.engine.train.estimator_examples import Network

TITLES = {"met-eireann": "Ireland", "fluxnet": "towers", "kma": "Korea", "azmet": "Arizona"}
FOLDS = 5
# The release's trees are still bundled. It gave each day to the first that its weather allowed.
TREES = ("all-weather", "extremes-and-humidity", "daily-extremes", "mean-temperature")


def released(network: Network) -> list[np.ndarray]:
    """As `tested`, at the depths that the release had trees for."""
    parts = []
    for depth in sorted(network.soil.keys() & {0, 5, 10, 20, 50}):
        names = [f"{depth:g}-cm-from-{name}" for name in TREES[depth > 0 :]]
        found = estimate([load_estimators(name, None)[0] for name in names], network.weather)
        parts.append([found.estimate - network.soil[depth], found.error])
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


def stations_left_out(course: Course, factor: float) -> None:
    network = course.networks["uscrn"]
    fold = np.random.default_rng(0).permutation(len(network.cover)) % FOLDS
    models = [with_error_factor(course.without("uscrn", fold == number), factor) for number in range(FOLDS)]

    def unseen(part: Network) -> list[str]:
        found = [np.where(fold == number, tested(model, part), 0) for number, model in enumerate(models)]
        return scores(*sum(found)[:2])

    rows = []
    for depth, soil in network.soil.items():
        part = replace(network, soil={depth: soil})
        names = [f"{depth:g}-cm-from-extremes-and-humidity"]
        trees = load_estimators(names[0], None)[0].card.scores["rmse"]
        rows.append([f"{depth:g} cm", *unseen(part), trees, persistence(part)])
    table(["USCRN, stations left out", "RMSE", "holds", "width", "ffc19f3", "persistence"], rows)


def networks_left_out(left_out: dict[str, tuple[Estimator, Network]]) -> None:
    # The bundled model's error owes nothing to Arizona. Each other network's is set by the rest.
    models = {
        name: (with_error_factor(model, error_factor([left_out[n] for n in left_out if n != name])), network)
        for name, (model, network) in left_out.items()
    }
    models["azmet"] = load_estimators(None, None)[0], read_network(DATA / "stations/azmet")
    rows = []
    for name, (model, network) in models.items():
        miss, error, outside = tested(model, network)
        stated = tested(model, network, network.cover if any(network.cover) else "bare")
        ours = [*scores(miss, error), *scores(*stated[:2]), share(outside)]
        rows.append([TITLES[name], *ours, *scores(*released(network)), persistence(network)])
    kinds = [f"{kind}: {score}" for kind in ("unstated", "stated") for score in ("RMSE", "holds", "width")]
    table(["left out whole", *kinds, "outside", "ffc19f3: RMSE", "holds", "width", "persistence"], rows)


def main() -> None:
    course = Course.read(DATA / "stations", Log())
    left_out = course.abroad()
    networks_left_out(left_out)
    stations_left_out(course, error_factor(list(left_out.values())))
