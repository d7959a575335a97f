import ast
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import build_zip
import numpy as np
import pytest
import release
import xarray as xr
from desktop import lend_kernels
from real_data import ROOT, real
from results import RASTERS, bands
from soilcast.plugin.common.about import version

_NOT_SOURCE = shutil.ignore_patterns(".*", "demo", "dist", "build", "*.egg-info", "__pycache__")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]


def test_each_half_keeps_to_its_packages():
    for path in [*ROOT.glob("plugin/**/*.py"), *ROOT.glob("ui/**/*.py")]:
        used, parts = set(imports(path)) - sys.stdlib_module_names, path.relative_to(ROOT).parts
        if "engine" not in parts:
            assert used <= {"qgis", "processing", "osgeo"}, path  # all come with QGIS
        else:
            assert not used & {"qgis", "PyQt5", "PyQt6", "soilcast"}, path
            assert "train" in parts or not used & {"torch", "xgboost", "sklearn", "onnx"}, path


def test_a_release_needs_real_addresses_and_gives_a_zip_and_a_wheel(tmp_path, monkeypatch):
    package = tmp_path / "checkout"
    shutil.copytree(ROOT, package, ignore=_NOT_SOURCE)
    for module in (release, build_zip):
        monkeypatch.setattr(module, "ROOT", package)
    metadata = package / "metadata.txt"
    placeholders = re.sub(r"(?m)^email=.*", "email=ours@example.org", metadata.read_text())
    metadata.write_text(re.sub(r"(?m)^(homepage|tracker)=.*", r"\1=https://soilcast.example/a", placeholders))
    with pytest.raises(SystemExit, match=r"(?s)real email.*real homepage.*real tracker"):
        release.release(tmp_path / "dist")
    assert not (tmp_path / "dist").exists()

    real_ones = re.sub(r"(?m)^(homepage|repository|tracker)=.*", r"\1=https://qgis.org/\1", placeholders)
    metadata.write_text(real_ones.replace("example.org", "qgis.org"))
    built, plugin = release.release(tmp_path / "dist")
    assert (built.name, plugin.name) == (
        f"soilcast-{version()}-py3-none-any.whl",
        f"soilcast-{version()}.zip",
    )
    names = zipfile.ZipFile(plugin).namelist()
    assert {name.split("/")[0] for name in names} == {"soilcast"}
    assert {"soilcast/LICENSE", "soilcast/resources/requirements/lock.txt"} <= set(names)
    assert not [name for name in names if "/tests/" in name]
    told = zipfile.ZipFile(built).read(f"soilcast-{version()}.dist-info/METADATA").decode()
    assert "tracker, https://qgis.org/tracker" in told
    assert "ours@qgis.org" in told


def test_a_release_stops_at_what_the_plugin_site_would_flag(tmp_path):
    shutil.copy(ROOT / "metadata.txt", tmp_path)
    (tmp_path / "CHANGELOG.md").write_text("## Unreleased")
    (tmp_path / "fast.so").touch()
    (tmp_path / "risky.py").write_text('eval(input())\nurl = "https://ann:synthetic@localhost"\n')
    faults = " ".join(release.content_faults(tmp_path))
    for fault in ("CHANGELOG.md has no", "fast.so is", "Bandit, ./risky.py:1", "detect-secrets, risky.py:2"):
        assert fault in faults


def test_the_command_and_the_api_agree_after_pip_install_of_a_git_url(tmp_path):
    """pip builds the wheel on the way. Dependencies are borrowed rather than downloaded again."""
    repository, hawaii = tmp_path / "repository", real("grids/era5land-hawaii.nc")
    shutil.copytree(ROOT, repository, ignore=_NOT_SOURCE)
    for step in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "copy"],
    ):
        subprocess.run(["git", *step], cwd=repository, check=True, capture_output=True)
    venv.create(tmp_path / "env")
    install = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python", "install", "--no-deps"]
    subprocess.run([*install, f"git+{repository.as_uri()}"], check=True)
    packages = next(tmp_path.glob("env/lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert (packages / "soilcast/py.typed").exists()
    shipped = {
        path.relative_to(packages / "soilcast") for path in packages.glob("soilcast/plugin/engine/**/*.py")
    }
    assert shipped == {path.relative_to(ROOT) for path in ROOT.glob("plugin/engine/**/*.py")}
    shutil.rmtree(repository)
    lend_kernels(packages / "soilcast")
    subprocess.run(
        [tmp_path / "env/bin/soilcast", "forecast", hawaii, "--out", "out"], cwd=tmp_path, check=True
    )
    script = """
import sys, soilcast, xarray
assert soilcast.__file__.startswith(sys.prefix)
soilcast.forecast(xarray.open_dataset(sys.argv[1])).to_netcdf("api.nc")
"""
    subprocess.run([tmp_path / "env/bin/python", "-c", script, hawaii], cwd=tmp_path, check=True)
    found = xr.load_dataset(tmp_path / "api.nc")
    assert found.forecast.count() == 10 * 136
    for name in RASTERS:
        np.testing.assert_array_equal(found[name], bands(tmp_path / "out", name))
