"""The box and the days of a download, whichever service it is from."""

import math
from typing import Any

import numpy as np

from ...common.errors import InputError
from ...common.limits import MAX_DOWNLOAD_CELL_DAYS
from ...jobs.data import Download
from ..core.calendar import day_or, day_range
from ..core.workspace import Workspace, require_space
from .shapes import in_degrees, read_shapes

FIRST_DAYS = {"era5": "1940-01-01", "era5-land": "1950-01-02"}
CELLS_A_DEGREE = {"era5": 4, "era5-land": 10}


def box_of(area: Any, margin: float) -> list[int]:
    """North, west, south, east in whole degrees, so that a field's neighbours share its cache."""
    west, south, east, north = in_degrees(read_shapes(area)).total_bounds
    west, east = math.floor(west - margin), math.floor(east + margin) + 1
    west, east = (-180, 180) if east - west >= 360 else (west, east)
    return [min(math.floor(north + margin) + 1, 90), west, max(math.floor(south - margin), -90), east]


def days_of(job: Download, newest: np.datetime64) -> np.ndarray:
    end, oldest = min(day_or(job.end, newest), newest), np.datetime64(FIRST_DAYS[job.product])
    start = max(day_or(job.start, (end.astype("datetime64[Y]") - 2).astype("datetime64[D]")), oldest)
    if start > end:
        raise InputError(f"There are no days from {start} to {end}. The data runs from {oldest} to {newest}.")
    return day_range(start, end)


def checked_size(job: Download, box: list[int], days: np.ndarray, workspace: Workspace) -> int:
    """In cell-days."""
    size = len(days) * (box[0] - box[2]) * (box[3] - box[1]) * CELLS_A_DEGREE[job.product] ** 2
    if size > MAX_DOWNLOAD_CELL_DAYS:
        raise InputError(
            f"That is {size:,} cell-days; the limit is {MAX_DOWNLOAD_CELL_DAYS:,}. Choose a smaller area "
            "or period."
        )
    require_space(workspace.scratch, size * 8)
    return size
