"""`soilcast carbon-compare`"""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...common.errors import InputError, name_some
from ...jobs.designs import DESIGNS, PRESETS
from ..core.progress import Log
from ..models.carbon import MIN_NETWORK, MIN_TRAINING, MIN_TREND, Forecasts, SeriesModel
from ..products.trials import Trial, cuts, mean_ratio
from ..read.shapes import Area
from ..train.extra import model_file, require_training_extra
from ..write import series_report as report
from ..write.backtest_report import add_significance
from ..write.maps import Map, MapWriter, Steps, write_csv
from ..write.output import Output
from ..write.rasters import colour_range
from ..write.report import Page
from .options import SEED
from .series_options import Plots, add_series_input, open_plots


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_series_input(parser)
    add = parser.add_argument
    add(
        "--train",
        action="append",
        choices=["all", *DESIGNS],
        help="may be repeated; default: all, unless --model is given",
    )
    add("--model", action="append", default=[], help="a ready model to score too")
    add("--preset", choices=PRESETS, default="quick", help="paper takes minutes for each network")
    add("--name", help="of the chosen model and its file")
    add("--seed", type=SEED, default=0)
    add("--credit", help="what the training data is, for the model's card")


def _train(
    designs: list[str], opened: Plots, options: argparse.Namespace, output: Output, log: Log
) -> list[SeriesModel]:
    require_training_extra()
    from ..train.loop import training_device, use_threads
    from ..train.series_training import new_card, train_series

    use_threads(options.threads)
    plots, models = opened.plots, []
    ends = [
        plots[0].shown(np.array(end(plot.when[at(plot)] for plot in plots)))
        for end, at in ((min, lambda _: 0), (max, lambda p: cuts(p)[1] - 1))
    ]
    data = options.credit or f"{opened.variable} in {', '.join(Path(name).name for name in options.inputs)}"
    for done, design in enumerate(designs):
        log.info(f"Training {DESIGNS[design]}")
        card = replace(new_card(design, options.preset), variable=opened.variable, units=options.unit)
        card.training = {
            "data": data,
            "start": str(ends[0]),
            "end": str(ends[1]),
            "seed": options.seed,
            "series": [plot.name for plot in plots],
        }
        part = log.part(done / len(designs), (done + 1) / len(designs))
        models.append(train_series(plots, card, options.seed, output.folder / f"{design}.onnx", part))
    output.record["device"] = training_device().type.upper()
    return models


