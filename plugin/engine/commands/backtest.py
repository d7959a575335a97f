"""`soilcast backtest`"""

import argparse
from dataclasses import asdict, replace

import numpy as np

from ...common.catalogue import BASELINES, DEFAULT_MODEL
from ...common.errors import InputError
from ...common.limits import MAX_HINDCAST_VALUES, MIN_HISTORY_DAYS
from ..core.history import Source
from ..core.progress import Log
from ..models.forecasters import load_model, note_depth
from ..models.tile import Model
from ..products.rollout import Rollout
from ..products.scores import scores
from ..products.verification import Verification, training_overlap
from ..products.workers import open_workers
from ..write.backtest_report import write_report
from ..write.maps import Map, Steps, write_csv
from ..write.netcdf import SiteFile
from ..write.output import Output
from ..write.rasters import colour_range
from .forecasting import add_job_options
from .guidance import open_guidance
from .options import add_input, between, day, open_input, whole

_MAPS = (
    ("rmse", "RMSE", "error", "°C"),
    ("persistence_rmse", "Persistence's RMSE", "error", "°C"),
    ("skill", "Skill over persistence", "skill", ""),
    ("mae", "MAE", "error", "°C"),
    ("bias", "Bias", "difference", "°C"),
    ("mse", "MSE", "error", "°C²"),
    ("r2", "R²", "chance", ""),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_job_options(parser)
    add = parser.add_argument
    add("--model", action="append", help="may be repeated; maps and hindcast.nc hold the first")
    add("--start", type=day, help="first issue date; default: a year before the end")
    add("--end", type=day, help="last issue date; default: the last that can be checked")
    add("--every", type=whole(1, 366), default=1, metavar="DAYS")
    add("--threshold", type=between(-60, 60), default=10.0, help="°C, for the chances that are scored")


def _models(names: list[str]) -> list[Model]:
    """Persistence and climatology always stand beside the others."""
    models: list[Model] = []
    for name in dict.fromkeys(
        name.lower() if name.lower() in BASELINES else name for name in [*names, *BASELINES]
    ):
        model = load_model(name)
        if model.card.name in [other.card.name for other in models]:
            model.card = replace(
                model.card,
                name=f"{model.card.name}-{len(models) + 1}",
                title=f"{model.card.title} ({len(models) + 1})",
            )
        models.append(model)
    return models


def _issue_dates(source: Source, options: argparse.Namespace, log: Log) -> np.ndarray:
    last = source.last_day()
    source.check_issue(last, Log())
    possible = source.issue_days()[MIN_HISTORY_DAYS - 1 :]
    end = last - 1 if options.end is None else options.end
    start = max(min(end, last) - 364, possible[0]) if options.start is None else options.start
    issues = possible[
        (possible >= start) & (possible <= end) & ((possible - start).astype(int) % options.every == 0)
    ]
    if not (issues < last).any():
        raise InputError(
            f"No issue date from {start} to {end} has {MIN_HISTORY_DAYS} days before it and a day after it. "
            f"The input runs from {source.first_day} to {last}; choose dates within, or add more days."
        )
    if start < possible[0]:
        log.note(f"Issue dates start on {issues[0]}, since each needs {MIN_HISTORY_DAYS} days of history.")
    return issues


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    models, opened = _models(options.model or [DEFAULT_MODEL]), open_input(options, output, log)
    source, area = opened.source, opened.area
    issues = _issue_dates(source, options, log)
    if len(issues) * options.leads * area.inside.size > MAX_HINDCAST_VALUES:
        raise InputError(
            f"The backtest would pass {MAX_HINDCAST_VALUES:,} forecasts. Choose a smaller area, or fewer "
            "dates (--every)."
        )
    quantity, guidance = source.quantity(issues[-1]), open_guidance(options, opened, models[0], issues, log)
    for model in models:
        note_depth(model.card, quantity, log)
        if overlap := training_overlap(model.card, issues[0] + 1, issues[-1] + options.leads):
            log.note(overlap)
        if guidance and guidance.bound and "guidance" in model.card.inputs:
            model.card = replace(
                model.card,
                name=f"{model.card.name} (bound)",
                title=f"{model.card.title}, bound with observed weather",
            )
    axes = {"issue_date": issues, "lead": np.arange(1, options.leads + 1)}
    units = dict.fromkeys(("forecast", "lower", "upper"), "degC")
    with (
        open_workers(options.threads, options.scheduler) as workers,
        SiteFile(output.folder / "hindcast.nc", source, area, axes, units) as hindcast,
    ):
        hindcast.describe(model=models[0].card.title)
        test = Verification(
            Rollout(source, area, models, issues, options.leads, workers, guidance), options.threshold
        )
        table = test.run(hindcast, log.part(0.02, 0.9)).table()
    if models[0].card.name not in set(table.model):
        raise InputError(
            f"{models[0].card.title} gave no forecast that could be checked. Choose other dates, or an "
            "area with data."
        )
    log.progress(0.9, "Writing the report")
    write_csv(output.folder / "scores.csv", table)
    by_place = {name: np.moveaxis(values, -1, 0) for name, values in scores(test.by_place).items()}
    shared = colour_range(np.stack([by_place["rmse"], by_place["persistence_rmse"]]))
    scales = {"rmse": shared, "persistence_rmse": shared, "r2": colour_range(by_place["r2"].clip(0, 1))}
    scales |= {
        "skill": colour_range(by_place["skill"].clip(-1, 1), centre=0),
        "bias": colour_range(by_place["bias"], centre=0),
    }
    maps = [
        Map(name, f"{label}, {quantity.title}", by_place[name], ramp, unit, scales.get(name))
        for name, label, ramp, unit in _MAPS
    ]
    opened.maps.write("errors", maps, Steps.leads(options.leads))
    title = f"Backtest of {models[0].card.title}" + (" (synthetic)" if source.synthetic else "")
    write_report(
        output.folder / "report.html",
        test,
        table,
        opened.maps.chosen,
        f"{title}: {quantity.title}",
        log.notes,
    )
    own = table[(table.model == models[0].card.name) & table.lead.isin([1, 3, 5])]
    headline = [
        f"Day {row.lead}: RMSE {row.rmse:.2f} °C; persistence {row.persistence_rmse:.2f} °C."
        for row in own.itertuples()
    ]
    output.conclude(title, headline, log)
    output.record |= {
        "model": asdict(models[0].card),
        "models": [model.card.name for model in models],
        "device": " and ".join(sorted(test.devices)),
        "bound": bool(guidance and guidance.bound),
        "credit": source.credit,
    }
