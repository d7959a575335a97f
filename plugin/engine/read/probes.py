"""Soil readings that are given beside the weather of stations."""

from dataclasses import replace
from itertools import filterfalse
from typing import cast

import numpy as np

from ...common.errors import InputError, hint, name_some
from ...common.quantities import DEFAULT_DEPTH
from ..core.calendar import on_days
from ..core.progress import Log
from .inputs import Inputs
from .memory import station_data
from .stations.days import StationDays
from .stations.source import StationSource
from .tables.corrections import Corrections
from .tables.places import id_key
from .tables.stations import StationTables


def _of_soil(entry: str) -> bool:
    return entry.strip().lower().startswith("soil")


def weather_beside_probes(inputs: Inputs) -> Inputs:
    """Corrections of the soil concern the probes' tables, and all others the weather's."""
    return replace(inputs, job=replace(inputs.job, column=[*filterfalse(_of_soil, inputs.job.column)]))


def read_probes(inputs: Inputs, weather: StationTables) -> dict[float, np.ndarray]:
    """By depth, the sound readings over the weather's days and stations."""
    job, log = inputs.job, inputs.log
    corrections = Corrections.parse([*filter(_of_soil, job.column)], None, job.date_order)
    tables = StationTables(station_data(job.probes), job.stations, corrections, log, job.variable)
    days = StationDays(tables, log, serves="soil")
    source = StationSource(days, inputs.workspace.scratch, log, job.variable)
    unstated = {DEFAULT_DEPTH if job.depth is None else job.depth: source}
    if not (levels := source.levels(quiet=False)):
        log.note(f"The probes give no depth, so they are taken to lie at {min(unstated):g} cm.")
    at, found = _positions(tables, weather, log), {}
    for depth, level in (levels or unstated).items():
        checked = cast("StationSource", level).checked
        sound = on_days(
            np.where(np.isinf(checked.doubts), np.nan, checked.values), tables.days[0], weather.days
        )
        found[depth] = np.where(at >= 0, sound[:, at], np.nan)
    if not any(np.isfinite(each).any() for each in found.values()):
        raise InputError(
            f"No reading of the probes falls in the weather's days, {weather.days[0]} to {weather.days[-1]}. "
            f"Check the order of their dates{hint('date_order')}."
        )
    return found


def _positions(probes: StationTables, weather: StationTables, log: Log) -> np.ndarray:
    """Of each weather station among the probes', or -1. One probe belongs to one station by any name."""
    if len(probes.ids) == len(weather.ids) == 1:
        return np.zeros(1, int)
    loose = {id_key(name): i for i, name in enumerate(probes.ids)}
    exact = {name: i for i, name in enumerate(probes.ids)}
    at = np.array([exact.get(name, loose.get(id_key(name), -1)) for name in weather.ids])
    if unknown := np.delete(probes.ids, at[at >= 0]).tolist():
        cause = f"The weather has no station {name_some(unknown)}"
        if (at < 0).all():
            raise InputError(f"{cause}. Give each reading of the probes its station's id.")
        log.note(f"{cause}, so those probes were left out.")
    return at
