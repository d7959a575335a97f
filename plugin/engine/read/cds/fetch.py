"""Fetches what the cache lacks, a month a request."""

import hashlib
import json
import time
from collections import Counter, deque
from dataclasses import dataclass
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
from .store import StillThereError, Store, TooLargeError

DATASETS = {
    "era5-land": "derived-era5-land-daily-statistics",
    "era5": "derived-era5-single-levels-daily-statistics",
}
AT_ONCE, FIRST_POLL_SECONDS, LAST_POLL_SECONDS = 3, 1.0, 30.0
_NAMES = {
    AIR: "2m_temperature",
    LAND_MASK: "land_sea_mask",
    **{f"stl{n}": f"soil_temperature_level_{n}" for n in range(1, 5)},
}


@dataclass
class Piece:
    days: np.ndarray  # of one month
    variables: tuple[str, ...]
    job: str | None = None


@dataclass
class Fetcher:
    store: Store
    cache: Cache
    product: str
    area: list[int]  # north, west, south, east
    today: np.datetime64

    def _request(self, piece: Piece) -> dict[str, Any]:
        year, month, _ = str(piece.days[0]).split("-")
        return ({"product_type": "reanalysis"} if self.product == "era5" else {}) | {
            "variable": [_NAMES[name] for name in piece.variables],
            "year": year,
            "month": month,
            "day": [str(day)[-2:] for day in piece.days],
            "daily_statistic": "daily_mean",
            "time_zone": "utc+00:00",
            "frequency": "1_hourly",
            "area": self.area,
        }

    def _key(self, piece: Piece) -> str:
        return hashlib.sha256(json.dumps(self._request(piece)).encode()).hexdigest()[:16]

    def fetch(self, pieces: list[Piece], scratch: Path, log: Log) -> None:
        waiting, total = deque(pieces), sum(len(piece.days) for piece in pieces)
        done, pause = 0, FIRST_POLL_SECONDS
        while waiting:
            states: Counter[str] = Counter()
            for piece in list(waiting)[:AT_ONCE]:
                try:
                    with Workspace(scratch) as workspace:
                        states[state := self._advance(piece, workspace)] += 1
                except TooLargeError:
                    if len(piece.days) == 1:
                        raise
                    waiting.extend(Piece(half, piece.variables) for half in np.array_split(piece.days, 2))
                    state = "split"
                if state in ("successful", "split"):
                    del waiting[next(i for i, other in enumerate(waiting) if other is piece)]
                    done, pause = done + len(piece.days) if state == "successful" else done, 0
            queue = f"Requests queued: {states['accepted']}, running: {states['running']}"
            text = f"{done:,} of {total:,} days fetched. {queue}"
            log.progress(done / total, text)
            time.sleep(pause)
            pause = min(max(pause * 1.5, FIRST_POLL_SECONDS), LAST_POLL_SECONDS)

    def _advance(self, piece: Piece, workspace: Workspace) -> str:
        key = self._key(piece)
        piece.job = piece.job or self.cache.job(key) or self.store.submit(self._request(piece))
        self.cache.remember(key, piece.job)
        try:
            state = self.store.state(piece.job)
            if state == "successful":
                self.store.fetch(piece.job, workspace.scratch / key)
                self._keep(piece, open_variables([str(workspace.scratch / key)], workspace))
        except InputError as error:
            if not isinstance(error, StillThereError):  # or the next run would meet the same failure
                self.cache.remember(key, None)
            raise
        if state in ("successful", "gone"):
            self.cache.remember(key, None)
            piece.job = None
        return state

    def _keep(self, piece: Piece, found: Variables) -> None:
        """The store may answer with a zip whatever was asked, so the usual reader opens it."""
        data = {}
        if missing := set(piece.variables) - found.keys():
            raise InputError(f"The Climate Data Store's answer lacks {', '.join(missing)}. Try again later.")
        for name in piece.variables:
            stack = Stack(found[name], Log(), celsius=False)
            values = stack.readings(piece.days.astype("datetime64[s]"), Window.whole(stack.grid.shape))
            facts = {"units": "1" if name == LAND_MASK else "K", "long_name": _NAMES[name].replace("_", " ")}
            data[name] = ("valid_time", *stack.grid.axes), values, facts
        days = xr.Dataset(data, {"valid_time": piece.days.astype("datetime64[ns]"), **stack.grid.axes})
        if piece.variables == (LAND_MASK,):
            self.cache.save(LAND_MASK, days.isel(valid_time=0, drop=True))
        elif (present := np.isin(piece.days, stack.days)).any():  # a day that did not come is asked for again
            self.cache.add_days(days.isel(valid_time=present), self.today)
