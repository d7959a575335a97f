"""`soilcast clip`"""

import argparse

import numpy as np

from ...common.catalogue import DEFAULT_MODEL
from ...common.errors import InputError
from ...common.limits import MAX_CLIP_CELL_DAYS
from ...common.quantities import AIR, ERA5_LEVELS
from ..core.history import day_range
from ..core.progress import Log
from ..models.forecasters import load_model
from ..products.cutter import Cutter
from ..products.rollout import history_start
from ..read.rasters.source import GridSource
from ..write.output import Output
from ..write.rasters import write_raster
from .options import add_input, open_input

add_arguments = add_input


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    """Keeps what the default model reads around the area, so that clipping changes no forecast."""
    opened, model = open_input(options, output, log), load_model(DEFAULT_MODEL)
    if not isinstance(source := opened.source, GridSource):
        raise InputError("Only rasters can be clipped to a stack. Give stations an area instead.")
    last, window = source.last_day(), Cutter.window_for(source, opened.area, model.halo, model.reach)
    source.check_issue(last, log)
    days = day_range(max(source.first_day, history_start(model, last - 366)), last)
    if len(days) * window.shape[0] * window.shape[1] > MAX_CLIP_CELL_DAYS:
        raise InputError(
            f"The stack would pass {MAX_CLIP_CELL_DAYS:,} cell-days. Forecast with the area directly, "
            "without clipping."
        )
    history, quantity = source.load(days, last, window, log.part(0, 0.9), air=True), source.quantity(last)
    name = quantity.name
    if name not in (*ERA5_LEVELS, "skt", AIR):
        name = "soil_temperature" + ("_{:g}_to_{:g}_cm".format(*quantity.depth) if quantity.depth else "")
    cubes = {name: history.soil} | ({AIR: history.air} if history.air else {})
    kept = np.isin(days, source.issue_days())
    descriptions = [f"{day}T{quantity.hour or 0:02d}_{name}" for name in cubes for day in days[kept]]
    bands = np.concatenate([cube.read(window)[kept] for cube in cubes.values()])
    write_raster(
        output.folder / "stack.tif",
        bands,
        source.grid.part(window),
        descriptions,
        "degC",
        synthetic=source.synthetic,
    )
    output.conclude(
        "Daily stack", [f"{kept.sum():,} days of {window.shape[0]} × {window.shape[1]} cells."], log
    )
