"""What goes with an estimate that is given as an input: its folder, its depth and its expected error."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ...common.manifest import own_files, read_run
from ...common.quantities import Depth, Quantity, describe
from ...common.sources import visible_files
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.window import Window
from .memory import as_dataset
from .rasters.files import Variables
from .rasters.results import ERROR, ESTIMATE
from .rasters.stack import Stack
from .tables.stations import StationTables

_FILES = (f"{ESTIMATE}.gpkg", f"{ESTIMATE}.tif")


def estimates_for_folders(sources: Sequence[Any]) -> list[Any]:
    """A folder that holds nothing but an estimate's results stands for that estimate."""

    def inside(source: Any) -> Any:
        if not isinstance(source, str) or not (folder := Path(source)).is_dir():
            return source
        own = [folder / name for name in own_files(folder) if name in _FILES and (folder / name).exists()]
        others = (file for file in visible_files(folder) if not file.name.startswith((ESTIMATE, ERROR)))
        return str(own[0]) if own and not any(others) else source

    return list(map(inside, sources))


def is_estimate(quantity: Quantity) -> bool:
    return quantity.name.casefold() == ESTIMATE


def recorded_depth(sources: Sequence[Any]) -> Depth | None:
    """From its title, which for a GeoPackage or GeoTIFF only the record of its run has."""
    for data in (source for source in sources if isinstance(source, xr.Dataset | xr.DataArray)):
        for each in as_dataset(data, ESTIMATE).values():
            if depth := describe(ESTIMATE, each.attrs.get("long_name", "")).depth:
                return depth
    for path in (Path(source) for source in sources if isinstance(source, str)):
        if path.name in _FILES and path.name in own_files(path.parent):
            with suppress(KeyError):
                return describe(ESTIMATE, read_run(path.parent)["title"]).depth
    return None


def grid_errors(variables: Variables, days: np.ndarray, window: Window, scratch: Path) -> Cube:
    if ERROR not in variables:
        return Cube.blank(scratch, window, len(days))
    stack = Stack(variables[ERROR], Log(), celsius=False)
    return Cube(scratch, window, stack.daily(days, stack.schedule(stack.days[-1]), window, Log()))


def station_errors(tables: StationTables) -> np.ndarray:
    """Over the tables' days and stations; NaN where there is none."""
    errors = np.full((len(tables.days), len(tables.ids)), np.nan, np.float32)
    for sheet in tables.sheets:
        for name in (name for name in sheet.columns.table.frame if name.casefold() == ERROR):
            dated = ~np.isnat(sheet.times)
            day = (sheet.times[dated].astype("datetime64[D]") - tables.days[0]).astype(int)
            errors[day, sheet.stations[dated]] = sheet.columns.numbers(name)[dated]
    return errors
