"""The report of a backtest."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..core.grid import Grid
from ..products.scores import scores
from ..products.verification import Verification
from .charts import draw_agreement, draw_map
from .rasters import colour_range
from .report import Page

_COLUMNS = [
    "model",
    "lead",
    "n",
    "rmse",
    "persistence_rmse",
    "skill",
    "mae",
    "mse",
    "bias",
    "r2",
    "mape",
    "coverage",
]
_BASELINE_LINES = {
    "persistence": {"color": "#333", "linestyle": "--"},
    "climatology": {"color": "#888", "linestyle": ":"},
}


def verdict(skill: float, p_value: float) -> str:
    if np.isnan(p_value):
        return "too few dates to tell"
    if p_value >= 0.05:
        return "could be noise"
    return "better, and more than noise" if skill > 0 else "worse, and more than noise"


def add_significance(page: Page, names: pd.Series, rows: pd.DataFrame, heading: str) -> None:
    page.section(
        "Is the gain over persistence more than noise?",
        "Diebold and Mariano's test on the mean squared error of each issue, which allows for the "
        "autocorrelation "
        "of neighbouring ones. A p-value under 0.05 is taken as more than noise.",
    )
    verdicts = [verdict(*pair) for pair in zip(rows.skill, rows.p_value, strict=True)]
    columns = {
        heading: names,
        "Ahead": rows.lead,
        "Skill": rows.skill,
        "p-value": rows.p_value,
        "Verdict": verdicts,
    }
    page.table(pd.DataFrame({name: np.asarray(values) for name, values in columns.items()}))


def write_report(
    path: Path,
    test: Verification,
    table: pd.DataFrame,
    places: Grid | pd.DataFrame,
    title: str,
    notes: list[str],
) -> None:
    job = test.job
    titles = {model.card.name: model.card.title for model in job.models}
    first = job.models[0].card
    shown = [lead for lead in (1, 3, 5) if lead <= job.leads]
    own = table[table.model == first.name].iloc[0]
    page = Page(
        title,
        f"{len(job.issues):,} issue dates from {job.issues[0]} to {job.issues[-1]}. Each forecast used "
        "only the days up to "
        f"its issue date. At day {own.lead}, {first.title} missed by {own.rmse:.2f} °C (RMSE) and "
        "persistence, which repeats "
        f"the issue date, by {own.persistence_rmse:.2f} °C.",
        notes,
    )
    page.section("Error by lead")
    with page.chart("RMSE, skill and interval coverage by lead") as figure:
        panels = figure.subplots(1, 3)
        for axes, column, label in zip(
            panels,
            ("rmse", "skill", "coverage"),
            ("RMSE, °C", "Skill: 1 − RMSE ÷ persistence's", "Share inside the 90% interval"),
            strict=True,
        ):
            for name, rows in table.groupby("model", sort=False):
                axes.plot(rows.lead, rows[column], label=titles[name], **_BASELINE_LINES.get(name, {}))
            axes.set(title=label, xlabel="Days ahead", xticks=range(1, job.leads + 1))
        panels[1].set_ylim(bottom=max(panels[1].get_ylim()[0], -0.3))
        panels[2].axhline(0.9, color="#bbb", zorder=0, marker="")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)

    rows = table[(table.model != "persistence") & table.lead.isin([*shown, job.leads])]
    add_significance(page, rows.model.map(titles), rows, "Model")

    page.section("Predicted against observed", f"A sample of the forecasts of {first.title}.")
    predicted, observed = np.concatenate(test.pairs, axis=1)
    with page.chart("Predicted against observed") as figure:
        for axes, lead in zip(figure.subplots(1, 3), shown, strict=False):
            draw_agreement(
                axes,
                observed[:, lead - 1],
                predicted[:, lead - 1],
                f"Day {lead}",
                ("Observed, °C", "Predicted, °C"),
            )
    if isinstance(places, Grid) or places.lat.notna().any():
        _maps(page, test, places, shown)
    _chances(page, test, table, titles, shown)
    page.section(
        "All scores", "In °C. MAPE is that of each day's mean over all places, and means little near 0 °C."
    )
    page.table(
        table.sort_values("lead", kind="stable").assign(model=lambda rows: rows.model.map(titles))[_COLUMNS]
    )
    page.save(path)


def _maps(page: Page, test: Verification, places: Grid | pd.DataFrame, shown: list[int]) -> None:
    by_place, example = scores(test.by_place), test.example
    page.section("Where it errs")
    for column, label, ramp, centre in (
        ("rmse", "RMSE, °C", "error", None),
        ("skill", "Skill over persistence", "skill", 0),
        ("r2", "R²", "chance", None),
    ):
        values = by_place[column][..., [lead - 1 for lead in shown]].clip(-1, None)
        with page.chart(f"Maps of {label}", 2.9) as figure:
            for i, axes in enumerate(figure.subplots(1, len(shown), squeeze=False)[0]):
                draw_map(
                    axes,
                    places,
                    values[..., i],
                    f"{label}, day {shown[i]}",
                    ramp,
                    colour_range(values, centre=centre),
                )
    issue = test.job.issues[example.position]
    page.section(
        "One day",
        f"{issue + example.lead}, as forecast on {issue}: the middle of the period, not a chosen day.",
    )
    difference, scale = (
        example.forecast - example.observed,
        colour_range(np.stack([example.forecast, example.observed])),
    )
    with page.chart("Observed, forecast and their difference", 2.9) as figure:
        panels = figure.subplots(1, 3)
        draw_map(panels[0], places, example.observed, "Observed, °C", "temperature", scale)
        draw_map(panels[1], places, example.forecast, "Forecast, °C", "temperature", scale)
        draw_map(
            panels[2],
            places,
            difference,
            "Forecast − observed, °C",
            "difference",
            colour_range(difference, centre=0),
        )


def _chances(
    page: Page, test: Verification, table: pd.DataFrame, titles: dict[str, str], shown: list[int]
) -> None:
    page.section(f"The chance of being above {test.threshold:g} °C")
    cases, _, above, _ = test.chances[0].sum(axis=(0, 2))
    if above in (0, cases):
        page.text(
            "The soil never crossed this threshold, so there is nothing to judge. Backtest with another one."
        )
        return
    page.text(
        "Chances are reliable where the line follows the diagonal. The Brier score is their mean squared "
        "error; lower is better."
    )
    with page.chart("Reliability diagram") as figure:
        for axes, lead in zip(figure.subplots(1, 3), shown, strict=False):
            axes.plot([0, 1], [0, 1], color="#bbb", marker="")
            for (name, title), (count, chance, outcome, _) in zip(
                titles.items(), test.chances[:, lead - 1], strict=True
            ):
                enough = count >= 10
                axes.plot(
                    chance[enough] / count[enough],
                    outcome[enough] / count[enough],
                    label=title,
                    **_BASELINE_LINES.get(name, {}),
                )
            axes.set(title=f"Day {lead}", xlabel="Forecast chance", ylabel="How often it happened")
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    brier = table[table.lead.isin(shown)].pivot_table(
        index="model", columns="lead", values="brier", sort=False
    )
    page.table(
        brier.rename(index=titles, columns="Brier score, day {}".format).rename_axis("Model").reset_index(),
        ".4f",
    )
