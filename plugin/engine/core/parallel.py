"""Work on threads that ends promptly when a run fails or is stopped."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_WAKE_SECONDS = 0.2
_thread = threading.local()


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checkpoint() -> None:
    """A thread cannot be killed, so long work calls this between its steps."""
    if hasattr(_thread, "unwanted") and _thread.unwanted.is_set():
        raise CancelledError


class Shared:
    """Results that several threads need. The first to ask makes one, and the others wait for it."""

    def __init__(self) -> None:
        self._lock, self._made = threading.Lock(), dict[Hashable, Any]()

    def once(self, key: Hashable, make: Callable[[], R]) -> R:
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
            return self._made[key]


def first_done(*futures: Future[R]) -> Future[R]:
    """It wakes now and then: a plain wait sleeps through a Ctrl-C that reaches another thread."""
    while not (done := wait(futures, _WAKE_SECONDS, FIRST_COMPLETED).done):
        pass
    return next(future for future in futures if future in done)


def on_threads(
    work: Callable[[T], R], items: Iterable[T], threads: int | None, *, in_order: bool = False
) -> Iterator[tuple[T, R]]:
    """Each item with its result. No more are begun than there are threads, so memory stays flat."""
    threads, waiting, unwanted = threads or available_threads(), iter(items), threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=lambda: setattr(_thread, "unwanted", unwanted))
    room = threads + 1 if in_order else threads  # the thread that finishes out of turn need not idle
    begun: dict[Future[R], T] = {}
    try:
        while begun := begun | {pool.submit(work, item): item for item in islice(waiting, room - len(begun))}:
            future = first_done(*(islice(begun, 1) if in_order else begun))
            yield begun.pop(future), future.result()
    finally:
        unwanted.set()
        pool.shutdown(wait=False, cancel_futures=True)
