"""A backtest: its models and dates, its hindcast and its scores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import xarray as xr

from ...common.catalogue import BASELINES
from ...common.errors import InputError, hint
from ...common.limits import MAX_HINDCAST_VALUES, MIN_HISTORY_DAYS
from ...jobs.forecasts import Backtest
from ..core.calendar import day_or
from ..core.history import Source
from ..core.progress import Log
from ..core.scratch import SiteStore
from ..core.workspace import require_space
from ..models.forecasters import load_model, note_depth
from ..models.tile import Model
from ..read.inputs import Inputs
from .patchwork import Patchwork
from .result import Map, Result, labelled, marked, prefixed
from .rollout import Rollout
from .scores import scores
from .soil import open_soil
from .verification import Scored, Verification, training_overlap

PLACE_SCORES = {
    "rmse": ("RMSE", "degC"),
    "persistence_rmse": ("Persistence's RMSE", "degC"),
    "skill": ("Skill over persistence", ""),
    "mae": ("MAE", "degC"),
    "bias": ("Bias", "degC"),
    "mse": ("MSE", "degC²"),
    "r2": ("R²", ""),
}
AGAINST_ESTIMATE = (
    "With no readings at this depth, the forecasts are scored against an estimate. These scores leave out "
    "the estimate's own error, so the real soil is missed by more."
)


@dataclass(kw_only=True)
class BacktestResult(Result):
    test: Verification

    def whole(self) -> xr.Dataset:
        overall = self.tables["scores"].set_index(["model", "lead"]).to_xarray()
        for name, (title, units) in PLACE_SCORES.items():
            overall[name].attrs = {"long_name": title, "units": units}
        return self.data.assign(prefixed(overall, "overall"))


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


def _verified(rollout: Rollout, threshold: float, log: Log) -> tuple[Verification, dict[str, Map]]:
    """With the first model's hindcast, which stays on disk until it is asked for."""
    axes, area = (len(rollout.issues), rollout.leads), rollout.area
    titles = {"forecast": "Forecast", "lower": "90% lower bound", "upper": "90% upper bound"}
    stores = {name: SiteStore(rollout.source.scratch, axes, area.window) for name in titles}

    def keep(scored: Scored) -> None:
        tile, forecast = scored.tile, scored.tile.predictions[0].forecast
        for store, away in zip(stores.values(), (0, *scored.intervals[0]), strict=True):
            store.write(tile.sites, forecast + away, tile.issues)

    verification = Verification(rollout, threshold).run(log, keep)
    tags = "".join(f" ({tag})" for tag in rollout.source.tags)
    return verification, {name: Map(store.lazy(), titles[name] + tags) for name, store in stores.items()}


def run(job: Backtest, inputs: Inputs, log: Log) -> Result:
    models = _models(job.model)
    opened = open_soil(job, inputs, None if job.end is None else np.datetime64(job.end))
    source, places, issues = opened.source, opened.places, _issue_dates(opened.source, job, log)
    rollout, quantity = Rollout.of(job, inputs, opened, models, issues), source.quantity(issues[-1])
    if len(issues) * rollout.leads * opened.area.window.size > MAX_HINDCAST_VALUES:
        raise InputError(
            f"The backtest would pass {MAX_HINDCAST_VALUES:,} forecasts. Choose a smaller area, or fewer "
            f"dates{hint('every')}."
        )
    require_space(source.scratch, 12 * len(issues) * rollout.leads * int(opened.area.inside.sum()))
    for model in models:
        note_depth(card := model.card, quantity, log)
        if overlap := training_overlap(card, issues[0] + 1, issues[-1] + rollout.leads):
            log.note(overlap)
        if rollout.bound and "guidance" in card.inputs:
            title = f"{card.title}, bound with observed weather"
            model.card = replace(card, name=f"{card.name} (bound)", title=title)
    verification, hindcast = _verified(rollout, job.threshold, log.part(0.02, 0.9))
    table, card = verification.table(), models[0].card
    if (own := table[table.model == card.name]).empty:
        raise InputError(
            f"{card.title} gave no forecast that could be checked. Choose other dates, or an area with data."
        )
    by_place, leads = scores(verification.by_place), {"lead": np.arange(1, rollout.leads + 1)}
    said = "".join(
        f" ({tag})" for tag in (*source.tags, *["scored against an estimate"] * verification.estimated)
    )
    maps = {
        name: Map(np.moveaxis(by_place[name], -1, 0), f"{title}, {quantity.title}{said}", units)
        for name, (title, units) in PLACE_SCORES.items()
    }
    data = labelled(places, {"issue_date": issues} | leads, hindcast).assign(labelled(places, leads, maps))
    findings = [
        f"Day {row.lead}: RMSE {row.rmse:.2f} °C; persistence {row.persistence_rmse:.2f} °C."
        for row in own[own.lead.isin([1, 3, 5])].itertuples()
    ]
    record = {"model": asdict(card), "models": [model.card.name for model in models], "bound": rollout.bound}
    record |= {"device": " and ".join(sorted(verification.devices)), "credit": rollout.credit}
    record |= {"soil": list(source.tags)} if source.tags else {}
    title = marked(f"Backtest of {card.title}", synthetic=source.synthetic)
    title += said
    if verification.estimated:
        log.note(AGAINST_ESTIMATE)
        table = table.assign(scored_against="estimate")
        findings, record = [AGAINST_ESTIMATE, *findings], record | {"scored_against": "estimate"}
    elif source.tags:
        log.note(
            "Only readings count as truth. Where the soil is not measured, persistence repeats its estimate."
        )
    return BacktestResult(title, findings, data, places, record, tables={"scores": table}, test=verification)
