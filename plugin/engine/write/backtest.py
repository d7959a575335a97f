"""The files and report of a backtest."""

import numpy as np
import pandas as pd

from ...jobs.description import Job
from ..core.places import Places
from ..products.backtest import BacktestResult
from ..products.result import Map
from ..products.scores import scores
from ..products.verification import Verification
from .charts import add_significance, draw_agreement, draw_map
from .legends import colour_range, ramp_of
from .maps import Style, write_maps
from .netcdf import write_by_site
from .output import Output
from .report import Report

_COLUMNS = ["n", "rmse", "persistence_rmse", "skill", "mae", "mse", "bias", "r2", "mape", "coverage"]
_BASELINE_LINES = {
    "persistence": {"color": "#333", "linestyle": "--"},
    "climatology": {"color": "#888", "linestyle": ":"},
}


def write(job: Job, result: BacktestResult, output: Output) -> None:
    output.log.progress(0.9, "Writing the report")
    data, first = result.data, result.test.rollout.models[0].card
    write_by_site(
        output.folder / "hindcast.nc", data[["forecast", "lower", "upper"]].assign_attrs(model=first.title)
    )
    errors = colour_range(np.stack([data.rmse, data.persistence_rmse]))
    scales = {"rmse": errors, "persistence_rmse": errors, "r2": colour_range(data.r2.to_numpy().clip(0, 1))}
    scales["skill"] = colour_range(data.skill.to_numpy().clip(-1, 1), centre=0)
    write_maps("errors", data.drop_dims("issue_date"), result.places, output, Style(scales))
    _report(result, output.log.notes).save(output.folder / "report.html")


def _report(result: BacktestResult, notes: list[str]) -> Report:
    test, table, rollout = result.test, result.tables["scores"], result.test.rollout
    titles, first = {model.card.name: model.card.title for model in rollout.models}, rollout.models[0].card
    shown = [lead for lead in (1, 3, 5) if lead <= rollout.leads]
    own = table[table.model == first.name].iloc[0]
    report = Report(
        f"{result.title}: {rollout.source.quantity(rollout.issues[-1]).title}",
        f"{len(rollout.issues):,} issue dates from {rollout.issues[0]} to {rollout.issues[-1]}. "
        f"Each forecast used only the days up to its issue date. At day {own.lead}, {first.title} missed by "
        f"{own.rmse:.2f} °C (RMSE) and persistence, which repeats the issue date, by "
        f"{own.persistence_rmse:.2f} °C.",
        notes,
    )

    report.section("Error by lead")
    with report.chart("RMSE, skill and interval coverage by lead") as figure:
        panels = figure.subplots(1, 3)
        labels = ("RMSE, °C", "Skill: 1 − RMSE ÷ persistence's", "Share inside the 90% interval")
        for axes, column, label in zip(panels, ("rmse", "skill", "coverage"), labels, strict=True):
            for name, rows in table.groupby("model", sort=False):
                axes.plot(rows.lead, rows[column], label=titles[name], **_BASELINE_LINES.get(name, {}))
            axes.set(title=label, xlabel="Days ahead", xticks=range(1, rollout.leads + 1))
        panels[1].set_ylim(bottom=max(panels[1].get_ylim()[0], -0.3))
        panels[2].axhline(0.9, color="#bbb", zorder=0, marker="")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)

    rows = table[(table.model != "persistence") & table.lead.isin([*shown, rollout.leads])]
    add_significance(report, rows.model.map(titles), rows, "Model")

    report.section("Predicted against observed", f"A sample of the forecasts of {first.title}.")
    predicted, observed = np.concatenate(test.pairs, axis=1)
    with report.chart("Predicted against observed") as figure:
        for axes, lead in zip(figure.subplots(1, 3), shown, strict=False):
            names = "Observed, °C", "Predicted, °C"
            draw_agreement(axes, observed[:, lead - 1], predicted[:, lead - 1], f"Day {lead}", names)
    if np.isfinite(result.places.lon_lat()[1]).any():
        _maps(report, test, result.places, shown)
    _chances(report, test, table, titles, shown)
    report.section(
        "All scores", "In °C. MAPE is that of each day's mean over all places, and means little near 0 °C."
    )
    rows = table.sort_values("lead", kind="stable")
    report.table(rows.assign(model=rows.model.map(titles))[["model", "lead", *_COLUMNS]])
    return report


def _maps(report: Report, test: Verification, places: Places, shown: list[int]) -> None:
    by_place, example = scores(test.by_place), test.example
    report.section("Where it errs")
    for name, label in (("rmse", "RMSE, °C"), ("skill", "Skill over persistence"), ("r2", "R²")):
        values = by_place[name][..., [lead - 1 for lead in shown]].clip(-1, None)
        scale = colour_range(values, centre=0 if name == "skill" else None)
        with report.chart(f"Maps of {label}", 2.9) as figure:
            for i, axes in enumerate(figure.subplots(1, len(shown), squeeze=False)[0]):
                draw_map(axes, places, Map(values[..., i], f"{label}, day {shown[i]}"), ramp_of(name), scale)
    issue = test.rollout.issues[example.position]
    day = f"{issue + example.lead}, as forecast on {issue}: the middle of the period, not a chosen day."
    report.section("One day", day)
    miss = Map(example.forecast - example.observed, "Forecast − observed, °C")
    scale = colour_range(np.stack([example.forecast, example.observed]))
    with report.chart("Observed, forecast and their difference", 2.9) as figure:
        left, middle, right = figure.subplots(1, 3)
        draw_map(left, places, Map(example.observed, "Observed, °C"), "temperature", scale)
        draw_map(middle, places, Map(example.forecast, "Forecast, °C"), "temperature", scale)
        draw_map(right, places, miss, "difference", colour_range(miss.values, centre=0))


def _chances(
    report: Report, test: Verification, table: pd.DataFrame, titles: dict[str, str], shown: list[int]
) -> None:
    report.section(f"The chance of being above {test.threshold:g} °C")
    if test.reliability.outcome[0].sum() in (0, test.reliability.cases[0].sum()):
        report.text(
            "The soil never crossed this threshold, so there is nothing to judge. Backtest with another one."
        )
        return
    report.text(
        "Chances are reliable where the line follows the diagonal. The Brier score is their mean squared "
        "error; lower is better."
    )
    with report.chart("Reliability diagram") as figure:
        for axes, lead in zip(figure.subplots(1, 3), shown, strict=False):
            axes.plot([0, 1], [0, 1], color="#bbb", marker="")
            for model, (name, title) in enumerate(titles.items()):
                cases, chance, outcome, _ = (values[model, lead - 1] for values in test.reliability)
                stated, happened = (values[cases >= 10] / cases[cases >= 10] for values in (chance, outcome))
                axes.plot(stated, happened, label=title, **_BASELINE_LINES.get(name, {}))
            axes.set(title=f"Day {lead}", xlabel="Forecast chance", ylabel="How often it happened")
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    brier = table[table.lead.isin(shown)].pivot_table("brier", "model", "lead", sort=False)
    brier = brier.rename(index=titles, columns="Brier score, day {}".format)
    report.table(brier.rename_axis("Model").reset_index(), ".4f")
