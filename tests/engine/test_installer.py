"""The installer with the real uv, against a loopback mirror of tiny synthetic wheels."""

import hashlib
import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from build_lock import uv_program
from loopback_mirror import Mirror, wheel
from soilcast.plugin.runtime import installer, interpreter, lock
from soilcast.plugin.runtime.child import CancelledError
from soilcast.plugin.runtime.computer import this_target
from soilcast.plugin.runtime.environment import Environment
from soilcast.plugin.runtime.failures import InstallError

WHEELS = {
    "engine": [("pandas", "1.0", {"pandas/__init__.py": "", "pandas/tests/test_it.py": ""})],
    "train": [("torch", "2.13.0+cpu", {"torch.py": ""}), ("onnx", "1.0", {"onnx.py": ""})],
    "cuda12": [("onnxruntime-gpu", "1.26", {"onnxruntime.py": "cuda = 12"})],
    "cuda13": [("onnxruntime-gpu", "1.32", {"onnxruntime.py": "cuda = 13"})],
}


@pytest.fixture(scope="module")
def uv():
    program = Path(uv_program()).read_bytes()
    return wheel(
        "uv", "1", {"uv-1.data/scripts/uv": program}, f"py3-none-manylinux_2_28_{this_target().machine}"
    )


@pytest.fixture
def mirror(uv, tmp_path, monkeypatch):
    """With a lock of what it serves. `mirror.checks` stands in for the engine's own preparing."""
    shutil.copy(lock.FOLDER / "sizes.json", tmp_path)
    monkeypatch.setattr(lock, "FOLDER", tmp_path)
    with Mirror() as server:
        lines = []
        for part, wheels in {
            "installer": [uv],
            **{p: [wheel(*w) for w in WHEELS[p]] for p in WHEELS},
        }.items():
            for name, content in wheels:
                server.files[name], extra = content, f" and extra == '{part}'" * (part != "engine")
                pin, digest = "==".join(name.split("-")[:2]), hashlib.sha256(content).hexdigest()
                lines.append(f"{pin} ; (sys_platform == 'linux'){extra} \\\n    --hash=sha256:{digest}")
        (tmp_path / "lock.txt").write_text("\n".join(lines))
        for name in ("UV_CACHE_DIR", "UV_DEFAULT_INDEX", "UV_FIND_LINKS", "PIP_FIND_LINKS"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
        monkeypatch.setattr(installer, "TORCH_INDEX", f"{server.url}/nothing")
        server.checks = {"kernels": "import pandas", "training": "import torch, onnx", "gpu": ""}
        monkeypatch.setattr(
            installer, "engine_command", lambda python, words: [str(python), "-c", server.checks[words[1]]]
        )
        yield server


@pytest.fixture
def making(mirror, tmp_path):
    return installer.Installer(Environment(tmp_path / "Zoë's 土 folder" / "engine"), lambda done, text: None)


def modules(environment):
    return {
        path.stem for path in environment.folder.glob("lib/*/site-packages/[a-z]*") if "-" not in path.name
    }


def test_with_no_python_that_fits_uv_brings_its_own_and_checks_it(making, mirror, monkeypatch):
    """This one is whole only outside an environment."""
    monkeypatch.setattr(interpreter, "candidates", lambda *_: [Path(sys._base_executable)])
    lacking = f"import sys; assert sys.base_prefix == sys.prefix or sys.base_prefix != {sys.base_prefix!r}"
    monkeypatch.setattr(interpreter, "_DESCRIBE", lacking + interpreter._DESCRIBE)
    for name, value in mirror.offer_python().items():
        monkeypatch.setenv(name, value)
    packed = mirror.files["python.tar.gz"]
    mirror.files["python.tar.gz"] = packed[:4] + b"\1\2\3\4" + packed[8:]  # its date: it still unpacks
    with pytest.raises(InstallError, match="checksum"):
        making.engine()
    mirror.files["python.tar.gz"] = packed
    making.engine()
    environment = making.environment
    assert environment.has()
    assert environment.python.resolve().is_relative_to(environment.tools)
    assert not list(environment.folder.glob("lib/*/site-packages/pandas/tests/*"))


@pytest.mark.parametrize("name", ["uv", "pandas"])
def test_a_changed_download_is_never_installed(making, mirror, name):
    path = next(path for path in mirror.files if path.startswith(f"{name}-"))
    good, mirror.files[path] = mirror.files[path], wheel(name, "1.0", {"pandas.py": ""})[1]
    with pytest.raises(InstallError, match="checksum"):
        making.engine()
    assert not making.environment.has()
    assert not modules(making.environment)
    mirror.files[path] = good
    making.engine()
    assert making.environment.has()


@pytest.mark.parametrize("place", ["engine", "elsewhere, as on Windows"])
def test_the_first_releases_environment_is_upgraded_with_its_extra(making, place):
    old = Environment(making.environment.folder.with_name(place))
    venv.create(old.folder, symlinks=True)
    packages = next(old.folder.glob("lib/*/site-packages"))
    name, content = wheel("onnxruntime-gpu", "1.30", {"onnxruntime.py": ""})
    (old.folder / name).write_bytes(content)
    shutil.unpack_archive(old.folder / name, packages, "zip")
    (old.folder / "soilcast.json").write_text(json.dumps({"engine": ["numpy>=1.26"], "train": ["torch"]}))
    assert not old.has()
    making.engine(former=old)
    assert modules(making.environment) == {"pandas", "torch", "onnx"}
    assert making.environment.has("train")
    assert old.folder.exists() == (place == "engine")


def test_an_extra_that_fails_leaves_the_engine_ready(making, mirror):
    making.engine()
    del mirror.files["torch-2.13.0+cpu-py3-none-any.whl"]
    with pytest.raises(InstallError, match="lacks a package"):
        making.training()
    assert "/nothing/torch/" in mirror.asked  # PyTorch's own server comes second
    with pytest.raises(InstallError, match="The engine is ready, but"):
        making.engine(repair=True)
    assert making.environment.has()
    assert not making.environment.has("train")


def test_repair_restores_files_and_loses_nothing_while_offline(making, mirror):
    making.engine()
    making.tidy()
    assert [path.name for path in making.environment.tools.iterdir() if path.is_dir()] == ["uv-1"]
    files, mirror.files = mirror.files, {}
    with pytest.raises(InstallError):
        making.engine(repair=True)
    assert making.environment.has()
    assert modules(making.environment) == {"pandas"}
    mirror.files, module = files, next(making.environment.folder.glob("lib/*/*/pandas/__init__.py"))
    module.unlink()
    making.engine(repair=True)
    assert module.exists()


def test_a_repair_that_stops_half_way_is_not_taken_for_whole(making, monkeypatch):
    def stopping(command, follow, *_):
        follow("Prepared 1 package in 5ms")
        raise CancelledError

    making.engine()
    monkeypatch.setattr(installer, "run_child", stopping)
    with pytest.raises(CancelledError):
        making.engine(repair=True)
    assert not making.environment.has()


def test_a_mirror_may_have_a_login(making, mirror, monkeypatch):
    mirror.login = "Basic YW5uOnBAc3M="
    monkeypatch.setenv("PIP_INDEX_URL", f"{mirror.url}/simple".replace("//", "//ann:p%40ss@"))
    making.engine()
    assert making.environment.has()


def test_the_engine_is_not_ready_until_it_has_run(making, mirror):
    mirror.checks["kernels"] = (
        "raise ImportError('DLL load failed while importing onnxruntime_pybind11_state')"
    )
    with pytest.raises(InstallError, match=r"Visual C\+\+"):
        making.engine()
    assert not making.environment.has()


def test_a_full_disk_is_refused_before_any_download(making, mirror, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=10**8)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(InstallError, match="100 MB are free"):
        making.engine()
    assert not mirror.asked


def test_the_card_is_used_only_when_asked_for_and_proven(making, mirror, tmp_path, monkeypatch):
    def plug_in(card):
        (tool := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{card}'")
        tool.chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    environment, runtime = making.environment, making.environment.cuda / "onnxruntime.py"
    plug_in("RTX 4060, 8.9, 581.15")
    making.engine()
    assert not environment.uses_gpu()
    making.gpu()
    assert environment.uses_gpu()
    assert runtime.read_text() == "cuda = 13"
    making.engine(repair=True)
    assert environment.uses_gpu()
    plug_in("GTX 1060, 6.1, 581.15")
    making.gpu()
    assert runtime.read_text() == "cuda = 12"
    mirror.checks["gpu"] = "exit('CUDA did not start.')"
    with pytest.raises(InstallError, match=r"GTX 1060 failed its test.*CUDA did not start"):
        making.gpu()
    making.cancelled = lambda: True
    with pytest.raises(CancelledError):
        making.gpu()
    assert environment.has()
    assert not environment.uses_gpu()
    assert not environment.cuda.exists()


def test_the_cards_test_fails_where_cuda_does_not_run(monkeypatch):
    monkeypatch.setenv("SOILCAST_CUDA", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done = subprocess.run(installer.engine_command(sys.executable, ["prepare", "gpu"]), capture_output=True)
    assert (done.returncode, done.stderr.decode().splitlines()[-1]) == (1, "CUDA did not start.")
