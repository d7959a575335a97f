"""One description of each job, and messages that fit each front end."""

import ast
import os
import re
import runpy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_data import ROOT
from results import assert_same_forecast
from soilcast.plugin import jobs
from soilcast.plugin.common.errors import InputError, hint, worded
from soilcast.plugin.common.manifest import QGIS_VARIABLE, read_run
from soilcast.plugin.engine import api, cli
from soilcast.plugin.jobs.description import option

COMMAND = Path(sys.executable).with_name("soilcast")


def test_the_reference_is_up_to_date():
    made = runpy.run_path(str(ROOT / "tools/build_reference.py"))["reference"]()
    assert (ROOT / "docs/options.md").read_text("utf-8") == made, "Run `make reference`."


def test_a_new_option_is_one_edit(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Deeper(jobs.Forecast):
        root_depth: float = option("number", "Root depth", default=5.0, limits=(0, 100))

    monkeypatch.setattr(jobs, "JOBS", (Deeper,))
    monkeypatch.setattr(api, "_run", lambda job: job)
    assert cli._parse(["forecast", "a.nc", "--root-depth=20", "--out=b"])["root_depth"] == "20"
    function = api._public(Deeper, "")
    assert function("a.nc", root_depth="20").root_depth == 20
    assert "root_depth: Root depth. A number from 0 to 100. Default: 5." in function.__doc__


def test_below_the_command_no_message_spells_a_flag_and_each_hint_is_an_option():
    options, hinted = {name for job in jobs.JOBS for name in job.options()}, set()
    for path in {*ROOT.glob("plugin/engine/**/*.py"), *ROOT.glob("plugin/common/*.py")} - {
        Path(cli.__file__),
        ROOT / "plugin/engine/prepare.py",  # which is above it
    }:
        tree = ast.parse(path.read_text("utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in set(ast.walk(tree)) - docstrings:
            if isinstance(node, ast.Constant):
                assert not re.search(r"--[a-z]", str(node.value)), (path, node.value)
            elif isinstance(node, ast.Call) and ast.unparse(node.func) == "hint":
                hinted.add(getattr(node.args[0], "value", "units"))  # a variable is its callers' concern
    assert {"units", "date_order"} <= hinted <= options


def test_each_front_end_words_an_error(save, cube, tmp_path):
    fahrenheit = (cube[["stl1"]] - 273.15) * 1.8 + 50
    command = [COMMAND, "forecast", save(fahrenheit.drop_attrs()), "--out", tmp_path / "out"]
    for variables, words in (({}, "its units (--units)."), ({QGIS_VARIABLE: "1"}, "its units (Units).")):
        assert (
            words
            in subprocess.run(command, env=os.environ | variables, capture_output=True, text=True).stderr
        )


def test_notes_are_worded_too_and_advice_names_only_what_a_job_takes(run, csv, readings, monkeypatch):
    path = csv(readings.drop(columns=["lon", "lat"]))
    assert read_run(run("frost", path))["notes"][-1].endswith("stations file (--stations).")
    monkeypatch.setenv(QGIS_VARIABLE, "1")
    assert read_run(run("frost", path))["notes"][-1].endswith("stations file (Coordinates).")
    assert worded(f"State its unit{hint('units')}.", cli._naming(["carbon"])) == "State its unit."


@given(st.text().filter(lambda text: "\0" not in text))
def test_a_users_text_is_never_taken_for_a_hint(text):
    assert str(InputError(f"{text} is wrong{hint('units')}.")) == f"{text} is wrong (units=)."


def test_a_batch_takes_the_units_that_it_asks_for(run, save, cube, tmp_path):
    fahrenheit = ((cube[["stl1"]] - 273.15) * 1.8 + 50).drop_attrs()
    path = save(fahrenheit, "stacks/a.nc")
    with pytest.raises(InputError, match=r"its units \(--units\)"):
        run("batch", path.parent)
    out = run("batch", path.parent, "--units", "f")
    assert_same_forecast(out / "a_nc", run("forecast", path, "--units", "F"))
