"""The sifting kernel on an NVIDIA GPU: the CPU's source, one trial a thread.

It has run only in numba's simulator, so it stays off unless SOILCAST_CUDA=1.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import cuda

from .sift import mean_modes, room, take_mode

# The GPU fuses multiplications and additions, and a last bit can move an extremum. The tolerance
# is on the RMS difference from the CPU, in standard deviations of the series.
TOLERANCE = 0.02
_THREADS_A_BLOCK, _MOST_VALUES = 64, 2**25


@cuda.jit
def _kernel(signals: np.ndarray, noise: np.ndarray, sifts: int, work: Any, total: np.ndarray) -> None:
    job = cuda.grid(1)
    if job < work[0].shape[1]:
        # Jobs lie side by side, so reads of a day coalesce.
        rest, mode, table, rows = work[0][:, job], work[1][:, job], work[2][:, job], work[3][:, job]
        series, trial = job // len(noise), job % len(noise)
        for day in range(len(rest)):
            rest[day] = signals[series, day] + noise[trial, day]
        for imf in range(total.shape[1]):
            take_mode(rest, mode, table, rows, sifts)
            for day in range(len(rest)):
                cuda.atomic.add(total, (series, imf, day), mode[day])


def mean_modes_on_gpu(signals: np.ndarray, noise: np.ndarray, imfs: int, sifts: int) -> np.ndarray:
    days, out = signals.shape[1], []
    for some in np.array_split(signals, min(len(signals), 1 + signals.size * len(noise) // _MOST_VALUES)):
        jobs = len(some) * len(noise)
        kinds = zip((days, *room(days)), (np.float32, np.float32, np.float32, np.int32), strict=True)
        work = tuple(cuda.device_array((length, jobs), kind) for length, kind in kinds)
        total = cuda.to_device(np.zeros((len(some), imfs, days), np.float32))
        _kernel[-(-jobs // _THREADS_A_BLOCK), _THREADS_A_BLOCK](
            cuda.to_device(some), cuda.to_device(noise), sifts, work, total
        )
        out.append(total.copy_to_host())
    return np.concatenate(out) / np.float32(len(noise))


@cache
def gpu_works() -> bool:
    """Whether a GPU is there and agrees with the CPU on a small case."""
    signals, noise = np.random.default_rng(0).standard_normal((2, 2, 48), np.float32)
    try:
        difference = mean_modes_on_gpu(signals, noise, 2, 3) - mean_modes(signals, noise, 2, 3)
    except Exception:  # no driver, no compiler, no memory: the CPU does the work
        return False
    return bool(np.sqrt(np.mean(difference**2)) < TOLERANCE)
