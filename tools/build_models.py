"""Rebuilds the bundled models with `soilcast train`. Give names or patterns to rebuild only those."""

import os
import shutil
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from soilcast.plugin.common.about import MODELS, ROOT
from soilcast.plugin.common.catalogue import DEFAULT_ESTIMATOR
from soilcast.plugin.engine.cli import execute
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.train import estimator_bundle

DATA = Path(os.environ.get("SOILCAST_DATA", ROOT.parent / "shared" / "data"))
LAST_DAY = "2017-05-10"  # the US grid's test period starts the day after
US_CREDIT = (
    "A 1° grid of the United States at 5 cm, interpolated from USCRN (NOAA) and SCAN (USDA) stations. "
    "It is not ERA5, and is smoother: no long mid-latitude ERA5 soil grid was at hand."
)


DEFAULT_CREDIT = (
    "A 1° grid of the United States, interpolated from stations (not ERA5: no long mid-latitude ERA5 "
    "soil grid was at "
    "hand); ERA5 and ERA5-Land point series (Copernicus C3S, Open-Meteo); USCRN (NOAA), SCAN (USDA), KMA and "
    "Met Éireann stations; archived forecasts of the US National Weather Service, and synthetic ones."
)
# Folder, variable, and its share of the examples against the US grid's.
DEFAULT_DATA = (
    *(("uscrn", f"ts_{cm}cm", share) for cm, share in ((5, 1.0), (10, 0.15), (20, 0.2), (50, 0.15))),
    *(("scan", "ts_5cm", 0.5), ("kma", "ts_0cm", 0.2), ("met-eireann", "ts_10cm", 0.1)),
    *(("era5-cold-points", "stl1", 0.3), ("era5-cold-points", "stl2", 0.1), ("era5-cold-points", "skt", 0.1)),
    *(("era5land-slovakia", "stl1", 0.4), ("era5land-slovakia", "stl2", 0.1)),
    ("open-meteo-bogor", "stl1", 0.05),
)
DEFAULT_DESIGN = ["--imfs", "4", "--window", "96", "--trials", "16"]


def _stations(*names: str) -> list[str]:
    return [str(DATA / "stations" / name) for name in names]


def _estimators() -> dict[str, list[str]]:
    sets = {"mean": "mean temperature", "extremes": "daily extremes", "humidity": "extremes and humidity"}
    kma = [*_stations("kma"), "--column", "wind.unit=m/s at 10 m", "--credit", "KMA stations in South Korea"]
    sources = {0: kma, 5: [*_stations("uscrn", "scan"), "--credit", "USCRN (NOAA) and SCAN (USDA) stations"]}
    sources |= {depth: [*_stations("uscrn"), "--credit", "USCRN (NOAA) stations"] for depth in (10, 20, 50)}
    return {
        f"{depth}-cm-from-{text.replace(' ', '-')}": [
            *("train-estimator", *source, "--variable", f"ts_{depth}cm"),
            *("--inputs", f"memory-{name}", "--name", f"{depth} cm from {text}"),
        ]
        for depth, source in sources.items()
        for name, text in (sets | ({"wind": "all weather"} if depth == 0 else {})).items()
    }


def recipes() -> dict[str, list[str]]:
    grid = ["train", str(DATA / "grids/us-1deg.nc"), "--until", LAST_DAY]
    also = [
        word
        for name, variable, share in DEFAULT_DATA
        for word in ("--also", *_stations(name), variable, str(share))
    ]
    runs = [word for path in sorted(DATA.glob("forecasts/nws-*")) for word in ("--guidance", str(path))]
    default = [*grid, *also, *runs, *DEFAULT_DESIGN, "--name", "SoilCast", "--credit", DEFAULT_CREDIT]
    paper = {
        prefix + architecture: [*grid, "--credit", US_CREDIT, "--architecture", architecture, flag]
        for architecture in ("conv3d", "conv2d", "convlstm")
        for prefix, flag in (("eemd-", "--eemd"), ("", "--no-eemd"))
    }
    credit = (
        "Daily soil respiration, not soil organic carbon, at COSORE sites "
        "(Bond-Lamberty et al. 2020, CC BY 4.0)"
    )
    respiration = [
        "carbon-compare",
        str(DATA / "carbon/cosore"),
        "--train",
        "hybrid-1",
        "--name",
        "Soil respiration",
        "--credit",
        credit,
    ]
    return {"soilcast": default, "soil-respiration": respiration, **paper, **_estimators()}


def main(names: list[str]) -> None:
    threads = ["--threads", os.environ["THREADS"]] if "THREADS" in os.environ else []
    for name in [name for name in recipes() if not names or any(fnmatch(name, pattern) for pattern in names)]:
        with tempfile.TemporaryDirectory() as folder:
            execute([*recipes()[name], *threads, "--out", folder])
            shutil.copyfile(next(Path(folder).glob("*.onnx")), MODELS / f"{name}.onnx")
    if not names or any(fnmatch(DEFAULT_ESTIMATOR, pattern) for pattern in names):
        course = estimator_bundle.Course.read(DATA / "stations", Log())
        estimator_bundle.build(course, MODELS / f"{DEFAULT_ESTIMATOR}.onnx")


if __name__ == "__main__":
    main(sys.argv[1:])
