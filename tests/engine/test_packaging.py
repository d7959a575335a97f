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

import pytest
from real_data import ROOT
from results import bands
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
            assert used <= {"qgis", "processing"}, path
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


def test_the_command_runs_after_pip_install_of_a_git_url(tmp_path, save, cube):
    """pip builds the wheel on the way. Dependencies are borrowed rather than downloaded again."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    repository = tmp_path / "repository"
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
    shipped = {
        path.relative_to(packages / "soilcast") for path in packages.glob("soilcast/plugin/engine/**/*.py")
    }
    assert shipped == {path.relative_to(ROOT) for path in ROOT.glob("plugin/engine/**/*.py")}
    shutil.rmtree(repository)
    subprocess.run(
        [tmp_path / "env/bin/soilcast", "forecast", save(cube), "--out", "out"], cwd=tmp_path, check=True
    )
    assert bands(tmp_path / "out").shape == (10, 10, 12)
