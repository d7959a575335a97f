"""`soilcast download`"""

import argparse
import math
import os
from pathlib import Path

import numpy as np
import xarray as xr

from ...common.errors import InputError
from ...common.limits import MAX_DOWNLOAD_CELL_DAYS
from ...common.quantities import AIR, LAND_MASK
from ..core.history import day_range
from ..core.progress import Log
from ..read.cds.cache import Cache
from ..read.cds.fetch import DATASETS, Fetcher, Piece
from ..read.cds.store import Store
from ..read.shapes import read_shapes
from ..write.output import Output
from .options import between, day, whole

DELAY_DAYS = 6  # ERA5 is five days late, and its newest day may lack hours
FIRST_DAYS = {"era5": "1940-01-01", "era5-land": "1950-01-02"}
CELLS_A_DEGREE = {"era5": 4, "era5-land": 10}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    cache = Path(os.environ.get("SOILCAST_CACHE", "~/.cache/soilcast")).expanduser()
    add("--area", required=True, help="a vector file, or west,south,east,north in degrees")
    add("--start", type=day, help="default: 1 January, two years before the end's")
    add("--end", type=day, help="default: the newest day")
    add("--product", choices=DATASETS, default="era5-land")
    add("--level", type=whole(1, 4), default=1, help="1: 0–7 cm, 2: 7–28, 3: 28–100, 4: 100–289")
    add(
        "--margin",
        type=between(0, 10),
        default=2.0,
        metavar="DEGREES",
        help="around the area, where its weather comes from",
    )
    add("--cache", type=Path, default=cache, metavar="DIR")


def _box(area: str, margin: float) -> list[int]:
    """North, west, south, east in whole degrees, so that a field's neighbours share its cache."""
    west, south, east, north = read_shapes(area).to_crs(4326).total_bounds
    if not (np.isfinite([west, east]).all() and -90 <= south <= north <= 90):
        raise InputError("The area is not on the globe. Check its CRS, and the order west,south,east,north.")
    west, east = math.floor(west - margin), math.floor(east + margin) + 1
    west, east = (-180, 180) if east - west >= 360 else (west, east)
    return [min(math.floor(north + margin) + 1, 90), west, max(math.floor(south - margin), -90), east]


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    box, today = _box(options.area, options.margin), np.datetime64("today")
    log.progress(0, "Asking the Climate Data Store")
    store = Store(DATASETS[options.product])
    newest = min(store.last_day() or today, today - DELAY_DAYS)
    end = min(options.end or newest, newest)
    start = max(
        options.start or (end.astype("datetime64[Y]") - 2).astype("datetime64[D]"),
        np.datetime64(FIRST_DAYS[options.product]),
    )
    if start > end:
        raise InputError(
            f"There are no days from {start} to {end}. The data runs from {FIRST_DAYS[options.product]} "
            f"to {newest}."
        )
    days = day_range(start, end)
    size = len(days) * (box[0] - box[2]) * (box[3] - box[1]) * CELLS_A_DEGREE[options.product] ** 2
    if size > MAX_DOWNLOAD_CELL_DAYS:
        raise InputError(
            f"That is {size:,} cell-days; the limit is {MAX_DOWNLOAD_CELL_DAYS:,}. Choose a smaller area "
            "or period."
        )
    soil = f"stl{options.level}"
    cache = Cache(options.cache / "_".join(map(str, [options.product, soil, *box])))
    months = np.split(days, np.flatnonzero(np.diff(days.astype("datetime64[M]"))) + 1)
    pieces = [Piece(lacking, (soil, AIR)) for month in months if len(lacking := cache.lacking(month, today))]
    new = sum(len(piece.days) for piece in pieces)
    log.info(f"{len(days):,} days, about {size * 8 / 1e6:,.0f} MB; {new:,} of them to fetch.")
    masked = options.product == "era5"  # ERA5-Land is empty over the sea already
    pieces += [Piece(days[:1], (LAND_MASK,))] if masked and not cache.has(LAND_MASK) else []
    Fetcher(store, cache, options.product, box, output.scratch, today).fetch(pieces, log.part(0.02, 0.95))

    paths = [path for month in months if (path := cache.path(month[0].astype("datetime64[M]"))).exists()]
    if not paths:
        raise InputError(f"The Climate Data Store sent no days from {start} to {end}. Try again later.")
    with xr.open_mfdataset(
        paths, combine="nested", concat_dim="valid_time", drop_variables="fetched"
    ) as cached:
        data = cached.sel(valid_time=slice(start, end)).drop_encoding()
        data = data.assign(xr.load_dataset(cache.path(LAND_MASK))) if masked else data
        data.latitude.attrs["units"], data.longitude.attrs["units"] = "degrees_north", "degrees_east"
        data.assign_attrs(source=f"{DATASETS[options.product]}, Copernicus Climate Change Service").to_netcdf(
            output.folder / "era5.nc"
        )
        last = data.valid_time.to_numpy()[-1].astype("datetime64[D]")
    output.conclude(
        "ERA5", [f"{soil} and air temperature from {start} to {last}; {new:,} day(s) were fetched."], log
    )
    output.record["data_file"] = "era5.nc"
