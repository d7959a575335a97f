"""Which of a model's files hold which times, and what is worked out only once for all threads."""

import re
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..grids import MODELS

T = TypeVar("T")


class Period(NamedTuple):
    """A year file or a chunk. Steps count from 1970."""

    key: str
    tag: str
    first: int
    end: int
    year: bool


def periods(model: str, folder: str, listing: dict[str, str]) -> list[Period]:
    """The year files, then the chunks."""
    known, found = MODELS[model], []
    for name, tag in listing.items():
        if match := re.fullmatch(r"year_(\d{4})\.om", name):
            edges = (np.datetime64(match[1], "Y") + np.arange(2)).astype("datetime64[h]").astype(np.int64)
            first, end = (edges // known.step_hours).tolist()
            found.append(Period(folder + name, tag, first, end, year=True))
        elif match := re.fullmatch(r"chunk_(-?\d{1,6})\.om", name):
            first = int(match[1]) * known.chunk_steps
            found.append(Period(folder + name, tag, first, first + known.chunk_steps, year=False))
    return sorted(found, key=lambda period: (not period.year, period.first))


class Once:
    """The first thread to ask works an answer out, and the others wait for it."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        mine: Future[T] = Future()
        with self._lock:
            answer = self._answers.setdefault(key, mine)
        if answer is mine:
            try:
                mine.set_result(work())
            except BaseException as error:
                self.forget(key)
                mine.set_exception(error)
        return answer.result()

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._answers.pop(key, None)
