"""Each page is filled in, read back and run."""

import json

import pytest
from qgis.core import QgsProject
from soilcast.plugin.algorithms.options import options_of
from soilcast.plugin.jobs import PAGES
from soilcast.plugin.runtime import engine
from soilcast.plugin.runtime.child import CancelledError
from soilcast.ui.inputs import POLYGONS

FILES = ("data", "polygons")
CASES = [(job, algorithm) for group in PAGES for job in group for algorithm in job.algorithms]


@pytest.fixture
def commands(monkeypatch):
    """The commands that the engine would have been given. Each ends as if it was cancelled."""
    given = []

    def run_child(command, *_):
        given.append(command)
        raise CancelledError

    monkeypatch.setattr(engine, "run_child", run_child)
    monkeypatch.setattr("soilcast.plugin.algorithms.arguments.features_of", lambda path, context: path)
    return given


def example(option):
    """A value other than the usual one, and its word in a command."""
    if option.kind == "switch":
        return not option.default, f"--no-{option.flag[2:]}" if option.default else option.flag
    if option.kind == "rows":
        return ["a", "b", "c"][
            : len(option.takes)
        ], "--column=a=b" if option.name == "column" else option.flag
    if option.kind == "login":
        return None, None
    if option.kind == "choice":
        value = [each for each in option.choices if each not in ("auto", option.offered)][-1]
    elif option.kind in ("whole", "number"):
        value = int(min(option.limits[1], option.limits[0] + 7))
    elif option.kind == "model":
        value = "from-weather" if option.takes == ("estimate",) else "persistence"
    else:
        value = "2024-03-15" if option.kind == "date" else "/données/a b.csv"
    is_list = option.kind in FILES or (option.kind == "choice" and option.many)
    return [value] if is_list else value, value if option.name == "inputs" else f"{option.flag}={value}"


@pytest.mark.parametrize(("job", "algorithm"), CASES, ids=[each.id for _, each in CASES])
def test_a_page_gives_its_command(panel, commands, wait_until, job, algorithm):
    panel.choose(job.command.replace("-", ""))
    source = "/my input" + (".nc" if "grid" in algorithm.takes else ".csv")
    panel.inputs.picker.set_files([source])
    page, options, words = panel.page(), options_of(job, algorithm), []
    assert page.algorithm == algorithm.id
    for name in page.fields.keys() & options.keys():
        value, word = example(options[name])
        page.fields[name].set(value)
        assert page.fields[name].get() == (value[0] if options[name].kind in FILES else value), name
        words += [word] if word else []
    panel.help_button.click()
    page.experts.show()
    assert not panel.grab().isNull()

    panel.place.point.setText("-93.5, 42")
    panel.inputs.area.setCurrentIndex(POLYGONS)
    panel.inputs.polygons.set_files(["/fields.gpkg"])
    words += ["--area=-93.500000,42.000000"] * page.has_place + [source] * ("INPUT" in page.shared)
    words += ["--area=/fields.gpkg"] * ("AREA" in page.shared)
    panel.run_button.click()
    wait_until(lambda: panel.work is None)
    (command,) = (each for each in commands if job.command in each)
    assert [word for word in words if word not in command] == []
    assert "Cancelled" in panel.status.text()


def test_the_project_keeps_the_panel_and_units_convert(panel):
    panel.choose("decide")
    panel.page().fields["THRESHOLD"].set(10)
    panel.fahrenheit.click()
    assert panel.page().values()["THRESHOLD"] == 50
    project = QgsProject.instance()
    project.writeProject.emit(None)
    panel.page().fields["THRESHOLD"].set(60)
    panel.choose("frost")
    project.readProject.emit(None)
    assert (panel.page().algorithm, panel.page().values()["THRESHOLD"]) == ("decide", 50)
    assert json.loads(project.readEntry("soilcast", "panel")[0])["page"] == "decide"


def test_a_models_card_is_read_and_worded(panel):
    panel.choose("forecast")
    widget = panel.page().fields["MODEL"].widget
    widget.findChild(type(panel.help_button)).click()
    assert "persistence" in widget.findChild(type(panel.status)).text()
