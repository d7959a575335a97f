"""Series models side by side: chosen on a validation period, and scored on the test after it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...jobs.carbon import Sampled
from ..core.plots import Plots
from ..models.carbon import MIN_NETWORK, Forecasts, SeriesModel
from .result import Map, Result, labelled
from .trials import Trial, cuts, mean_ratio


@dataclass(kw_only=True)
class SeriesComparison(Result):
    variable: str
    chosen: SeriesModel
    trials: list[Trial]
    forecasts: dict[str, list[Forecasts]]  # by model, one for each trial
    ratios: pd.DataFrame  # RMSE ÷ persistence's, by model and lead
    validation: pd.Series


def compare_series(
    plots: Plots, trained: list[SeriesModel], ready: list[SeriesModel], job: Sampled
) -> SeriesComparison:
    baselines = map(SeriesModel.load, ("persistence", "mean"))
    models = {model.card.title: model for model in (*trained, *ready, *baselines)}
    checks = [
        Trial.of(plot, *cuts(plot), job.leads) for plot in plots.each if len(plot.values) >= MIN_NETWORK
    ]
    validation = pd.Series(
        {title: mean_ratio(checks, m) if checks else np.nan for title, m in models.items()}
    )
    chosen = min(trained or ready, key=lambda model: validation[model.card.title])
    trials = [
        Trial.of(plot, cuts(plot)[1] if len(plot.values) >= MIN_NETWORK else 0, len(plot.values), job.leads)
        for plot in plots.each
    ]
    forecasts = {title: [trial.run(model) for trial in trials] for title, model in models.items()}
    runs = [(title, *pair) for title in models for pair in zip(trials, forecasts[title], strict=True)]
    table = pd.concat(trial.table(found).assign(model=title) for title, trial, found in runs)
    tables = {"scores": table[["model", *table.columns[:-1]]]}
    if len(periods := pd.concat(trial.by_period(found).assign(model=title) for title, trial, found in runs)):
        tables["periods"] = periods
    skill = table.pivot_table(index="model", columns="lead", values="skill", sort=False)
    ratios, title = (1 - skill).reindex(list(models)), chosen.card.title
    tested = ", ".join(
        f"{ratios.loc[title, lead]:.2f} at step {lead}" for lead in (1, 3, 5) if lead in ratios
    )
    leads, own = np.arange(1, job.leads + 1), table[table.model == title].set_index(["lead", "series"])
    own = own.reindex(pd.MultiIndex.from_product([leads, plots.places.ids]))
    names = {
        "skill": f"Skill over persistence, {title}",
        "rmse": f"RMSE, {title}",
        "persistence_rmse": "Persistence's RMSE",
    }
    maps = {
        name: Map(own[name].to_numpy().reshape(job.leads, -1, 1), text, "" if name == "skill" else job.unit)
        for name, text in names.items()
    }
    findings = [
        f"Chosen on validation: {title}." if checks else f"Too few readings to choose by. Shown: {title}.",
        f"On the test period its RMSE ÷ persistence's is {tested}.",
    ]
    if validation[title] > 1:
        findings.append("It was worse than persistence on validation, so persistence is the safer forecast.")
    return SeriesComparison(
        f"Models compared: {plots.variable}",
        findings,
        labelled(plots.places, {"lead": leads}, maps),
        plots.places,
        {"chosen": title},
        tables=tables,
        variable=plots.variable,
        chosen=chosen,
        trials=trials,
        forecasts=forecasts,
        ratios=ratios,
        validation=validation,
    )
