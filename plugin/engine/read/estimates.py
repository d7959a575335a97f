"""What goes with an estimate that is given as an input: its folder, its depth and its expected error."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ...common.manifest import own_files, read_run
from ...common.quantities import Depth, Quantity
from ...common.sources import visible_files
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.units import temperature_unit
from ..core.window import Window
from .memory import as_dataset
from .rasters.files import Variables
from .rasters.results import ERROR, ESTIMATE, titled_depth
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
            if depth := titled_depth(each.attrs.get("long_name", "")):
                return depth
    for path in (Path(source) for source in sources if isinstance(source, str)):
        if path.name in _FILES and path.name in own_files(path.parent):
            with suppress(KeyError):
                return titled_depth(read_run(path.parent)["title"])
    return None


def _degree(unit: str | None) -> float:
    """In °C."""
    return 1 / 1.8 if unit == "F" else 1


def grid_errors(variables: Variables, days: np.ndarray, window: Window, scratch: Path) -> Cube:
    if ERROR not in variables:
        return Cube.blank(scratch, window, len(days))
    stack = Stack(variables[ERROR], Log(), celsius=False)
    degree = np.ones((len(days), 1, 1), np.float32)
    for part in stack.parts:
        degree[np.isin(days, part.times.astype("datetime64[D]"))] = _degree(temperature_unit(part.units))

    def slabs() -> Iterator[np.ndarray]:
        done = 0
        for slab in stack.daily(days, stack.schedule(stack.days[-1]), window, Log()):
            yield slab * degree[done : (done := done + len(slab))]

    return Cube(scratch, window, slabs())


def station_errors(tables: StationTables) -> np.ndarray:
    """Over the tables' days and stations; NaN where there is none."""
    errors = np.full((len(tables.days), len(tables.ids)), np.nan, np.float32)
    for sheet in tables.sheets:
        names = {name.casefold(): name for name in sheet.columns.table.frame}
        if ERROR in names:
            # An error is in its estimate's unit, which a column of units or the user may have given.
            degree = _degree(sheet.columns.unit("soil", names.get(ESTIMATE, names[ERROR])))
            stated = sheet.columns.numbers_by_block(names[ERROR])
            for stations, times, values in zip(sheet.stations, sheet.times, stated, strict=True):
                dated = ~np.isnat(times)
                day = (times[dated].astype("datetime64[D]") - tables.days[0]).astype(int)
                errors[day, stations[dated]] = degree * values[dated]
    return errors