def _keep(chosen: SeriesModel, opened: Plots, name: str | None, output: Output) -> None:
    """The chosen model gets a name that says what it is for."""
    from ..train.export import rewrite_card

    title = name or f"{chosen.card.title} for {opened.variable}"
    path = output.folder / model_file(title)
    card = replace(
        chosen.card, name=path.stem, title=title, summary=f"{chosen.card.title}. {chosen.card.summary}"
    )
    rewrite_card(card, (output.folder / f"{chosen.card.name}.onnx").replace(path))
    output.record |= {"model": asdict(card), "model_files": [path.name]}


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    asked = options.train or ([] if options.model else ["all"])
    designs = list(DESIGNS if "all" in asked else dict.fromkeys(asked))
    ready, opened = [SeriesModel.load(name) for name in options.model], open_plots(options, log)
    needs = MIN_TRAINING if designs else max(MIN_TREND + 1, *(model.needs for model in ready))
    if (longest := max(len(plot.values) for plot in opened.plots)) < needs:
        raise InputError(
            f"{'Training a network' if designs else 'This comparison'} needs {needs} readings in a "
            f"series, and the longest has {longest}. Short records get a trend forecast from `soilcast "
            "carbon`."
        )
    if short := [plot.name for plot in opened.plots if len(plot.values) < needs]:
        log.note(f"Left out, with under {needs} readings: {name_some(short)}.")
    plots = opened.plots = [plot for plot in opened.plots if len(plot.values) >= needs]
    for model in ready:
        if seen := [plot.name for plot in plots if plot.name in model.card.training.get("series", [])]:
            log.note(
                f"{model.card.title} was trained on {name_some(seen)}. If that took in these readings, "
                "its scores here are too good."
            )
    trained = _train(designs, opened, options, output, log.part(0, 0.85)) if designs else []
    models = {
        model.card.title: model
        for model in (*trained, *ready, *map(SeriesModel.load, ("persistence", "mean")))
    }

    log.progress(0.85, "Scoring")
    checks = [Trial.of(plot, *cuts(plot), options.leads) for plot in plots if len(plot.values) >= MIN_NETWORK]
    validation = pd.Series(
        {title: mean_ratio(checks, model) if checks else np.nan for title, model in models.items()}
    )
    chosen = min(trained or ready, key=lambda model: validation[model.card.title])
    trials = [
        Trial.of(
            plot, cuts(plot)[1] if len(plot.values) >= MIN_NETWORK else 0, len(plot.values), options.leads
        )
        for plot in plots
    ]
    results = {title: [trial.run(model) for trial in trials] for title, model in models.items()}
    table = pd.concat(
        t.table(found).assign(model=title)
        for title in models
        for t, found in zip(trials, results[title], strict=True)
    )
    write_csv(output.folder / "scores.csv", table[["model", *table.columns[:-1]]])
    periods = pd.concat(
        t.by_period(found).assign(model=title)
        for title in models
        for t, found in zip(trials, results[title], strict=True)
    )
    if len(periods):
        write_csv(output.folder / "periods.csv", periods)
    ratios = (1 - table.pivot_table(index="model", columns="lead", values="skill", sort=False)).reindex(
        list(models)
    )
    findings = [f"Chosen on validation: {chosen.card.title}."]
    tested = [
        f"{ratios.loc[chosen.card.title, lead]:.2f} at step {lead}" for lead in (1, 3, 5) if lead in ratios
    ]
    findings.append(f"On the test period its RMSE ÷ persistence's is {', '.join(tested)}.")
    _write_layer(table, opened, chosen.card.title, options, output, log)
    page = Page(f"Models compared: {opened.variable}", " ".join(findings), log.notes)
    page.section(
        "RMSE ÷ persistence's",
        "Averaged over the series; under 1 is better. Networks learn from the first 65% of each series, "
        "and the next 15% "
        "stop the training and choose among them. The last 20% are the test. Each forecast decomposes "
        "its own past only.",
    )
    page.table(
        ratios.rename(columns="Test, {} ahead".format)
        .assign(Validation=validation)
        .rename_axis("Model")
        .reset_index()
    )
    _detail(page, trials, results, table, chosen, opened.variable)
    page.save(output.folder / "report.html")
    if trained:
        _keep(chosen, opened, options.name, output)
    output.conclude(f"Models compared: {opened.variable}", findings, log)
    output.record["chosen"] = chosen.card.title


def _detail(
    page: Page,
    trials: list[Trial],
    results: dict[str, list[Forecasts]],
    table: pd.DataFrame,
    chosen: SeriesModel,
    variable: str,
) -> None:
    title = chosen.card.title
    report.add_taylor_and_radar(page, trials, results, table)
    own = table[(table.model == title) & table.lead.isin([1, 3, 5])]
    add_significance(page, own.series, own, "Series")
    for trial, found in list(zip(trials, results[title], strict=True))[: report.DRAWN_SERIES]:
        plot = trial.plot
        page.section(plot.name, "The test period, one step ahead.")
        report.add_fit(page, trial, found, title, variable)
        page.table(
            table[(table.series == plot.name) & (table.lead == 1)][
                ["model", "n", "rmse", "persistence_rmse", "mae", "r2", "coverage"]
            ],
            ".3g",
        )
        if len(periods := trial.by_period(found)):
            page.text(f"{title} by freeze-thaw period:")
            page.table(periods.drop(columns="series"), ".3g")
        if chosen.card.decomposition and (trial.outcome[:, 0] >= 0).any():
            page.text("By IMF. MAPE means little for modes that cross zero.")
            page.table(trial.by_mode(chosen), ".3g")
        if len(plot.values) >= MIN_NETWORK:
            report.add_components(page, plot, *report.components(plot))


def _write_layer(
    table: pd.DataFrame, opened: Plots, title: str, options: argparse.Namespace, output: Output, log: Log
) -> None:
    places, own = opened.places(), table[table.model == title].set_index(["lead", "series"])
    everything = pd.MultiIndex.from_product([range(1, options.leads + 1), places.index])
    skill, rmse, baseline = (
        own[name].reindex(everything).to_numpy().reshape(options.leads, -1, 1)
        for name in ("skill", "rmse", "persistence_rmse")
    )
    maps = [
        Map("skill", f"Skill over persistence, {title}", skill, "skill", "", colour_range(skill, centre=0)),
        Map("rmse", f"RMSE, {title}", rmse, "error", options.unit),
        Map("persistence_rmse", "Persistence's RMSE", baseline, "error", options.unit),
    ]
    writer = MapWriter(
        output, Area.everything((len(places), 1)), places, log if places.lat.notna().any() else Log()
    )
    writer.write("errors", maps, Steps.leads(options.leads, "step"))
