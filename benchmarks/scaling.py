"""whole commands at a usual size and at ten times that, on synthetic inputs"""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import command, table

DEPTHS = {"stl1": 5, "stl2": 20, "stl3": 50, "stl4": 100}  # ERA5's layers, and the stations' depths in cm
LAST_DAY = np.datetime64("2025-03-20")  # soil is about to thaw


class Size(NamedTuple):
    places: int
    days: int


# By command: its options, the depths that it is given, and its usual numbers of cells and of stations.
JOBS = {
    "forecast": ((), 1, 2500, 200),
    "backtest": ((), 1, 100, 30),
    "decide": (("--threshold", 8), 1, 1000, 100),
    "frost": ((), 4, 400, 50),
}
USUAL_DAYS = 730


def temperatures(size: Size, depths: int) -> Iterator[np.ndarray]:
    """The air's and then each depth's, over (day, place)."""
    rng, days = np.random.default_rng(0), LAST_DAY - np.arange(size.days)[::-1]
    air = rng.standard_normal((size.days, size.places), np.float32) + rng.normal(0, 2, (size.days, 1))
    for day in range(1, size.days):
        air[day] += 0.7 * air[day - 1]
    air += 6 - 14 * np.cos(2 * np.pi * (days.astype(int)[:, None] - 15) / 365.25)
    yield air
    for depth in list(DEPTHS.values())[:depths]:
        soil = air.copy()
        for day in range(1, size.days):
            soil[day] += (soil[day - 1] - soil[day]) * depth / (depth + 5)
        yield soil


def write_grid(path: Path, size: Size, depths: int) -> None:
    import xarray as xr

    rows = max(n for n in range(1, int(size.places**0.5) + 1) if size.places % n == 0)
    axes = {
        "time": LAST_DAY - np.arange(size.days)[::-1],
        "latitude": 55 - 0.1 * np.arange(rows),
        "longitude": 30 + 0.1 * np.arange(size.places // rows),
    }
    variables = {
        name: (list(axes), (values + 273.15).astype("f4").reshape(size.days, rows, -1), {"units": "K"})
        for name, values in zip(["t2m", *DEPTHS], temperatures(size, depths), strict=False)
    }
    xr.Dataset(variables, axes, {"source": "synthetic"}).to_netcdf(path)


def write_network(path: Path, size: Size, depths: int) -> None:
    import pandas as pd

    day, station = np.indices((size.days, size.places)).reshape(2, -1)
    lon, lat = np.random.default_rng(1).uniform(0, 0.3 * size.places**0.5, (2, size.places)).round(3)
    columns = {"station_id": station, "date": LAST_DAY - size.days + 1 + day}
    columns |= {"lon": 30 + lon[station], "lat": 55 - lat[station]}
    names = ["tmean", *(f"soil_{depth}cm" for depth in DEPTHS.values())]
    columns |= {n: v.ravel().round(1) for n, v in zip(names, temperatures(size, depths), strict=False)}
    pd.DataFrame(columns).to_csv(path, index=False, float_format="%g")


def main() -> None:
    rows = []
    # Inputs are made in another process: a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as maker:

        def measured(job: str, kind: str, size: Size) -> tuple[float, float]:
            write, file = (write_grid, "grid.nc") if kind == "cells" else (write_network, "stations.csv")
            maker.submit(write, Path(name, file), size, JOBS[job][1]).result()
            with tempfile.TemporaryDirectory(dir=name) as out:
                return command(job, Path(name, file), *JOBS[job][0], "--out", out)

        for job, (_, _, *counts) in JOBS.items():
            for kind, count in zip(("cells", "stations"), counts, strict=True):
                measured(job, kind, Size(9, 400))  # compiles
                usual = measured(job, kind, Size(count, USUAL_DAYS))
                for more, size in (
                    (kind, Size(10 * count, USUAL_DAYS)),
                    ("days", Size(count, 10 * USUAL_DAYS)),
                ):
                    large = measured(job, kind, size)
                    figures = [
                        f"{a:.{digits}f} | {b:.{digits}f} | {b / a:.1f}"
                        for a, b, digits in zip(usual, large, (1, 2), strict=True)
                    ]
                    rows.append([job, f"{count:,} {kind} × {USUAL_DAYS} days", more, *figures])
    header = ["command", "usual size", "ten times the", "seconds", "at 10 ×", "ratio", "peak GB", "at 10 ×"]
    table([*header, "ratio"], rows)
