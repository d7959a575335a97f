"""Years of daily soil and air temperature for a box, from Open-Meteo."""

import numpy as np
import xarray as xr

from ....common.errors import InputError, hint
from ....common.quantities import AIR, LAND_MASK, describe
from ....common.services import BUCKET, CREDIT, FREE_API
from ....jobs.data import Download
from ...core.progress import Log
from ...core.scratch import Cube
from ...core.window import Window
from ...core.workspace import Workspace
from ..extent import CELLS_A_DEGREE, box_of, checked_size, days_of
from ..rasters.cf import CREDITED, ZONE
from .cells import Cells, lattice
from .days import Ask, Sites, local_day, read_days
from .opening import connected
from .service import ERA5, LAND, TITLES, ServiceError

_MODELS = {"era5-land": LAND, "era5": ERA5}
_PIECE_CELL_DAYS = 5_000_000
_KELVIN = 273.15  # as the Climate Data Store gives it


def fetch_reanalysis(job: Download, workspace: Workspace, log: Log) -> tuple[xr.Dataset, str]:
    """The data, still lazy, and a line about it."""
    model, names = _MODELS[job.product], {f"stl{job.level}": f"stl{job.level}", "tmean": AIR}
    north, west, south, east = box = box_of(job.area, 0 if job.source == FREE_API else job.margin)
    step = 1 / CELLS_A_DEGREE[job.product]
    grid = lattice((west, south, min(east, west + 360 - step), north), step)
    checked_size(job, box, days_of(job, np.datetime64("today")), workspace)
    cells = Cells(grid, np.arange(np.prod(grid.shape)))
    cubes = {name: Cube(workspace.scratch, Window.whole(grid.shape), []) for name in names}
    with connected(job.source or BUCKET, job.cache, log) as (service, _):
        if (state := service.state(model)) is None:
            raise ServiceError(f"{TITLES[model]} is not in {service.title}. Try again later.")
        days = days_of(job, local_day(state.end, cells.zone) - 1)
        if not (land := service.land(cells.points)).any():
            raise InputError(f"The area is all sea or lake. Choose one on land{hint('area')}.")
        service.allow(int(land.sum()), len(days), len(names))
        sites, whole = Sites(cells.points.some(land), cells.zone), []
        pieces = np.array_split(days, min(1 + len(days) * len(land) // _PIECE_CELL_DAYS, len(days)))
        for number, some in enumerate(pieces):
            part = log.part(0, 0.95).share(number, len(pieces))
            (daily,) = read_days(service, [Ask(model, list(names), some)], sites, part)
            for name, values in daily.items():
                slab = np.full((len(some), len(land)), np.nan, np.float32)
                slab[:, land] = values + _KELVIN
                cubes[name].extend(slab)
            whole += some[np.isfinite(sum(daily.values())).any(axis=1)].tolist()
        if not whole:
            raise ServiceError(f"There are no days from {days[0]} to {days[-1]} in {service.title}.")
    days = days[days <= whole[-1]]
    if len(lacking := np.setdiff1d(days, np.array(whole, "datetime64[D]"))):
        log.note(f"{TITLES[model]} lacks {len(lacking):,} day(s), the latest {lacking[-1]}. They are empty.")
    data = xr.Dataset(
        {LAND_MASK: (tuple(grid.axes), land.reshape(grid.shape).astype(np.float32), {"units": "1"})},
        {"valid_time": days.astype("datetime64[ns]")} | {name: grid.coords[name] for name in grid.axes},
        {CREDITED: CREDIT, ZONE: cells.zone},
    )
    for name, key in names.items():
        facts = {"units": "K", "long_name": describe(key).title, "cell_methods": "valid_time: mean"}
        data[key] = ("valid_time", *grid.axes), cubes[name].lazy()[: len(days)], facts
    return data, f"stl{job.level} and air temperature from {days[0]} to {days[-1]}, in local days."
