"""Where tiles run: local threads, or a dask.distributed cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ...common.about import version
from ...common.errors import InputError
from ..core.parallel import available_threads, checkpoint

T = TypeVar("T")
CONNECT_SECONDS = 10
_POLL_SECONDS, _NO_WORKER_POLLS = 0.5, 120


@dataclass(frozen=True)
class Workers:
    """Local threads read each tile and, with a cluster, send it there: workers need no shared disk,
    and only as many tiles are in memory as there are threads."""

    count: int = 1
    client: Any = None

    def call(self, function: Callable[..., T], argument: Any) -> T:
        if self.client is None:
            return function(argument)
        from distributed import KilledWorker, TimeoutError

        future = self.client.submit(function, argument, pure=False)
        polls = 0
        while True:
            checkpoint()
            polls += 1
            try:
                return future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                if polls % _NO_WORKER_POLLS == 0 and not self.client.nthreads():
                    raise InputError(
                        "The Dask cluster has no workers left. Start some and run again."
                    ) from None
            except KilledWorker as error:
                raise InputError("Dask workers keep dying on one tile. Give them more memory.") from error


@contextmanager
def open_workers(threads: int | None, scheduler: str | None) -> Iterator[Workers]:
    if not scheduler:
        yield Workers(threads or available_threads())
        return
    from distributed import Client

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Check the address, or leave it empty."
        ) from error
    with client:
        slots = sum(client.nthreads().values())
        if not slots:
            raise InputError(f"The Dask cluster at {scheduler} has no workers. Start some and run again.")
        mismatch = InputError(f"Every Dask worker needs SoilCast {version()}. Install it there with pip.")
        try:
            versions = set(client.run(version).values())
        except ImportError as error:
            raise mismatch from error
        if versions != {version()}:
            raise mismatch
        yield Workers(threads or min(2 * slots, 64), client)
