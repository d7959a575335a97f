"""`soilcast train-estimator`"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ...common.card import Card
from ...common.errors import InputError
from ...common.limits import MAX_TRAINING_CELL_DAYS
from ...common.quantities import depth_text
from ...jobs.designs import TREE_METHODS
from ..core.parallel import available_threads
from ..core.progress import Log
from ..core.weather import station_weather
from ..models.estimator import measured_error
from ..models.estimator_inputs import INPUT_SETS, richest_set
from ..read.tables.source import StationSource
from ..train.extra import model_file, require_training_extra
from ..write.output import Output
from .options import SEED, add_input, open_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add = parser.add_argument
    add("--method", choices=TREE_METHODS, default="xgboost")
    add(
        "--inputs",
        dest="input_set",
        choices=["memory", *INPUT_SETS],
        default="memory",
        help="1 to 6 are the paper's sets",
    )
    add("--per-station", action="store_true", help="a model for each station, in one file")
    add("--name", help="of the new model and its file")
    add("--seed", type=SEED, default=0)
    add("--credit", help="what the training data is, for the model's card")


def open_training_stations(
    options: argparse.Namespace, output: Output, log: Log
) -> tuple[StationSource, np.ndarray, dict[str, np.ndarray]]:
    """The stations, their soil temperature inside the area, and their weather."""
    require_training_extra()
    opened = open_input(options, output, log)
    if not isinstance(source := opened.source, StationSource):
        raise InputError(
            "Estimators learn from stations that measure both soil and weather. Pick a station table."
        )
    if source.soil.size > MAX_TRAINING_CELL_DAYS:
        raise InputError(
            f"Training takes at most {MAX_TRAINING_CELL_DAYS:,} station-days. Use fewer stations or years."
        )
    soil, rows = np.full_like(source.soil, np.nan), opened.area.window.slices[0]
    soil[:, rows] = np.where(opened.area.inside[:, 0], source.soil[:, rows], np.nan)
    return source, soil, station_weather(source.network, log).completed()


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    source, soil, weather = open_training_stations(options, output, log)
    from ..train.estimator_training import Design, Samples, train_estimator

    input_set = richest_set(weather) if options.input_set == "memory" else options.input_set
    samples, network = Samples.of(weather, soil, set(INPUT_SETS[input_set])), source.network
    depth, days = source.quantity(source.last_day()).depth, network.days[samples.day]
    title = options.name or f"{TREE_METHODS[options.method]}, inputs {input_set}" + (
        f", {depth_text(depth)}" if depth else ""
    )
    path = output.folder / model_file(title)
    memory = " of the day and the months before" if input_set.startswith("memory") else " of the same day"
    card = Card(
        path.stem,
        title,
        f"{TREE_METHODS[options.method]} on {', '.join(INPUT_SETS[input_set])}{memory}"
        + (", for the stations that it was trained on." if options.per_station else "."),
        options.method,
        task="estimate",
        depth=list(depth) if depth else None,
        leads=0,
        training={
            "data": options.credit or ", ".join(Path(name).name for name in options.inputs),
            "start": str(days.min()),
            "end": str(days.max()),
        },
    )
    design = Design(
        options.method, input_set, options.per_station, options.seed, options.threads or available_threads()
    )
    difference = train_estimator(samples, design, card, network.ids, network.places.lat.to_numpy(), path, log)
    output.conclude(title, [measured_error(card)], log)
    output.record |= {"model": asdict(card), "model_files": [path.name], "onnx_difference": difference}
