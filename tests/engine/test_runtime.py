"""The parts of the installer and of child handling that need no QGIS."""

import json
import site
import sys
import time
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from soilcast.plugin.runtime import environment, lock
from soilcast.plugin.runtime.child import CancelledError, run_child
from soilcast.plugin.runtime.computer import TARGETS, this_target
from soilcast.plugin.runtime.failures import InstallError, explain
from soilcast.plugin.runtime.gpu import Card
from soilcast.plugin.runtime.interpreter import candidates, fits, lend_libraries
from soilcast.plugin.runtime.scrubbing import scrubbed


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


@pytest.mark.parametrize(
    ("said", "target"),
    [
        ("cpython-312 win-amd64", "Windows x64"),
        ("cpython-313 macosx-10.13-arm64", "macOS ARM"),
        ("cpython-311 macosx-10.9-x86_64", "macOS Intel"),
        ("cpython-311 linux-aarch64", "Linux ARM"),
        *((said, None) for said in ("cpython-39 linux-x86_64", "cpython-314 linux-x86_64", "")),
        *((said, None) for said in ("cpython-313t win-amd64", "cpython-312 win32", "cpython-312 win-arm64")),
        *((said, None) for said in ("pypy311 linux-x86_64", "cpython-312 mingw_x86_64_ucrt")),
    ],
)
def test_a_python_fits_by_its_version_and_build(tmp_path, said, target):
    (python := tmp_path / "python").write_text(f"#!/bin/sh\necho {said}")
    python.chmod(0o755)
    assert [each.name for each in TARGETS if fits(python, each)] == [target] * bool(target)


@pytest.mark.parametrize(
    ("system", "machine", "kernel", "found"),
    [
        ("win32", "ARM64", "10", "Windows x64"),
        ("win32", "x86", "10", "not made for"),
        ("darwin", "x86_64", "22.6.0 RELEASE_X86_64", "macOS Intel"),
        ("darwin", "x86_64", "25.1.0 RELEASE_ARM64_T8103", "macOS ARM"),  # an Intel QGIS, under Rosetta
        ("darwin", "arm64", "22.6.0 RELEASE_ARM64_T8103", "needs macOS 14.0"),
        ("linux", "aarch64", "2.36", "Linux ARM"),
        ("linux", "x86_64", "2.9", "needs glibc 2.28"),
    ],
)
def test_each_computer_gets_its_wheels_or_the_reason(monkeypatch, system, machine, kernel, found):
    monkeypatch.setattr("sys.platform", system)
    for name, value in {"machine": machine, "version": kernel, "release": kernel}.items():
        monkeypatch.setattr(f"platform.{name}", lambda value=value: value)
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", kernel))
    try:
        said = this_target().name
    except InstallError as error:
        said = str(error)
    assert found in said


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


@pytest.mark.parametrize(
    ("capability", "driver", "build"),
    [
        *(("12.0", "580.65.06", "cuda13"), ("7.5", "590.44", "cuda13"), ("8.6", "576.80", "cuda12")),
        *(("7.0", "580.65.06", "cuda12"), ("6.1", "528.33", "cuda12")),
        *(("8.6", "516.94", None), ("5.2", "580.65.06", None)),
    ],
)
def test_cuda_is_chosen_by_card_and_driver(capability, driver, build):
    assert Card("any", capability, driver).build == build


def test_no_gpu_code_runs_unasked(monkeypatch):
    from soilcast.plugin.engine.models import graph
    from soilcast.plugin.engine.train.loop import training_device

    def providers():
        asked.clear()
        graph._session.__wrapped__(graph.Graph("any", b""))
        return str(asked)

    asked = []
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda *_, providers: asked.append(providers))
    monkeypatch.delenv("SOILCAST_CUDA", raising=False)
    assert ("CUDA" in providers(), training_device().type) == (False, "cpu")
    monkeypatch.setenv("SOILCAST_CUDA", "1")
    assert ("CUDA" in providers(), training_device().type) == (True, "cuda")


