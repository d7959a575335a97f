"""Options that several commands share, and what they open."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from ...common.errors import InputError
from ...common.sources import is_table
from ...jobs.shared import DATE_ORDERS
from ..core.history import Source
from ..core.progress import Log
from ..core.units import UNITS
from ..read.rasters.source import GridSource
from ..read.shapes import Area, grid_area
from ..read.tables.columns import Corrections
from ..read.tables.source import StationSource, station_area
from ..read.tables.stations import StationNetwork
from ..write.maps import MapWriter
from ..write.output import Output


def day(text: str) -> np.datetime64:
    try:
        return np.datetime64(date.fromisoformat(text.strip()))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not a date like 2024-03-15") from None


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from {low} to {high}")
        return int(text)

    return parse


def between(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= float(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low:g} to {high:g}")
        return float(text)

    return number


def comma_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


SEED = whole(0, 2**32 - 1)


def add_table_input(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="files, or folders of them")
    add("--variable", metavar="NAME", help="where the input leaves a choice")
    add(
        "--stations",
        action="append",
        default=[],
        metavar="FILE",
        help="coordinates kept apart from the readings",
    )
    add(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="corrects a column; ROLE.unit=UNIT its unit",
    )
    add(
        "--date-order",
        type=str.lower,
        choices=DATE_ORDERS,
        help="where dates such as 01/02/2024 leave it open",
    )
    add("--threads", type=whole(1, 1024), help="default: all cores")


def add_input(parser: argparse.ArgumentParser) -> None:
    add_table_input(parser)
    parser.add_argument(
        "--units", type=str.upper, choices=UNITS, help="of temperatures, where the input does not say"
    )
    parser.add_argument("--area", help="a vector file, or west,south,east,north in degrees")


def are_tables(inputs: Sequence[str]) -> bool:
    kinds = {is_table(Path(name)) for name in inputs}
    if len(kinds) > 1:
        raise InputError("The input mixes rasters and station tables. Run them one by one.")
    return kinds.pop()


def corrections(options: argparse.Namespace) -> Corrections:
    return Corrections.parse(options.column, getattr(options, "units", None), options.date_order)


def open_network(options: argparse.Namespace, log: Log) -> StationNetwork:
    return StationNetwork(options.inputs, options.stations, corrections(options), log, options.variable)


@dataclass
class Opened:
    source: Source
    area: Area
    maps: MapWriter


def open_input(
    options: argparse.Namespace, output: Output, log: Log, until: np.datetime64 | None = None
) -> Opened:
    """Faults in readings after `until` are not the run's concern."""
    log.progress(0, "Opening the input")
    if are_tables(options.inputs):
        network = open_network(options, log)
        area = station_area(options.area, network)
        stations = StationSource(network, output.scratch, options.variable, until, log)
        return Opened(stations, area, MapWriter(output, area, network.places, log))
    source = GridSource(options.inputs, output.scratch, log, options.variable, options.units)
    if source.synthetic:
        log.note("The input is synthetic: it describes no real place.")
    area = grid_area(options.area, source.grid) if options.area else Area.everything(source.shape)
    return Opened(source, area, MapWriter(output, area, source.grid, log))
