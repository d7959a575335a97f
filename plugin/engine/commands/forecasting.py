"""What `forecast`, `backtest` and `decide` share."""

import argparse
from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from ...common.catalogue import DEFAULT_MODEL
from ...common.errors import InputError
from ...common.limits import MAX_LEADS
from ..core.progress import Log
from ..models.forecasters import load_model
from ..products.outlook import Outlook, make_outlook
from ..products.probes import remove_offset
from ..products.rollout import Rollout
from ..products.workers import open_workers
from ..read.rasters.source import GridSource
from ..read.shapes import Area
from ..read.tables.columns import Corrections
from ..read.tables.stations import StationNetwork
from ..write.output import Output
from .guidance import open_guidance
from .options import Opened, add_input, day, open_input, whole


def add_job_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--leads", type=whole(1, MAX_LEADS), default=MAX_LEADS, help="days ahead")
    add(
        "--guidance",
        action="append",
        metavar="FILE",
        help="an air temperature forecast: a raster, a table or a column",
    )
    add("--guidance-observed", action="store_true", help="it is what really happened, so scores are a bound")
    add("--scheduler", metavar="ADDRESS", help="of a dask.distributed cluster")


def add_forecast_options(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_job_options(parser)
    add = parser.add_argument
    add("--model", default=DEFAULT_MODEL, help="a bundled name or an .onnx file")
    add("--issue-date", type=day, help="default: the last complete day")
    add("--probes", action="append", metavar="FILE", help="stations whose offset from the grid is removed")


def open_probes(options: argparse.Namespace, opened: Opened, log: Log) -> tuple[GridSource, StationNetwork]:
    if not isinstance(opened.source, GridSource):
        raise InputError(
            "Probes are compared with a grid, and this input is stations. Leave them out, or pick a raster."
        )
    # --units is about the grid.
    return opened.source, StationNetwork(
        options.probes, options.stations, Corrections.parse(options.column, None, options.date_order), log
    )


def issue_forecast(
    options: argparse.Namespace, output: Output, log: Log, narrow: Callable[[Opened], Area] | None = None
) -> tuple[Opened, Outlook]:
    model, opened = load_model(options.model), open_input(options, output, log, options.issue_date)
    if narrow:
        opened.area = opened.maps.area = narrow(opened)
    source = opened.source
    issues = np.array([source.last_day() if options.issue_date is None else options.issue_date])
    source.check_issue(issues[0], log)
    guidance = open_guidance(options, opened, model, issues, log)
    with open_workers(options.threads, options.scheduler) as workers:
        outlook = make_outlook(
            Rollout(source, opened.area, [model], issues, options.leads, workers, guidance), log.part(0.03, 1)
        )
    outlook.tags += ["bound with observed weather"] if guidance and guidance.bound else []
    if options.probes:
        grid, probes = open_probes(options, opened, log)
        remove_offset(outlook, grid, opened.area, probes, log)
    output.record |= {
        "model": asdict(model.card),
        "issue_date": str(outlook.issue),
        "variable": asdict(outlook.quantity),
        "device": outlook.device,
        "error_source": outlook.error_source,
        "bound": bool(guidance and guidance.bound),
        "credit": source.credit,
        "skill": outlook.skill,
    }
    return opened, outlook
