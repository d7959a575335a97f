"""`soilcast compare`"""

import argparse

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ..core.parallel import available_threads
from ..core.progress import Log
from ..read.shapes import Area, read_features
from ..read.tables.cells import is_missing_code, numbers
from ..read.tables.stations import StationNetwork
from ..write.maps import Map, MapWriter, Steps, write_csv
from ..write.output import Output
from ..write.report import Page
from .options import SEED, add_input, comma_list
from .train_estimator import open_training_stations

_USUAL_COVARIATES = ("tmean", "rh", "rs", "wind")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add = parser.add_argument
    add(
        "--split",
        choices=("time", "station"),
        default="time",
        help="each station's last 20%%, or five folds of stations",
    )
    add("--zone-field", metavar="NAME", help="a column of the stations, or of --zones")
    add("--zones", metavar="FILE", help="polygons")
    add("--covariates", type=comma_list, action="extend", metavar="NAMES", help="default: the weather")
    add("--seed", type=SEED, default=0)


def _station_column(network: StationNetwork, name: str) -> pd.Series | None:
    return next(
        (network.places[column] for column in network.places if column.casefold() == name.casefold()), None
    )


def _zones(network: StationNetwork, options: argparse.Namespace) -> pd.Series:
    if not options.zones:
        if (zones := _station_column(network, options.zone_field)) is None:
            raise InputError(
                f"The stations have no column {options.zone_field}. They have {', '.join(network.places)}."
            )
        return zones
    import shapely

    polygons, zones = read_features(options.zones).to_crs(4326), pd.Series(None, network.ids, object)
    fields = [
        name
        for name in polygons
        if name != "geometry" and name.casefold() == (options.zone_field or name).casefold()
    ]
    if options.zone_field and not fields:
        raise InputError(f"The zones have no field {options.zone_field}. They have {', '.join(polygons)}.")
    for name, shape in zip(
        polygons[fields[0]] if fields else polygons.index + 1, polygons.geometry, strict=True
    ):
        zones[shapely.intersects_xy(shape, network.places.lon.to_numpy(), network.places.lat.to_numpy())] = (
            name
        )
    return zones


def _covariate(network: StationNetwork, weather: dict[str, np.ndarray], name: str) -> pd.Series:
    """By station: a fact about it, or the mean of a column of its readings."""
    if name.lower() in weather:
        return pd.DataFrame(weather[name.lower()], columns=network.ids).mean()
    if (column := _station_column(network, name)) is not None:
        values, stations = numbers(column, "the stations"), np.arange(len(column))
    else:
        values = np.concatenate(
            [sheet.layout.numbers(sheet.layout.table.find(name)) for sheet in network.sheets]
        )
        stations = np.concatenate([sheet.stations for sheet in network.sheets])
    means = pd.Series(np.where(is_missing_code(values), np.nan, values)).groupby(stations).mean()
    return means.reindex(range(len(network.ids))).set_axis(network.ids)


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    source, soil, weather = open_training_stations(options, output, log)
    from ..products.comparison import OURS, PERSISTENCE, compare
    from ..write.comparison_report import write_report

    network = source.network
    places = network.places[["lon", "lat"]]
    places = places.assign(zone=_zones(network, options)) if options.zones or options.zone_field else places
    covariates = pd.DataFrame(
        {name: _covariate(network, weather, name) for name in options.covariates or _USUAL_COVARIATES}
    )
    comparison = compare(
        weather,
        soil,
        options.split,
        options.seed,
        options.threads or available_threads(),
        log.part(0.02, 0.95),
    )
    scores = comparison.by_station(network.ids)
    write_csv(output.folder / "scores.csv", scores)
    models, title = scores.model.unique().tolist(), source.quantity(source.last_day()).title
    by_model = {
        name: scores.pivot_table(index="model", columns="station_id", values=name).reindex(
            index=models, columns=network.ids
        )
        for name in ("rmse", "mae", "bias")
    }
    values = {name: table.to_numpy()[..., None] for name, table in by_model.items()}
    reach = float(np.nanmax(np.abs(values["bias"])).round(1)) or 1.0
    maps = [
        Map("rmse", f"Station RMSE, {title}", values["rmse"], "error"),
        Map("mae", f"Station MAE, {title}", values["mae"], "error"),
        Map("bias", f"Station bias, {title}", values["bias"], "difference", scale=(-reach, reach)),
    ]
    MapWriter(output, Area.everything(source.shape), places, log).write(
        "errors", maps, Steps(models, models, "model")
    )
    means = by_model["rmse"].mean(axis=1)
    paper = means[[model for model in models if model[-1].isdigit()]].idxmin()
    findings = [
        f"Mean station RMSE: {OURS} {means[OURS]:.2f} °C; the paper's best, {paper}, {means[paper]:.2f} "
        f"°C; persistence {means[PERSISTENCE]:.2f} °C."
    ]
    how = (
        "on the last 20% of each station's days"
        if options.split == "time"
        else "at stations left out of training"
    )
    page = Page(
        f"Estimators compared: {title}",
        f"{scores.station_id.nunique():,} station(s), scored {how}. {findings[0]}",
        log.notes,
    )
    write_report(output.folder / "report.html", page, comparison, scores, places, covariates)
    output.conclude("Estimators compared", findings, log)
