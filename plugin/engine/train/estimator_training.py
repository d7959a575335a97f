"""Trains estimators, and tests them on days or stations that they did not see."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...common.card import Card
from ...common.errors import InputError
from ..core.parallel import on_threads
from ..core.places import Places
from ..core.progress import Log
from ..models.estimator import Estimator
from ..models.estimator_inputs import INPUT_SETS, MEMORY_SETS, familiar_values, features
from ..models.graph import Graph
from .export import TOLERANCE, save_with_card
from .forest import forest_graph
from .trees import Fitted, fit_trees

MIN_DAYS, TEST_SHARE, FOLDS = 100, 0.2, 5
_LATITUDE_MARGIN = 5


@dataclass
class Samples:
    """The days on which a station has both soil and weather, by station and then by date."""

    places: Places
    weather: dict[str, np.ndarray]
    day: np.ndarray
    station: np.ndarray
    soil: np.ndarray
    yesterday: np.ndarray  # soil, for persistence

    @classmethod
    def of(
        cls, places: Places, weather: dict[str, np.ndarray], soil: np.ndarray, needs: set[str]
    ) -> "Samples":
        known = np.isfinite(soil + weather["top"] + sum(weather[name] for name in needs))
        station, day = np.nonzero((known & (known.sum(axis=0) >= MIN_DAYS)).T)
        if not len(day):
            raise InputError(
                f"No station has {MIN_DAYS} days with soil temperature and {', '.join(sorted(needs))}. "
                "Choose fewer inputs, or add days."
            )
        yesterday = np.where(day > 0, soil[day - 1, station], np.nan)
        return cls(places, weather, day=day, station=station, soil=soil[day, station], yesterday=yesterday)

    def inputs(self, input_set: str) -> np.ndarray:
        return features(self.weather, input_set)[self.day, self.station]

    def stations(self) -> list[np.ndarray]:
        return np.split(np.arange(len(self.day)), np.flatnonzero(np.diff(self.station)) + 1)


@dataclass(frozen=True)
class Design:
    method: str
    input_set: str
    per_station: bool
    seed: int
    threads: int

    def fit(self, x: np.ndarray, y: np.ndarray) -> Fitted:
        threads = 1 if self.per_station else self.threads
        return fit_trees(
            self.method, self.input_set, x, y, pooled=not self.per_station, seed=self.seed, threads=threads
        )

    def each(self, job: Callable[[np.ndarray], object], groups: list[np.ndarray]) -> list:
        return [
            found
            for _, found in on_threads(job, groups, self.threads if self.per_station else 1, in_order=True)
        ]


def held_out_estimates(samples: Samples, design: Design, split: str) -> np.ndarray:
    """By "time", each station's last days from its earlier ones. By "station", each from other stations."""
    x, stations, out = samples.inputs(design.input_set), samples.stations(), np.full(len(samples.day), np.nan)
    everyone = np.arange(len(out))
    if split == "time":
        late = np.concatenate([np.arange(len(rows)) >= (1 - TEST_SHARE) * len(rows) for rows in stations])

        def in_time(rows: np.ndarray) -> None:
            learn, test = rows[~late[rows]], rows[late[rows]]
            out[test] = design.fit(x[learn], samples.soil[learn]).predict(x[test])

        design.each(in_time, stations if design.per_station else [everyone])
        return out
    if len(stations) < 2:
        raise InputError("A split by station needs two stations or more. Split in time instead.")
    fold = np.repeat(
        np.random.default_rng(design.seed).permutation(len(stations)) % FOLDS,
        [len(rows) for rows in stations],
    )
    for number in np.unique(fold):
        test, pooled = fold == number, replace(design, per_station=False)
        out[test] = pooled.fit(x[~test], samples.soil[~test]).predict(x[test])
    return out


def train_estimator(samples: Samples, design: Design, card: Card, path: Path, log: Log) -> float:
    """Measure a design's error, fit it on everything and export it. Returns the export's own error."""
    stations, ids = samples.stations(), samples.places.ids
    split = "time" if design.per_station or len(stations) < FOLDS else "station"
    log.progress(0, "Measuring the error")
    held = held_out_estimates(samples, design, split)
    tested = np.isfinite(held)
    miss, levels = (held - samples.soil)[tested], np.argsort(held[tested])
    bins = np.array_split(levels, max(1, min(8, len(levels) // 100)))
    card.scores = {
        "held_out": "later days" if split == "time" else "other stations",
        "rmse": round(float(np.sqrt(np.mean(miss**2))), 3),
        "persistence_rmse": round(
            float(np.sqrt(np.nanmean((samples.yesterday - samples.soil)[tested] ** 2))), 3
        ),
    }
    seen = {
        name: v[samples.day, samples.station]
        for name, v in familiar_values(
            samples.weather, samples.places.lon_lat()[1][:, 0], design.input_set
        ).items()
    }
    margins = {name: 0.0 if name in INPUT_SETS[design.input_set] else _LATITUDE_MARGIN for name in seen}
    card.inputs = list(INPUT_SETS[design.input_set])
    card.window = 365 if design.input_set in MEMORY_SETS else 1
    card.settings = {
        "input_set": design.input_set,
        "stations": [ids[samples.station[rows[0]]] for rows in stations] if design.per_station else [],
        "ranges": {
            name: [float(v.min()) - margins[name], float(v.max()) + margins[name]] for name, v in seen.items()
        },
        "error_by_estimate": [
            [float(held[tested][b].mean()) for b in bins],
            [float(np.sqrt(np.mean(miss[b] ** 2))) for b in bins],
        ],
    }
    log.progress(0.7, "Training on all days")
    x, groups = samples.inputs(design.input_set), stations if design.per_station else [np.arange(len(held))]
    models = design.each(lambda rows: design.fit(x[rows], samples.soil[rows]), groups)
    save_with_card(forest_graph([model.forest() for model in models]), card, path)
    exported, difference = Estimator(card, Graph.open(path)), 0.0
    for number, (model, rows) in enumerate(zip(models, groups, strict=True)):
        some = x[rows[:: 1 + len(rows) // 20_000]]
        difference = max(
            difference,
            float(np.abs(exported.run(some, np.full(len(some), number)) - model.predict(some)).max()),
        )
    if not difference < TOLERANCE:
        raise InputError(
            f"The ONNX export differs from the trained model by {difference:.2g} °C. Choose another method."
        )
    return difference
