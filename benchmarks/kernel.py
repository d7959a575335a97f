"""the sifting kernel against PyEMD (10 sifts, 100 trials, 7 modes, 256 days of synthetic random walks)"""

import json
import os
import platform
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from common import command, seconds, table
from soilcast.plugin.engine.decompose.cuda import gpu_works, mean_modes_on_gpu
from soilcast.plugin.engine.decompose.ensemble import Decomposition, decompose
from soilcast.plugin.engine.decompose.lanes import LANES

SETTINGS = {method: Decomposition(method, imfs=7) for method in ("eemd", "ceemdan")}
DAYS, COLUMNS = 256, 128
COMMAND_SECONDS = 48  # of sifting, shared among the instruction sets: long enough that start-up is small
X86 = {  # by lanes: the name, and what holds numba to it
    16: ("AVX-512", "x86-64-v4", "+avx512f"),
    8: ("AVX2", "x86-64-v3", "+avx2"),
    4: ("SSE4.2, 128-bit", "x86-64-v2", "+sse4.2"),
}


def walks(count: int) -> np.ndarray:
    return 285 + 0.3 * np.random.default_rng(0).standard_normal((count, DAYS)).cumsum(axis=1)


def instruction_sets() -> dict[str, dict[str, str]]:
    """Each with its environment. The processor's own comes first, compiled as users get it."""
    if platform.machine().lower() in {"arm64", "aarch64"}:
        return {"NEON, 128-bit": {}}
    return {
        name: {} if lanes == LANES else {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
        for lanes, (name, cpu, features) in X86.items()
        if lanes <= LANES
    }


def whole_command(folder: Path, rows: int) -> float:
    """Seconds a series on one thread, from the start of the process to its end."""
    axes = {
        "time": pd.date_range("2023-01-01", periods=DAYS),
        "latitude": 60 - 0.1 * np.arange(rows),
        "longitude": 0.1 * np.arange(COLUMNS),
    }
    values = walks(rows * COLUMNS).T.reshape(DAYS, rows, COLUMNS).astype(np.float32)
    soil = xr.DataArray(values, axes, attrs={"units": "K"})
    xr.Dataset({"stl1": soil}, attrs={"source": "synthetic"}).to_netcdf(folder / "cube.nc")
    took, _ = command("decompose", folder / "cube.nc", "--imfs", 7, "--threads", 1, "--out", folder / "out")
    with xr.open_dataset(folder / "out/components.nc") as result:
        return took / int(result.components[0, 0].count())


def measure(folder: Path, command_seconds: float) -> dict[str, float]:
    """Seconds a series, in this process's instruction set."""
    whole_command(folder, 2)  # compiles
    signals, found = walks(800), {}
    for method, settings in SETTINGS.items():
        decompose(signals[:1], settings)
        found[method] = seconds(partial(decompose, signals, settings)) / len(signals)
    found["two threads"] = seconds(partial(decompose, signals, SETTINGS["eemd"], threads=2)) / len(signals)
    found["command"] = whole_command(folder, max(2, round(command_seconds / found["eemd"] / COLUMNS)))
    return found


def in_a_child(variables: dict[str, str], command_seconds: float) -> dict[str, float]:
    """numba chooses its instruction set once, on import."""
    with tempfile.TemporaryDirectory() as folder:
        cache = {"NUMBA_CACHE_DIR": folder} if variables else {}
        arguments = [sys.executable, __file__, folder, str(command_seconds)]
        return json.loads(subprocess.check_output(arguments, env=os.environ | variables | cache))


def main() -> None:
    from soilcast.plugin.engine.decompose.reference import decompose_with_pyemd

    theirs = {
        method: seconds(partial(decompose_with_pyemd, walks(2), settings)) / 2
        for method, settings in SETTINGS.items()
    }
    print(f"\nPyEMD, ms a series: EEMD {theirs['eemd'] * 1e3:,.0f}, CEEMDAN {theirs['ceemdan'] * 1e3:,.0f}")
    rows, sets = [], instruction_sets()
    for name, variables in sets.items():
        ours = in_a_child(variables, COMMAND_SECONDS / len(sets))
        rows.append(
            [
                name,
                f"{ours['eemd'] * 1e3:.2f}",
                f"{theirs['eemd'] / ours['eemd']:,.0f}×",
                f"{theirs['eemd'] / ours['command']:,.0f}×",
                f"{ours['eemd'] / ours['command']:.0%}",
                f"{theirs['ceemdan'] / ours['ceemdan']:,.0f}×",
                f"{ours['eemd'] / ours['two threads']:.2f}×",
            ]
        )
    table(
        [
            "instruction set",
            "EEMD, ms a series",
            "faster, one core each",
            "the whole `decompose` command",
            "its share of the kernel's rate",
            "CEEMDAN, faster",
            "two threads over one",
        ],
        rows,
    )
    if gpu_works():
        from numba import cuda

        signals, noise = walks(1600).astype(np.float32), np.zeros((100, DAYS), np.float32)
        rate = len(signals) / seconds(partial(mean_modes_on_gpu, signals, noise, 7, 10))
        print(f"\n{cuda.get_current_device().name}: {rate:,.0f} series a second")
    else:
        print("\nNo GPU here.")


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), float(sys.argv[2]))))
