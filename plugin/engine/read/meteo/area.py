"""All that a forecast from today reads for an area: fetched, or with no network, as it was last."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....common.errors import InputError, hint
from ....common.limits import MAX_RECORD_CELLS
from ....common.quantities import ERA5_LEVELS
from ....jobs.today import Today
from ...core.progress import Log
from .cells import Cells, cells_of, on_land
from .forecasters import today_in
from .kept import Kept
from .opening import connected
from .series import Series, fetch_series
from .service import OfflineError, ServiceError

_FEWEST_LAYERS = 2  # the model reads the one below its own


class Fetched(NamedTuple):
    cells: Cells
    series: Series
    today: np.datetime64  # there
    offline: bool = False

    @property
    def age(self) -> int:
        """Days by which its issue date is before yesterday."""
        return int((self.today - 1 - self.series.days[-1]).astype(int))


def layers_for(depth: float | None) -> Sequence[str]:
    """From the top, to the first whose middle is below it."""
    above = sum(sum(layer) / 2 <= (depth or 0) for layer in ERA5_LEVELS.values())
    return list(ERA5_LEVELS)[: max(above + 1, _FEWEST_LAYERS)]


def fetch_area(job: Today, shapes: Any, log: Log) -> Fetched:
    """`shapes` are `in_degrees`."""
    cells, layers = cells_of(shapes), layers_for(job.depth)
    if job.record and len(cells.at) > MAX_RECORD_CELLS:
        raise InputError(
            f"The area has {len(cells.at):,} cells of 0.1°, and a track record takes {MAX_RECORD_CELLS:,}. "
            f"Choose a smaller area, or leave the record out{hint('record')}."
        )
    today = today_in(cells.zone)
    with connected(job.source, job.cache, log) as (service, store):
        kept = Kept(store, cells)
        try:
            land, sites = on_land(service, cells, shapes, log)
            series = fetch_series(
                service, sites, layers, log, record=job.record or kept.has_record(job.source)
            )
        except OfflineError as error:
            if not (last := kept.last(layers)):
                raise
            found = Fetched(*last, today, offline=True)
            log.note(
                f"Offline: this is the last forecast, from {found.series.days[-1]}. Its weather is "
                f"{found.series.forecaster.age} old. {error.args[0]}"
            )
            return found
        if series.forecaster.reach(cells.zone) < today:
            raise ServiceError(
                f"The newest forecast in {service.title} is stale ({series.forecaster.text}), and all its "
                "days are past. Try again later."
            )
        kept.keep(layers, land, series)
        if job.record:
            kept.keep_record(job.source)
    if (found := Fetched(land, series, today)).age > 0:
        log.note(
            f"ECMWF's newest run in {service.title} is late, so this forecast is from {series.days[-1]}, "
            f"{found.age + 1} days ago, and its first dates are past."
        )
    return found
