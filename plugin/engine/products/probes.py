"""A user's own probes against the grid cells that they stand in."""

import numpy as np
import pandas as pd

from ...common.errors import InputError, name_some
from ...common.quantities import depth_text
from ..core.history import day_range
from ..core.progress import Log
from ..read.rasters.source import GridSource
from ..read.shapes import Area
from ..read.tables.source import StationSource
from ..read.tables.stations import StationNetwork
from .interpolation import nearest, on_sphere
from .outlook import Outlook

OFFSET_DAYS, MIN_SHARED_DAYS = 60, 10  # the offset changes with the season, so it is taken from recent days
FULL_KM, NONE_KM = 25, 100  # a probe's offset fades between these distances


def paired(
    grid: GridSource, network: StationNetwork, days: np.ndarray, log: Log
) -> tuple[np.ndarray, np.ndarray]:
    """(day, probe) values of the probes, and of their cells."""
    depth, depths = (
        grid.quantity(days[-1]).depth,
        {name: d for name, d in network.soil_columns.items() if d},
    )
    closest = min(depths, key=lambda name: abs(np.mean(depths[name]) - np.mean(depth or 5)), default=None)
    probes = StationSource(network, grid.scratch, closest, days[-1], log)
    if depth and closest and not depth[0] <= np.mean(depths[closest]) <= depth[1]:
        log.note(f"The probes are at {depth_text(depths[closest])} and the grid at {depth_text(depth)}.")
    rows, columns = (
        np.floor(np.nan_to_num(v, nan=-1)).astype(int)
        for v in grid.grid.position(network.places.lon.to_numpy(), network.places.lat.to_numpy())
    )
    on_grid = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
    if not on_grid.any():
        raise InputError("No probe lies on the grid. Check their coordinates.")
    inside = np.zeros(grid.shape, bool)
    inside[rows[on_grid], columns[on_grid]] = True
    window = Area.of(inside).window
    cells = np.full((len(days), len(rows)), np.nan, np.float32)
    slabs = grid.load(days, days[-1], window, Log()).soil.slabs()
    cells[:, on_grid] = np.concatenate(
        [slab[:, rows[on_grid] - window.top, columns[on_grid] - window.left] for slab in slabs]
    )
    return probes.on_days(probes.soil, days, Area.everything(probes.shape).window)[..., 0], cells


def agreement(probes: np.ndarray, cells: np.ndarray, ids: list[str], log: Log) -> pd.DataFrame:
    """By probe. The offset is probe minus grid, and the scatter is what is left without it."""
    difference = pd.DataFrame(probes - cells, columns=ids)
    table = pd.DataFrame(
        {
            "days": difference.count(),
            "offset": difference.mean(),
            "rmse": (difference**2).mean() ** 0.5,
            "scatter": difference.std(),
        }
    )
    short = table.days < MIN_SHARED_DAYS
    if short.all():
        raise InputError(
            f"No probe shares {MIN_SHARED_DAYS} days with its cell in the {len(probes):,} days compared. "
            "Check their dates and places."
        )
    if short.any():
        log.note(
            f"Left out, as they share under {MIN_SHARED_DAYS} days with a land cell: "
            f"{name_some(table.index[short].tolist())}."
        )
    return table.mask(short)


def remove_offset(outlook: Outlook, grid: GridSource, area: Area, network: StationNetwork, log: Log) -> None:
    days = day_range(outlook.issue - OFFSET_DAYS + 1, outlook.issue)
    table = (
        agreement(*paired(grid, network, days, log), network.ids, log)
        .join(network.places[["lon", "lat"]])
        .dropna()
    )
    index, weights, gap = nearest(
        on_sphere(table.lon.to_numpy(), table.lat.to_numpy()), on_sphere(*grid.lon_lat(area.window))
    )
    full = max(FULL_KM, 80 * grid.grid.degrees)  # a large cell's centre is far from its probe
    share = np.interp(gap, (full, full + NONE_KM - FULL_KM), (1, 0))
    offset, scatter = (
        (table[name].to_numpy()[index] * weights).sum(axis=1) * share for name in ("offset", "scatter")
    )
    outlook.offset = offset.reshape(area.window.shape).astype(np.float32)
    outlook.forecast += outlook.offset
    outlook.latest += outlook.offset
    outlook.error = np.hypot(outlook.error, scatter.reshape(area.window.shape))
    outlook.tags.append("matched to probes")
    offsets = [f"{name} {value:+.1f} °C" for name, value in table.offset.items()]
    log.note(f"The forecast was shifted to match the probes' last {OFFSET_DAYS} days: {name_some(offsets)}.")
