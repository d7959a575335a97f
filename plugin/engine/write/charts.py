"""Charts and tables that several reports draw."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.grid import Grid
from ..core.places import Places
from ..products.result import Map
from .report import COLOURS, Report, colour_map

NOISE_LEVEL = 0.05
_MOST_SHAPES = 200  # more stations are drawn as a picture, which keeps a report small
_BASELINE_LINES = {
    "persistence": {"color": "#333", "linestyle": "--", "marker": "x"},
    "climatology": {"color": "#888", "linestyle": ":", "marker": "+"},
}


def model_lines(titles: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Keywords of `plot` by a model's name, so that it looks the same in charts that lack another."""
    return {
        name: {"label": title, "color": COLOURS[n % len(COLOURS)], "marker": "os^"[n // len(COLOURS) % 3]}
        | _BASELINE_LINES.get(name, {})
        | {"zorder": 2 if n else 3}
        for n, (name, title) in enumerate(titles.items())
    }


def add_legend(figure: Any) -> None:
    """Of the first panel's lines, under all panels."""
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)


def draw_map(axes: Any, places: Places, shown: Map, ramp: str, scale: tuple[float, float]) -> None:
    """Cells or stations, with a colour bar."""
    colours = {"cmap": colour_map(ramp), "vmin": scale[0], "vmax": scale[1]}
    values, title, _ = shown
    if isinstance(places, Grid):
        east, south = places.west + places.dx * places.shape[1], places.north - places.dy * places.shape[0]
        drawn = axes.imshow(
            values, extent=(places.west, east, south, places.north), interpolation="nearest", **colours
        )
    else:
        lon, lat = map(np.ravel, places.lon_lat())
        drawn = axes.scatter(lon, lat, c=values.ravel(), s=30, edgecolors="#555", linewidths=0.4, **colours)
        drawn.set_rasterized(len(lon) > _MOST_SHAPES)
    axes.set(title=title, facecolor="#c4c9cf")
    axes.tick_params(labelsize=7)
    axes.figure.colorbar(drawn, ax=axes, location="bottom", shrink=0.8, aspect=25)


def draw_agreement(
    axes: Any, observed: np.ndarray, predicted: np.ndarray, title: str, labels: tuple[str, str]
) -> None:
    axes.scatter(observed, predicted, s=4, alpha=0.25, linewidths=0, rasterized=True)
    if np.isfinite(observed).any():
        axes.axline((np.nanmean(observed),) * 2, slope=1, color="#555", linewidth=0.8, marker="")
    axes.set(title=title, xlabel=labels[0], ylabel=labels[1])


def verdict(skill: float, p_value: float) -> str:
    if np.isnan(p_value):
        return "too few dates to tell"
    if p_value >= NOISE_LEVEL:
        return "could be noise"
    return "better, and more than noise" if skill > 0 else "worse, and more than noise"


def add_significance(report: Report, names: pd.Series, rows: pd.DataFrame, heading: str) -> None:
    report.section(
        "Is the gain over persistence more than noise?",
        "Diebold and Mariano's test on the mean squared error of each issue, which allows for the "
        "autocorrelation of neighbouring ones. A p-value under 0.05 is taken as more than noise.",
    )
    verdicts = [verdict(*pair) for pair in zip(rows.skill, rows.p_value, strict=True)]
    columns = {
        heading: names,
        "Ahead": rows.lead,
        "Skill": rows.skill,
        "p-value": rows.p_value,
        "Verdict": verdicts,
    }
    report.table(pd.DataFrame({name: np.asarray(values) for name, values in columns.items()}))
