"""From the guidance that a job names to air temperatures, and whether they are a forecast or a bound."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ...common.errors import ChoiceError, InputError
from ...common.limits import USUAL_LEADS
from ...common.sources import split_source
from ...jobs.shared import Forecasting
from ..core.calendar import on_days
from ..core.guidance import Guidance, guidance_days
from ..core.history import Opened
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.units import to_celsius
from ..core.workspace import Workspace
from .checks.fahrenheit import unit_question
from .memory import are_grids, is_grid, station_data
from .rasters.guidance import raster_guidance
from .stations.days import StationDays
from .tables.columns import Corrections
from .tables.places import id_key
from .tables.roles import TEMPERATURES
from .tables.stations import StationTables

_LONGEST_FORECAST_DAYS = 22  # weather models stop at 16 days, and ERA5 is 5 days late
_APART, _FAR_APART = 12, 18  # °C from the last week to the coming days: °F may explain, and only it does
_SAME = 0.05  # °C


def guidance_sources(job: Forecasting) -> Sequence[Any]:
    column = Corrections.parse(job.column, None, None).columns.get("guidance")
    return job.guidance or ([column] if column else [])


class _Read(NamedTuple):
    values: np.ndarray  # (day, row, column)
    end: np.datetime64
    assumed: bool  # that they are in the unit that was tried


@dataclass
class _Reader:
    job: Forecasting
    opened: Opened
    days: np.ndarray
    workspace: Workspace
    tables: StationTables | None

    @property
    def is_column(self) -> bool:
        first = guidance_sources(self.job)[0]
        return isinstance(first, str) and not split_source(first)[0].exists() and not Path(first).suffix

    def read(self, unstated: str | None, log: Log) -> _Read:
        """`unstated` is the unit to try, in place of °C, where the guidance gives none."""
        sources = guidance_sources(self.job)
        stated = Corrections.parse(self.job.column, None, None).units.get("guidance")
        if not self.tables or (not self.is_column and are_grids(sources)):
            places, units = self.opened.places, {"unit": stated, "unstated": unstated}
            return _Read(*raster_guidance(sources, places, self.days, self.workspace, log, **units))
        tables, at = (self.tables, slice(-1)) if self.is_column else self._table(self.tables, stated, log)
        days = StationDays(tables, log, self.days[-1], serves="guidance")
        days.unstated_unit = unstated
        values = self._column(days, sources[0]) if self.is_column else self._air(days)
        values = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)[:, at]
        values = on_days(values, tables.days[0], self.days)[:, self.opened.area.window.slices[0], None]
        return _Read(values, tables.days[-1], days.assumed())

    def _table(self, own: StationTables, unit: str | None, log: Log) -> tuple[StationTables, np.ndarray]:
        """With the position in it of each of the input's stations, or -1."""
        corrections = Corrections.parse(
            [f"{role}.unit={unit}" for role in TEMPERATURES if unit], None, self.job.date_order
        )
        tables = StationTables(station_data(guidance_sources(self.job)), [], corrections, log)
        position = {id_key(name): i for i, name in enumerate(tables.ids)}
        at = np.array([position.get(id_key(name), -1) for name in own.ids])
        at = np.zeros(1, int) if len(own.ids) == len(tables.ids) == 1 else at
        for name in ("lon", "lat"):  # which tell the checks what is plausible
            tables.places.iloc[at[at >= 0], tables.places.columns.get_loc(name)] = own.places[name][at >= 0]
        return tables, at

    @staticmethod
    def _column(days: StationDays, name: str) -> np.ndarray:
        return days.daily("guidance", days.tables.sheets[0].columns.table.find(name))

    @staticmethod
    def _air(days: StationDays) -> np.ndarray:
        if (values := days.air()) is not None:
            return values
        columns = days.tables.sheets[0].columns
        names = [columns.roles["value"]] if "value" in columns.roles else columns.numeric_others()
        if len(names) != 1:
            raise InputError("The guidance table needs a column of air temperature. Name it tmean.")
        return days.daily("guidance", names[0])


def _in_its_unit(reader: _Reader, recent: np.ndarray, issue: np.datetime64, log: Log) -> _Read:
    """Guidance that gives no unit is compared with the input's `recent` temperature at each place."""

    def above(found: _Read, unit: str = "C") -> float:
        ahead = found.values[(reader.days > issue) & (reader.days <= issue + USUAL_LEADS)]
        gaps = to_celsius(ahead, unit) - recent
        return float(np.nanmedian(gaps)) if found.assumed and np.isfinite(gaps).any() else 0.0

    tried, trials = [], [Log(naming=log.naming) for _ in range(2)]
    if reader.job.units == "F":  # it may be in the input's unit, and may not
        tried.append(reader.read("F", trials[0]))
        with suppress(InputError):
            tried += [reader.read(None, trials[1])] if tried[0].assumed else []
    else:
        tried.append(reader.read(None, trials[0]))
    found, said = min(zip(tried, trials, strict=False), key=lambda pair: abs(above(pair[0])))
    if above(found) > min(_FAR_APART, max(_APART, 2 * abs(above(found, "F")))):
        message, answers = unit_question("The guidance", "guidance")
        raise ChoiceError(message, {}, answers)
    log.take(said)
    return found


def _origins(source: Any) -> set[object]:
    """What tells a file, or a variable in memory, from any other."""
    if isinstance(source, str):
        return {split_source(source)[0].resolve()}
    return {id(each.variable) for each in (source.values() if isinstance(source, xr.Dataset) else [source])}


def read_guidance(
    job: Forecasting,
    opened: Opened,
    issues: np.ndarray,
    workspace: Workspace,
    log: Log,
    *,
    tables: StationTables | None,
) -> Guidance:
    sources, source, window = guidance_sources(job), opened.source, opened.area.window
    days, last, first = (
        guidance_days(issues)[guidance_days(issues) >= issues[0] - 30],
        issues[-1] + (leads := job.leads or USUAL_LEADS),
        sources[0],
    )
    reader, history = (
        _Reader(job, opened, days, workspace, tables),
        source.load(days, issues[0], window, Log(), air=True),
    )
    air, week = history.air, slice(24, 31)
    recent = np.ma.masked_invalid((air or history.soil).read(window, week)).mean(axis=0).filled(np.nan)
    values, end, _ = _in_its_unit(reader, recent, issues[0], log)
    covered = days[np.isfinite(values).any(axis=(1, 2)) & (days > issues[0]) & (days <= last)]
    if not len(covered):
        raise InputError(
            f"The guidance has no whole day from {issues[0] + 1} to {last} at these places. Pick "
            "guidance that has."
        )
    if len(issues) == 1 and len(covered) < leads:
        log.note(
            f"The guidance covers {len(covered)} day(s), from {covered[0]} to {covered[-1]}. The others "
            "are forecast without it."
        )
    difference = np.abs(values - air.read(window)) if air else np.full_like(values, np.nan)
    before, after = difference[days <= issues[0]], difference[days > issues[0]]
    grids = filter(is_grid, job.inputs)
    # Only an archive is trusted as exact: a forecast may well be appended to measured days.
    is_input = (
        not reader.is_column and is_grid(first) and any(_origins(first) & _origins(each) for each in grids)
    )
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
    some = np.isfinite(values).any(axis=(1, 2))
    cubes = {"tmean": Cube(source.scratch, window, [values[some]])}
    return Guidance(days[some], None, cubes, observed=observed, bound=bound)
