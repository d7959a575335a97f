"""`soilcast chart`"""

import argparse
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...common.errors import InputError
from ...jobs.shared import UNIT_LABELS
from ..core.grid import Grid
from ..core.history import day_range
from ..core.progress import Log
from ..core.units import from_celsius
from ..decompose.ensemble import Decomposition, decompose
from ..models.series import Series
from ..products.interpolation import nearest, on_sphere
from ..read.shapes import Area
from ..write.maps import write_csv
from ..write.output import Output
from ..write.report import CHART_STYLE, COLOURS
from .forecasting import add_forecast_options, issue_forecast
from .options import Opened, between

_SHOWN_DAYS, _SPLIT_DAYS, _MODES = 45, 180, 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_forecast_options(parser)
    add = parser.add_argument
    add("--lon", type=between(-360, 360), required=True)
    add("--lat", type=between(-90, 90), required=True)
    add("--threshold", type=between(-60, 140), help="drawn as a line")
    add("--fahrenheit", action="store_true")


def _place(opened: Opened, lon: float, lat: float) -> Area:
    """The cell at a point, or the station nearest to it."""
    places, inside = opened.maps.places, np.zeros(opened.source.shape, bool)
    if isinstance(places, Grid):
        row, column = (int(np.floor(v[0])) for v in places.position(np.array([lon]), np.array([lat])))
        if not (0 <= row < places.shape[0] and 0 <= column < places.shape[1]):
            raise InputError("That point lies outside the input. Click on a coloured cell.")
        inside[row, column] = True
    elif len(placed := np.flatnonzero(places.lat.notna())):
        stations = on_sphere(places.lon.to_numpy()[placed], places.lat.to_numpy()[placed])
        inside[placed[nearest(stations, on_sphere(np.array(lon), np.array(lat)))[0][0, 0]]] = True
    return Area.of(inside)


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    opened, outlook = issue_forecast(
        options, output, log.part(0, 0.7), lambda found: _place(found, options.lon, options.lat)
    )
    source, window, unit = opened.source, opened.area.window, "F" if options.fahrenheit else "C"
    days = day_range(max(source.first_day, outlook.issue - _SPLIT_DAYS + 1), outlook.dates[-1])
    soil = from_celsius(
        (source.load(days, outlook.issue, window, Log()).soil.read(window) + outlook.offset).ravel(), unit
    )
    past = days <= outlook.issue
    table = pd.DataFrame({"observed": soil}, pd.Index(days, name="date"))
    for name in ("forecast", "lower", "upper"):
        table.loc[~past, name] = from_celsius(getattr(outlook, name).ravel(), unit)
    modes = [*(f"mode_{k}" for k in range(1, _MODES + 1)), "residue"]
    table.loc[past, modes] = decompose(Series.of(soil[past, None]).filled, Decomposition(imfs=_MODES))[0].T
    write_csv(output.folder / "chart.csv", table.reset_index().astype({"date": str}))
    lon, lat = (value.item() for value in source.lon_lat(window))
    place = (
        f"{lat:.2f}°, {lon:.2f}°" if isinstance(places := opened.maps.chosen, Grid) else str(places.index[0])
    )
    title = outlook.titled(f"{outlook.quantity.title}, {place}")
    with mpl.rc_context(CHART_STYLE):
        _draw_forecast(
            output.folder / "forecast.png", table, past, title, UNIT_LABELS[unit], options.threshold
        )
        _draw_modes(output.folder / "components.png", table.loc[past, modes], title, UNIT_LABELS[unit])
    output.conclude(title, outlook.skill, log)


def _draw_forecast(
    path: Path, table: pd.DataFrame, past: np.ndarray, title: str, unit: str, threshold: float | None
) -> None:
    figure, before = Figure((7.6, 4.2), layout="constrained"), table[past].tail(_SHOWN_DAYS)
    today = before.tail(1)
    after = pd.concat(
        [today.assign(forecast=today.observed, lower=today.observed, upper=today.observed), table[~past]]
    )
    axes = figure.subplots()
    axes.plot(before.observed, color="#333", marker="", label="History")
    axes.plot(after.forecast, color=COLOURS[0], label="Forecast", markevery=slice(1, None))
    axes.fill_between(
        after.index, after.lower, after.upper, color=COLOURS[0], alpha=0.2, linewidth=0, label="90% interval"
    )
    if table.observed[~past].notna().any():
        axes.plot(after.observed, color="#333", linestyle=":", marker="", label="What happened")
    if threshold is not None:
        axes.axhline(
            threshold, color=COLOURS[1], linestyle="--", marker="", label=f"Threshold, {threshold:.3g} {unit}"
        )
    axes.set(title=f"{title}\nForecast from {today.index[0]:%Y-%m-%d}", ylabel=unit)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=200)


def _draw_modes(path: Path, modes: pd.DataFrame, title: str, unit: str) -> None:
    figure = Figure((7.6, 4.2), layout="constrained")
    for axes, name in zip(figure.subplots(modes.shape[1], sharex=True), modes, strict=True):
        axes.plot(modes[name], marker="", linewidth=1)
        axes.set_ylabel(name.replace("_", " "), rotation=0, ha="right", va="center")
    figure.suptitle(f"{title}\nEEMD of the days up to the issue date, {unit}", fontsize=10)
    figure.savefig(path, dpi=200)
