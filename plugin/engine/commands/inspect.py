"""`soilcast inspect`"""

import argparse
from typing import Any

from ...common.errors import ChoiceError
from ..core.progress import Log
from ..core.weather import station_weather
from ..read.rasters.weather import RasterWeather
from ..write.output import Output
from .options import add_input, are_tables, open_input, open_network
from .series_options import open_plots


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument(
        "--holds", choices=("soil", "weather", "series"), default="soil", help="what to look for"
    )


def _weather(options: argparse.Namespace, output: Output, log: Log) -> dict[str, Any]:
    if are_tables(options.inputs):
        network = open_network(options, log)
        weather = station_weather(network, log)
        days, names, found = (
            weather.days,
            list(weather.measured),
            network.proposal() | {"size": f"{len(network.ids):,} station(s)"},
        )
    else:
        source = RasterWeather(options.inputs, output.scratch, options.units, log)
        days, names, found = source.days, source.variables, {"kind": "grid", "size": source.grid.size_text}
    return found | {
        "title": f"Weather: {', '.join(names)}",
        "first_day": str(days[0]),
        "last_day": str(days[-1]),
    }


def _series(options: argparse.Namespace, log: Log) -> dict[str, Any]:
    opened = open_plots(
        argparse.Namespace(**vars(options), order=None, group=None, series=None, until=None), log
    )
    counts = [len(plot.values) for plot in opened.plots]
    return {
        "kind": "series",
        "title": f"{opened.variable}, by {opened.order}",
        "variable": opened.variable if opened.variable in opened.columns else "",
        "variables": opened.columns,
        "size": f"{len(counts):,} series of "
        + " to ".join(dict.fromkeys(f"{n:,}" for n in (min(counts), max(counts))))
        + " readings",
    }


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    try:
        if options.holds == "soil":
            found = open_input(options, output, log).source.summary()
        else:
            found = _weather(options, output, log) if options.holds == "weather" else _series(options, log)
    except ChoiceError as error:
        found = error.found | {"problem": str(error)}
    output.record["found"] = found
    for name, value in found.items():
        if name != "unit_choices":
            log.info(f"{name}: {value}")
