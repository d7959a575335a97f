"""A few known places, read afresh from each service, for a check of the services themselves."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from ....common.errors import InputError
from ...core.progress import Log
from .opening import connected
from .service import (
    ERA5,
    IFS,
    IFS025,
    LAND,
    RAIN,
    RANGES,
    RUN_HOURS,
    SNOW,
    SUN,
    TITLES,
    Points,
    Service,
    State,
)
from .web import Web

PLACES = {
    "Iowa": (-93.5, 42.0),
    "New York": (-73.89206, 40.808434),
    "Peru": (-76.38, -11.84),
    "New South Wales": (147.0, -35.0),
    "England west of 0°": (-0.12, 52.02),
    "England east of 0°": (0.11, 52.02),
    "Chukotka west of 180°": (179.89, 67.02),
    "Chukotka east of 180°": (-179.91, 67.02),
}
POINTS = Points(*np.transpose(list(PLACES.values())))
SEA = Points(np.array([-30.0]), np.array([30.0]))
RECENT, AHEAD = "last 30 days", "forecast"
_LACKS = {LAND: (RAIN, SUN), ERA5: (SNOW,)}
_HEIGHTS = f"data/{IFS025}/static/HSURF.om"
# As reported in 2026.
_HEIGHTS_SHA = "935d56ba000b438b61504fbc271bfaa8f70db2acb541d58d5b466a24d294a9fb"  # pragma: allowlist secret


class Sample(NamedTuple):
    model: str
    period: str
    hours: np.ndarray
    step: int  # hours between the values that the model stores; each service fills in by its own curve
    run: bool = False

    @property
    def names(self) -> list[str]:
        return [name for name in RANGES if name not in _LACKS.get(self.model, ())]

    def read(self, service: Service) -> np.ndarray:
        if self.run:
            return service.run(self.model, self.names, POINTS, self.hours[0])
        return service.hourly(self.model, self.names, POINTS, self.hours)


def samples(model: str, state: State) -> Iterator[Sample]:
    """The old days lie in files of other forms. Each sample starts and ends on a stored hour."""
    if model in (IFS, IFS025):
        run, step = np.datetime64(int(state.run.astype(int)) // 12 * 12, "h"), 3 if model == IFS025 else 1
        yield Sample(model, RECENT, run + np.arange(-720, 1), step)
        yield Sample(model, AHEAD, run + np.arange(RUN_HOURS - 23), step)
        yield Sample(model, f"run of {run - 72}", run - 72 + np.arange(RUN_HOURS + 1), 6, run=True)
    else:
        yield Sample(model, RECENT, state.end + np.arange(-720, 0), 1)
        yield Sample(model, "two years ago", state.end - 730 * 24 + np.arange(168), 1)
        yield Sample(model, "New Year 2021", np.datetime64("2021-01-01T00") + np.arange(-84, 84), 1)


class Survey:
    """What fails is noted, and gives None."""

    def __init__(self, service: Service, log: Log) -> None:
        self.service, self._log = service, log
        self.states: dict[str, State] = {}
        for model in TITLES:
            if found := self.tried(lambda model: [service.state(model)], model):
                if found[0]:
                    self.states[model] = found[0]
                else:
                    log.note(f"{TITLES[model]} is not in {service.title}.")

    def tried(self, ask: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return ask(*arguments)
        except InputError as error:
            self._log.note(error.args[0])
            return None

    def read(self, sample: Sample) -> np.ndarray | None:
        return self.tried(sample.read, self.service) if sample.model in self.states else None


@contextmanager
def surveyed(sources: Sequence[str], log: Log) -> Iterator[list[Survey]]:
    """With a cache of its own, so that all comes from the services. Each is named before any is asked."""
    with TemporaryDirectory() as cache, ExitStack() as stack:
        services = [stack.enter_context(connected(source, cache, log))[0] for source in sources]
        yield [Survey(service, log) for service in services]


def heights_text(bucket: Service) -> str:
    with closing(Web(bucket.title)) as web:
        reply = web.get(f"{bucket.address}/{_HEIGHTS}", 2**24)
    digest = hashlib.sha256(reply.body).hexdigest()
    said = (
        "as reported in 2026"
        if digest == _HEIGHTS_SHA
        else "unlike the one of 2026; it may have been renewed"
    )
    return f"{_HEIGHTS} has {len(reply.body):,} bytes and the SHA-256 {digest[:12]}…, {said}."
