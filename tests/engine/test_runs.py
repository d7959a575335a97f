"""What holds for any run: checks come first, a stop is prompt, and nothing is left behind."""

import gc
import mmap
import os
import re
import resource
import shutil
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path

import geopandas
import netCDF4
import numpy as np
import pandas as pd
import pytest
import shapely
import soilcast
import xarray as xr
from results import assert_same_forecast, points
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import PARTIAL_PREFIX, read_run
from soilcast.plugin.engine.cli import execute
from soilcast.plugin.engine.core import netcdf_paths
from soilcast.plugin.engine.core.parallel import checkpoint, on_threads
from soilcast.plugin.engine.core.scratch import Cube
from soilcast.plugin.engine.core.window import Window
from soilcast.plugin.engine.read.sample import synthetic_cube
from soilcast.plugin.engine.write.staging import staged

COMMAND = Path(sys.executable).with_name("soilcast")


def test_destinations_are_checked_before_any_work(csv, readings, save, cube, tmp_path):
    probes, events = csv(readings).rename(tmp_path / "probes.csv"), []
    for out, failure in (
        (tmp_path, "would replace an input"),
        (probes, "is a file"),
        (probes / "in", "directory"),
    ):
        with pytest.raises((InputError, OSError), match=failure):
            execute(["probes", str(save(cube)), f"--probes={probes}", f"--out={out}"], events.append)
    assert events == []


@pytest.mark.parametrize("command", ["forecast", "backtest", "decide", "frost", "estimate", "decompose"])
def test_scratch_space_is_checked_before_anything_is_read(save, cube, tmp_path, monkeypatch, command):
    usage, events = shutil.disk_usage(tmp_path), []
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=100_000))
    with pytest.raises(InputError, match="MB of scratch space"):
        execute([command, str(save(cube)), f"--out={tmp_path / 'new/out'}"], events.append)
    assert {event["text"] for event in events if "text" in event} == {"Opening the input"}
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("command", ["forecast", "decide", "backtest", "frost"])
def test_a_grid_past_the_limit_is_refused_in_little_memory(run, tmp_path, command):
    with netCDF4.Dataset(tmp_path / "huge.nc", "w") as file:
        for name, values in (
            ("time", np.arange(800)),
            ("lat", np.arange(5000) / 100),
            ("lon", np.arange(5800) / 100),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", [name])[:] = values
        file["time"].units = "days since 2020-01-01"
        soil = file.createVariable(
            "stl1", "f4", list(file.dimensions), fill_value=np.nan, chunksizes=(1, 100, 5800)
        )
        soil[[0, 799], -1] = 280
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"the limit is|would pass"):
            run(command, tmp_path / "huge.nc")
        assert tracemalloc.get_traced_memory()[1] < 250e6
    finally:
        tracemalloc.stop()


def test_after_a_failure_no_tile_starts_and_running_ones_end():
    begun, ended = [], threading.Event()

    def work(number):
        begun.append(number)
        if number:
            raise ValueError("a bad tile")
        try:
            for _ in range(3000):
                checkpoint()
                time.sleep(0.01)
        finally:
            ended.set()

    with pytest.raises(ValueError, match="a bad tile"):
        list(on_threads(work, range(50), 2))
    assert ended.wait(10)
    assert sorted(begun) == [0, 1]


def started(path, out):
    """A long backtest, once its tiles are under way."""
    child = subprocess.Popen(
        [COMMAND, "backtest", path, "--json", "--out", out], stdout=subprocess.PIPE, text=True
    )
    next(line for line in child.stdout if "Forecasting" in line)
    return child


def test_a_stopped_run_clears_up_and_a_killed_one_is_cleared_by_the_next(run, save, tmp_path):
    path = save(synthetic_cube(20, 24, 730))
    with started(path, tmp_path / "stopped") as child:
        child.terminate()
        assert child.wait() == 130
    assert not (tmp_path / "stopped").exists()
    with started(path, tmp_path / "killed") as child:
        child.kill()
    left = list((tmp_path / "killed").rglob("*"))
    assert left
    assert sum(path.stat().st_size for path in left if path.is_file()) == 0
    (tmp_path / f"out0/{PARTIAL_PREFIX}of-a-release-with-no-lock/scratch").mkdir(parents=True)
    with staged(tmp_path / "out0") as living, staged(tmp_path / "other") as beside:
        run("sample")
        assert set(tmp_path.glob(f"*/{PARTIAL_PREFIX}*/")) == {living, beside}
    assert not list(tmp_path.glob("*/.*"))


