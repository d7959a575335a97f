"""The parts of the installer and of child handling that need no QGIS."""

import sys
import time
from pathlib import Path

import psutil
import pytest
from soilcast.plugin.runtime import environment
from soilcast.plugin.runtime.child import CancelledError, run_child
from soilcast.plugin.runtime.interpreter import candidates, find_python


@pytest.mark.parametrize(
    ("platform", "executable", "prefix", "python"),
    [
        (
            "win32",
            "C:/OSGeo4W/bin/qgis-bin.exe",
            "C:/OSGeo4W/apps/Python312",
            "C:/OSGeo4W/apps/Python312/python.exe",
        ),
        ("darwin", "/QGIS.app/Contents/MacOS/QGIS", "/nowhere", "/QGIS.app/Contents/MacOS/bin/python3"),
        ("linux", "/usr/bin/qgis", "/usr", "/usr/bin/python3"),
    ],
)
def test_python_is_looked_for_where_qgis_keeps_it(platform, executable, prefix, python):
    found = list(candidates(platform, Path(executable), Path(prefix)))
    assert Path(python) in found
    assert Path(executable) not in found


def test_a_python_is_found_here():
    assert find_python().exists()


def test_the_child_does_not_inherit_qgis_paths(monkeypatch):
    for name in ("PYTHONPATH", "PYTHONHOME", "PROJ_DATA", "GDAL_DATA", "GDAL_DRIVER_PATH"):
        monkeypatch.setenv(name, "/of/qgis")
    assert run_child([sys.executable, "-c", "import os; print('/of/qgis' in os.environ.values())"]) == (
        0,
        ["False"],
    )


def test_cancel_stops_the_childs_children_too():
    lines = []
    script = (
        "import subprocess as s; child = s.Popen(['sleep', '60']); print(child.pid, flush=True); child.wait()"
    )
    with pytest.raises(CancelledError):
        run_child([sys.executable, "-c", script], lines.append, lambda: bool(lines))
    time.sleep(0.3)
    assert (
        not psutil.pid_exists(int(lines[0])) or psutil.Process(int(lines[0])).status() == psutil.STATUS_ZOMBIE
    )


def test_an_nvidia_gpu_gets_its_runtime_alone():
    runtimes = [line for line in environment.packages("engine", gpu=True) if "onnxruntime" in line]
    assert len(runtimes) == 1
    assert runtimes[0].startswith("onnxruntime-gpu")


def test_new_requirements_make_the_environment_out_of_date(tmp_path, monkeypatch):
    private = environment.Environment(tmp_path)
    private.python.parent.mkdir()
    private.python.touch()
    private.mark({"engine": environment.requirements("engine")})
    assert private.has()
    monkeypatch.setattr(environment, "requirements", lambda part: ["numpy>=99"])
    assert not private.has()


def test_a_failure_is_explained_without_the_proxys_password():
    message = environment.explain(["ProxyError('Cannot connect to http://ann:hunter2@proxy:8080')"])
    assert "proxy refused" in message
    assert "hunter2" not in message
