"""From a job's description to the toolbox, the panel and the command line."""

import json
from dataclasses import dataclass

import processing
import pytest
from looking import module, polygon_layer, press, press_run
from qgis.core import QgsApplication, QgsProcessingException, QgsProcessingFeedback, QgsSettings
from qgis.PyQt.QtWidgets import QLabel

FIELD = "POLYGON((-27.31 47.11, -27.30 47.11, -27.30 47.12, -27.31 47.11))"


def test_a_new_option_reaches_toolbox_page_and_command(panel, commands, sample, monkeypatch):
    jobs, option = module("plugin.jobs"), module("plugin.jobs.description").option

    @dataclass(frozen=True, kw_only=True)
    class Frost(jobs.Frost):
        snow_depth: float = option("number", "Snow, cm", default=1.5, limits=(0, 90))

    provider = QgsApplication.processingRegistry().providerById("soilcast")
    with monkeypatch.context() as patch:
        patch.setattr(module("plugin.algorithms.provider"), "JOBS", [Frost, jobs.Inspect])
        patch.setitem(module("ui.pages")._JOBS, "frost", Frost)
        provider.refreshAlgorithms()
        parameter = provider.algorithm("frost").parameterDefinition("SNOW_DEPTH")
        assert (parameter.description(), parameter.defaultValue(), parameter.maximum()) == (
            "Snow, cm",
            1.5,
            90,
        )
        panel.choose("frost")
        assert "Snow, cm" in [label.text() for label in panel.page().findChildren(QLabel)]
        panel.page().fields["SNOW_DEPTH"].set(20)
        panel.inputs.picker.set_files([sample])
        press(panel)
    provider.refreshAlgorithms()
    assert (commands[-1][0], commands[-1][-1]) == ("--snow-depth=20", sample)


@pytest.mark.parametrize(
    ("algorithm", "values", "words"),
    [
        ("backtest", {"OTHERS": ["conv2d", "conv3d"]}, "--model=soilcast --model=conv2d --model=conv3d"),
        ("backtest", {"START": "2024-03-15"}, "--start=2024-03-15"),
        ("train", {"ALSO": ["b.nc", "stl2", 0.5, "", "", ""]}, "--also b.nc stl2 0.5 --epochs=12"),
        ("train", {"EEMD": False, "FROM": "conv2d"}, "--from=conv2d"),
        ("train", {"EEMD": False}, "--no-eemd -- -a.csv"),
        ("trainestimator", {"INPUTS": "2"}, "--inputs=2"),
        ("estimate", {"DEPTH": "20"}, "--depth=20"),
        ("decide", {}, "--crop=maize --confidence=80"),
        ("decide", {"CROP": "auto", "THRESHOLD": -2}, "--threshold=-2 --confidence=80"),
        (
            "batch",
            {"COLUMNS": ["soil", "t", "F"], "UNITS": "K"},
            "--column=soil=t --column=soil.unit=F --units=K",
        ),
        ("forecastraster", {"STATIONS": "s.csv", "DATE_ORDER": "dmy"}, "--stations=s.csv --date-order=dmy"),
    ],
)
def test_parameters_become_the_commands_words(commands, algorithm, values, words):
    processing.run(f"soilcast:{algorithm}", {"INPUT": "-a.csv", "STACKS": "stacks"} | values)
    assert words in " ".join(commands[0])
    assert "=auto" not in " ".join(commands[0])


def test_an_area_and_an_extent_are_refused_together(commands, sample):
    values = {"AREA": polygon_layer("EPSG:4326", a=FIELD), "EXTENT": "-27.5,-27.2,47,47.2 [EPSG:4326]"}
    feedback = QgsProcessingFeedback()
    with pytest.raises(QgsProcessingException):
        processing.run("soilcast:frost", {"INPUT": sample} | values, feedback=feedback)
    assert "only one" in feedback.textLog()


def test_rows_typed_on_a_page_reach_the_command(panel, commands, sample):
    panel.inputs.picker.set_files([sample])
    panel.choose("train")
    panel.page().fields["ALSO"].set(["b.nc", "stl2", "0.5", "c.nc", "stl1", "2"])
    press(panel)
    assert any("--also b.nc stl2 0.5 --also c.nc stl1 2 --epochs" in " ".join(words) for words in commands)


def test_a_page_remembers_settings_but_nothing_of_one_input(panel, commands, sample):
    QgsSettings().setValue("soilcast/pages/decide", '{"CROP": "cotton", "CONFIDENCE": 90, "GONE": 1}')
    panel.inputs.picker.set_files([sample])
    panel.choose("decide")
    for name, value in {
        "UNITS": "K",
        "GUIDANCE_OBSERVED": True,
        "ISSUE_DATE": "2025-01-01",
        "DAYS": 2,
    }.items():
        panel.page().fields[name].set(value)
    press(panel)
    kept = json.loads(QgsSettings().value("soilcast/pages/decide"))
    fetching = {"FETCH_GUIDANCE": False, "SOURCE": "bucket", "KEY": None}
    assert kept == {"CROP": "cotton", "CONFIDENCE": 90, "MODEL": "soilcast", "BELOW": False} | fetching


def test_a_job_that_trains_asks_for_the_training_extra(panel, commands, sample, monkeypatch):
    monkeypatch.setattr(module("ui.panel"), "lacks_training", lambda: True)
    panel.inputs.picker.set_files([sample])
    for job, then in (("frost", "frost"), ("compare", "setup")):
        panel.choose(job)
        press(panel)
        assert panel.job.currentData() == then


def test_a_result_keeps_what_its_chart_needs(panel, readings):
    panel.inputs.picker.set_files([readings])
    panel.inputs.area.setCurrentIndex(2)
    panel.inputs.polygons.set_layer(polygon_layer("EPSG:4326", a="POLYGON((-28 46, -26 46, -27 49, -28 46))"))
    kept = module("plugin.algorithms.repeating").for_chart(press_run(panel, LEADS=2, UNITS="C")[0])
    assert (kept["INPUT"], kept["LEADS"], kept["UNITS"]) == (readings, 2, "C")
    assert not {"AREA", "SCHEDULER", "RASTERS"} & kept.keys()
