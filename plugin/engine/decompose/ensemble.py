"""EMD, EEMD (Wu and Huang 2009) and CEEMDAN (Torres et al. 2011) over a batch of series."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..core.device import wants_cuda
from ..core.parallel import checkpoint, on_threads
from .sift import mean_modes

METHODS = ("emd", "eemd", "ceemdan")
Kernel = Callable[[np.ndarray, np.ndarray, int, int], np.ndarray]


@dataclass(frozen=True)
class Decomposition:
    method: str = "eemd"
    imfs: int = 9
    trials: int = 100
    sifts: int = 10
    noise: float = 0.2  # in standard deviations of the series
    seed: int = 0


def chosen_kernel() -> Kernel:
    if wants_cuda():
        from .cuda import gpu_works, mean_modes_on_gpu

        if gpu_works():
            return mean_modes_on_gpu
    return mean_modes


def decompose(signals: np.ndarray, settings: Decomposition, *, threads: int = 1) -> np.ndarray:
    """Split finite (series, day) signals into (series, imfs + 1, day), the residue last.

    The parts add up to the signal. Modes that a series does not have are zero. Every series
    meets the same noise, so its result depends on neither its place nor the threads.
    """
    signals, kernel = np.ascontiguousarray(signals, dtype=np.float64), chosen_kernel()
    parts = np.zeros((len(signals), settings.imfs + 1, signals.shape[1]))

    def fill(rows: slice) -> None:
        checkpoint()
        if signals.shape[1] > 2:
            split = _ceemdan if settings.method == "ceemdan" else _eemd
            parts[rows, :-1] = split(signals[rows], settings, kernel)
        parts[rows, -1] = signals[rows] - parts[rows, :-1].sum(axis=1)

    if threads == 1:
        fill(slice(None))
    else:
        size = max(1, len(signals) // (threads * 8))
        list(on_threads(fill, (slice(i, i + size) for i in range(0, len(signals), size)), threads))
    return parts


def _modes(signals: np.ndarray, noise: np.ndarray, imfs: int, sifts: int, kernel: Kernel) -> np.ndarray:
    """Sift in standard units, where float32 loses nothing to an offset such as 273 K."""
    centred = signals - signals[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1, keepdims=True)
    standard = (centred / np.where(spread > 0, spread, 1)).astype(np.float32)
    return kernel(standard, noise, imfs, sifts) * spread[:, None]


def _eemd(signals: np.ndarray, settings: Decomposition, kernel: Kernel) -> np.ndarray:
    return _modes(signals, _noise(settings, signals.shape[1]), settings.imfs, settings.sifts, kernel)


def _ceemdan(signals: np.ndarray, settings: Decomposition, kernel: Kernel) -> np.ndarray:
    rest, modes = signals, []
    for noise in _stage_noise(settings, signals.shape[1]):
        turns = (np.diff(np.sign(np.diff(rest)), axis=1) != 0).sum(axis=1, keepdims=True)
        modes.append(np.where(turns > 2, _modes(rest, noise, 1, settings.sifts, kernel)[:, 0], 0))
        rest = rest - modes[-1]
    return np.stack(modes, axis=1)


@lru_cache(maxsize=4)
def _noise(settings: Decomposition, days: int) -> np.ndarray:
    """White noise in ± pairs, which cancel in the mean."""
    if settings.method == "emd":
        return np.zeros((1, days), np.float32)
    # RandomState's stream is frozen, so a stored model meets the same noise under any numpy.
    half = np.random.RandomState(settings.seed).standard_normal(((settings.trials + 1) // 2, days))
    return (settings.noise * np.concatenate([half, -half])[: settings.trials]).astype(np.float32)


@lru_cache(maxsize=4)
def _stage_noise(settings: Decomposition, days: int) -> list[np.ndarray]:
    """White noise for the first mode, then that noise's own modes in turn."""
    white = _noise(settings, days)
    modes = mean_modes(white, np.zeros((1, days), np.float32), settings.imfs - 1, settings.sifts)
    return [white, *np.ascontiguousarray(modes.swapaxes(0, 1))]