def test_new_pins_or_a_lost_python_make_the_environment_out_of_date(tmp_path, monkeypatch):
    private = environment.Environment(tmp_path)
    private.python.parent.mkdir()
    private.python.touch()
    private.mark("engine", whole=True)
    (tmp_path / "pyvenv.cfg").write_text(f"home = {tmp_path / 'QGIS 3.40'}\n")
    assert not private.has()
    (tmp_path / "QGIS 3.40").mkdir()
    assert private.has()
    monkeypatch.setattr(lock, "requirements", lambda part: ["numpy==99"])
    assert not private.has()


def test_a_failure_is_explained_without_the_proxys_password():
    message = explain(["Caused by: tunnel error at http://ann:hunter2@proxy:8080"])
    assert "proxy refused" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("Failed to download `numba`: Zugriff verweigert (os error 5)", "cannot be written"),
        ("Failed to download `numba`: Nicht genug Speicherplatz (os error 112)", "disk is full"),
        ("Failed to download `numba`: connection reset (os error 54)", "cannot be reached"),
        ("TypeError: 'mappingproxy' object", "The installation failed"),
    ],
)
def test_a_failure_gets_its_own_cause(said, cause):
    assert cause in explain([said])


def test_qgis_for_windows_lends_its_libraries_but_not_its_certificates(tmp_path, monkeypatch):
    root, packages = tmp_path / "QGIS 土", tmp_path / "engine/Lib/site-packages"
    packages.mkdir(parents=True)
    monkeypatch.setenv("OSGEO4W_ROOT", str(root))
    monkeypatch.setenv("SSL_CERT_FILE", str(root / "curl-ca-bundle.crt"))
    assert run_child([sys.executable, "-c", "import os; print(os.getenv('SSL_CERT_FILE'))"]).tail == ["None"]
    lend_libraries(tmp_path / "other/python.exe", tmp_path / "engine")
    assert not list(packages.iterdir())
    lend_libraries(root / "apps/Python312/python.exe", tmp_path / "engine")
    lent = []
    monkeypatch.setattr("os.add_dll_directory", lent.append, raising=False)
    site.addpackage(str(packages), "osgeo4w.pth", set())
    assert lent == [str(root / "bin")]


def test_a_log_keeps_its_causes_and_loses_secrets_and_folders():
    log = [
        '  File "C:\\Users\\Ann Lee\\soilcast\\plugin\\engine\\cli.py", line 121, in main',
        "OSError: [Errno 13] Permission denied: '/home/ann/Lee Farm/fields.gpkg'",
        "soilcast: C:\\Users\\Ann O'Lee\\Lee Farm\\fields.gpkg ends on 2026-04-20.",
        "https://ann:hunter@api.example/v1/forecast?latitude=42&apikey=plain said no to sesame",
        "PRIVATE-TOKEN: opaque, or abcdefab-cdef-abcd-ef0b-cdefabcdefab",
        "Authorization: Bearer opaque gave HTTP 403",
        '{"note": "It is 5 \\u00b0C and/or less."}',
    ]
    assert scrubbed(log, {"OPEN_METEO_API_KEY": "sesame", "SOILCAST_CACHE": "said"}) == [
        "  cli.py, line 121, in main",
        "OSError: [Errno 13] Permission denied: '…/fields.gpkg'",
        "soilcast: …/fields.gpkg ends on 2026-04-20.",
        "https://api.example said no to …",
        "PRIVATE-TOKEN: … or …",
        "Authorization: Bearer … gave HTTP 403",
        "It is # °C and/or less.",
    ]


@given(
    st.floats(-180, 180), st.sampled_from(["{}", "{:.0f}°N", "x={:,.2f}", "N{:.3f}.nc", "{:e}", "({:+.1f},"])
)
def test_no_coordinate_is_left_in_a_log(value, form):
    line = f"No land at {form.format(value)} here"
    assert not any(map(str.isdigit, "".join(scrubbed([line, json.dumps({"note": line})], {}))))
