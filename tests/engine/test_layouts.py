"""The synthetic files in the layouts of real loggers, networks and models, judged by their own checker."""

import contextlib
import importlib.util
import json
import subprocess
from functools import cache

import pytest
from real_data import DATA, real
from soilcast.plugin.common.errors import InputError, explain
from soilcast.plugin.engine.cli import _naming, execute

EXPECTED = DATA / "layouts" / "expected.json"
CASES = json.loads(EXPECTED.read_text("utf-8")) if EXPECTED.exists() else {"all": None}


@cache
def checker():
    spec = importlib.util.spec_from_file_location("check_layouts", real("../check_layouts.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def in_this_process(command, cwd, **_):
    """Starting Python 120 times would take minutes."""
    try:
        with contextlib.chdir(cwd):
            execute(command[1:], lambda event: None)
    except InputError as error:
        return subprocess.CompletedProcess(command, 2, "", explain(error, _naming(command[1:])))
    return subprocess.CompletedProcess(command, 0, "", "")


@pytest.mark.parametrize("name", CASES)
def test_each_layout_is_read_right(name, tmp_path, monkeypatch):
    folder = real("layouts") / name
    monkeypatch.setenv("SOILCAST", "soilcast")
    monkeypatch.setattr(subprocess, "run", in_this_process)
    verdict, detail = checker().judge(CASES[name], folder, tmp_path)
    assert verdict == "right", detail
