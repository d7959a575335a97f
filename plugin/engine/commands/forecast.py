"""`soilcast forecast`"""

import argparse
from dataclasses import replace

import numpy as np

from ...common.errors import InputError
from ..core.grid import Grid
from ..core.progress import Log
from ..products.interpolation import interpolate
from ..products.outlook import Outlook
from ..read.shapes import Area
from ..write.maps import Map, MapWriter, Steps
from ..write.output import Output
from ..write.rasters import colour_range
from .forecasting import add_forecast_options, issue_forecast
from .options import Opened, between


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_forecast_options(parser)
    add = parser.add_argument
    add("--rasters", action="store_true", help="also interpolate stations to rasters")
    add("--cell", type=between(0.001, 500), metavar="KM", help="of those rasters")
    add("--reach", type=between(0.001, 2000), metavar="KM", help="cells further from any station stay empty")


def _maps(outlook: Outlook) -> list[Map]:
    title, scale = outlook.titled(outlook.quantity.title), colour_range(outlook.forecast)
    return [
        Map("forecast", title, outlook.forecast, scale=scale),
        Map("error", f"Expected error, {title}", outlook.error, "error"),
        Map("lower", f"90% lower bound, {title}", outlook.lower, scale=scale),
        Map("upper", f"90% upper bound, {title}", outlook.upper, scale=scale),
    ]


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    opened, outlook = issue_forecast(options, output, log.part(0, 0.95))
    steps = Steps.valid_dates(outlook.issue, options.leads)
    opened.maps.write("forecast", _maps(outlook), steps)
    findings = [*outlook.skill, *_verify(opened, outlook, steps, log)]
    if options.rasters and not isinstance(places := opened.maps.chosen, Grid):
        grid, forecast, error, reach = interpolate(
            places, outlook.forecast[..., 0], outlook.error[..., 0], options.cell, options.reach
        )
        spread = replace(outlook, forecast=forecast, error=error, tags=[*outlook.tags, "interpolated"])
        MapWriter(output, Area.everything(grid.shape), grid, log).write("forecast", _maps(spread), steps)
        findings.append(
            f"The rasters reach {reach:.3g} km from a station. They know nothing of the land between."
        )
    output.conclude(outlook.titled(f"Forecast from {outlook.issue}"), findings, log)


def _verify(opened: Opened, outlook: Outlook, steps: Steps, log: Log) -> list[str]:
    """Where the input holds what happened. It is read only now that the forecast is made."""
    window = opened.area.window
    try:
        observed = (
            opened.source.load(outlook.dates, outlook.issue, window, Log()).soil.read(window) + outlook.offset
        )
    except InputError as error:
        log.note(f"The forecast could not be checked against later days. {error}")
        return []
    miss = outlook.forecast - observed
    if not np.isfinite(miss).any():
        return []
    title = outlook.titled(f"Actual error (forecast − observed), {outlook.quantity.title}")
    opened.maps.write(
        "actual", [Map("actual_error", title, miss, "difference", scale=colour_range(miss, centre=0))], steps
    )
    rmse, baseline = (np.sqrt(np.nanmean(values**2)) for values in (miss, outlook.latest - observed))
    return [
        f"Against what happened, this forecast missed by {rmse:.2f} °C (RMSE); persistence by "
        f"{baseline:.2f} °C."
    ]
