"""All that a forecast from today reads for an area: fetched, or with no network, as it was last."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from ....common.errors import ChoiceError, InputError, hint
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

    @property
    def warning(self) -> str:
        """Where it is not this morning's."""
        issue, past = (
            self.series.days[-1],
            f" Its dates before {self.today} are past." if self.age > 0 else "",
        )
        if self.series.forecaster.reach(self.cells.zone) < self.today:
            past = " Its dates are past: do not sow by it."
        if self.offline:
            age = self.series.forecaster.age
            return f"Offline: this is the last forecast, from {issue}. Its weather is {age} old.{past}"
        return past and f"ECMWF's newest data is late, so this forecast is from {issue}.{past}"


def layers_for(depth: float | None) -> Sequence[str]:
    """From the top, to the first whose middle is below it."""
    above = sum(sum(layer) / 2 <= (depth or 0) for layer in ERA5_LEVELS.values())
    return list(ERA5_LEVELS)[: max(above + 1, _FEWEST_LAYERS)]


def fetch_area(job: Today, shapes: Any, log: Log) -> Fetched:
    """`shapes` are `in_degrees`."""
    cells = cells_of(shapes)
    if job.record and len(cells.at) > MAX_RECORD_CELLS:
        raise InputError(
            f"The area has {len(cells.at):,} cells of 0.1°, and a track record takes {MAX_RECORD_CELLS:,}. "
            f"Choose a smaller area, or leave the record out{hint('record')}."
        )
    if found := _fetched(job, cells, shapes, log, extend=True):
        return found
    log.note("The track record could not be brought up to date, so this forecast is made without it.")
    return cast("Fetched", _fetched(job, cells, shapes, log, extend=False))


def _fetched(job: Today, cells: Cells, shapes: Any, log: Log, *, extend: bool) -> Fetched | None:
    """None if it failed while it was to `extend` a record that this run did not ask for."""
    layers, today = layers_for(job.depth), today_in(cells.zone)
    with connected(job.source, job.cache, log) as (service, store):
        kept = Kept(store, cells)
        unasked = extend and not job.record and kept.has_record(job.source)
        try:
            land, sites = on_land(service, cells, shapes, log)
            series = fetch_series(service, sites, layers, log, record=job.record or unasked)
        except OfflineError as error:
            if not (last := kept.last(layers)):
                raise
            log.note(error.args[0])
            return Fetched(*last, today, offline=True)
        except (ServiceError, ChoiceError):  # the second is the free API's limit
            if unasked:
                return None
            raise
        series.forecaster.require_current(service, cells.zone)
        kept.keep(layers, land, series)
        if job.record:
            kept.keep_record(job.source)
    return Fetched(land, series, today)
