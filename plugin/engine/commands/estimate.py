"""`soilcast estimate`"""

import argparse
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from typing import TypeVar

import numpy as np

from ...common.errors import InputError, name_some
from ...common.limits import MAX_ESTIMATE_CELL_DAYS
from ...common.manifest import Layer
from ...common.quantities import depth_text
from ..core.grid import Window
from ..core.parallel import available_threads
from ..core.progress import Log
from ..core.weather import Weather, station_weather
from ..models.estimator import Estimates, Estimator, estimate, load_estimators, measured_error
from ..read.rasters.weather import RasterWeather
from ..read.shapes import Area, grid_area
from ..read.tables.source import station_area
from ..write.maps import Map, MapWriter, Steps, write_points
from ..write.output import Output
from ..write.rasters import colour_range
from .options import add_input, are_tables, between, day, open_network

T = TypeVar("T")
_BATCH_ROWS = 300_000
_SLIDER_DAYS = 366
_OUTSIDE = [(0.0, "Weather that the model saw", "#d9d9d9"), (1.0, "Outside what it saw", "#d55e00")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add = parser.add_argument
    add("--model", help="default: the best bundled one that the weather allows")
    add("--depth", type=between(0, 1000), metavar="CM", help="default: 5")
    add("--start", type=day, help="first day to write; earlier ones still feed the memory")


def _in_order(
    job: Callable[[T], Estimates], items: Sequence[T], threads: int | None, log: Log
) -> Iterator[tuple[T, Estimates]]:
    """On threads, with no more results waiting than there are threads."""
    threads = threads or available_threads()
    waiting: deque[Future[Estimates]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for number, item in enumerate(items):
            waiting.extend(
                pool.submit(job, ahead) for ahead in items[number + len(waiting) : number + threads + 1]
            )
            yield item, waiting.popleft().result()
            log.progress((number + 1) / len(items), "Estimating")


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    estimators = load_estimators(options.model, options.depth)
    depth = estimators[0].card.depth
    title = "Estimated soil temperature" + (f" {depth_text((depth[0], depth[1]))}" if depth else "")
    counts = np.zeros(len(estimators) + 1, int)  # of each estimator's values, then of those outside

    def tally(found: Estimates) -> None:
        counts[:] += [
            *np.bincount(found.model[found.model >= 0], minlength=len(estimators)),
            int(np.nansum(found.outside)),
        ]

    title = (_stations if are_tables(options.inputs) else _grid)(
        options, estimators, title, tally, output, log
    )
    total = counts[:-1].sum()
    if not total:
        own = (
            " It knows only the stations that it was trained on."
            if estimators[-1].card.settings["stations"]
            else ""
        )
        raise InputError(
            f"No day has all that {estimators[-1].card.title} needs: "
            f"{', '.join(estimators[-1].card.inputs)}.{own} Choose another model, or other days."
        )
    if counts[-1]:
        log.note(
            f"{counts[-1]:,} of {total:,} estimates have weather or a latitude outside what the model "
            "saw. They are marked, and their error may be larger."
        )
    used = [(estimator, count) for estimator, count in zip(estimators, counts, strict=False) if count]
    output.conclude(
        title,
        [f"{count:,} estimates by “{e.card.title}”. {measured_error(e.card)}" for e, count in used],
        log,
    )
    output.record |= {
        "model": asdict(used[0][0].card),
        "models": [e.card.name for e, _ in used],
        "device": used[0][0].network.device,
    }


def _stations(
    options: argparse.Namespace,
    estimators: list[Estimator],
    title: str,
    tally: Callable[[Estimates], None],
    output: Output,
    log: Log,
) -> str:
    network = open_network(options, log)
    weather, area = station_weather(network, log), station_area(options.area, network)
    chosen, ids = area.window.top + np.flatnonzero(area.inside), np.array(network.ids, object)
    first = int(np.searchsorted(weather.days, options.start or weather.days[0]))
    batches = np.array_split(chosen, min(len(chosen), 1 + len(chosen) * len(weather.days) // _BATCH_ROWS))
    path, silent, ends, written = output.folder / "estimate.gpkg", [], [], np.zeros(len(weather.days), bool)
    for sites, found in _in_order(
        lambda at: estimate(estimators, weather.at(at), ids[at].tolist()),
        batches,
        options.threads,
        log.part(0.2, 1),
    ):
        found = Estimates(*(values[first:] for values in found))
        tally(found)
        silent += ids[sites[(found.model < 0).all(axis=0)]].tolist()
        site, at = np.nonzero(found.model.T >= 0)
        if len(at):
            columns = {"station_id": ids[sites[site]], "date": weather.days[first + at]}
            columns |= {
                name: getattr(found, name)[at, site].astype(np.float64).round(3)
                for name in ("estimate", "error")
            }
            write_points(
                path,
                columns | {"outside": found.outside[at, site].astype(np.int16)},
                network.places,
                sites[site],
                log,
                append=path.exists(),
            )
            ends += [[end(columns["estimate"]), end(columns["error"])] for end in (np.min, np.max)]
            written[first + at] = True
    if silent:
        log.note(f"No estimate, for lack of weather or of a model of their own: {name_some(silent)}.")
    dates = weather.days[written][-_SLIDER_DAYS:].astype(str).tolist()
    shared = {
        "steps": dates,
        "dates": dates,
        "step_values": dates,
        "step_column": "date",
        "table": "estimate",
    }
    scales = [colour_range(values) for values in np.reshape(ends, (-1, 2)).T]
    output.layers += [
        Layer(path.name, title, "temperature", "°C", *scales[0], column="estimate", **shared),
        Layer(path.name, f"Expected error, {title}", "error", "°C", *scales[1], column="error", **shared),
        Layer(path.name, "Unfamiliar weather", units="", classes=_OUTSIDE, column="outside", **shared),
    ]
    return title


def _grid(
    options: argparse.Namespace,
    estimators: list[Estimator],
    title: str,
    tally: Callable[[Estimates], None],
    output: Output,
    log: Log,
) -> str:
    source = RasterWeather(options.inputs, output.scratch, options.units, log)
    title += " (synthetic)" if source.synthetic else ""
    area = grid_area(options.area, source.grid) if options.area else Area.everything(source.grid.shape)
    first = int(np.searchsorted(source.days, options.start or source.days[0]))
    dates = source.days[first:].astype(str).tolist()
    if not dates:
        raise InputError(f"The input ends on {source.days[-1]}, before the start. Choose an earlier one.")
    if len(dates) * area.inside.size > MAX_ESTIMATE_CELL_DAYS:
        raise InputError(
            f"The result would pass {MAX_ESTIMATE_CELL_DAYS:,} cell-days. Choose a smaller area or a "
            "later start."
        )
    cubes = source.load(area.window, log.part(0, 0.4))

    def job(window: Window) -> Estimates:
        latitude = np.where(
            area.inside[window.within(area.window).slices], source.grid.part(window).lon_lat()[1], np.nan
        )
        measured = {name: cube.read(window).reshape(len(source.days), -1) for name, cube in cubes.items()}
        return Estimates(
            *(v[first:] for v in estimate(estimators, Weather(source.days, latitude.ravel(), measured), None))
        )

    values = np.empty((3, len(dates), *area.window.shape), np.float32)
    for window, found in _in_order(
        job, area.window.pieces(_BATCH_ROWS // len(source.days)), options.threads, log.part(0.4, 0.95)
    ):
        tally(found)
        values[(..., *window.within(area.window).slices)] = np.reshape(found[:3], (3, -1, *window.shape))
    maps = [
        Map("estimate", title, values[0]),
        Map("error", f"Expected error, {title}", values[1], "error"),
        Map("outside", "Unfamiliar weather", values[2], units="", classes=_OUTSIDE),
    ]
    MapWriter(output, area, source.grid, log).write("estimate", maps, Steps(dates, dates, "date", dates))
    return title
