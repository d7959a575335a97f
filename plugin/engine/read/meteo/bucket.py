"""Open-Meteo's bucket on S3, read a few blocks at a time."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import urlsplit

import numpy as np

from ....common.errors import InputError
from ....common.services import BUCKET_VARIABLE, bucket_address
from .folders import Once, Period, periods
from .grids import MODELS
from .meta import RunMeta, read_run, read_state
from .omfile import DamagedError, OmFile
from .remote import Remote
from .service import LAND, RANGES, RUN_HOURS, SOILS, TITLES, Points, ServiceError, State
from .steps import checked, to_hours
from .store import Store
from .web import CONNECTIONS, Web

_HEIGHTS, _SEA = "HSURF.om", -999


class Bucket:
    title = "the Open-Meteo bucket"

    def __init__(self, store: Store) -> None:
        self.address, self._store, self._web = _address(), store, Web(self.title)
        self._remote = Remote(self.address, self._web, store)
        self._files = ThreadPoolExecutor(CONNECTIONS)  # none of its tasks waits for another
        self._listings, self._cells_found = Once(), Once()
        self._states: dict[str, State] = {}

    def allow(self, points: int, days: int, variables: int) -> None:
        """It has no limits."""

    def state(self, model: str) -> State | None:
        key = f"data/{model}/static/meta.json"
        if (body := self._remote.small(key)) is None:
            return None
        state = read_state(model, key, body)
        if self._states.get(model) != state:
            for name in (*RANGES, "static"):
                self._listings.forget((model, name))
        self._states[model] = state
        # Only ERA5-Land leaves the sea empty. In another model, nothing but its heights tells it from land.
        return state if model == LAND or _HEIGHTS in self._listing(model, "static") else None

    def land(self, points: Points) -> np.ndarray:
        cells = self._cells(LAND, points)
        if _HEIGHTS in self._listing(LAND, "static"):
            return cells >= 0
        if not (newest := sorted(self._periods(LAND, SOILS[0]), key=lambda period: period.end)[-2:]):
            raise ServiceError(f"The Open-Meteo bucket lacks {TITLES[LAND]}. Use another source.")
        steps = range(newest[0].first, newest[-1].end)
        return np.isfinite(self._series(LAND, SOILS[:1], cells, steps)[0]).any(axis=1)

    def hourly(self, model: str, names: Sequence[str], points: Points, hours: np.ndarray) -> np.ndarray:
        out = np.full((len(names), len(points.lon), len(hours)), np.nan, np.float32)
        if not out.size:
            return out
        self._web.pause(0)
        for name in names:  # listed while the land is looked for
            self._files.submit(self._listing, model, name)
        found = self._cells(model, points)
        cells, spread = np.unique(found[found >= 0], return_inverse=True)
        step, wanted = MODELS[model].step_hours, hours.astype("datetime64[h]").astype(np.int64)
        steps = range((wanted[0] - (step > 1)) // step, -(-wanted[-1] // step) + 1)
        for at, values in enumerate(self._series(model, names, cells, steps) if len(cells) else ()):
            hourly = to_hours(names[at], step * np.array(steps), values, wanted) if step > 1 else values
            out[at, found >= 0] = hourly[spread]
        return out

    def runs(self, model: str, first: np.datetime64, last: np.datetime64) -> np.ndarray:
        self._web.pause(0)
        root, paths = f"data_run/{model}/", [""]
        low, high = (str(np.datetime64(edge, "D")).replace("-", "/") + "/" for edge in (first, last))
        for form in (r"\d{4}/", r"(0[1-9]|1[0-2])/", r"([0-2]\d|3[01])/", r"(00|12)00Z/"):
            listings = self._files.map(self._remote.listing, [root + path for path in paths])
            inside = zip(paths, listings, strict=True)
            paths = [path + name for path, names in inside for name in names if re.fullmatch(form, name)]
            paths = [path for path in paths if low[: len(path)] <= path[: len(high)] <= high]
        days = np.array([path[:7].replace("/", "-") for path in paths], "datetime64[M]").astype(
            "datetime64[h]"
        )
        starts = np.unique(
            days + np.array([24 * int(path[8:10]) - 24 + int(path[11:13]) for path in paths], int)
        )
        return starts[(first <= starts) & (starts <= last)]

    def run(self, model: str, names: Sequence[str], points: Points, start: np.datetime64) -> np.ndarray:
        out = np.full((len(names), len(points.lon), RUN_HOURS + 1), np.nan, np.float32)
        start = np.datetime64(start, "h")
        folder = f"data_run/{model}/{start.item():%Y/%m/%d/%H}00Z/"
        found = self._cells(model, points)
        cells, spread = np.unique(found[found >= 0], return_inverse=True)
        if len(cells) and (meta := self._run_meta(folder, start)):
            self._web.pause(0)
            read = partial(self._run_series, model, folder, meta, cells)
            for at, values in enumerate(self._files.map(read, names)):
                if values is not None:
                    hourly = to_hours(names[at], meta.stamps, values, np.arange(RUN_HOURS + 1))
                    out[at, found >= 0] = hourly[spread]
        return out

    def close(self) -> None:
        self._web.close()
        self._files.shutdown(wait=False)

    def _listing(self, model: str, name: str) -> dict[str, str]:
        return self._listings.get((model, name), lambda: self._remote.listing(f"data/{model}/{name}/"))

    def _periods(self, model: str, name: str) -> list[Period]:
        return periods(model, f"data/{model}/{name}/", self._listing(model, name))

    def _cells(self, model: str, points: Points) -> np.ndarray:
        """Each point's nearest land cell, or -1."""
        points = Points(*(np.asarray(degrees, float) for degrees in points))
        key = (model, points.lon.tobytes(), points.lat.tobytes())
        return self._cells_found.get(key, lambda: self._find_cells(model, points))

    def _find_cells(self, model: str, points: Points) -> np.ndarray:
        grid, km, *_ = MODELS[model]
        near = grid.around(points, km) if km else grid.own(points)[:, None]
        cells = np.unique(near[near >= 0])

        def take(file: OmFile) -> np.ndarray:
            if file.shape != grid.shape:
                raise DamagedError(f"has the shape {file.shape}, which is not its model's")
            return file.field(cells)

        tag = self._listing(model, "static").get(_HEIGHTS)
        heights = None if tag is None else self._remote.read(f"data/{model}/static/{_HEIGHTS}", tag, take)[0]
        if heights is None:
            return near[:, 0] if model == LAND else np.full(len(near), -1)
        land = np.isin(near, cells[heights > _SEA])
        return np.where(land.any(axis=1), near[np.arange(len(near)), land.argmax(axis=1)], -1)

    def _series(self, model: str, names: Sequence[str], cells: np.ndarray, steps: range) -> np.ndarray:
        """(name, cell, step). The year files come first, and chunks fill what those lack."""
        out = np.full((len(names), len(cells), len(steps)), np.nan, np.float32)
        done: set[tuple[int, str]] = set()

        def read(job: tuple[int, Period, slice]) -> np.ndarray | None:
            at, period, part = job
            first, end = (steps.start + edge - period.first for edge in (part.start, part.stop))

            def take(file: OmFile) -> np.ndarray:
                _check_shape(model, file, period.end - period.first)
                return checked(names[at], file.series(cells, first, end), MODELS[model].step_hours)

            values, tag = self._remote.read(period.key, period.tag, take)
            if values is None or period.tag not in ("", tag):  # chunks may have been merged into a year
                self._listings.forget((model, names[at]))
            return values

        while True:
            jobs = []
            for at, name in enumerate(names):
                lacking = np.isnan(out[at]).any(axis=0)
                for period in self._periods(model, name):
                    first, end = max(period.first, steps.start), min(period.end, steps.stop)
                    part = slice(first - steps.start, end - steps.start)
                    if first < end and (at, period.key) not in done and lacking[part].any():
                        jobs.append((at, period, part))
                        done.add((at, period.key))
                        lacking[part] = False
            if not jobs:
                return out
            self._web.pause(0)
            for (at, _, part), values in zip(jobs, self._files.map(read, jobs), strict=True):
                if values is not None:
                    np.copyto(out[at, :, part], values, where=np.isnan(out[at, :, part]))

    def _run_meta(self, folder: str, start: np.datetime64) -> RunMeta | None:
        """A run that reaches its last hour never changes, so is not asked for again."""
        key, name = f"{folder}meta.json", f"{self.address}/{folder}meta.json"
        if kept := self._store.get(name, "", [0]):
            return read_run(start, key, kept[0])
        if (body := self._remote.small(key)) is None:
            return None
        meta = read_run(start, key, body)
        if meta.stamps[-1] >= RUN_HOURS:
            self._store.put(name, "", {0: body})
        return meta

    def _run_series(
        self, model: str, folder: str, meta: RunMeta, cells: np.ndarray, name: str
    ) -> np.ndarray | None:
        """(cell, stamp)."""
        if name not in meta.variables:
            return None

        def take(file: OmFile) -> np.ndarray | None:
            _check_shape(model, file, count := file.shape[-1])
            if (late := len(meta.stamps) - count) not in (0, 1):  # nothing here says which steps it has
                return None
            values = np.pad(file.series(cells, 0, count), ((0, 0), (late, 0)), constant_values=np.nan)
            return checked(name, values, np.diff(meta.stamps, prepend=meta.stamps[0] - 1))

        # No listing gives the file's ETag, so the cache keeps that too.
        key, label = f"{folder}{name}.om", f"ETag of {self.address}/{folder}{name}.om"
        known = self._store.get(label, "", [0]).get(0, b"").decode()
        values, tag = self._remote.read(key, known, take)
        if values is not None and tag != known and meta.stamps[-1] >= RUN_HOURS:
            self._store.put(label, "", {0: tag.encode()})
        return values


def _check_shape(model: str, file: OmFile, steps: int) -> None:
    rows, columns = MODELS[model].grid.shape
    if file.shape not in ((rows, columns, steps), (rows * columns, steps)):
        raise DamagedError(f"has the shape {file.shape}, which is not its model's")


def _address() -> str:
    """Without a user's name and password, which the bucket does not take."""
    try:
        parts = urlsplit(bucket_address())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    except ValueError:
        pass
    raise InputError(f"{BUCKET_VARIABLE} is no web address. Let it start with https://, or unset it.")
