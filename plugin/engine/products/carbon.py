"""Forecasts of soil carbon or any other series, with their past scores and components."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...common.card import Card
from ...jobs.carbon import Carbon
from ..core.plots import Plot
from ..core.progress import Log
from ..decompose.ensemble import Decomposition, decompose
from ..models.carbon import MIN_NETWORK, MIN_TREND, Scaled, SeriesModel
from ..read.inputs import Inputs
from .result import Result
from .trials import Trial

BUNDLED = "soil-respiration"
_REHEARSED = 365  # readings


class PlotForecast(NamedTuple):
    plot: Plot
    card: Card
    ahead: pd.DataFrame
    components: tuple[np.ndarray, pd.DataFrame] | None


@dataclass(kw_only=True)
class CarbonResult(Result):
    variable: str
    each: list[PlotForecast]


def _rehearsal(plot: Plot, leads: int) -> Trial:
    count = len(plot.values)
    return Trial.of(plot, max(count - _REHEARSED, 30 if count >= MIN_NETWORK else 0), count, leads)


def _default_model(plot: Plot, leads: int) -> SeriesModel:
    if len(plot.values) < MIN_NETWORK:
        return SeriesModel.load("trend")
    network, trial = SeriesModel.load(BUNDLED), _rehearsal(plot, leads)
    return network if trial.ratio(trial.run(network)) < 1 else SeriesModel.load("persistence")


def _forecast(plot: Plot, model: SeriesModel, leads: int) -> pd.DataFrame:
    ahead, last = plot.ahead(leads), np.array([len(plot.values) - 1])
    forecast, error, half_width = (values[0] for values in model.forecast(plot, last, ahead[None]))
    lower = np.maximum(forecast - half_width, 0 if plot.values.min() >= 0 else -np.inf)
    when = {"valid_date" if plot.dated else "step": plot.shown(ahead).astype(str if plot.dated else float)}
    values = {"forecast": forecast, "error": error, "lower": lower, "upper": forecast + half_width}
    return pd.DataFrame(
        {"series": plot.name, **when, "lead": np.arange(1, leads + 1), **values, "model": model.card.title}
    )


def plot_components(plot: Plot) -> tuple[np.ndarray, pd.DataFrame]:
    """CEEMDAN of the whole series, for study alone, with each part's period and share of the variance."""
    scaled = Scaled.of(plot)
    parts = decompose(scaled.series.filled, Decomposition("ceemdan"))[0] * scaled.unit
    parts[-1] += scaled.origin
    parts = parts[[*parts[:-1].any(axis=1), True]]
    crossings = np.count_nonzero(np.diff(parts[:-1] > 0, axis=1), axis=1)
    table: dict[str, Any] = {
        "series": plot.name,
        "component": [*(f"IMF {k}" for k in range(1, len(parts))), "Residue"],
        "period_steps": [*(2 * parts.shape[1] / np.maximum(crossings, 1)), np.nan],
        "variance_share": parts.var(axis=1) / (parts.var(axis=1).sum() or 1),
    }
    soil = pd.Series(plot.soil)
    if soil.std() > 0:
        table["soil_temperature_r"] = [soil.corr(pd.Series(part[plot.steps])) for part in parts]
    return parts, pd.DataFrame(table)


def run(job: Carbon, inputs: Inputs, log: Log) -> Result:
    if named := SeriesModel.load(job.model) if job.model else None:
        plots = inputs.series().having(
            named.needs, named.card.title, "Leave the model out to get a trend forecast.", log
        )
    else:
        plots = inputs.series().having(MIN_TREND, "A trend", "Check the grouping, or add readings.", log)
    each, scores, device = [], [], "CPU"
    for done, plot in enumerate(plots.each):
        log.progress(done / len(plots.each), "Forecasting")
        model = named or _default_model(plot, job.leads)
        device = model.graph.device if model.graph else device
        if len((trial := _rehearsal(plot, job.leads)).readings):
            scores.append(trial.table(trial.run(model)).assign(model=model.card.title))
        parts = plot_components(plot) if len(plot.values) >= MIN_NETWORK else None
        each.append(PlotForecast(plot, model.card, _forecast(plot, model, job.leads), parts))
    if any(found.card.name == BUNDLED for found in each):
        log.note(
            "The bundled network learned soil respiration. No accuracy is claimed for soil organic "
            "carbon or anything else: go by the scores on your own series."
        )
    counts = Counter(found.card.title for found in each)
    findings = [f"{count:,} series by {title}." for title, count in counts.items()]
    table = pd.concat(scores) if scores else pd.DataFrame({"lead": [], "skill": []})
    if np.isfinite(ratio := 1 - table[table.lead == 1].skill.mean()):
        findings.append(
            f"One step ahead, past forecasts had {ratio:.2f} times persistence's RMSE, on average over "
            "the series."
        )
    tables = {"scores": table, "forecast": pd.concat(found.ahead for found in each)}
    if split := [found.components[1] for found in each if found.components]:
        tables["components"] = pd.concat(split)
    record = {"model": asdict(each[0].card), "models": list(counts), "device": device}
    title, variable = f"Forecast of {plots.variable}", plots.variable
    return CarbonResult(
        title, findings, places=plots.places, record=record, tables=tables, variable=variable, each=each
    )
