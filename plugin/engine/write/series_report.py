"""Sections of the reports on a series."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.plots import Plot
from ..models.carbon import Forecasts
from ..products.trials import Trial
from .report import COLOURS, Report

DRAWN_SERIES = 12


def add_components(report: Report, plot: Plot, parts: np.ndarray, table: pd.DataFrame) -> None:
    report.text(
        f"Its components by CEEMDAN, in steps of {plot.spacing_text()}. They use the whole series, so no "
        "forecast is made from them."
    )
    with report.chart(f"Components of {plot.name}", 0.8 + 0.5 * len(parts)) as figure:
        for axes, part, name in zip(
            figure.subplots(len(parts), sharex=True, squeeze=False)[:, 0], parts, table.component, strict=True
        ):
            axes.plot(plot.shown(plot.when), part[plot.steps], marker="", linewidth=0.8, rasterized=True)
            axes.set_ylabel(name, rotation=0, ha="right", va="center")
    names = {
        "component": "Component",
        "period_steps": "Period, steps",
        "variance_share": "Share of variance",
        "soil_temperature_r": "Correlation with soil temperature",
    }
    report.table(table.drop(columns="series").rename(columns=names), ".2f")


def add_forecast(report: Report, plot: Plot, ahead: pd.DataFrame, variable: str) -> None:
    with report.chart(f"Forecast of {plot.name}", 2.6) as figure:
        axes, when = figure.subplots(), plot.shown(plot.ahead(len(ahead)))
        axes.plot(
            plot.shown(plot.when[-80:]), plot.values[-80:], color="#333", label="Observed", linewidth=0.8
        )
        axes.plot(when, ahead.forecast, color=COLOURS[0], label=ahead.model.iloc[0])
        axes.fill_between(
            when, ahead.lower, ahead.upper, color=COLOURS[0], alpha=0.2, linewidth=0, label="90% interval"
        )
        axes.set_ylabel(variable)
        axes.legend(ncols=3)


def add_fit(report: Report, trial: Trial, found: Forecasts, title: str, variable: str) -> None:
    with report.chart(f"Fitted and observed, {trial.plot.name}", 2.6) as figure:
        axes, when = figure.subplots(), trial.plot.shown(trial.targets[:, 0])
        axes.plot(when, trial.observed[:, 0], color="#333", label="Observed", linewidth=0.9, markersize=1.5)
        fitted = np.where(trial.outcome[:, 0] >= 0, found.forecast[:, 0], np.nan)
        axes.plot(when, fitted, label=f"{title}, one step ahead", linewidth=0.9, markersize=1.5)
        axes.set_ylabel(variable)
        axes.legend(ncols=2)


def add_taylor_and_radar(
    report: Report, trials: list[Trial], results: dict[str, list[Forecasts]], table: pd.DataFrame
) -> None:
    report.section(
        "Taylor and radar charts",
        "One step ahead, over all series, each in units of its own spread. In the Taylor chart a better "
        "model lies nearer the star. In the radar chart the rim is the best model's score, and the centre "
        "the worst's.",
    )

    def standard(values: list[np.ndarray]) -> np.ndarray:
        pairs = [
            (v[:, 0][t.outcome[:, 0] >= 0], t.observed[:, 0][t.outcome[:, 0] >= 0])
            for v, t in zip(values, trials, strict=True)
        ]
        return np.concatenate(
            [(v - seen.mean()) / seen.std() for v, seen in pairs if len(seen) > 1 and seen.std()]
            or [np.zeros(0)]
        )

    observed = standard([trial.observed for trial in trials])
    first = table[table.lead == 1].assign(
        rmse=lambda t: -t.rmse / t.persistence_rmse, mae=lambda t: -t.mae / t.persistence_rmse
    )
    first = first.assign(
        bias=-first.bias.abs() / first.persistence_rmse, coverage=-(first.coverage - 0.9).abs()
    )
    merits = first.groupby("model", sort=False)[["rmse", "mae", "bias", "r2", "coverage"]].mean()
    merits = merits.drop("Mean", errors="ignore")  # so far off that it would squeeze the others together
    merits = ((merits - merits.min()) / (merits.max() - merits.min())).fillna(1)
    with report.chart("Taylor and radar charts", 5.2) as figure:
        taylor, radar = figure.subplots(1, 2, subplot_kw={"projection": "polar"})
        _taylor_frame(taylor)
        spokes = np.linspace(0, 2 * np.pi, merits.shape[1] + 1)
        radar.set_xticks(spokes[:-1], ["RMSE", "MAE", "Bias", "R²", "Coverage"])
        radar.set(ylim=(-0.1, 1.05), yticks=[])
        for title, found in results.items():
            forecast = standard([some.forecast for some in found])
            correlation = np.nan_to_num(pd.Series(forecast).corr(pd.Series(observed)))
            (point,) = taylor.plot(
                np.arccos(np.clip(correlation, 0, 1)), forecast.std(), linestyle="", markersize=6, label=title
            )
            if title in merits.index:
                ring = merits.loc[title].iloc[[*range(merits.shape[1]), 0]]
                radar.plot(spokes, ring, color=point.get_color(), marker=point.get_marker(), linewidth=0.9)
        figure.legend(*taylor.get_legend_handles_labels(), loc="outside lower center", ncols=4)


def _taylor_frame(axes: Any) -> None:
    correlations = np.array([0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.99])
    axes.set(
        thetamin=0, thetamax=90, ylim=(0, 1.4), title="Angle: correlation. Radius: spread ÷ the observed"
    )
    axes.set_xticks(np.arccos(correlations), [f"{value:g}" for value in correlations])
    axes.plot(0, 1, marker="*", color="#333", markersize=13, clip_on=False)
    for distance in (0.25, 0.5, 0.75, 1):  # rings of equal centred RMSE
        ring = 1 + distance * np.exp(1j * np.linspace(0, np.pi, 60))
        axes.plot(np.angle(ring), np.abs(ring), color="#bbb", linestyle=":", marker="", linewidth=0.8)
