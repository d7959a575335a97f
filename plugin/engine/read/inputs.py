"""Opens what a job's options name, so that no product meets a path or tells a grid from stations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...common.errors import InputError, hint
from ...common.quantities import Depth, depth_text
from ...jobs.carbon import Sampled
from ..core.grid import Grid
from ..core.guidance import Guidance
from ..core.history import Opened
from ..core.places import Places
from ..core.plots import Plots
from ..core.progress import Log
from ..core.weather import WeatherSource
from ..core.window import Area
from ..core.workspace import Workspace
from .guidance import read_guidance
from .memory import are_grids, source_name, station_data
from .rasters.files import Variables, named_variable, open_variables
from .rasters.source import GridSource, forecastable
from .rasters.weather import RasterWeather
from .shapes import read_features, read_shapes
from .stations.days import StationDays
from .stations.source import StationSource, soil_choices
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
    _until: np.datetime64 | None = None

    @property
    def names(self) -> str:
        return ", ".join(map(source_name, self.job.inputs))

    @cached_property
    def _gridded(self) -> bool:
        self.log.progress(0, "Opening the input")
        return are_grids(self.job.inputs)

    @cached_property
    def _variables(self) -> Variables:
        return open_variables(self.job.inputs, self.workspace)

    @cached_property
    def _tables(self) -> StationTables:
        job = self.job
        corrections = Corrections.parse(job.column, job.units, job.date_order)
        return StationTables(
            station_data(job.inputs), job.stations, corrections, self.log, job.variable, until=self._until
        )

    @cached_property
    def _days(self) -> StationDays:
        return StationDays(self._tables, self.log, self._until)

    def area(self, places: Places) -> Area:
        if self.job.area is None:
            return Area.everything(places.shape)
        return Area.of(places.touched(read_shapes(self.job.area)))

    def has_soil(self) -> bool:
        return bool(forecastable(self._variables) if self._gridded else soil_choices(self._tables))

    def history(self, until: np.datetime64 | None = None) -> Opened:
        """Faults in readings after `until` are not the run's concern."""
        self._until = until
        source = self.grid if self._gridded else self.stations()
        return Opened(source, self.area(source.places))

    @cached_property
    def grid(self) -> GridSource:
        if not self._gridded:
            raise InputError("This takes a grid, and the input is stations. Pick a raster.")
        variable = self.job.variable or named_variable(self.job.inputs[0])
        how = {"statistic": self.job.statistic, "until": self._until}
        return GridSource(self._variables, self.workspace.scratch, self.log, variable, self.job.units, **how)

    def stations(self) -> StationSource:
        if self._gridded:
            raise InputError("This takes stations that measure both soil and weather. Pick a station table.")
        return StationSource(
            self._days, self.workspace.scratch, self.log, self.job.variable, self.job.statistic
        )

    def weather(self) -> WeatherSource:
        if self._gridded:
            return RasterWeather(self._variables, self.workspace.scratch, self.job.units, self.log)
        return StationWeather(self._days, self.workspace.scratch, self.log)

    def probes(self, depth: Depth | None, until: np.datetime64) -> StationSource:
        """At the depth that is nearest to the grid's."""
        if not self._gridded:
            raise InputError(f"Probes are compared with a grid. Leave them out{hint('probes')}, or pick one.")
        # The job's units are the grid's, not the probes'.
        corrections = Corrections.parse(self.job.column, None, self.job.date_order)
        tables = StationTables(station_data(self.job.probes), self.job.stations, corrections, self.log)
        depths = {name: found for name, found in tables.soil_columns.items() if found}
        name = min(depths, key=lambda name: abs(np.mean(depths[name]) - np.mean(depth or 5)), default=None)
        if depth and name and not depth[0] <= np.mean(depths[name]) <= depth[1]:
            self.log.note(
                f"The probes are at {depth_text(depths[name])} and the grid at {depth_text(depth)}."
            )
        days = StationDays(tables, self.log, until, serves="soil")
        return StationSource(days, self.workspace.scratch, self.log, name, self.job.statistic)

    def series(self) -> Plots:
        return read_series(Sampled.like(self.job), self.log)

    def guidance(self, opened: Opened, issues: np.ndarray) -> Guidance:
        return read_guidance(self.job, opened, issues, self.workspace, self.log)

    def terrain(self, grid: Grid) -> np.ndarray | None:
        return terrain_heights(self.job.terrain, grid) if self.job.terrain else None

    def features(self, option: str) -> Any:
        return None if (source := getattr(self.job, option)) is None else read_features(source)
