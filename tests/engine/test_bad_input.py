import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from results import assert_same_forecast, bands
from soilcast.plugin.common.about import MODELS
from soilcast.plugin.common.card import read_card
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.cli import execute

COMMAND = Path(sys.executable).with_name("soilcast")


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda cube: cube.drop_vars("valid_time"), [], "no dates"),
        (lambda cube: cube.isel(valid_time=0, drop=True), [], "no dates"),
        (lambda cube: cube.resample(valid_time="MS").mean(), [], "monthly"),
        (lambda cube: cube.isel(valid_time=slice(0, 29)), [], "too short: 29 "),
        (lambda cube: cube.isel(valid_time=slice(0, 90)), ["--model", "climatology"], "twelve months"),
        (lambda cube: cube.where(cube.stl1 < 0), [], "Every cell .* is empty"),
        (lambda cube: cube[["t2m"]].rename(t2m="d2m"), [], "no soil temperature, only d2m"),
        (lambda cube: cube.isel(longitude=[0, 1, 5]), [], "unevenly spaced"),
        (lambda cube: cube, ["--variable", "swvl1"], "no variable swvl1"),
        (lambda cube: cube, ["--issue-date", "2031-01-01"], "no complete data for 2031-01-01"),
        (lambda cube: cube, ["--issue-date", "1/2/2024"], "not a date"),
        (lambda cube: cube, ["--leads", "22"], "from 1 to 21"),
        (lambda cube: cube, ["--area", "10,10,11,11"], "outside the input"),
        (lambda cube: cube, ["--area=-30.01,48.99,-29.99,49.01"], "area with land"),
        (lambda cube: cube, ["--model", "nonesuch"], "no model nonesuch"),
    ],
)
def test_the_message_names_the_cause_and_nothing_is_left(run, save, cube, tmp_path, spoil, options, message):
    with pytest.raises(InputError, match=message):
        run("forecast", save(spoil(cube)), *options)
    assert not (tmp_path / "out0").exists()


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_64BIT", "NETCDF3_64BIT_DATA"])
@pytest.mark.parametrize("share", [0.001, 0.5, 0.97])
def test_a_cut_off_file(run, save, cube, form, share):
    path = save(cube, format=form, engine="netcdf4")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match="cut off"):
        run("forecast", path)


def test_broken_foreign_and_newer_models(run, save, cube, tmp_path):
    import onnx

    good = MODELS / "eemd-conv3d.onnx"
    foreign, newer, hollow = (onnx.load(good) for _ in range(3))
    del foreign.metadata_props[:]
    card = read_card(good)
    card.format = 99
    newer.metadata_props[0].value = card.to_json()
    del hollow.graph.initializer[:]
    for content, message in (
        (good.read_bytes()[:5000], "broken"),
        (b"hello", "broken"),
        (hollow.SerializeToString(), "broken"),
        (foreign.SerializeToString(), "not a SoilCast model"),
        (newer.SerializeToString(), "newer SoilCast"),
    ):
        (tmp_path / "model.onnx").write_bytes(content)
        with pytest.raises(InputError, match=message):
            run("forecast", save(cube), "--model", tmp_path / "model.onnx")


def test_the_command_exits_2_with_one_line(tmp_path):
    result = subprocess.run(
        [COMMAND, "forecast", "absent.nc", "--out", tmp_path / "out"], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (2, "soilcast: absent.nc does not exist. Check the path.\n")


def test_a_full_disk_leaves_earlier_results_whole(run, save, cube):
    path = save(cube)
    out = run("forecast", path, "--model", "persistence")
    before = {file.name: file.read_bytes() for file in out.iterdir()}

    def allow_little():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    result = subprocess.run(
        [COMMAND, "forecast", path, "--out", out], capture_output=True, text=True, preexec_fn=allow_little
    )
    assert result.returncode == 2
    assert "is full" in result.stderr
    assert {file.name: file.read_bytes() for file in out.iterdir()} == before


def test_a_second_run_in_one_folder_keeps_the_first(run, save, cube):
    path = save(cube)
    out = run("forecast", path, "--model", "persistence")
    execute(
        ["forecast", str(path), "--model", "persistence", "--leads", "2", "--out", str(out)],
        lambda event: None,
    )
    assert len(bands(out)) == 2
    assert_same_forecast(next(out.glob("earlier-*")), run("forecast", path, "--model", "persistence"))


def test_a_result_never_replaces_an_input(save, cube):
    path = save(cube.isel(valid_time=slice(0, 40)), "components.nc")
    before = path.read_bytes()
    with pytest.raises(InputError, match="would replace an input"):
        execute(["decompose", str(path), "--method", "emd", "--out", str(path.parent)], lambda event: None)
    assert path.read_bytes() == before
    assert np.array_equal(list(path.parent.iterdir()), [path])
