"""time and memory of whole commands. All but Hawaii are synthetic, for size only"""

import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from zipfile import ZipFile

import netCDF4
import numpy as np
import pandas as pd
from common import DATA, command, table
from soilcast.plugin.common.about import ROOT

RELEASE, AGAINST_RELEASE = "ffc19f3", "316 × 317 cells of 0.1°, 730 days"


def write_cube(path: Path, shape: tuple[int, int, int], degrees: float, land: float) -> None:
    (rows, columns, days), rng = shape, np.random.default_rng(0)
    latitude, longitude = (90 if rows > 700 else 70) - degrees * np.arange(rows), degrees * np.arange(columns)
    coasts = (
        np.sin(latitude[:, None] / 11)
        + np.sin(longitude / 19)
        + np.sin(latitude[:, None] / 7 + longitude / 13)
    )
    sea, weather = coasts > np.quantile(coasts, land), np.zeros((rows, columns), np.float32)
    with netCDF4.Dataset(path, "w") as file:
        file.source = "synthetic"  # so that its coasts count, and not the real ones
        for name, values in (
            ("valid_time", np.arange(days)),
            ("latitude", latitude),
            ("longitude", longitude),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", [name])[:] = values
        file["valid_time"].units = "days since 2023-01-01"
        soil = file.createVariable("stl1", "f4", list(file.dimensions), fill_value=np.nan)
        soil.units = "K"
        for day in range(days):
            weather = 0.8 * weather + rng.standard_normal(weather.shape, np.float32)
            soil[day] = np.where(sea, np.nan, 284 - 10 * np.cos(2 * np.pi * day / 365) + weather)


def write_stations(path: Path, stations: int, years: int = 50) -> None:
    rng, days = np.random.default_rng(0), pd.date_range("1970-01-01", periods=int(years * 365.25))
    dates, season = days.strftime("%Y-%m-%d"), -np.cos(2 * np.pi * days.day_of_year.to_numpy() / 365)
    for number in range(stations):
        air = 12 + 13 * season + rng.normal(0, 3, len(days))
        weather = {"tmean": air, "tmax": air + 5, "tmin": air - 5, "rh": rng.uniform(30, 95, len(days))}
        weather |= {
            "rs": 12 + 6 * season + rng.uniform(-4, 4, len(days)),
            "wind": rng.uniform(0, 6, len(days)),
        }
        rows = pd.DataFrame(
            {
                "station_id": f"{number:05d}",
                "date": dates,
                "lon": 100 + number % 20,
                "lat": 25 + number // 40,
                **weather,
            }
        )
        rows.round(1).to_csv(path, mode="a", header=not number, index=False)


def by_release(cube: Path, small: Path, folder: Path) -> tuple[float, float]:
    """The release's default forecast, with today's libraries. It compiles on the `small` cube first."""
    archive = folder / "release.zip"
    subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=ROOT, check=True)
    with ZipFile(archive) as files:
        files.extractall(folder / "release")
    program = sys.executable, "-I", folder / "release/plugin/runtime/launch.py"
    command("forecast", small, "--out", folder / "compiled", program=program)
    return command("forecast", cube, "--out", folder / "released", program=program)


def main() -> None:
    hawaii, cubes = (
        DATA / "grids/era5land-hawaii.nc",
        {
            "100 × 100 cells of 0.1°, 730 days": ((100, 100, 730), 0.1, 1),
            "100 × 100 cells of 1°, 730 days": ((100, 100, 730), 1.0, 1),
            AGAINST_RELEASE: ((316, 317, 730), 0.1, 1),
            "721 × 1440 cells of 0.25°, 34% land, 200 days": ((721, 1440, 200), 0.25, 0.34),
        },
    )
    # Inputs are made in another process: a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as maker:
        folder, found = Path(name), {}
        out, cube = ("--out", folder / "out"), folder / "cube.nc"
        command("forecast", hawaii, *out)  # compiles
        found["forecast, Hawaii"] = command("forecast", hawaii, *out)
        found["backtest, Hawaii, from 2018-04-01"] = command(
            "backtest", hawaii, "--start", "2018-04-01", *out
        )
        for title, size in cubes.items():
            maker.submit(write_cube, cube, *size).result()
            found[f"forecast, {title}"] = command("forecast", cube, *out)
            if title == AGAINST_RELEASE:
                maker.submit(write_cube, folder / "small.nc", (12, 12, 730), 0.1, 1).result()
                found[f"the same by {RELEASE}"] = by_release(cube, folder / "small.nc", folder)
        for count in (172, 689, 1378):
            stations = folder / f"{count}.csv"
            maker.submit(write_stations, stations, count).result()
            found[f"estimate, {count:,} stations × 50 years"] = command(
                "estimate", stations, "--depth", 0, *out
            )
    table(
        ["command", "seconds", "peak GB"],
        [[title, f"{took:.1f}", f"{memory:.2f}"] for title, (took, memory) in found.items()],
    )
    ratio = found[f"forecast, {AGAINST_RELEASE}"][0] / found[f"the same by {RELEASE}"][0]
    print(f"\n{AGAINST_RELEASE} take {ratio:.2f} of {RELEASE}'s time.")
