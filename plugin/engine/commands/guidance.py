"""From `--guidance` to air temperatures, and whether they are a forecast or a bound."""

import argparse
import uuid
from pathlib import Path

import numpy as np

from ...common.errors import InputError
from ...common.sources import split_source
from ..core.history import Cube
from ..core.progress import Log
from ..models.tile import Model
from ..read.rasters.guidance import OFFSET_DAYS, AirGuidance, guidance_days, raster_guidance
from ..read.tables.columns import Corrections
from ..read.tables.places import id_key
from ..read.tables.source import StationSource, air_temperature
from ..read.tables.stations import StationNetwork
from .options import Opened, are_tables, corrections

_LONGEST_FORECAST_DAYS = 22  # weather models stop at 16 days, and ERA5 is 5 days late
_SAME = 0.05  # °C


def _station_guidance(
    names: list[str], source: StationSource, options: argparse.Namespace, log: Log
) -> tuple[np.ndarray, np.ndarray]:
    """Days and (day, station) values, from a column of the input or a table of its own."""
    network = source.network
    if not Path(names[0]).exists():
        return network.days, network.daily("guidance", network.sheets[0].layout.table.find(names[0]))
    other = StationNetwork(names, [], Corrections.parse([], options.units, options.date_order), log)
    values, layout = air_temperature(other), other.sheets[0].layout
    if values is None:
        columns = [layout.columns["value"]] if "value" in layout.columns else layout.numeric_others()
        if len(columns) != 1:
            raise InputError("The guidance table needs a column of air temperature. Name it tmean.")
        values = other.daily("guidance", columns[0])
    position = {id_key(name): i for i, name in enumerate(other.ids)}
    at = np.array(
        [0]
        if len(network.ids) == len(other.ids) == 1
        else [position.get(id_key(name), -1) for name in network.ids]
    )
    return other.days, np.where(at >= 0, values[:, at], np.nan)


def _values(
    names: list[str], options: argparse.Namespace, opened: Opened, days: np.ndarray, log: Log
) -> tuple[np.ndarray, np.datetime64]:
    source, window = opened.source, opened.area.window
    is_column = not split_source(names[0])[0].exists() and not Path(names[0]).suffix
    if not (isinstance(source, StationSource) and (is_column or are_tables(names))):
        return raster_guidance(names, source, window, days, log)
    known_days, found = _station_guidance(names, source, options, log)
    values = np.full((len(days), *window.shape), np.nan, np.float32)
    _, ours, theirs = np.intersect1d(days, known_days, return_indices=True)
    values[ours, :, 0] = found[theirs, window.slices[0]]
    return values, known_days[-1]


def open_guidance(
    options: argparse.Namespace, opened: Opened, model: Model, issues: np.ndarray, log: Log
) -> AirGuidance | None:
    column = corrections(options).columns.get("guidance")
    if not (names := options.guidance or ([column] if column else [])):
        return None
    if "guidance" not in model.card.inputs:
        raise InputError(
            f"{model.card.title} takes no guidance. Use the default model, or leave the guidance out."
        )
    days, window, last = guidance_days(issues), opened.area.window, issues[-1] + options.leads
    values, end = _values(names, options, opened, days, log)
    covered = days[np.isfinite(values).any(axis=(1, 2)) & (days > issues[0]) & (days <= last)]
    if not len(covered):
        raise InputError(
            f"The guidance has no whole day from {issues[0] + 1} to {last} at these places. Pick "
            "guidance that has."
        )
    if len(issues) == 1 and len(covered) < options.leads:
        log.note(
            f"The guidance covers {len(covered)} day(s), from {covered[0]} to {covered[-1]}. The others "
            "are forecast without it."
        )

    air = opened.source.load(days, issues[0], window, Log(), air=True).air
    difference = np.abs(values - air.read(window)) if air else np.full_like(values, np.nan)
    before, after = difference[: OFFSET_DAYS + 1], difference[OFFSET_DAYS + 1 :]
    # Only an archive is trusted as exact: a forecast may well be appended to measured days.
    rasters = {split_source(name)[0].resolve() for name in options.inputs if not are_tables([name])}
    archive = end > issues[0] + _LONGEST_FORECAST_DAYS or split_source(names[0])[0].resolve() in rasters
    observed = options.guidance_observed or bool(archive and np.nanmean(before) < _SAME)
    # Later days decide the label alone, never a number.
    # One value a day cannot be the real forecasts of a backtest's many issue dates.
    bound = observed or (bool(np.nanmean(after) < _SAME) if np.isfinite(after).any() else len(issues) > 1)
    if bound:
        log.note(
            "The guidance is observed air temperature, as far as can be told, not a weather forecast. "
            "These results are a bound on what guidance could give, and no real forecast reaches it."
        )
    return AirGuidance(
        days, Cube(opened.source.scratch / uuid.uuid4().hex, window, [values]), observed, bound
    )
