"""a forecast from today through the mock bucket, at 150 ms a request"""

import tempfile
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
from common import command, table
from soilcast.tools.mocking import open_meteo

_DELAY, _FIELD = 0.15, (-93.512, 42.011, -93.502, 42.018)


def _county(path: Path) -> Path:
    """Fifty synthetic fields of 25 ha, within 40 × 40 km."""
    lon, lat = np.random.default_rng(0).uniform((-93.75, 41.85), (-93.25, 42.2), (50, 2)).T
    geopandas.GeoSeries.from_xy(lon, lat, crs=4326).to_crs(32615).buffer(250, cap_style="square").to_file(
        path
    )
    return path


def times(folder: Path) -> None:
    field, rows = ",".join(map(str, _FIELD)), []
    jobs: dict[str, tuple[Any, ...]] = {
        "one field": (f"--area={field}",),
        "… at 100 cm, with a crop": (f"--area={field}", "--depth=100", "--crop=maize"),
        "… with a track record": (f"--area={field}", "--record"),
        "50 fields in a county, with a crop": (f"--area={_county(folder / 'county.gpkg')}", "--crop=maize"),
        "1° × 1°": ("--area=-94,41.5,-93,42.5",),
    }
    for number, (title, options) in enumerate(jobs.items()):
        with open_meteo(days_back=2) as tell:  # on the same cores; two days back leaves a next day
            # Compiles the kernels, and lets the mock write its files, which a real bucket has ready.
            command("today", *options, "--cache", folder / f"first{number}", "--out", folder / "out")
            tell(f"set delay {_DELAY}")
            row = [title]
            for _ in ("empty cache", "next day"):
                tell("clear")
                took, peak = command(
                    "today", *options, "--cache", folder / str(number), "--out", folder / "out"
                )
                sent = tell("advance")
                row += [f"{took:.1f}", f"{sent['requests']:,}", f"{sent['bytes'] / 1e6:.1f}"]
        rows.append([*row, f"{peak:.2f}"])
    table(["area", "empty cache, s", "requests", "MB", "next day, s", "requests", "MB", "peak GB"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        times(Path(name))
