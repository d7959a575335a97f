"""Trains an estimator on a job's stations."""

from dataclasses import asdict

import numpy as np

from ...common.card import Card
from ...common.errors import InputError
from ...common.limits import MAX_TRAINING_CELL_DAYS
from ...common.quantities import depth_text
from ...jobs.designs import TREE_METHODS
from ...jobs.weather import TrainEstimator
from ..core.parallel import available_threads
from ..core.progress import Log
from ..models.estimator import measured_error
from ..models.estimator_inputs import INPUT_SETS, MEMORY_SETS, richest_set
from ..products.result import Result
from ..read.inputs import Inputs
from ..read.stations.source import StationSource
from ..read.stations.weather import StationWeather
from .estimator_training import Design, Samples, train_estimator
from .extra import model_file


def training_stations(inputs: Inputs) -> tuple[StationSource, np.ndarray, dict[str, np.ndarray]]:
    """The stations, their soil temperature inside the area, and their weather."""
    source = inputs.stations()
    if source.soil.size > MAX_TRAINING_CELL_DAYS:
        raise InputError(
            f"Training takes at most {MAX_TRAINING_CELL_DAYS:,} station-days. Use fewer stations or years."
        )
    area, soil = inputs.area(source.places), np.full_like(source.soil, np.nan)
    rows = area.window.slices[0]
    soil[:, rows] = np.where(area.inside[:, 0], source.soil[:, rows], np.nan)
    return source, soil, StationWeather(source.days, source.scratch, inputs.log).completed()


def run(job: TrainEstimator, inputs: Inputs, log: Log) -> Result:
    source, soil, weather = training_stations(inputs)

    input_set = richest_set(weather) if job.input_set == "memory" else job.input_set
    samples = Samples.of(source.places, weather, soil, set(INPUT_SETS[input_set]))
    method = TREE_METHODS[job.method]
    depth, days = source.quantity(source.last_day()).depth, source.tables.days[samples.day]
    title = job.name or f"{method}, inputs {input_set}" + (f", {depth_text(depth)}" if depth else "")
    path = inputs.workspace.scratch / model_file(title)
    memory = "the day and the months before" if input_set in MEMORY_SETS else "the same day"
    scope = ", for the stations that it was trained on." if job.per_station else "."
    card = Card(
        path.stem, title, f"{method} on {', '.join(INPUT_SETS[input_set])} of {memory}{scope}", job.method
    )
    card.task, card.depth, card.leads = "estimate", list(depth) if depth else None, 0
    card.training = {"data": job.credit or inputs.names, "start": str(days.min()), "end": str(days.max())}
    design = Design(job.method, input_set, job.per_station, job.seed, job.threads or available_threads())
    difference = train_estimator(samples, design, card, path, log)
    record = {"model": asdict(card), "model_files": [path.name], "onnx_difference": difference}
    return Result(title, [measured_error(card)], record=record, models=[path])
