"""Tiles, workers and batches."""

import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from results import assert_same_forecast, bands
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.cli import execute
from soilcast.plugin.engine.core import scratch
from soilcast.plugin.engine.products import rollout
from soilcast.plugin.engine.read.sample import synthetic_cube


def wide_cube(degrees, north, days=60):
    cube = synthetic_cube(34, 46, days)
    return cube.assign_coords(latitude=north - degrees * np.arange(34), longitude=degrees * np.arange(46))


@pytest.mark.parametrize(
    ("model", "degrees", "north"),
    [
        ("soilcast", 1, 60),
        ("soilcast", 0.5, -30),
        ("soilcast", 2, 33),
        ("convlstm", 1, 60),
        ("conv3d", 1, 60),
    ],
)
def test_results_do_not_depend_on_tiling(run, save, monkeypatch, model, degrees, north):
    path = save(wide_cube(degrees, north))
    whole = run("forecast", path, "--model", model, "--threads", 1)
    monkeypatch.setattr(rollout, "TILE_CELL_DAYS", 200 * 49)
    assert_same_forecast(whole, run("forecast", path, "--model", model), 1e-4)


def test_the_south_is_the_norths_mirror_image(run, save):
    north = wide_cube(1, 65)
    half_a_year = np.timedelta64(3 * 365 + 183, "D") + np.timedelta64(
        2, "D"
    )  # and a whole number of refit periods
    south = north.assign_coords(latitude=-north.latitude, valid_time=north.valid_time + half_a_year)
    assert (
        np.nanmean(
            np.abs(bands(run("forecast", save(north)))[:3] - bands(run("forecast", save(south)))[:3, ::-1])
        )
        < 0.03
    )


def test_a_cluster_survives_a_killed_worker(run, save, monkeypatch, tmp_path):
    path = save(wide_cube(1, 60))
    monkeypatch.setattr(rollout, "TILE_CELL_DAYS", 200 * 49)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--nthreads=1",
            "--no-nanny",
            "--no-dashboard",
            "--host=127.0.0.1",
        ]
        workers = [subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=90)
            killed = threading.Event()

            def kill_in_mid_run(event):
                if 0.4 < event.get("progress", 0) < 0.8 and not killed.is_set():
                    workers[0].kill()
                    killed.set()

            execute(
                [
                    "forecast",
                    str(path),
                    "--scheduler",
                    cluster.scheduler_address,
                    "--out",
                    str(tmp_path / "far"),
                ],
                kill_in_mid_run,
            )
            assert killed.is_set()
            assert len(client.nthreads()) == 1
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert_same_forecast(tmp_path / "far", run("forecast", path), 1e-4)


def test_a_job_states_its_size_and_one_past_the_limit_is_refused(save, cube, tmp_path, monkeypatch):
    events, path = [], str(save(cube))
    execute(["forecast", path, "--out", str(tmp_path / "a")], events.append)
    assert "Places: 120. Days of history: 420." in next(event["info"] for event in events if "info" in event)
    monkeypatch.setattr(scratch, "MAX_CELL_DAYS", 1000)
    with pytest.raises(InputError, match="the limit is 1,000"):
        execute(["forecast", path, "--out", str(tmp_path / "b")], events.append)


def test_clipping_changes_no_forecast(run, save):
    path, area = save(wide_cube(0.5, 55)), "--area=11,46,12,47"
    stack = run("clip", path, area) / "stack.tif"
    assert_same_forecast(run("forecast", path, area), run("forecast", stack, area), 1e-4)


def test_a_batch_goes_past_a_bad_stack_and_resumes(save, cube, tmp_path):
    small = cube.isel(valid_time=slice(0, 50))
    for name in ("=a.nc", "c.nc", "d.nc"):
        save(small, f"stacks/{name}")
    (tmp_path / "stacks/b.nc").write_bytes(b"CDF\x01")
    arguments = ["batch", str(tmp_path / "stacks"), "--out", str(tmp_path / "all")]

    def interrupt(event):
        if event.get("text") == "d_nc":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        execute(arguments, interrupt)
    assert not (tmp_path / "all/d_nc").exists()
    first = (tmp_path / "all/=a_nc/forecast.tif").stat().st_mtime_ns
    shutil.copy(save(cube.isel(valid_time=slice(0, 55))), tmp_path / "stacks/c.nc")
    execute(arguments, lambda event: None)
    summary = pd.read_csv(tmp_path / "all/summary.csv").set_index("stack")
    assert summary.status.to_dict() == {
        "'=a.nc": "done earlier",
        "b.nc": "failed",
        "c.nc": "done",
        "d.nc": "done",
    }
    assert "cut off" in summary.message["b.nc"]
    assert (tmp_path / "all/=a_nc/forecast.tif").stat().st_mtime_ns == first
    assert (
        read_run(tmp_path / "all/c_nc")["issue_date"]
        == summary.issue_date["c.nc"]
        > summary.issue_date["d.nc"]
    )


def test_the_cuda_kernel_equals_the_cpus_in_the_simulator():
    script = """
import os
import numpy as np
from soilcast.plugin.engine.decompose import cuda, ensemble
signals = np.random.default_rng(0).standard_normal((3, 50)).cumsum(axis=1)
settings = [ensemble.Decomposition(method, imfs=3, trials=4, sifts=4) for method in ensemble.METHODS]
assert ensemble.chosen_kernel() is not cuda.mean_modes_on_gpu
on_cpu = np.array([ensemble.decompose(signals, each) for each in settings])
os.environ["SOILCAST_CUDA"] = "1"
assert ensemble.chosen_kernel() is cuda.mean_modes_on_gpu
print(np.abs(on_cpu - [ensemble.decompose(signals, each) for each in settings]).max())
"""
    variables = {name: value for name, value in os.environ.items() if name != "SOILCAST_CUDA"} | {
        "NUMBA_ENABLE_CUDASIM": "1"
    }
    result = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) < 1e-5
