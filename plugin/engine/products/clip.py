"""A daily stack with all that the default model reads around an area, so that it changes no forecast."""

import numpy as np

from ...common.catalogue import DEFAULT_MODEL
from ...common.errors import InputError
from ...common.limits import MAX_CLIP_CELL_DAYS
from ...common.quantities import AIR, ERA5_LEVELS, describe
from ...jobs.data import Clip
from ..core.calendar import day_range
from ..core.progress import Log
from ..models.forecasters import load_model
from ..read.inputs import Inputs
from ..read.rasters.names import soil_name
from ..read.rasters.results import ESTIMATE
from ..read.rasters.times import cell_methods
from .cutter import Cutter, load_window
from .result import Map, Result, labelled
from .rollout import history_start


def run(job: Clip, inputs: Inputs, log: Log) -> Result:
    source, model = inputs.grid, load_model(DEFAULT_MODEL)
    last = source.last_day()
    window = Cutter.window_for(source.places, inputs.area(source.places), model.halo, model.reach)
    source.check_issue(last, log)
    days = day_range(max(source.first_day, history_start(model, last - 366)), last)
    if len(days) * window.size > MAX_CLIP_CELL_DAYS:
        raise InputError(
            f"The stack would pass {MAX_CLIP_CELL_DAYS:,} cell-days. Forecast with the area directly, "
            "without clipping."
        )
    history = load_window(source, days, window, log.part(0, 0.9), air=True)
    quantity = source.quantity(last)
    name, kept, places = quantity.name, np.isin(days, source.issue_days()), source.places.part(window)
    if name not in (*ERA5_LEVELS, "skt", AIR, ESTIMATE):
        name = soil_name(quantity.depth)
    name += "" if quantity.statistic == "mean" else f"_{quantity.statistic}"
    cubes = {name: history.soil} | ({AIR: history.air} if history.air else {})
    maps = {name: Map(cube.read(window)[kept], describe(name).title) for name, cube in cubes.items()}
    data = labelled(places, {"time": days[kept] + np.timedelta64(quantity.hour or 0, "h")}, maps)
    data.attrs = {"source": "synthetic"} if source.synthetic else {}
    data.attrs |= {"cell_methods": cell_methods("instant")} if quantity.hour == 0 else {}
    finding = f"{kept.sum():,} days of {window.shape[0]} × {window.shape[1]} cells."
    return Result("Daily stack", [finding], data, places)
