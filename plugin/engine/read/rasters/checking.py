"""A grid's daily temperatures on their way through the checks."""

from collections.abc import Iterable, Iterator

import numpy as np

from ....common.errors import ChoiceError
from ....common.quantities import AIR
from ...core.progress import Log
from ...core.window import Window
from ..checks.cells import AIR_JUMP, SOIL_JUMP, without_faults
from ..checks.fahrenheit import ABOVE_THE_MEAN, HOTTEST, MILD, mostly, too_warm, unit_question
from .stack import Stack

_SAMPLE = 200  # cells that tell the unit


def checked(
    slabs: Iterable[np.ndarray],
    stack: Stack,
    days: np.ndarray,
    window: Window,
    *,
    issue: np.datetime64,
    log: Log,
    statistic: str = "mean",
) -> Iterator[np.ndarray]:
    """Slabs of (day, row, column) without their faults. It asks if those up to `issue` look like °F."""
    jump = AIR_JUMP if stack.name in (AIR, "skt") or statistic != "mean" else SOIL_JUMP
    lift, assumed = ABOVE_THE_MEAN * (statistic == "max"), stack.unit_assumed(issue)
    done, hot, known, cells, sample = 0, 0, 0, np.empty(0, int), list[np.ndarray]()
    rows = stack.grid.part(window._replace(right=window.left + 1)).lon_lat()[1].ravel()
    for slab in without_faults(slabs, days, rows, (jump, float(lift)), name=stack.name, issue=issue, log=log):
        past = slab[: max(0, np.searchsorted(days, issue, "right") - done)].reshape(-1, window.size)
        done += len(slab)
        if stack.unit_of(0) == "C":
            hot, known = hot + (past > HOTTEST + lift).sum(), known + np.isfinite(past).sum()
        if assumed and not len(cells):
            cells, sample = np.flatnonzero(np.isfinite(past).any(axis=0)), []
            cells, first = cells[:: 1 + len(cells) // _SAMPLE], done - len(slab)
        sample.append(past[:, cells])
        yield slab
    warm = False
    if len(cells):
        values, latitude = np.concatenate(sample), stack.grid.part(window).lon_lat()[1].ravel()[cells]
        warm = any(
            mostly(too_warm(values, days[first:], latitude, lift=lift, latest=end, least=MILD))
            for end in (False, True)
        )
    if warm or hot > 0.01 * known:
        message, answers = unit_question(stack.name, None)
        raise ChoiceError(message, {}, answers)
