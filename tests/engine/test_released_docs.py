"""Each command that the README and docs of SoilCast 0.1.0 show still runs, on tiny synthetic files."""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pyogrio
import pytest
import xarray as xr
from loopback_store import TOKEN, LoopbackStore
from released import HERE
from released.inputs import write_inputs
from soilcast.plugin.engine.cli import execute

# Lines that build on each other stay together. Each ends with a file that it must leave.
AS_WRITTEN = {
    "forecast": ["soilcast forecast era5.nc --out run", "run/forecast.tif"],
    "backtest": [
        "soilcast backtest era5.nc --model soilcast --model eemd-conv3d --out test",
        "test/hindcast.nc",
    ],
    "fine-tune": [
        'soilcast train era5.nc --from soilcast --name "My farm" --out mine',
        "soilcast forecast era5.nc --model mine/my-farm.onnx --out run",
        "run/forecast.tif",
    ],
    "train": [
        "soilcast train era5.nc --architecture conv3d --days 10 --imfs 9 --window 2048 --out paper",
        "paper/eemd-conv3d.onnx",
    ],
    "decide": [
        "soilcast decide era5.nc --crop maize --confidence 80 --fields fields.gpkg --out run",
        "run/fields.csv",
    ],
    "estimate": ["soilcast estimate weather.csv --depth 10 --out run", "run/estimate.gpkg"],
    "train-estimator": [
        "soilcast train-estimator stations.csv --method m5p --inputs 1 --per-station --out mine",
        "mine/m5p-inputs-1-5-cm.onnx",
    ],
    "compare": [
        "soilcast compare stations.csv --split station --zone-field koppen --covariates elevation,rh "
        "--out comparison",
        "comparison/report.html",
    ],
    "carbon": ["soilcast carbon plots.csv --variable soc --group plot --out run", "run/forecast.gpkg"],
    "carbon-model": [
        "soilcast carbon incubation.csv --order sample --model comparison/NAME.onnx --out run",
        "run/forecast.csv",
    ],
    "batch": ["soilcast batch stacks/ --backtest --out results", "results/summary.csv"],
    "download": ["soilcast download --area=-94,41,-93,42 --level 1 --out data", "data/era5.nc"],
}
# The prose leaves out `--out`, and but for `probes` the input too.
COMPLETED = {
    "probes": ["soilcast probes era5.nc --probes probes.csv --out run", "run/run.json"],
    "chart": ["soilcast chart era5.nc --lon -29 --lat 45.5 --out run", "run/chart.csv"],
    "frost": ["soilcast frost era5.nc --out run", "run/frozen_days.tif"],
    "decompose": ["soilcast decompose era5.nc --out run", "run/components.nc"],
    "inspect": ["soilcast inspect era5.nc --out run", "run/run.json"],
}
COMMANDS = json.loads((HERE / "flags.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """Files with the docs' names, as small as the commands allow."""
    inputs, folder = tmp_path_factory.mktemp("synthetic"), tmp_path_factory.mktemp("named")
    write_inputs(inputs)
    for name in ("weather.csv", "plots.csv", "incubation.csv", "probes.csv"):
        shutil.copy(inputs / name, folder)
    cube = xr.load_dataset(inputs / "short.nc").isel(latitude=slice(0, 2), longitude=slice(2, 4))
    cube.to_netcdf(folder / "era5.nc")
    (folder / "comparison").mkdir()
    shutil.copy(HERE / "models/hybrid.onnx", folder / "comparison/NAME.onnx")
    (folder / "stacks").mkdir()
    cube.to_netcdf(folder / "stacks/farm.nc")
    pyogrio.write_dataframe(pyogrio.read_dataframe(inputs / "zones.geojson"), folder / "fields.gpkg")
    pd.read_csv(inputs / "recent.csv", dtype=str).query("station_id < '1'").to_csv(
        folder / "stations.csv", index=False
    )
    return folder


@pytest.fixture
def store(monkeypatch, tmp_path):
    server = LoopbackStore()
    server.last_day = "2022-01-05"  # the shortest default period
    server.jobs += [{}] * 3  # it keeps only its first three requests waiting
    monkeypatch.setenv("CDSAPI_URL", server.url)
    monkeypatch.setenv("CDSAPI_KEY", TOKEN)
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "no-cdsapirc"))
    monkeypatch.setenv("SOILCAST_CACHE", str(tmp_path / "cache"))
    yield
    server.shutdown()
    server.server_close()


@pytest.mark.usefixtures("store")
@pytest.mark.parametrize("name", AS_WRITTEN | COMPLETED)
def test_a_documented_command_runs(named, tmp_path, monkeypatch, name):
    monkeypatch.chdir(shutil.copytree(named, tmp_path / "work"))
    *lines, result = (AS_WRITTEN | COMPLETED)[name]
    for line in lines:
        execute(shlex.split(line)[1:], lambda event: None)
    assert Path(result).is_file()


def test_the_documented_carbon_comparison_starts_training(named, tmp_path, monkeypatch):
    """Its ten networks take minutes even on the shortest series that they accept, so it is stopped there."""

    def stop_once_training(event):
        if event.get("text", "").startswith("Training"):
            raise KeyboardInterrupt

    monkeypatch.chdir(shutil.copytree(named, tmp_path / "work"))
    line = "soilcast carbon-compare incubation.csv --order sample --out comparison"
    with pytest.raises(KeyboardInterrupt):
        execute(shlex.split(line)[1:], stop_once_training)


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_lists_the_commands_and_their_flags(capsys, command):
    with pytest.raises(SystemExit) as stopped:
        execute([*command.split(), "--help"], lambda event: None)
    assert not stopped.value.code
    assert set(COMMANDS.get(command, COMMANDS)) <= set(capsys.readouterr().out.replace(",", " ").split())
