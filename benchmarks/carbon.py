"""series models on COSORE soil respiration in both protocols, and the default on all carbon records"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from common import DATA, THREADS, seconds, table
from soilcast.plugin.engine.core.plots import Plot
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.decompose.ensemble import Decomposition, decompose
from soilcast.plugin.engine.models.carbon import MIN_NETWORK, Forecasts, Scaled, SeriesModel
from soilcast.plugin.engine.products.carbon_choice import Candidates, choose
from soilcast.plugin.engine.products.trials import Trial, cuts, mean_ratio
from soilcast.plugin.engine.read.tables.series import read_series
from soilcast.plugin.engine.train.loop import tensor, use_threads
from soilcast.plugin.engine.train.series_training import Cases, fit_series, new_card, train_series
from soilcast.plugin.jobs.carbon import Sampled
from soilcast.plugin.jobs.designs import DESIGNS, VARIANTS

# The five with most days.
SITES = ("d20200108_HE", "d20200220_GAVAZZI", "d20200228_RENCHON", "d20190610_SIHI_H1", "d20200417_ARAIN_TPD")
LEADS = 5
MODELS = Candidates.load()


def plots_of(path: str, *names: str) -> list[Plot]:
    return read_series(Sampled(inputs=DATA / "carbon" / path, series=names), Log()).each


def test_of(plot: Plot) -> Trial:
    return Trial.of(plot, cuts(plot)[1], len(plot.values), LEADS)


def summary(plot: Plot, found: Forecasts) -> list[float]:
    """RMSE ÷ persistence's at 1, 3 and 5 steps, then R² and coverage at one."""
    scores = test_of(plot).table(found).set_index("lead")
    return [*(1 - scores.skill[[1, 3, 5]]), scores.r2[1], scores.coverage[1]]


def whole_series(plot: Plot, design: str) -> Forecasts:
    """As published, and seeing the future: decompose everything, then roll each mode on its own."""
    card, scaled = new_card(design, "quick"), Scaled.of(plot)
    parts = decompose(scaled.series.filled, Decomposition(**(card.decomposition or {})))[0]
    size = np.maximum(np.diff(parts[:-1]).std(axis=1), 1e-6)

    def recent(steps: np.ndarray) -> np.ndarray:
        return parts[:-1, np.maximum(steps[:, None] + np.arange(-9, 1), 0)].swapaxes(0, 1)

    def inputs(windows: np.ndarray) -> np.ndarray:
        return (windows - windows[..., -1:]) / size[:, None]

    def cases(first: int, end: int) -> Cases:
        steps = plot.steps[max(first, 10) : end] - 1
        return Cases(
            inputs(recent(steps)), (parts[:-1, steps + 1] - parts[:-1, steps]).T / size, np.ones(len(steps))
        )

    network = fit_series(card, cases(0, cuts(plot)[0]), cases(*cuts(plot)), 0, Log(), per_mode=100)
    steps = plot.steps[test_of(plot).readings]
    windows = recent(steps)
    with torch.no_grad():
        for _ in range(LEADS):
            ahead = windows[..., -1] + size * network(tensor(inputs(windows[..., -10:]))).cpu().numpy()
            windows = np.concatenate([windows, ahead[..., None]], axis=2)
    forecast = scaled.origin + scaled.unit * (windows[..., -LEADS:].sum(axis=1) + parts[-1, steps, None])
    return Forecasts(forecast, forecast * np.nan, forecast * np.nan)


