"""`soilcast carbon`"""

import argparse
from collections import Counter
from dataclasses import asdict

import numpy as np
import pandas as pd

from ...common.errors import InputError, name_some
from ...common.manifest import Layer
from ..core.progress import Log
from ..models.carbon import MIN_NETWORK, MIN_TREND, SeriesModel
from ..products.trials import Trial
from ..read.tables.plots import Plot
from ..write import series_report as report
from ..write.maps import write_csv, write_points
from ..write.output import Output
from ..write.rasters import colour_range
from ..write.report import Page
from .series_options import Plots, add_series_input, open_plots

BUNDLED = "soil-respiration"
_REHEARSED = 365  # readings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_series_input(parser)
    parser.add_argument(
        "--model",
        help="default: a trend if the record is short, else the bundled network if it beats persistence",
    )


def _rehearsal(plot: Plot, leads: int) -> Trial:
    count = len(plot.values)
    return Trial.of(plot, max(count - _REHEARSED, 30 if count >= MIN_NETWORK else 0), count, leads)


def _default_model(plot: Plot, leads: int) -> SeriesModel:
    if len(plot.values) < MIN_NETWORK:
        return SeriesModel.load("trend")
    network, trial = SeriesModel.load(BUNDLED), _rehearsal(plot, leads)
    return network if trial.ratio(trial.run(network)) < 1 else SeriesModel.load("persistence")


def _forecast(plot: Plot, model: SeriesModel, leads: int) -> pd.DataFrame:
    ahead = plot.ahead(leads)
    forecast, error, half_width = (
        values[0] for values in model.forecast(plot, np.array([len(plot.values) - 1]), ahead[None])
    )
    lower = np.maximum(forecast - half_width, 0 if plot.values.min() >= 0 else -np.inf)
    when = {"valid_date" if plot.dated else "step": plot.shown(ahead).astype(str if plot.dated else float)}
    values = {"forecast": forecast, "error": error, "lower": lower, "upper": forecast + half_width}
    return pd.DataFrame(
        {"series": plot.name, **when, "lead": np.arange(1, leads + 1), **values, "model": model.card.title}
    )


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    named, opened = SeriesModel.load(options.model) if options.model else None, open_plots(options, log)
    needs, longest = named.needs if named else MIN_TREND, max(len(plot.values) for plot in opened.plots)
    if longest < needs:
        advice = (
            "Leave the model out to get a trend forecast."
            if longest >= MIN_TREND
            else "Check the grouping, or add readings."
        )
        raise InputError(
            f"{named.card.title if named else 'A trend'} needs {needs} readings in a series, and the "
            f"longest has {longest}. {advice}"
        )
    if short := [plot.name for plot in opened.plots if len(plot.values) < needs]:
        log.note(f"No forecast, with under {needs} readings: {name_some(short)}.")
    opened.plots = [plot for plot in opened.plots if len(plot.values) >= needs]
    models, forecasts, scores, parts = [], [], [], []
    for done, plot in enumerate(opened.plots):
        log.progress(done / len(opened.plots), "Forecasting")
        models.append(named or _default_model(plot, options.leads))
        forecasts.append(_forecast(plot, models[-1], options.leads))
        if len((trial := _rehearsal(plot, options.leads)).readings):
            scores.append(trial.table(trial.run(models[-1])).assign(model=models[-1].card.title))
        parts.append(report.components(plot) if len(plot.values) >= MIN_NETWORK else None)
    cards = {model.card.title: model.card for model in models}
    if any(card.name == BUNDLED for card in cards.values()):
        log.note(
            "The bundled network learned soil respiration. No accuracy is claimed for soil organic "
            "carbon or anything else: go by the scores on your own series."
        )
    findings = [
        f"{count:,} series by {title}."
        for title, count in Counter(model.card.title for model in models).items()
    ]
    table = pd.concat(scores) if scores else pd.DataFrame({"lead": [], "skill": []})
    if np.isfinite(ratio := 1 - table[table.lead == 1].skill.mean()):
        findings.append(
            f"One step ahead, past forecasts had {ratio:.2f} times persistence's RMSE, on average over "
            "the series."
        )
    write_csv(output.folder / "scores.csv", table)
    if any(parts):
        write_csv(output.folder / "components.csv", pd.concat(part[1] for part in parts if part))
    _write_layers(pd.concat(forecasts), opened, options, output, log)

    page = Page(f"Forecast of {opened.variable}", " ".join(findings), log.notes)
    label = f"{opened.variable}, {options.unit}" if options.unit else opened.variable
    for plot, model, ahead, part in list(zip(opened.plots, models, forecasts, parts, strict=True))[
        : report.DRAWN_SERIES
    ]:
        page.section(plot.name, f"{len(plot.values):,} readings. {model.card.title}: {model.card.summary}")
        report.add_forecast(page, plot, ahead, label)
        page.table(ahead.drop(columns=["series", "model"]), ".4g")
        if scores and len(own := table[table.series == plot.name]):
            page.text("Its past forecasts, each from the readings before it:")
            page.table(own[["lead", "n", "rmse", "persistence_rmse", "coverage"]], ".3g")
        if part:
            report.add_components(page, plot, *part)
    page.text(
        f"The other {len(models) - report.DRAWN_SERIES:,} series are in the tables."
        if len(models) > report.DRAWN_SERIES
        else ""
    )
    page.save(output.folder / "report.html")
    output.conclude(f"Forecast of {opened.variable}", findings, log)
    output.record |= {
        "model": asdict(models[0].card),
        "models": list(cards),
        "device": next((m.network.device for m in models if m.network), "CPU"),
    }


def _write_layers(
    table: pd.DataFrame, opened: Plots, options: argparse.Namespace, output: Output, log: Log
) -> None:
    write_csv(output.folder / "forecast.csv", table)
    places = opened.places()
    columns = {name: table[name].to_numpy() for name in table}
    write_points(
        output.folder / "forecast.gpkg",
        columns,
        places,
        places.index.get_indexer(table.series),
        log if places.lat.notna().any() else Log(),
    )
    leads = [str(lead) for lead in range(1, options.leads + 1)]
    for column, title, ramp in (("forecast", "Forecast", "warm"), ("error", "Expected error", "error"))[
        : 1 + places.lat.notna().any()
    ]:
        scale, steps = (
            colour_range(columns[column]),
            [f"step {lead}" for lead in leads] if places.lat.notna().any() else [],
        )
        output.layers.append(
            Layer(
                "forecast.gpkg",
                f"{title}, {opened.variable}",
                ramp,
                options.unit,
                *scale,
                steps,
                column=column,
                step_column="lead",
                step_values=leads,
                table="forecast",
            )
        )
