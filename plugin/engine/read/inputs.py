"""Opens what a job's options name, so that no product meets a path or tells a grid from stations."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...common.errors import ChoiceError, InputError, hint
from ...common.quantities import AIR, Depth, from_sowing_depth
from ...jobs.carbon import Sampled
from ..core.calendar import on_days
from ..core.grid import Grid
from ..core.guidance import Guidance
from ..core.history import Opened
from ..core.places import Places
from ..core.plots import Plots
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.weather import WeatherSource
from ..core.window import Area, Window
from ..core.workspace import Workspace
from .estimates import estimates_for_folders, grid_errors, recorded_depth, station_errors
from .guidance import read_guidance
from .memory import are_grids, source_name, station_data
from .rasters.files import Variables, named_variable, open_variables, without_fetched_runs
from .rasters.source import GridSource, forecastable
from .rasters.weather import RasterWeather
from .shapes import read_features, read_shapes
from .stations.days import StationDays
from .stations.source import StationSource, soil_choices
from .stations.unread import has_air, is_blank, require_no_soil
from .stations.weather import StationWeather
from .tables.columns import Corrections
from .tables.series import read_series
from .tables.stations import StationTables
from .terrain import terrain_heights


@dataclass
class Inputs:
    job: Any
    workspace: Workspace
    log: Log
    fetched: Any = None  # guidance, to be kept with the results
    _until: np.datetime64 | None = None
    _depth: float | None = None

    def turn_to(self, job: Any) -> Any:
        """Another depth or statistic of the same input, which is not read again. Gives the job."""
        self.job = job
        vars(self).pop("grid", None)
        return job

    @property
    def names(self) -> str:
        return ", ".join(map(source_name, self.job.inputs))

    @cached_property
    def _sources(self) -> list[Any]:
        return estimates_for_folders(self.job.inputs)

    @property
    def variable(self) -> str | None:
        """As the user named it."""
        return self.job.variable or named_variable(self.job.inputs[0])

    @cached_property
    def _gridded(self) -> bool:
        self.log.progress(0, "Opening the input")
        return are_grids(self._sources)

    @cached_property
    def _variables(self) -> Variables:
        return without_fetched_runs(open_variables(self._sources, self.workspace))

    @cached_property
    def _tables(self) -> StationTables:
        job = self.job
        corrections = Corrections.parse(job.column, job.units, job.date_order)
        return StationTables(
            station_data(self._sources),
            job.stations,
            corrections,
            self.log,
            job.variable,
            until=self._until,
            scratch=self.workspace.scratch,
        )

    @cached_property
    def _days(self) -> StationDays:
        return StationDays(self._tables, self.log, self._until)

    @property
    def tables(self) -> StationTables | None:
        return None if self._gridded else self._tables

    def area(self, places: Places) -> Area:
        if self.job.area is None:
            return Area.everything(places.shape)
        return Area.of(places.touched(read_shapes(self.job.area)))

    def has_soil(self) -> bool:
        return bool(forecastable(self._variables) if self._gridded else soil_choices(self._tables))

    def has_air(self) -> bool:
        return AIR in self._variables if self._gridded else has_air(self._tables)

    @property
    def _guidance_columns(self) -> set[str]:
        return {
            each.casefold() for each in getattr(self.job, "guidance", None) or () if isinstance(each, str)
        }

    def has_only_weather(self, until: np.datetime64 | None = None, depth: float | None = None) -> bool:
        """Skin temperature counts as the soil's, unless a depth is wanted."""
        self._until = until
        if self.variable or not self.has_air():
            return False
        idle = set() if depth is None else {"skt"}
        if self._gridded:
            return set(forecastable(self._variables)) <= idle
        names = (
            name
            for name in soil_choices(self._tables)
            if name.casefold() not in idle | self._guidance_columns
        )
        return all(is_blank(self._tables, name, until) for name in names)

    def weather_alone(self) -> tuple[WeatherSource, Depth | None]:
        """With the depth of a soil column that is still empty."""
        depths = {} if self._gridded else self._tables.soil_columns
        if not self._gridded and not depths:
            require_no_soil(self._tables, self._guidance_columns, self.log)
        try:
            return self.weather(), min(depths.values(), key=from_sowing_depth, default=None)
        except InputError as error:
            cause = f"The input holds no soil temperature, and its weather cannot stand in. {error.args[0]}"
            if self._gridded:
                raise InputError(cause) from None
            raise ChoiceError(cause, getattr(error, "found", self._tables.proposal())) from None

    def estimate_depth(self) -> Depth | None:
        return recorded_depth(station_data(self._sources))

    def estimate_errors(self, days: np.ndarray, window: Window) -> Cube:
        """Those that came with an estimate, or NaN."""
        if self._gridded:
            return grid_errors(self._variables, days, window, self.workspace.scratch)
        errors = on_days(station_errors(self._tables)[:, window.slices[0], None], self._tables.days[0], days)
        return Cube(self.workspace.scratch, window, [errors])

    def history(self, until: np.datetime64 | None = None, depth: float | None = None) -> Opened:
        """At or near `depth`. Faults in readings after `until` are not the run's concern."""
        self._until, self._depth = until, depth
        source = self.grid if self._gridded else self.stations()
        return Opened(source, self.area(source.places))

    @cached_property
    def grid(self) -> GridSource:
        if not self._gridded:
            raise InputError("This takes a grid, and the input is stations. Pick a raster.")
        how = {"statistic": self.job.statistic, "until": self._until, "depth": self._depth}
        return GridSource(
            self._variables, self.workspace.scratch, self.log, self.variable, self.job.units, **how
        )

    def stations(self) -> StationSource:
        if self._gridded:
            raise InputError("This takes stations that measure both soil and weather. Pick a station table.")
        return StationSource(
            self._days,
            self.workspace.scratch,
            self.log,
            self.job.variable,
            self.job.statistic,
            depth=self._depth,
        )

    def weather(self) -> WeatherSource:
        if self._gridded:
            return RasterWeather(self._variables, self.workspace.scratch, self.job.units, self.log)
        return StationWeather(self._days, self.workspace.scratch, self.log)

    @cached_property
    def probe_tables(self) -> StationTables:
        # The job's units are the grid's, not the probes'.
        corrections = Corrections.parse(self.job.column, None, self.job.date_order)
        return StationTables(station_data(self.job.probes), self.job.stations, corrections, self.log)

    def probes(self, depth: Depth | None, until: np.datetime64) -> StationSource:
        """At the depth that is nearest to the grid's."""
        if not self._gridded:
            raise InputError(f"Probes are compared with a grid. Leave them out{hint('probes')}, or pick one.")
        tables = self.probe_tables
        depths = {name: found for name, found in tables.soil_columns.items() if found}
        name = min(depths, key=lambda name: abs(np.mean(depths[name]) - np.mean(depth or 5)), default=None)
        if depth and name and not depth[0] <= np.mean(depths[name]) <= depth[1]:
            shown = self.log.display.depth_text
            self.log.note(f"The probes are at {shown(*depths[name])} and the grid at {shown(*depth)}.")
        days = StationDays(tables, self.log, until, serves="soil")
        return StationSource(days, self.workspace.scratch, self.log, name, self.job.statistic)

    def series(self) -> Plots:
        return read_series(Sampled.like(self.job), self.log)

    def guidance(self, opened: Opened, issues: np.ndarray) -> Guidance:
        job = self.job
        if getattr(job, "fetch_guidance", False):
            from .meteo.ahead import fetch_guidance

            zone = next(iter(self._variables.values()))[0].zone if self._gridded else None
            if self.fetched is None:
                self.fetched = fetch_guidance(job, opened, issues[-1], zone, self.log.part(0, 0.03))
            job = replace(job, guidance=(self.fetched,))
        return read_guidance(job, opened, issues, self.workspace, self.log)

    def terrain(self, grid: Grid) -> np.ndarray | None:
        return terrain_heights(self.job.terrain, grid) if self.job.terrain else None

    def features(self, option: str) -> Any:
        return None if (source := getattr(self.job, option)) is None else read_features(source)