def main() -> None:
    use_threads(THREADS)
    plots = plots_of("cosore", *SITES)
    past: dict[str, list[list[float]]] = {
        name: [] for name in (*DESIGNS, "chosen", "soil-respiration", "mean", "persistence")
    }
    whole: dict[str, list[list[float]]] = {name: [] for name in VARIANTS}
    chosen = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        for plot in plots:
            models = {
                design: train_series([plot], new_card(design, "quick"), 0, path, Log()) for design in DESIGNS
            }
            checks = {
                design: mean_ratio([Trial.of(plot, *cuts(plot), LEADS)], model)
                for design, model in models.items()
            }
            chosen.append(min(checks, key=checks.__getitem__))
            models |= {"chosen": models[chosen[-1]]} | {
                name: SeriesModel.load(name) for name in list(past)[-3:]
            }
            for name, model in models.items():
                past[name].append(summary(plot, test_of(plot).run(model)))
            for design in VARIANTS:
                whole[design].append(summary(plot, whole_series(plot, design)))
        rows = [
            [
                DESIGNS.get(name, name),
                *(f"{v:.2f}" for v in np.mean(found, axis=0)),
                *([f"{v:.2f}" for v in np.mean(whole[name], axis=0)[:4]] if name in whole else [""] * 4),
            ]
            for name, found in past.items()
        ]
        table(
            [
                "mean over sites",
                "past only: 1 step",
                "3",
                "5",
                "R²",
                "covers",
                "whole series: 1 step",
                "3",
                "5",
                "R²",
            ],
            rows,
        )
        table(
            ["site", "chosen", "1 step", "3", "5"],
            [
                [plot.name, name, *(f"{v:.2f}" for v in found[:3])]
                for plot, name, found in zip(plots, chosen, past["chosen"], strict=True)
            ],
        )

        first = replace(
            plots[0], when=plots[0].when[:1200], values=plots[0].values[:1200], soil=plots[0].soil[:1200]
        )
        print(
            "\nThe quick base model trains on 1,200 steps in "
            f"{seconds(lambda: train_series([first], new_card('hybrid-1', 'quick'), 0, path, Log())):.0f} s"
        )
        large: list[SeriesModel] = []
        took = seconds(
            lambda: large.append(train_series(plots[:1], new_card("hybrid-1", "paper"), 0, path, Log()))
        )
        print(
            f"At the paper's sizes on {SITES[0]}: "
            f"{np.round(summary(plots[0], test_of(plots[0]).run(large[0])), 2)}, {took:.0f} s"
        )

    defaults()
    random_walks()


def released(plot: Plot) -> SeriesModel:
    """The default of ffc19f3, which chose by the very forecasts that it then reported."""
    if len(plot.values) < MIN_NETWORK:
        return MODELS.trend
    trial = Trial.of(plot, max(len(plot.values) - 365, 30), len(plot.values), LEADS)
    return MODELS.network if trial.ratio(trial.run(MODELS.network)) < 1 else MODELS.persistence


def by_default(trial: Trial) -> Forecasts:
    return choose(MODELS, trial.plot, trial.readings, trial.targets)[0]


def defaults() -> None:
    """Long records on their last 20%, over five steps. Short ones at each next reading."""
    rothamsted = (
        "hoosfield/01-HBSOC1852-data.csv",
        "highfield-ley/soil_data.csv",
        "woburn-ley/soil_data.csv",
    )
    jars = DATA / "carbon/hawaii-incubation/series.csv.gz"
    sets = {"COSORE": plots_of("cosore", *SITES)}
    for variable, title in (("resp", "respiration"), ("soc_derived", "SOC worked out from respiration")):
        job = Sampled(inputs=jars, variable=variable, order="day", group=["sample_id"])
        sets[f"Hawaii incubation, {title}"] = read_series(job, Log()).each
    sets |= {name.split("/")[0]: plots_of(f"rothamsted/{name}") for name in rothamsted}
    rows = []
    for name, plots in sets.items():
        trials = [
            test_of(plot) if len(plot.values) >= MIN_NETWORK else Trial.of(plot, 0, len(plot.values), 1)
            for plot in plots
            if len(plot.values) > 3
        ]
        now = list(map(by_default, trials))
        before = [trial.run(released(trial.plot.until(trial.readings[0]))) for trial in trials]
        trend = [trial.run(MODELS.trend) for trial in trials]
        cells = []
        for found in (now, before, trend):
            ratio = np.nanmean(list(map(Trial.ratio, trials, found)))
            covered, cases = np.sum(
                [(t.covered.sum(), t.n.sum()) for t in map(Trial.terms, trials, found)], 0
            )
            cells.append(f"{ratio:.2f}, {covered / cases:.0%}")
        rows.append([name, len(trials), *cells])
    table(["RMSE ÷ persistence's, and coverage", "series", "default", "ffc19f3's default", "trend"], rows)


def random_walks() -> None:
    """Nothing beats persistence on these, so a reported ratio under 1 is the choice flattering itself."""
    rng, rows = np.random.default_rng(0), []
    for count, walks in ((12, 200), (80, 40)):
        ratios = []
        for values in 100 + rng.standard_normal((walks, 2 * count)).cumsum(axis=1):
            plot = Plot("synthetic", np.arange(2.0 * count), values, values * np.nan, dated=False)
            known = plot.until(count - 1)
            past = Trial.of(known, 30 if count >= MIN_NETWORK else 0, count, LEADS)
            later, old = Trial.of(plot, count, 2 * count, LEADS), released(known)
            now = [trial.ratio(by_default(trial)) for trial in (past, later)]
            ratios.append([*now, *(trial.ratio(trial.run(old)) for trial in (past, later))])
        rows.append([f"{walks} of {count} readings", *(f"{v:.3f}" for v in np.mean(ratios, axis=0))])
    table(["synthetic random walks", "reported", "as many readings more", "ffc19f3: reported", "more"], rows)
