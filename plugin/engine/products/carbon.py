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
from ..models.carbon import MIN_NETWORK, MIN_TREND, UNIT_READINGS, Forecasts, Scaled, SeriesModel
from ..read.inputs import Inputs
from .carbon_choice import BUNDLED, Candidates, choose
from .result import Result
from .trials import Trial, note_seen

_CHOSEN = "Chosen at each reading"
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


def rehearse(
    plot: Plot, model: SeriesModel | Candidates, leads: int
) -> tuple[pd.DataFrame, Forecasts, list[Card]]:
    """The scores of its past forecasts, then the forecast from the last reading and each lead's model."""
    count = len(plot.values)
    trial = Trial.of(
        plot, max(count - _REHEARSED, UNIT_READINGS if count >= MIN_NETWORK else 0), count, leads
    )
    readings, targets = np.append(trial.readings, count - 1), np.vstack([trial.targets, plot.ahead(leads)])
    if isinstance(model, Candidates):
        found, which = choose(model, plot, readings, targets)
        cards, title = [model[number].card for number in which[-1]], _CHOSEN
    else:
        found, trial = model.forecast(plot, readings, targets), trial.unseen_by(model)
        cards, title = [model.card] * leads, model.card.title
    scores = trial.table(Forecasts(*(values[:-1] for values in found))).assign(model=title)
    return scores, Forecasts(*(values[-1] for values in found)), cards


def _forecast_table(plot: Plot, found: Forecasts, cards: list[Card]) -> pd.DataFrame:
    (forecast, error, half_width), ahead = found, plot.ahead(len(cards))
    lower = np.maximum(forecast - half_width, 0 if plot.values.min() >= 0 else -np.inf)
    when = {"valid_date" if plot.dated else "step": plot.shown(ahead).astype(str if plot.dated else float)}
    values = {"forecast": forecast, "error": error, "lower": lower, "upper": forecast + half_width}
    leads, titles = np.arange(1, len(cards) + 1), [card.title for card in cards]
    return pd.DataFrame({"series": plot.name, **when, "lead": leads, **values, "model": titles})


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
            named.needs, named.card.title, "Leave the model out to get a trend or persistence.", log
        )
    else:
        plots = inputs.series().having(MIN_TREND, "A trend", "Check the grouping, or add readings.", log)
    model, each, scores = named or Candidates.load(), [], []
    for done, plot in enumerate(plots.each):
        log.progress(done / len(plots.each), "Forecasting")
        past, ahead, cards = rehearse(plot, model, job.leads)
        scores += [past] if len(past) else []
        parts = plot_components(plot) if len(plot.values) >= MIN_NETWORK else None
        each.append(PlotForecast(plot, cards[0], _forecast_table(plot, ahead, cards), parts))
    if named and "spans" not in named.card.training:
        note_seen(named, plots.places.ids, log)
    elif named and any(named.learned(plot).any() for plot in plots.each):
        log.note(f"The scores leave out the readings that {named.card.title} learned from.")
    graph = (model.network if isinstance(model, Candidates) else model).graph
    device = graph.device if graph and any(found.components for found in each) else "CPU"
    if any(found.card.name == BUNDLED for found in each):
        log.note(
            "The bundled network learned soil respiration. No accuracy is claimed for soil organic "
            "carbon or anything else: go by the scores on your own series."
        )
    counts = Counter(found.card.title for found in each)
    findings = [f"{count:,} series by {title}." for title, count in counts.items()]
    if not named and "Persistence" in counts:
        findings.append("Persistence stands wherever no model has clearly beaten it so far.")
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
