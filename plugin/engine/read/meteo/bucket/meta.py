"""What the bucket's meta.json files say, checked."""

import json
import re
from typing import Any, NamedTuple

import numpy as np

from ..grids import MODELS
from ..service import RANGES, State
from .remote import unsound

_YEARS = (-(10**9), 10**10)  # 1938 to 2286, in Unix seconds


class RunMeta(NamedTuple):
    stamps: np.ndarray  # rising hours since its start
    variables: set[str]


def _parsed(key: str, body: bytes) -> dict[str, Any]:
    try:
        meta = json.loads(body)
    except (ValueError, RecursionError):
        meta = None
    if not isinstance(meta, dict):
        raise unsound(f"file {key}", "is damaged")
    return meta


def read_state(model: str, key: str, body: bytes) -> State:
    meta, known = _parsed(key, body), MODELS[model]
    run, end = meta.get("last_run_initialisation_time", ""), meta.get("data_end_time", "")
    numbers = isinstance(run, int | float) and isinstance(end, int | float)
    if not (numbers and _YEARS[0] < run <= end < _YEARS[1]):
        raise unsound(f"file {key}", "gives no sound times")
    # The numbers of the chunks rest on these two.
    steps = {"temporal_resolution_seconds": 3600 * known.step_hours, "chunk_time_length": known.chunk_steps}
    if any(meta.get(name) not in (None, value) for name, value in steps.items()):
        raise unsound(f"file {key}", "gives other time steps than SoilCast knows")
    return State(np.datetime64(int(run // 3600), "h"), np.datetime64(int(end // 3600), "h"))


def read_run(start: np.datetime64, key: str, body: bytes) -> RunMeta:
    meta = _parsed(key, body)
    try:
        times = [meta["reference_time"], *meta["valid_times"]]
        hours = np.array([re.sub(r"(:00)+Z$", "", time) for time in times], "datetime64[h]")
        stamps, variables = (hours - start).astype(np.int64), set(meta.get("variables", RANGES))
    except (KeyError, TypeError, ValueError):
        raise unsound(f"file {key}", "is damaged") from None
    rising = np.isin(np.diff(stamps[1:]), range(1, 25)).all()
    if len(stamps) < 3 or stamps[0] != 0 or stamps[1] < 0 or not rising:
        raise unsound(f"file {key}", "gives no sound times")
    return RunMeta(stamps[1:], variables)
