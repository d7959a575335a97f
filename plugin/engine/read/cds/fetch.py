"""Fetches what the cache lacks, one request at a time."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ....common.errors import InputError
from ....common.quantities import AIR, LAND_MASK
from ...core.progress import Log
from ...core.window import Window
from ...core.workspace import Workspace
from ..rasters.files import Variables, open_variables
from ..rasters.stack import Stack
from .cache import Cache
from .pieces import Piece, by_month, by_quarter
from .store import QueueFullError, StillThereError, Store, TooLargeError

DATASETS = {
    "era5-land": "derived-era5-land-daily-statistics",
    "era5": "derived-era5-single-levels-daily-statistics",
}
FIRST_POLL_SECONDS, LAST_POLL_SECONDS = 1.0, 30.0
FIRST_WAIT_SECONDS, LAST_WAIT_SECONDS = 30.0, 600.0  # for room in the queue
_NAMES = {
    AIR: "2m_temperature",
    LAND_MASK: "land_sea_mask",
    **{f"stl{n}": f"soil_temperature_level_{n}" for n in range(1, 5)},
}


def _growing(pause: float, longest: float) -> Iterator[float]:
    while True:
        yield pause
        pause = min(pause * 1.5, longest)


@dataclass
class Fetcher:
    store: Store
    cache: Cache
    product: str
    area: list[int]  # north, west, south, east
    today: np.datetime64
    _: KW_ONLY
    soil: str
    scratch: Path

    def fetch(self, pieces: list[Piece], log: Log) -> None:
        if pieces and (left := self.cache.jobs()):
            for job in left:
                self._take_up(job, log)
            pieces = [rest for piece in pieces for rest in self._still_lacking(piece)]
        waiting, done, total = deque(pieces), 0, sum(len(piece.days) for piece in pieces)

        def say(text: str) -> None:
            log.progress(done / total, f"{done:,} of {total:,} days fetched. {text}")

        while waiting:
            piece = waiting.popleft()
            try:
                self._ask(piece, say)
                done += len(piece.days)
            except TooLargeError:
                if len(piece.days) == 1:
                    raise
                waiting.extendleft(reversed(piece.halves()))

    def _take_up(self, job: str, log: Log) -> None:
        """An earlier run's job holds a place in the queue, and its answer tells which days it was for."""
        try:
            self._follow(job, lambda text: log.progress(0, f"Taking up an earlier run's request. {text}"))
        except StillThereError:
            raise
        except InputError:  # it came to nothing, so its days are asked for anew
            return

    def _still_lacking(self, piece: Piece) -> list[Piece]:
        if piece.variables == (LAND_MASK,):
            return [] if self.cache.has(LAND_MASK) else [piece]
        return by_quarter(self.cache.lacking(piece.days, self.today), piece.variables)

    def _request(self, piece: Piece) -> dict[str, Any]:
        return ({"product_type": "reanalysis"} if self.product == "era5" else {}) | {
            "variable": [_NAMES[name] for name in piece.variables],
            **piece.dates(),
            "daily_statistic": "daily_mean",
            "time_zone": "utc+00:00",
            "frequency": "1_hourly",
            "area": self.area,
        }

    def _ask(self, piece: Piece, say: Callable[[str], None]) -> None:
        for pause in _growing(FIRST_WAIT_SECONDS, LAST_WAIT_SECONDS):
            say("Sending a request.")
            try:
                self.cache.remember(job := self.store.submit(self._request(piece)))
                if self._follow(job, say):
                    return
                cause = "The Climate Data Store dropped the request"
            except QueueFullError:
                cause = "Your queue at the Climate Data Store is full"
            say(f"{cause}. Asking again in {pause:.0f} s.")
            time.sleep(pause)

    def _follow(self, job: str, say: Callable[[str], None]) -> bool:
        """Waits for the answer and caches it. False if the store no longer knows the job."""
        pauses = _growing(FIRST_POLL_SECONDS, LAST_POLL_SECONDS)
        try:
            while (state := self.store.state(job)) in ("queued", "running"):
                say(f"The request is {state}.")
                time.sleep(next(pauses))
            if state == "successful":
                with Workspace(self.scratch) as workspace:
                    self.store.fetch(job, answer := workspace.scratch / "answer")
                    self._keep(open_variables([str(answer)], workspace))
        except InputError as error:
            if not isinstance(error, StillThereError):  # or the next run would meet the same failure
                self.cache.forget(job)
            raise
        self.cache.forget(job)
        return state == "successful"

    def _keep(self, found: Variables) -> None:
        """The store may answer with a zip whatever was asked, so the usual reader opens it."""
        names = (LAND_MASK,) if LAND_MASK in found else (self.soil, AIR)
        if missing := set(names) - found.keys():
            raise InputError(f"The Climate Data Store's answer lacks {', '.join(missing)}. Try again later.")
        stacks = {name: Stack(found[name], Log(), celsius=False) for name in names}
        # A day that did not come for each variable is asked for again.
        for days in by_month(reduce(np.intersect1d, (stack.days for stack in stacks.values()))):
            data = _read(stacks, days)
            if LAND_MASK in found:
                self.cache.save(LAND_MASK, data.isel(valid_time=0, drop=True))
            else:
                self.cache.add_days(data, self.today)


def _read(stacks: dict[str, Stack], days: np.ndarray) -> xr.Dataset:
    data = {}
    for name, stack in stacks.items():
        values = stack.readings(days.astype("datetime64[s]"), Window.whole(stack.grid.shape))
        facts = {"units": "1" if name == LAND_MASK else "K", "long_name": _NAMES[name].replace("_", " ")}
        data[name] = ("valid_time", *stack.grid.axes), values, facts
    return xr.Dataset(data, {"valid_time": days.astype("datetime64[ns]"), **stack.grid.axes})
