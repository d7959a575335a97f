import ast
import configparser
import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import numpy as np
import xarray as xr
from real_data import ROOT, real
from results import RASTERS, bands
from soilcast.plugin.common.about import version

BIN = Path(sys.executable).parent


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


def test_the_zip_meets_the_plugin_repositorys_rules(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/build_zip.py", tmp_path / "plugin.zip"], check=True)
    with zipfile.ZipFile(tmp_path / "plugin.zip") as archive:
        names = archive.namelist()
        archive.extractall(tmp_path)
    assert {name.split("/")[0] for name in names} == {"soilcast"}
    assert "soilcast/LICENSE" in names
    assert not [
        name for name in names if "/tests/" in name or "/." in name or name.endswith((".pyc", ".so", ".dll"))
    ]
    metadata = configparser.ConfigParser()
    metadata.read(tmp_path / "soilcast/metadata.txt")
    assert {"name", "about", "author", "email", "repository", "tracker", "homepage"} <= set(
        metadata["general"]
    )
    assert f'version = "{version()}"' in (ROOT / "pyproject.toml").read_text()
    subprocess.run([BIN / "bandit", "-q", "-r", tmp_path / "soilcast"], check=True)
    scan = subprocess.run(
        [BIN / "detect-secrets", "scan", "--all-files", "--no-verify"],
        cwd=tmp_path / "soilcast",
        capture_output=True,
        check=True,
    )
    assert json.loads(scan.stdout)["results"] == {}


def test_the_command_and_the_api_agree_after_pip_install_of_a_git_url(tmp_path):
    """pip builds the wheel on the way. Dependencies are borrowed rather than downloaded again."""
    repository, hawaii = tmp_path / "repository", real("grids/era5land-hawaii.nc")
    shutil.copytree(
        ROOT,
        repository,
        ignore=shutil.ignore_patterns(".*", "demo", "dist", "build", "*.egg-info", "__pycache__"),
    )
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
