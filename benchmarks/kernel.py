"""the sifting kernel against PyEMD (10 sifts, 100 trials, 7 modes, 256 days)"""

from functools import partial

import numpy as np
from common import seconds, table
from soilcast.plugin.engine.decompose.cuda import gpu_works, mean_modes_on_gpu
from soilcast.plugin.engine.decompose.ensemble import Decomposition, decompose
from soilcast.plugin.engine.decompose.reference import decompose_with_pyemd


def main() -> None:
    signals = np.random.default_rng(0).standard_normal((1600, 256)).cumsum(axis=1)
    rows = []
    for method in ("eemd", "ceemdan"):
        settings = Decomposition(method, imfs=7)
        decompose(signals[:1], settings)  # compiles
        theirs = seconds(partial(decompose_with_pyemd, signals[:3], settings)) / 3
        one, two = (seconds(partial(decompose, signals, settings, threads=n)) / len(signals) for n in (1, 2))
        rows.append(
            [
                method.upper(),
                f"{theirs * 1e3:,.0f}",
                f"{one * 1e3:.2f}",
                f"{theirs / one:,.0f}×",
                f"{one / two:.2f}×",
            ]
        )
    table(
        [
            "method",
            "PyEMD, ms a series",
            "SoilCast, ms a series",
            "faster, one core each",
            "two threads over one",
        ],
        rows,
    )
    if gpu_works():
        from numba import cuda

        noise = np.zeros((100, 256), np.float32)
        rate = len(signals) / seconds(partial(mean_modes_on_gpu, signals.astype(np.float32), noise, 7, 10))
        print(f"\n{cuda.get_current_device().name}: {rate:,.0f} series a second")
    else:
        print("\nNo GPU here.")
