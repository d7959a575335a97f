"""From the guidance that a job names to air temperatures, and whether they are a forecast or a bound."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ...common.errors import InputError
from ...common.sources import split_source
from ...jobs.shared import Forecasting
from ..core.calendar import on_days
from ..core.guidance import Guidance, guidance_days
from ..core.history import Opened
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.workspace import Workspace
from .memory import are_grids, is_grid, station_data
from .rasters.guidance import raster_guidance
from .stations.days import StationDays
from .stations.source import StationSource, air_temperature
from .tables.columns import Corrections
from .tables.places import id_key
from .tables.stations import StationTables

_LONGEST_FORECAST_DAYS = 22  # weather models stop at 16 days, and ERA5 is 5 days late
_SAME = 0.05  # °C


def guidance_sources(job: Forecasting) -> Sequence[Any]:
    column = Corrections.parse(job.column, None, None).columns.get("guidance")
    return job.guidance or ([column] if column else [])


def _at_stations(job: Forecasting, tables: StationTables, log: Log) -> tuple[np.ndarray, np.ndarray]:
    """Days and (day, station) values, from a column of the input or a table of its own."""
    sources = guidance_sources(job)
    if isinstance(sources[0], str) and not Path(sources[0]).exists():
        return tables.days, StationDays(tables, log).daily(
            "guidance", tables.sheets[0].columns.table.find(sources[0])
        )
    other = StationTables(station_data(sources), [], Corrections.parse([], job.units, job.date_order), log)
    values, columns = air_temperature(StationDays(other, log)), other.sheets[0].columns
    if values is None:
        names = [columns.roles["value"]] if "value" in columns.roles else columns.numeric_others()
        if len(names) != 1:
            raise InputError("The guidance table needs a column of air temperature. Name it tmean.")
        values = StationDays(other, log).daily("guidance", names[0])
    if len(tables.ids) == len(other.ids) == 1:
        return other.days, values
    position = {id_key(name): i for i, name in enumerate(other.ids)}
    at = np.array([position.get(id_key(name), -1) for name in tables.ids])
    return other.days, np.where(at >= 0, values[:, at], np.nan)


def _origins(source: Any) -> set[object]:
    """What tells a file, or a variable in memory, from any other."""
    if isinstance(source, str):
        return {split_source(source)[0].resolve()}
    return {id(each.variable) for each in (source.values() if isinstance(source, xr.Dataset) else [source])}


def read_guidance(
    job: Forecasting, opened: Opened, issues: np.ndarray, workspace: Workspace, log: Log
) -> Guidance:
    sources, source, window = guidance_sources(job), opened.source, opened.area.window
    days, last, first = guidance_days(issues), issues[-1] + job.leads, sources[0]
    is_column = isinstance(first, str) and not split_source(first)[0].exists() and not Path(first).suffix
    if isinstance(source, StationSource) and (is_column or not are_grids(sources)):
        known_days, found = _at_stations(job, source.tables, log)
        values, end = on_days(found, known_days[0], days)[:, window.slices[0], None], known_days[-1]
    else:
        values, end = raster_guidance(sources, opened.places, days, workspace, log)
    covered = days[np.isfinite(values).any(axis=(1, 2)) & (days > issues[0]) & (days <= last)]
    if not len(covered):
        raise InputError(
            f"The guidance has no whole day from {issues[0] + 1} to {last} at these places. Pick "
            "guidance that has."
        )
    if len(issues) == 1 and len(covered) < job.leads:
        log.note(
            f"The guidance covers {len(covered)} day(s), from {covered[0]} to {covered[-1]}. The others "
            "are forecast without it."
        )
    air = source.load(days, issues[0], window, Log(), air=True).air
    difference = np.abs(values - air.read(window)) if air else np.full_like(values, np.nan)
    before, after = difference[days <= issues[0]], difference[days > issues[0]]
    grids = filter(is_grid, job.inputs)
    # Only an archive is trusted as exact: a forecast may well be appended to measured days.
    is_input = not is_column and is_grid(first) and any(_origins(first) & _origins(each) for each in grids)
    archive = is_input or end > issues[0] + _LONGEST_FORECAST_DAYS
    observed = job.guidance_observed or bool(archive and np.nanmean(before) < _SAME)
    # Later days decide the label alone, never a number.
    # One value a day cannot be the real forecasts of a backtest's many issue dates.
    bound = observed or (bool(np.nanmean(after) < _SAME) if np.isfinite(after).any() else len(issues) > 1)
    if bound:
        log.note(
            "The guidance is observed air temperature, as far as can be told, not a weather forecast. "
            "These results are a bound on what guidance could give, and no real forecast reaches it."
        )
    return Guidance(days, Cube(source.scratch, window, [values]), observed, bound)
