"""Gross faults in a grid's daily temperatures. Models write few, and a false alarm is a hole in the map."""

from collections.abc import Iterable, Iterator

import numpy as np
from numba import njit

from ...core.faults import WORDS, Fault
from ...core.progress import Log
from .climate import ceiling

SOIL_JUMP, AIR_JUMP = 25.0, 35.0  # °C in a day
_RESTLESS, _STUCK_DAYS = 0.5, 5
_WINTER, _SUMMER = 24.0, 40.0  # ceilings under which soil freezes, and over which it does not
_LAST, _AGE, _SEEN, _WRITTEN, _REPEATS, _MOVES = range(6)


def without_faults(
    slabs: Iterable[np.ndarray],
    days: np.ndarray,
    latitude: np.ndarray,
    limits: tuple[float, float],
    *,
    name: str,
    issue: np.datetime64,
    log: Log,
) -> Iterator[np.ndarray]:
    """Empties faulty days in slabs of (day, row, column), and notes those up to `issue`.

    `latitude` is that of each row. `limits` are the largest jump, and how far values may pass the ceiling.
    """
    state, counts, done = np.empty((0, 6), np.float32), np.zeros((len(days), len(Fault)), np.int64), 0
    for slab in slabs:
        flat = np.ascontiguousarray(slab, np.float32).reshape(len(slab), -1)
        state = state if len(state) else np.zeros((flat.shape[1], 6), np.float32)
        _judge(flat, ceiling(latitude, days[done : done + len(slab)]), state, limits, counts[done:])
        done += len(slab)
        yield flat.reshape(slab.shape)
    counts[days > issue] = 0
    for fault in np.flatnonzero(counts.any(axis=0)).tolist():
        log.note(
            f"{counts[:, fault].sum():,} cell-day(s) of {name} were set aside ({WORDS[Fault(fault)]}), the "
            f"latest on {days[counts[:, fault] > 0][-1]}."
        )


@njit(cache=True, nogil=True)
def _false_zero(change: float, missing: float, repeats: float, top: float) -> bool:
    if top > _WINTER:
        return change > 3 + 0.3 * missing or (top > _SUMMER and repeats >= 7)
    return change > (15 if repeats >= 3 else 8) + 0.3 * missing


@njit(cache=True, nogil=True)
def _judge(
    values: np.ndarray,
    ceilings: np.ndarray,
    state: np.ndarray,
    limits: tuple[float, float],
    counts: np.ndarray,
) -> None:
    width, (jump, lift) = values.shape[1] // ceilings.shape[1], limits
    for day in range(len(values)):
        for cell in range(values.shape[1]):
            value = values[day, cell]
            state[cell, _AGE] += 1
            if np.isnan(value):
                continue
            age, seen, change = state[cell, _AGE], state[cell, _SEEN], abs(value - state[cell, _LAST])
            repeats = state[cell, _REPEATS] + 1 if seen and value == state[cell, _WRITTEN] else 0
            state[cell, _WRITTEN], state[cell, _REPEATS], fault = value, repeats, 0
            if (
                value == 0
                and seen
                and _false_zero(change, max(0, age - 1 - repeats), repeats, ceilings[day, cell // width])
            ):
                fault = Fault.ZERO.value
            elif change > 15 and seen and value > ceilings[day, cell // width] + lift and value > 30:
                fault = Fault.JUMP.value
            elif repeats >= _STUCK_DAYS and state[cell, _MOVES] > _RESTLESS and not -2 <= value <= 3:
                fault = Fault.STUCK.value
            elif change > jump + 0.3 * (age - 1) and age <= seen:  # a first value may be the faulty one
                fault = Fault.JUMP.value
            if fault:
                values[day, cell] = np.nan
                counts[day, fault] += 1
                continue
            if seen and age == 1 and not repeats:
                state[cell, _MOVES] += (change - state[cell, _MOVES]) / 8
            state[cell, _LAST], state[cell, _AGE], state[cell, _SEEN] = value, 0, seen + 1
