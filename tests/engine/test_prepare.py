"""After the installer's preparing, a user's first run compiles nothing."""

import subprocess
import sys

import pandas as pd
import shapely
from real_data import real

_SCRIPT = """
import sys, tempfile, warnings
from pathlib import Path
from numba.core.dispatcher import Dispatcher
from soilcast.plugin.engine import cli, prepare
from soilcast.plugin.engine.read.meteo import earlier, forecasters, series
import numpy as np

def kernels():
    ours = [module for name, module in list(sys.modules.items()) if name.startswith("soilcast.")]
    found = [each for module in ours for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {f"{each.__module__}.{each.__name__}{types}" for each in found for types in each.signatures}

warnings.simplefilter("ignore")
series.rehearsed_from, earlier.PAST_YEARS = lambda issue: np.datetime64("2025-11-01"), 2
forecasters.now = lambda: np.datetime64("2026-04-20T11")
with tempfile.TemporaryDirectory() as folder:
    prepare.kernels(Path(folder), lambda done, text: None)
    prepared = kernels()
    for number, command in enumerate(sys.argv[1:]):
        cli.execute([*command.split("|"), f"--out={folder}/run{number}"], lambda event: None)
print(len(prepared), *sorted(kernels() - prepared), sep="\\n")
"""


def test_real_and_fetched_data_need_no_other_kernel(morning, uscrn, csv, layer):
    stations = uscrn[uscrn.station_id.isin(uscrn.station_id.unique()[:3]) & (uscrn.date < "2017-04-01")]
    one = stations[stations.station_id == stations.station_id.iloc[0]]
    commands = (
        "today|--area=-93.5,42|--frost",
        f"today|--area={layer(north=shapely.box(-93.6, 42, -93.3, 42.2))}|--crop=maize",
        f"forecast|{real('grids/era5land-hawaii.nc')}",
        f"decide|{csv(stations)}|--threshold=10|--depth=30",
        f"forecast|{csv(pd.DataFrame({'date': one.date, 'soil': one.ts_5cm}))}",
    )
    said = subprocess.check_output([sys.executable, "-c", _SCRIPT, *commands], text=True)
    count, *others = said.splitlines()
    assert int(count) > 20
    assert not others, "\n".join(others)
