"""soil temperature from weather: the paper's 18 estimators beside ours"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, THREADS, command, table
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.read.stations.days import StationDays
from soilcast.plugin.engine.read.stations.weather import StationWeather
from soilcast.plugin.engine.read.tables.columns import Corrections
from soilcast.plugin.engine.read.tables.stations import StationTables
from soilcast.plugin.engine.train.comparison import compare
from soilcast.plugin.jobs.weather import Compare

TESTS = {
    "KMA 0 cm, per station": ("kma", "ts_0cm", "time", 5 * 365),
    "USCRN 5 cm, per station": ("uscrn", "ts_5cm", "time", 0),
    "USCRN 5 cm, unseen stations": ("uscrn", "ts_5cm", "station", 0),
}


def stations(name: str) -> tuple[StationDays, StationWeather]:
    days = StationDays(StationTables([str(DATA / "stations" / name)], [], Corrections(), Log()), Log())
    return days, StationWeather(days, Path(), Log())


def main() -> None:
    columns = {}
    for title, (name, variable, split, least) in TESTS.items():
        days, weather = stations(name)
        soil = days.daily("soil", variable)
        soil[:, np.isfinite(soil).sum(axis=0) < least] = np.nan
        job = Compare(inputs=name, split=split, threads=THREADS)
        scores = compare(weather.places, weather.completed(), soil, job, Log()).by_station()
        columns[f"{title} ({scores.station_id.nunique()})"] = scores.groupby("model", sort=False).rmse.mean()
    table(["mean station RMSE, °C", *columns], pd.DataFrame(columns).map("{:.2f}".format).itertuples())

    with tempfile.TemporaryDirectory() as folder:
        differences = []
        for method in ("m5p", "forest", "xgboost"):
            for more in (("--inputs", "1"), ("--inputs", "memory", "--per-station")):
                command(
                    "train-estimator",
                    DATA / "stations/kma",
                    "--variable",
                    "ts_0cm",
                    "--method",
                    method,
                    *more,
                    "--threads",
                    THREADS,
                    "--out",
                    folder,
                )
                differences.append(read_run(Path(folder))["onnx_difference"])
        print(f"\nLargest difference between a model and its ONNX export: {max(differences):.5f} °C")
