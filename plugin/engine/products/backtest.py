"""A backtest: its models and dates, its hindcast and its scores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ...common.catalogue import BASELINES
from ...common.display import Display
from ...common.errors import InputError
from ...common.limits import MIN_HISTORY_DAYS
from ...jobs.forecasts import Backtest
from ..core.calendar import day_or
from ..core.history import Source
from ..core.progress import Log
from ..models.forecasters import load_model, note_depth
from ..models.tile import Model
from ..read.inputs import Inputs
from .by_depth import other_levels, scores_by_depth
from .date_scores import DateScores
from .hindcast import Hindcast
from .pairwise import Pairwise
from .patchwork import Patchwork
from .remembered import Memory
from .result import Map, Result, labelled, marked, prefixed
from .rollout import Rollout
from .score_tables import SCORES, as_arrays
from .scores import scores
from .soil import open_soil
from .verification import Scored, Verification, training_overlap

PLACE_SCORES = ("rmse", "persistence_rmse", "skill", "mae", "bias", "mse", "r2")
_TABLES = {  # each one's prefix and axes in the whole result
    "scores": ("overall", ["model", "lead"]),
    "scores_by_month": ("month", ["model", "month", "lead"]),
    "scores_by_depth": ("depth", ["depth", "model", "lead"]),
    "comparisons": ("pair", ["model", "other", "lead"]),
    "scores_of_dates": ("dates", ["question", "model", "asked"]),
}
AGAINST_ESTIMATE = (
    "With no readings at this depth, the forecasts are scored against an estimate. These scores leave out "
    "the estimate's own error, so the real soil is missed by more."
)


@dataclass(kw_only=True)
class BacktestResult(Result):
    """Its data and tables are in the displayed units, and `test` is in °C."""

    test: Verification
    display: Display

    @property
    def titles(self) -> dict[str, str]:
        """Of the models, by name."""
        return {model.card.name: model.card.title for model in self.test.rollout.models}

    @property
    def main_leads(self) -> list[int]:
        return [lead for lead in (1, 3, 5) if lead <= self.test.rollout.leads]

    def whole(self) -> xr.Dataset:
        data = self.data
        for name, table in self.tables.items():
            prefix, axes = _TABLES[name]
            arrays = as_arrays(table.drop(columns=["level", "variable"], errors="ignore"), axes, self.display)
            for days in arrays if prefix == "dates" else ():
                arrays[days].attrs = {"units": "days"} if str(days).endswith("mae") else {}
            data = data.assign(prefixed(arrays, prefix))
        if "depth" in data.coords:
            levels = self.tables["scores_by_depth"].groupby("depth")["level"].first()
            data = data.assign_coords(level=("depth", levels.to_numpy(object)))
            data.depth.attrs["units"] = self.display.length
        return data


def _models(names: Sequence[str]) -> list[Model]:
    """Persistence and climatology always stand beside the others."""
    models: list[Model] = []
    for name in dict.fromkeys(n.lower() if n.lower() in BASELINES else n for n in [*names, *BASELINES]):
        model, number = load_model(name), len(models) + 1
        if (card := model.card).name in [other.card.name for other in models]:
            model.card = replace(card, name=f"{card.name}-{number}", title=f"{card.title} ({number})")
        models.append(model)
    return models


def _issue_dates(source: Source, job: Backtest, log: Log) -> np.ndarray:
    last = source.last_day()
    source.check_issue(last, Log())
    possible = source.issue_days()[MIN_HISTORY_DAYS - 1 :]
    if isinstance(source, Patchwork) and job.start:  # dates that are asked for may lie beyond the readings
        possible = np.union1d(possible, source.stand_in_days())
        last = possible[-1] if day_or(job.end or job.start, last) >= last else last
    end = day_or(job.end, last - 1)
    start = day_or(job.start, max(min(end, last) - 364, possible[0]))
    issues = possible[
        (possible >= start) & (possible <= end) & ((possible - start).astype(int) % job.every == 0)
    ]
    if not (issues < last).any():
        raise InputError(
            f"No issue date from {start} to {end} has {MIN_HISTORY_DAYS} days before it and a day after it. "
            f"The input runs from {source.first_day} to {last}; choose dates within, or add more days."
        )
    if start < possible[0]:
        log.note(f"Issue dates start on {issues[0]}, since each needs {MIN_HISTORY_DAYS} days of history.")
    return issues


def _introduce(rollout: Rollout, log: Log) -> None:
    """Note what bears on each model's scores, and mark those that are only a bound."""
    issues = rollout.issues
    for model in rollout.models:
        note_depth(card := model.card, rollout.source.quantity(issues[-1]), log)
        if overlap := training_overlap(card, issues[0] + 1, issues[-1] + rollout.leads):
            log.note(overlap)
        if rollout.bound and "guidance" in card.inputs:
            title = f"{card.title}, bound with observed weather"
            model.card = replace(card, name=f"{card.name} (bound)", title=title)


