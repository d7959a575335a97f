"""Daily soil and air temperature for an area, from the cache and the store."""

import numpy as np
import xarray as xr

from ....common.errors import InputError
from ....common.quantities import AIR, LAND_MASK
from ....common.services import cache_folder
from ....jobs.data import Download
from ...core.progress import Log
from ...core.workspace import Workspace
from ..extent import box_of, checked_size, days_of
from .cache import Cache
from .fetch import DATASETS, Fetcher
from .pieces import Piece, by_quarter
from .store import Store

DELAY_DAYS = 6  # ERA5 is five days late, and its newest day may lack hours


def fetch_era5(job: Download, workspace: Workspace, log: Log) -> tuple[xr.Dataset, str]:
    """The data, still lazy, and a line about it."""
    box, today = box_of(job.area, job.margin), np.datetime64("today")
    log.progress(0, "Asking the Climate Data Store")
    store, soil = Store(DATASETS[job.product], log), f"stl{job.level}"
    days = days_of(job, min(store.last_day() or today, today - DELAY_DAYS))
    size = checked_size(job, box, days, workspace)
    cache = Cache(cache_folder(job.cache) / "_".join(map(str, [job.product, soil, *box])))
    pieces = by_quarter(cache.lacking(days, today), (soil, AIR))
    new = sum(len(piece.days) for piece in pieces)
    log.info(f"{len(days):,} days, about {size * 8 / 1e6:,.0f} MB; {new:,} of them to fetch.")
    masked = job.product == "era5"  # ERA5-Land is empty over the sea already
    pieces += [Piece(days[:1], (LAND_MASK,))] if masked and not cache.has(LAND_MASK) else []
    fetcher = Fetcher(store, cache, job.product, box, today, soil=soil, scratch=workspace.scratch)
    fetcher.fetch(pieces, log.part(0.02, 0.95))
    months = np.unique(days.astype("datetime64[M]"))
    paths = [path for month in months if (path := cache.path(month)).exists()]
    if not paths:
        raise InputError(
            f"The Climate Data Store sent no days from {days[0]} to {days[-1]}. Try again later."
        )
    cached = xr.open_mfdataset(paths, combine="nested", concat_dim="valid_time", drop_variables="fetched")
    data = workspace.enter_context(cached).sel(valid_time=slice(days[0], days[-1])).drop_encoding()
    for name in (soil, AIR):
        data[name].attrs["cell_methods"] = "valid_time: mean"
    data = data.assign(xr.load_dataset(cache.path(LAND_MASK))) if masked else data
    data.latitude.attrs["units"], data.longitude.attrs["units"] = "degrees_north", "degrees_east"
    data.attrs["source"] = f"{DATASETS[job.product]}, Copernicus Climate Change Service"
    last = data.valid_time.to_numpy()[-1].astype("datetime64[D]")
    return data, f"{soil} and air temperature from {days[0]} to {last}; {new:,} day(s) were fetched."
