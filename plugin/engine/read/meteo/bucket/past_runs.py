"""The runs that the bucket keeps for three months, each with its own uneven steps."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from ..grids import MODELS
from ..service import RUN_HOURS
from ..steps import checked, to_hours
from .meta import RunMeta, read_run
from .omfile import OmFile
from .remote import Remote

_FOLDERS = (r"\d{4}/", r"(0[1-9]|1[0-2])/", r"([0-2]\d|3[01])/", r"(00|12)00Z/")


class PastRuns:
    """A run that reaches its last hour never changes, so what is cached of it needs no request."""

    def __init__(self, remote: Remote) -> None:
        self._remote, self._store = remote, remote.store

    def starts(self, model: str, first: np.datetime64, last: np.datetime64) -> np.ndarray:
        low, high, paths = _path(first), _path(last), [""]
        for form in _FOLDERS:
            listings = self._remote.map(self._remote.listing, [f"data_run/{model}/{path}" for path in paths])
            inside = zip(paths, listings, strict=True)
            paths = [path + name for path, names in inside for name in names if re.fullmatch(form, name)]
            paths = [path for path in paths if low[: len(path)] <= path <= high]
        months = np.array([f"{path[:4]}-{path[5:7]}" for path in paths], "datetime64[h]")
        hours = np.array([24 * (int(path[8:10]) - 1) + int(path[11:13]) for path in paths], int)
        return np.unique(months + hours)

    def read(self, model: str, names: Sequence[str], cells: np.ndarray, start: np.datetime64) -> np.ndarray:
        """(name, cell, hour)."""
        out = np.full((len(names), len(cells), RUN_HOURS + 1), np.nan, np.float32)
        folder = f"data_run/{model}/{_path(start)}"
        if len(cells) and (meta := self._meta(folder, names, start)):
            read = partial(self._series, model, folder, meta, cells)
            for at, values in enumerate(self._remote.map(read, names)):
                if values is not None:
                    out[at] = to_hours(names[at], meta.stamps, values, np.arange(RUN_HOURS + 1))
        return out

    def _meta(self, folder: str, names: Sequence[str], start: np.datetime64) -> RunMeta | None:
        key = f"{folder}meta.json"
        label = f"{self._remote.address}/{key}"
        # Variables may be added to a run later.
        kept = self._store.get(label, "", [0])
        if kept and set(names) <= (meta := read_run(start, key, kept[0])).variables:
            return meta
        if (body := self._remote.small(key)) is None:
            return None
        if (meta := read_run(start, key, body)).stamps[-1] >= RUN_HOURS:
            self._store.put(label, "", {0: body})
        return meta

    def _series(
        self, model: str, folder: str, meta: RunMeta, cells: np.ndarray, name: str
    ) -> np.ndarray | None:
        """(cell, stamp)."""
        if name not in meta.variables:
            return None

        def take(file: OmFile) -> np.ndarray | None:
            file.require_shape(*MODELS[model].grid.shapes(count := file.shape[-1]))
            # Rain and sun lack step 0. If more are lacking, they need not be the first.
            if (late := len(meta.stamps) - count) not in (0, 1):
                return None
            values = np.pad(file.series(cells, 0, count), ((0, 0), (late, 0)), constant_values=np.nan)
            return checked(name, values, np.diff(meta.stamps, prepend=meta.stamps[0] - 1))

        # No listing gives the file's ETag, so the cache keeps that too.
        key = f"{folder}{name}.om"
        label = f"ETag of {self._remote.address}/{key}"
        known = self._store.get(label, "", [0]).get(0, b"").decode()
        values, tag = self._remote.read(key, known, take)
        if values is not None and tag != known and meta.stamps[-1] >= RUN_HOURS:
            self._store.put(label, "", {0: tag.encode()})
        return values


def _path(start: np.datetime64) -> str:
    return f"{start.astype('datetime64[h]').item():%Y/%m/%d/%H}00Z/"
