"""What the installer runs in a new environment, so that no user's run waits for it or stumbles on it."""

import json
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ..common.manifest import CUDA_VARIABLE, read_run
from .cli import execute
from .read.meteo.bucket.unpack import unpack_block
from .read.sample import LAST_DAY, synthetic_cube
from .write.netcdf import write_netcdf

# Between them, these reach each kernel that runs without the training extra.
_JOBS = (
    ("forecasts", "forecast grid.nc"),
    ("sowing dates", "decide grid.nc --threshold 12 --guidance runs.nc"),
    ("stations", "decide soil.csv --crop maize --guidance runs.csv"),
    ("frost", "frost soil.csv"),
    ("weather alone", "forecast weather.csv few.csv"),
    ("estimates", "estimate weather.csv --depth 10"),
    ("backtests", f"backtest soil.csv --variable soil_5cm --start {LAST_DAY - 20}"),
    ("charts", "chart grid.nc --lon -29.5 --lat 48.5 --threshold 12"),
)
_TOLERANCE = 0.05  # °C between a card's forecast and the processor's


def _write_inputs(folder: Path) -> None:
    """All synthetic."""
    cube = synthetic_cube(10, 12, 420)
    write_netcdf(folder / "grid.nc", cube)
    coming = cube.t2m[-7:].assign_coords(valid_time=cube.valid_time[-7:] + np.timedelta64(7, "D"))
    write_netcdf(folder / "runs.nc", coming.to_dataset())
    rows = (cube.isel(latitude=[4, 5], longitude=[5, 6]) - 273.15).to_dataframe().reset_index()
    air, soil = rows.t2m, rows.stl1
    where = pd.DataFrame({"date": rows.valid_time, "lon": rows.longitude, "lat": rows.latitude})
    where["station_id"] = where.groupby(["lon", "lat"]).ngroup()
    weather = where.assign(tmean=air, tmax=air + 4, tmin=air - 4, rs=air.abs() + 2, precip=air.abs() % 3)
    tables = {
        "weather": weather,
        "soil": weather.assign(soil_5cm=soil, soil_20cm=soil * 0.8 + 2),
        "few": where.assign(soil_5cm=soil)[::41],
        "runs": weather.tail(28).assign(date=where.date + pd.Timedelta(days=7), issue_date=LAST_DAY),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, float_format="%.2f")


def _run(command: str, folder: Path, out: str = "out") -> Path:
    words = [str(folder / word) if word.endswith((".nc", ".csv")) else word for word in command.split()]
    execute([*words, f"--out={folder / out}"], lambda event: None)
    return folder / out


def kernels(folder: Path, report: Callable[[float, str], None]) -> None:
    """numba keeps what it compiles, Python its bytecode, and matplotlib its list of fonts."""
    _write_inputs(folder)
    for number, (title, command) in enumerate(_JOBS):
        report(number / len(_JOBS), f"Compiling the engine for this computer: {title}")
        _run(command, folder, str(number))
    unpack_block(bytes(1), 1, 1)  # of the Open-Meteo bucket


def training(folder: Path, report: Callable[[float, str], None]) -> None:
    report(0, "Checking the training extra")
    from .train.loop import tensor

    tensor(np.ones(2)).sum()


def gpu(folder: Path, report: Callable[[float, str], None]) -> None:
    import rasterio

    report(0, "Trying a forecast on the graphics card")
    _write_inputs(folder)
    on_card = _run(_JOBS[0][1], folder, "card")
    if "CUDA" not in read_run(on_card)["device"]:
        sys.exit("CUDA did not start.")
    del os.environ[CUDA_VARIABLE]
    on_processor = _run(_JOBS[0][1], folder, "processor")
    with (
        rasterio.open(on_card / "forecast.tif") as found,
        rasterio.open(on_processor / "forecast.tif") as due,
    ):
        if not np.allclose(found.read(), due.read(), rtol=0, atol=_TOLERANCE, equal_nan=True):
            sys.exit("Its forecast differs from the processor's.")


def main() -> int:
    def report(done: float, text: str) -> None:
        print(json.dumps({"progress": done, "text": text}), flush=True)

    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory(prefix="soilcast-", ignore_cleanup_errors=True) as folder:
        {"kernels": kernels, "training": training, "gpu": gpu}[sys.argv[2]](Path(folder), report)
    return 0