def open_files(folder):
    links = [path.resolve() for path in Path("/proc/self/fd").iterdir()]
    return [path for path in links if path.is_relative_to(folder)]


def test_inputs_are_closed_however_a_run_ends(run, save, cube, tmp_path):
    run("forecast", save(cube), "--model=persistence")
    gc.collect()  # compiling a kernel leaves its callers' frames, and so their scratch, to the collector
    for path in (save(cube), run("clip", save(cube)) / "stack.tif"):
        run("forecast", path, "--model=persistence")
        assert open_files(tmp_path) == []
        with pytest.raises(InputError) as held:  # the traceback keeps every reader alive
            run("forecast", path, "--area=-30.01,48.99,-29.99,49.01")
        assert path not in open_files(tmp_path), held


def test_a_forecast_starts_no_telemetry(save, cube, tmp_path):
    """onnxruntime's leaves a device id in the home folder. A CI's variables would hide that."""
    home = tmp_path / "home"
    home.mkdir()
    variables = {"HOME": str(home), "https_proxy": "http://127.0.0.1:1"}
    variables |= {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    script = "import soilcast, sys; soilcast.forecast(sys.argv[1]); assert 'onnxruntime' in sys.modules"
    subprocess.run([sys.executable, "-c", script, save(cube)], env=variables, check=True)
    assert not list(home.rglob("*onnxruntime*"))


def test_the_sea_takes_no_room_in_a_hindcast(run, save, cube):
    wide = cube.pad(latitude=20, longitude=20)
    wide = wide.assign_coords(latitude=50 - np.arange(50) / 10, longitude=np.arange(52) / 10)
    path = run("backtest", save(wide), "--model=persistence", "--start=2025-02-01") / "hindcast.nc"
    values = xr.load_dataset(path)
    assert path.stat().st_size < 1.5 * 4 * sum(values.count().values()) < 0.1 * values.nbytes


def test_a_fields_attributes_never_clash(run, save, cube, tmp_path):
    names = ["geom", "Name", "NAME", "NAME_2", "FID", "Sowing", "field_geom", "forecast", "Geometry"]
    properties = ",".join(f'"{name}":"its {name}"' for name in names)
    shape = shapely.to_geojson(shapely.box(-29.6, 48.5, -29.4, 48.6))
    (tmp_path / "f.geojson").write_text(
        f'{{"type":"Feature","properties":{{{properties}}},"geometry":{shape}}}'
    )
    out = run("decide", save(cube), "--model=persistence", "--fields", tmp_path / "f.geojson")
    for row in (points(out, "fields").iloc[0], pd.read_csv(out / "fields.csv").iloc[0]):
        assert {f"its {name}" for name in names} <= set(row)
        assert (row.Name, row.NAME_2, row.field_geom) == ("its Name", "its NAME_2", "its field_geom")
        assert row.sowing == "Not within the forecast"


def test_names_that_are_not_utf8(run, save, csv, cube, readings, tmp_path):
    folder = tmp_path / os.fsdecode(b"donn\xe9es")
    folder.mkdir()
    geopandas.GeoSeries([shapely.box(-29.6, 48.5, -29.4, 48.6)], crs=4326).to_file(tmp_path / "area.shp")
    one = csv(readings[readings.station_id == "055"].drop(columns="station_id"))
    plain, stack = save(cube), run("clip", save(cube)) / "stack.tif"
    for path in (plain, stack, one, *tmp_path.glob("area.*")):
        shutil.copy(path, folder / os.fsdecode(b"\xe9t\xe9" + path.suffix.encode()))
    odd = folder / os.fsdecode(b"\xe9t\xe9")
    expected = run("forecast", plain, "--area", tmp_path / "area.shp")
    for suffix in (".nc", ".tif"):
        assert_same_forecast(expected, run("forecast", f"{odd}{suffix}", "--area", f"{odd}.shp"), 1e-4)
    execute(["backtest", f"{odd}.csv", "--every=30", f"--out={folder / 'out'}"], lambda event: None)
    assert read_run(folder / "out")["inputs"] == [f"{odd}.csv"]
    assert set(points(run("forecast", f"{odd}.csv")).station_id) == {"%E9t%E9"}
    summary = pd.read_csv(run("batch", folder, "--model=persistence") / "summary.csv")
    assert summary.status.tolist() == ["done", "done"]


@pytest.mark.parametrize("most", [20_000, 80_000, 160_000])
@pytest.mark.parametrize("command", [["estimate"], ["decompose", "--method=emd"]])
def test_a_file_that_cannot_grow_gives_a_message(run, csv, readings, tmp_path, command, most):
    many = pd.concat(readings.assign(station_id=readings.station_id + letter) for letter in "abc")
    path, limits = csv(many), resource.getrlimit(resource.RLIMIT_FSIZE)
    run(*command, path)  # so that what is compiled can be cached
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, limits[1]))
    try:
        with pytest.raises(InputError, match="is full"):
            run(*command, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "out1").exists()


