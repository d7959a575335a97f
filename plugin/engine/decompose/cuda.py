"""The sifting kernel on an NVIDIA GPU: the CPU's source, one trial a thread.

It has run only in numba's simulator, so it stays off unless SOILCAST_CUDA=1.
"""

from functools import cache

import numpy as np
from numba import cuda

from .sift import WORK_ARRAYS, mean_modes, take_mode

# The GPU fuses multiplications and additions, and a last bit can move an extremum. The tolerance
# is on the RMS difference from the CPU, in standard deviations of the series.
TOLERANCE = 0.02
_THREADS_A_BLOCK, _MOST_VALUES = 64, 2**25


@cuda.jit
def _kernel(signals: np.ndarray, noise: np.ndarray, sifts: int, room: np.ndarray, total: np.ndarray) -> None:
    job, rest, work = cuda.grid(1), room[0], room[1:]
    if job < rest.shape[1]:
        series, trial = job // len(noise), job % len(noise)
        for day in range(len(rest)):
            rest[day, job] = signals[series, day] + noise[trial, day]
        for imf in range(total.shape[1]):
            take_mode(rest[:, job], work[:, :, job], sifts)  # jobs lie side by side, so reads coalesce
            for day in range(len(rest)):
                cuda.atomic.add(total, (series, imf, day), work[0, day, job])


def mean_modes_on_gpu(signals: np.ndarray, noise: np.ndarray, imfs: int, sifts: int) -> np.ndarray:
    days, out = signals.shape[1], []
    for some in np.array_split(signals, min(len(signals), 1 + signals.size * len(noise) // _MOST_VALUES)):
        jobs = len(some) * len(noise)
        room = cuda.device_array((1 + WORK_ARRAYS, days, jobs), np.float32)
        total = cuda.to_device(np.zeros((len(some), imfs, days), np.float32))
        _kernel[-(-jobs // _THREADS_A_BLOCK), _THREADS_A_BLOCK](
            cuda.to_device(some), cuda.to_device(noise), sifts, room, total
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