def _verified(rollout: Rollout, threshold: float, consumers: Sequence[Any], log: Log) -> Verification:
    """Each consumer's `add` gets each scored tile."""

    def keep(scored: Scored) -> None:
        for consumer in consumers:
            consumer.add(scored)

    test = Verification(rollout, threshold).run(log, keep)
    if not test.by_date[0].n.any():
        raise InputError(
            f"{rollout.models[0].card.title} gave no forecast that could be checked. Choose other dates, or "
            "an area with data."
        )
    return test


def _result(
    test: Verification, hindcast: Hindcast, tables: dict[str, pd.DataFrame], log: Log
) -> BacktestResult:
    rollout, display = test.rollout, log.display
    source, places, card = rollout.source, rollout.opened.places, rollout.models[0].card
    said = "".join(f" ({tag})" for tag in (*source.tags, *["scored against an estimate"] * test.estimated))
    subject, by_place = source.quantity(rollout.issues[-1]).title_in(display) + said, scores(test.by_place)
    maps = {
        name: Map(np.moveaxis(by_place[name], -1, 0), f"{SCORES[name][0]}, {subject}", SCORES[name][1])
        for name in PLACE_SCORES
    }
    data = hindcast.data(display, estimated=test.estimated)
    data = data.assign(labelled(places, {"lead": data.lead.to_numpy()}, maps, display))
    table, degrees = tables["scores"], display.degrees
    findings = [
        f"Day {row.lead}: RMSE {row.rmse:.2f} {degrees}; persistence {row.persistence_rmse:.2f} {degrees}."
        for row in table[(table.model == card.name) & table.lead.isin([1, 3, 5])].itertuples()
    ]
    record = {"model": asdict(card), "models": [m.card.name for m in rollout.models], "bound": rollout.bound}
    record |= {"device": " and ".join(sorted(test.devices)), "credit": rollout.credit}
    record |= {"soil": list(source.tags)} if source.tags else {}
    if test.estimated:
        log.note(AGAINST_ESTIMATE)
        tables = {
            name: each.assign(scored_against=each.get("scored_against", "estimate"))
            for name, each in tables.items()
        }
        findings, record = [AGAINST_ESTIMATE, *findings], record | {"scored_against": "estimate"}
    elif source.tags:
        log.note(
            "Only readings count as truth. Where the soil is not measured, persistence repeats its estimate."
        )
    title = marked(f"Backtest of {card.title}", synthetic=source.synthetic) + said
    return BacktestResult(title, findings, data, places, record, tables, test=test, display=display)


def run(job: Backtest, inputs: Inputs, log: Log) -> Result:
    models, threshold, display = _models(job.model), job.threshold_celsius, job.display
    opened = open_soil(job, inputs, None if job.end is None else np.datetime64(job.end))
    rollout = Rollout.of(job, inputs, opened, models, _issue_dates(opened.source, job, log))
    memory = Memory(log)
    _introduce(rollout, log)
    hindcast, pairwise, dates = (
        Hindcast(rollout, threshold),
        Pairwise(rollout),
        DateScores(rollout, threshold),
    )
    others = other_levels(rollout, log) if job.depth is None and not inputs.variable else []
    if others:
        rollout = replace(rollout, opened=opened._replace(source=memory.over(opened.source)))
    split = 0.02 + 0.88 / (1 + len(others))
    test = _verified(rollout, threshold, (hindcast, pairwise, dates), log.part(0.02, split))
    tables = {
        "scores": test.table(display),
        "scores_by_month": test.by_month(display),
        "scores_by_depth": scores_by_depth(test, [*map(memory.over, others)], log.part(split, 0.9)),
        "comparisons": pairwise.table(display),
        "scores_of_dates": dates.table(log),
    }
    memory.clear()
    found = {name: table for name, table in tables.items() if table is not None and len(table)}
    return _result(test, hindcast, found, log)