def test_what_is_short_to_read_needs_no_folder(save, cube, csv, readings, tmp_path, monkeypatch, capsys):
    path = save(cube)
    monkeypatch.chdir(tmp_path)
    execute(["inspect", str(path)])
    assert "last_day: 2025-04-10" in capsys.readouterr().out
    probes = csv(readings.assign(soil_5cm=readings.soil_5cm + 2))
    execute(["probes", str(path), "--probes", str(probes)])
    assert re.search(r"055 +420 +2\.0", capsys.readouterr().out)
    assert set(tmp_path.iterdir()) == {path, probes}


def test_netcdf_is_given_only_ascii_paths_as_on_windows(tmp_path, monkeypatch, save, cube):
    dataset = netCDF4.Dataset

    # No subclass: netCDF4 crashes Python when one is collected together with its instances.
    class AsOnWindows:
        def __call__(self, path, *arguments, **options):
            assert str(path).isascii()
            return dataset(path, *arguments, **options)

        def __instancecheck__(self, file):
            return isinstance(file, dataset)

    def other_drive(*_):
        raise OSError

    home = tmp_path / "Zoë 土"
    source = save(cube.isel(valid_time=slice(90)), f"{home.name}/Plön.nc")
    before = source.read_bytes()
    monkeypatch.setattr(netCDF4, "Dataset", AsOnWindows())
    monkeypatch.setattr(netcdf_paths, "_ASCII_ONLY", True)
    monkeypatch.setattr("tempfile.tempdir", str(home))
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path))
    execute(["decompose", str(source), "--trials=2", f"--out={home / 'modes'}"], lambda event: None)
    assert (home / "modes/components.nc").read_bytes().startswith(b"\x89HDF")
    execute(["sample", f"--out={home / 'sample'}"], lambda event: None)
    monkeypatch.setattr("os.link", other_drive)
    assert soilcast.read(*home.glob("sample/*.nc")).soil.count() == soilcast.sample().stl1.count()
    assert source.read_bytes() == before


def test_scratch_survives_the_rewinding_that_mapping_does_on_windows(tmp_path, monkeypatch):
    class Rewinding(mmap.mmap):
        def __new__(cls, file, *arguments, **options):
            os.lseek(file, 0, os.SEEK_SET)
            return super().__new__(cls, file, *arguments, **options)

    monkeypatch.setattr(mmap, "mmap", Rewinding)
    window, values = Window(0, 2, 0, 3), np.arange(24, dtype=np.float32).reshape(4, 2, 3)
    cube = Cube(tmp_path, window, [values[:2]])
    cube.read(window)
    cube.extend(values[2:])
    np.testing.assert_array_equal(cube.read(window), values)
