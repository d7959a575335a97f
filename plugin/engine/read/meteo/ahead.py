"""ECMWF's weather forecast for a user's own raster or stations."""

from typing import cast

import numpy as np
import pandas as pd
import xarray as xr

from ....common.errors import InputError, hint, name_some
from ....common.limits import MAX_FETCHED_CELLS
from ....jobs.shared import Issuing
from ...core.calendar import day_range
from ...core.grid import Grid
from ...core.guidance import DRIVERS, LONGEST_BRIDGE_DAYS
from ...core.history import Opened
from ...core.progress import Log
from .cells import DEGREES, Cells, lattice
from .datasets import guidance_data
from .days import Ask, Daily, Sites, local_day, read_days, variables_of, zone_of
from .forecasters import STEPS, forecasters, past_runs, states_of
from .opening import connected
from .series import RECENT_DAYS
from .service import IFS, IFS025, Points, Service, ServiceError

_COLUMNS = {"tmean": "tmean (C)", "tmax": "tmax (C)", "tmin": "tmin (C)", "rs": "rs (MJ/m2)"}
_COLUMNS |= {"precip": "precip (mm)", "snow": "snow (cm)"}
_SPACINGS = (DEGREES, 0.25, 0.5, 1.0, 2.0, 5.0)  # degrees; the finest that keeps within the limit is taken


def _runs(
    service: Service, sites: Sites, issue: np.datetime64, job: Issuing, log: Log
) -> tuple[np.ndarray, Daily]:
    """The days of runs, and their words over (run, step, site). The sites share a zone."""
    zone, found = int(sites.zone[0]), forecasters(service, states_of(service, (IFS, IFS025)), log)
    newest = local_day(found[0].run, zone)
    # The stitched series is no archive of forecasts, so a date that is asked for takes a run of its own.
    last = newest if job.issue_date is None else min(issue, newest)
    if last > issue + LONGEST_BRIDGE_DAYS:
        raise InputError(
            f"The input ends on {issue}, and a forecast bridges at most {LONGEST_BRIDGE_DAYS} days to "
            f"today's weather. Add the days since, or give the issue date{hint('issue_date')} for the "
            "weather as it was forecast then."
        )
    days = day_range(min(issue, last) - RECENT_DAYS, last + STEPS - 1)
    run_days = days[days <= last]
    for each in found:
        (daily,) = read_days(service, [Ask(each.model, DRIVERS, days)], sites, log)
        said = {name: np.full((len(run_days), STEPS, len(sites.zone)), np.nan, np.float32) for name in daily}
        if job.issue_date is not None:
            then = past_runs(service, each.model, DRIVERS, sites, run_days[-1:], log=Log())
        for name, values in daily.items():
            said[name][:, 0] = values[: len(run_days)]
            said[name][-1, 1:] = values[len(run_days) :] if job.issue_date is None else then[name][0]
        if np.isfinite(said["tmean"][-1, 1:]).any():
            log.info(f"The guidance is {each.text if job.issue_date is None else f'the run of {last}'}.")
            return run_days, said
    if job.issue_date is not None:
        raise InputError(
            f"There is no run of {last} in {service.title}, which keeps three months of them. Leave the "
            f"fetching out{hint('fetch_guidance')}, or choose a later date."
        )
    return run_days, said


def _cells_under(grid: Grid, inside: np.ndarray) -> Cells:
    """The input's own, unless they are finer than the model's, too many, or not in degrees."""
    if grid.crs.is_geographic and round(grid.degrees, 3) >= DEGREES and inside.sum() <= MAX_FETCHED_CELLS:
        return Cells(grid, np.flatnonzero(inside))
    lon, lat = grid.centres(*np.nonzero(inside))
    lon = min((lon, lon % 360), key=np.ptp)
    for spacing in _SPACINGS:
        around = lattice((lon.min(), lat.min(), lon.max(), lat.max()), spacing)
        _, down, across = around.cells_at(lon, lat)
        cells = Cells(around, np.unique(down * around.shape[1] + across))
        if len(cells.at) <= MAX_FETCHED_CELLS:
            break
    return cells


def _for_grid(service: Service, opened: Opened, issue: np.datetime64, job: Issuing, log: Log) -> xr.Dataset:
    """In UTC days, as a raster's are."""
    cells = _cells_under(cast("Grid", opened.places), opened.area.inside)
    service.allow(len(cells.at), RECENT_DAYS + STEPS, len(variables_of(DRIVERS)))
    run_days, said = _runs(service, Sites(cells.points, np.zeros(len(cells.at), int)), issue, job, log)
    _require_some(service, said["tmean"][-1, 1:])
    return guidance_data(cells, run_days, said, 0)


def _for_stations(
    service: Service, opened: Opened, issue: np.datetime64, job: Issuing, log: Log
) -> pd.DataFrame:
    """Each in its local days, as a logger's are."""
    lon, lat = (values[:, 0] for values in opened.places.lon_lat())
    ids, wanted, frames = np.array(opened.places.ids, object), opened.area.inside[:, 0], []
    if not (placed := wanted & np.isfinite(lon + lat)).any():
        raise InputError(
            f"The stations have no coordinates to fetch the weather for. Add them{hint('stations')}."
        )
    if placed.sum() > MAX_FETCHED_CELLS:
        raise InputError(
            f"There are {placed.sum():,} stations; the limit for fetching is {MAX_FETCHED_CELLS:,}. "
            f"Choose an area{hint('area')}."
        )
    service.allow(int(placed.sum()), RECENT_DAYS + STEPS, len(variables_of(DRIVERS)))
    sites, names = Sites(Points(lon[placed], lat[placed]), zone_of(lon[placed])), ids[placed]
    for number, zone in enumerate(zones := np.unique(sites.zone)):
        at = sites.zone == zone
        run_days, said = _runs(service, sites.some(at), issue, job, log.share(number, len(zones)))
        run, step, site = np.nonzero(np.isfinite(said["tmean"]))
        columns = {"station_id": names[at][site], "issue_date": run_days[run], "date": run_days[run] + step}
        frames.append(pd.DataFrame(columns | {_COLUMNS[name]: said[name][run, step, site] for name in said}))
    table = pd.concat(frames, ignore_index=True).round(dict.fromkeys(_COLUMNS.values(), 2))
    _require_some(service, table[_COLUMNS["tmean"]][table.date > table.issue_date].to_numpy())
    if len(lacking := np.setdiff1d(ids[wanted], table.station_id)):
        log.note(
            f"No weather was fetched for {name_some(lacking.tolist())}: no coordinates, or no land nearby."
        )
    return table


def _require_some(service: Service, air: np.ndarray) -> None:
    if not np.isfinite(air).any():
        raise ServiceError(
            f"For these places, {service.title} has no weather forecast. Check that they are on land."
        )


def fetch_guidance(job: Issuing, opened: Opened, issue: np.datetime64, log: Log) -> xr.Dataset | pd.DataFrame:
    with connected(job.source, job.cache, log) as (service, _):
        fetch = _for_grid if isinstance(opened.places, Grid) else _for_stations
        return fetch(service, opened, issue, job, log)
