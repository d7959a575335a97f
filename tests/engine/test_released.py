"""SoilCast 0.1.0's numbers, files, models and flags still hold. See tests/released/README.md."""

import json
import shutil

import numpy as np
import pytest
import rasterio
from real_data import ROOT
from released import HERE
from released.cases import CASES, MODELS, STORED_FORECASTERS
from released.inputs import write_inputs
from released.record import golden, summary_of
from released.summary import differences
from soilcast.plugin.engine.cli import execute

# What a command says once it has taken its flags: a file is absent, or two good values do not go together.
PAST_THE_FLAGS = (
    r"absent\.\w+ (does not|must be a folder)"
    r"|do not fit in a forecast|takes a grid|No soil is sown at|Weather tells too little"
)
FLAGS = json.loads((HERE / "flags.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("synthetic")
    write_inputs(path)
    return path


@pytest.fixture
def inputs(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", CASES)
def test_results_are_as_recorded(name, tmp_path):
    pinned, found = json.loads(golden(name).read_text("utf-8")), summary_of(name, tmp_path / "out")
    if changes := list(differences(pinned, found, name)):
        pytest.fail("\n".join([f"soilcast {CASES[name]}", *changes]), pytrace=False)


def test_every_model_and_every_golden_has_a_case():
    named = {command.split()[-1] for command in MODELS.values()}
    assert {path.stem for path in ROOT.glob("models/*.onnx")} <= named
    assert {f"models/{path.name}" for path in HERE.glob("models/*")} <= named
    assert {path.stem for path in HERE.glob("goldens/*")} == CASES.keys()


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", STORED_FORECASTERS)
def test_fine_tuning_goes_on_from_a_stored_models_weights(run, name):
    def forecast(model):
        with rasterio.open(run("forecast", "month.nc", "--model", model) / "forecast.tif") as raster:
            return raster.read()

    stored = f"models/{name}.onnx"
    tuned = run("train", "short.nc", "--from", stored, "--epochs", 1, "--name", "tuned") / "tuned.onnx"
    before = forecast(stored)
    moved, learned = (np.nanmean(abs(forecast(model) - before)) for model in (tuned, "persistence"))
    assert moved < 0.2 * learned  # a network that began anew would still be near persistence


@pytest.mark.usefixtures("inputs")
def test_a_released_results_folder_is_known_as_an_earlier_run(tmp_path):
    out = shutil.copytree(HERE / "project/results/grid", tmp_path / "out")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    execute(["forecast", "month.nc", "--out", str(out)], lambda event: None)
    (earlier,) = out.glob("earlier-*")
    assert "actual_error.tif" in before  # only run.json says that this belongs to the old run
    assert {path.name: path.read_bytes() for path in earlier.iterdir()} == before


@pytest.mark.parametrize("forecast", ["grid/forecast.tif", "stations/forecast.gpkg"])
def test_a_released_forecast_is_still_an_input_of_frost(run, tmp_path, forecast):
    results = shutil.copytree(HERE / "project/results", tmp_path / "results")
    assert json.loads((run("frost", results / forecast) / "run.json").read_text("utf-8"))["layers"]


def spellings(flag, takes=None, repeats=False, required=False):
    if takes is None:
        return [[flag]]
    once = [[flag, *value] if isinstance(value, list) else [f"{flag}={value}"] for value in takes]
    return [*once, *([once[0] * 2] if repeats else [])]


@pytest.mark.parametrize("command", [name for name in FLAGS if name != "sample"])
def test_each_flag_takes_what_it_did(run, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CDSAPI_RC", "no-cdsapirc")  # with no token, no download can start
    monkeypatch.delenv("CDSAPI_KEY", raising=False)
    flags = FLAGS[command]
    needed = [
        word for flag, facts in flags.items() if facts.get("required") for word in spellings(flag, **facts)[0]
    ]
    for flag, facts in flags.items():
        for words in spellings(flag, **facts):
            with pytest.raises(Exception, match=PAST_THE_FLAGS):
                run(command, *([] if command == "download" else ["absent.csv"]), *needed, *words)
