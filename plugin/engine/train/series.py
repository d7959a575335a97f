"""Trains the networks that a comparison of series models asks for, and keeps the best."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ...jobs.carbon import CarbonCompare
from ...jobs.designs import DESIGNS
from ..core.plots import Plots
from ..core.progress import Log
from ..models.carbon import MIN_TRAINING, MIN_TREND, SeriesModel
from ..products.carbon_comparison import SeriesComparison, compare_series
from ..products.result import Result
from ..products.trials import cuts, note_seen
from ..read.inputs import Inputs
from .extra import model_file, require_training_extra


def _train(
    designs: list[str], plots: Plots, job: CarbonCompare, inputs: Inputs, log: Log
) -> list[SeriesModel]:
    require_training_extra()  # only now, since ready models are compared without it
    from .loop import use_threads
    from .series_training import learned_spans, new_card, train_series

    use_threads(job.threads)
    ends = np.array([min(p.when[0] for p in plots.each), max(p.when[cuts(p)[1] - 1] for p in plots.each)])
    start, end = map(str, plots.each[0].shown(ends))
    data, models = job.credit or f"{plots.variable} in {inputs.names}", []
    for done, design in enumerate(designs):
        log.info(f"Training {DESIGNS[design]}")
        card = replace(new_card(design, job.preset), variable=plots.variable, units=job.unit)
        card.training = {
            "data": data,
            "start": start,
            "end": end,
            "seed": job.seed,
            "series": plots.places.ids,
            "spans": learned_spans(plots.each),
        }
        path = inputs.workspace.scratch / f"{design}.onnx"
        models.append(train_series(plots.each, card, job.seed, path, log.share(done, len(designs))))
    return models


def _keep(result: SeriesComparison, name: str | None, scratch: Path) -> None:
    """The chosen model gets a name that says what it is for."""
    from .export import rewrite_card
    from .loop import training_device

    card = result.chosen.card
    title = name or f"{card.title} for {result.variable}"
    path = (scratch / f"{card.name}.onnx").replace(scratch / model_file(title))
    card = replace(card, name=path.stem, title=title, summary=f"{card.title}. {card.summary}")
    rewrite_card(card, path)
    result.models = list(scratch.glob("*.onnx"))
    result.record |= {
        "model": asdict(card),
        "model_files": [path.name],
        "device": training_device().type.upper(),
    }


def run(job: CarbonCompare, inputs: Inputs, log: Log) -> Result:
    asked = job.train or ([] if job.model else ["all"])
    designs = list(DESIGNS if "all" in asked else dict.fromkeys(asked))
    ready = list(map(SeriesModel.load, job.model))
    needs = MIN_TRAINING if designs else max(MIN_TREND + 1, *(model.needs for model in ready))
    purpose = "Training a network" if designs else "This comparison"
    advice = "A carbon forecast gives short records a trend or persistence."
    plots = inputs.series().having(needs, purpose, advice, log)
    for model in ready:
        note_seen(model, plots.places.ids, log)
    trained = _train(designs, plots, job, inputs, log.part(0, 0.85)) if designs else []
    log.progress(0.85, "Scoring")
    result = compare_series(plots, trained, ready, job)
    if trained:
        _keep(result, job.name, inputs.workspace.scratch)
    return result
