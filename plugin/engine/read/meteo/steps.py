"""From a model's own time steps to checked hourly values."""

import numpy as np

from .service import RAIN, RANGES, SUN, DamagedError

_SLACK = 0.01  # of the range: packing and de-accumulation leave rain and sun a little below zero
_STRAYS, _STRAY_SHARE = 3, 0.001  # allowed in one file, whichever is more


def checked(name: str, values: np.ndarray, step_hours: int | np.ndarray) -> np.ndarray:
    """(cell, step), with NaN for a few impossible values. More show that the file is wrong."""
    low, high = RANGES[name]
    slack = _SLACK * (high - low)
    top = np.asarray(high * step_hours if name == RAIN else high, np.float32)
    stray = (values < low - slack) | (values > top + slack)
    if stray.sum() > max(_STRAYS, _STRAY_SHARE * values.size):
        raise DamagedError(f"holds impossible values, such as {values[stray][0]:g}")
    values[stray] = np.nan
    return np.clip(values, low, top, out=values)


def to_hours(name: str, stamps: np.ndarray, values: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """(cell, stamp) → (cell, hour). Rain and sun are of the step that ends at a stamp, so lack the first."""
    after = np.clip(np.searchsorted(stamps, hours), 1, len(stamps) - 1)
    start, end = stamps[after - 1], stamps[after]
    out = values[:, after]
    if name == RAIN:
        out /= end - start
    if name in (RAIN, SUN):
        out[:, hours == start] = np.nan
    else:
        out[:, hours == start] = values[:, :1]
        between = np.flatnonzero((start < hours) & (hours < end))
        share = ((end - hours) / (end - start))[between].astype(np.float32)
        out[:, between] += share * (values[:, after[between] - 1] - out[:, between])
    out[:, (hours < start) | (hours > end)] = np.nan
    return out
