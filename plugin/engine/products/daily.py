"""An input as it is read: daily soil temperature with any weather beside it."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ...common.errors import InputError
from ...common.quantities import AIR
from ...jobs.shared import Temperatures
from ..core.calendar import day_range
from ..core.places import Places
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.weather import WEATHER
from ..core.window import Area
from ..read.cover import cover_coords
from ..read.inputs import Inputs
from ..read.rasters.cf import HOUR, MARK, ORIGIN
from ..read.rasters.results import DAILY
from ..read.rasters.times import cell_methods
from ..read.rasters.weather import DAILY_MARKS
from .result import Map, Result, labelled, marked

_ORIGINS = {"tmean": AIR, **DAILY_MARKS}


def _variables(
    cubes: dict[str, Cube], days: np.ndarray, places: Places, area: Area
) -> dict[Any, xr.DataArray]:
    maps = {
        name: Map(np.where(area.inside, cube.lazy(), np.nan), *WEATHER.get(name, ("", "degC")))
        for name, cube in cubes.items()
    }
    data = labelled(places.part(area.window), {"time": days}, maps)
    data = data.assign_coords(cover_coords(places.part(area.window)))
    return {name: data[name].assign_attrs({ORIGIN: _ORIGINS.get(name, name), MARK: DAILY}) for name in cubes}


def run(job: Temperatures, inputs: Inputs, log: Log) -> Result:
    """Variables keep what a reader needs to find the same in them again."""
    has_soil, found = job.variable or inputs.has_soil(), {}
    try:
        weather = inputs.weather()
        area, synthetic = inputs.area(weather.places), weather.synthetic
        found = _variables(weather.load(area.window, log.part(0, 0.5)), weather.days, weather.places, area)
    except InputError as error:
        if not has_soil:
            raise
        log.info(f"No further weather was read. {error}")
    if has_soil:
        source, area = inputs.history()
        last, synthetic = source.last_day(), source.synthetic
        days, quantity = day_range(source.first_day, last), source.quantity(last)
        history = source.load(days, last, area.window, log.part(0.5, 1), air=True)
        found = (
            found
            if found and np.array_equal(weather.places.lon_lat(), source.places.lon_lat(), equal_nan=True)
            else {}
        )
        cubes = {"soil": history.soil} | ({"tmean": history.air} if history.air and not found else {})
        hour = {} if quantity.hour is None else {HOUR: quantity.hour, "cell_methods": cell_methods("instant")}
        own = {
            name: each.assign_attrs(hour)
            for name, each in _variables(cubes, days, source.places, area).items()
        }
        own["soil"].attrs |= {"long_name": replace(quantity, hour=None).title, ORIGIN: quantity.name}
        own["soil"].attrs.setdefault("cell_methods", cell_methods(quantity.statistic))
        found = own | found
    return Result(marked("Daily values", synthetic=synthetic), data=xr.Dataset(found))
