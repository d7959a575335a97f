"""Where Processing's outputs go, and what they may replace."""

import json
import shutil
import sqlite3
from contextlib import closing

import processing
import pytest
from looking import module, polygon_layer
from qgis.core import (
    QgsField,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

STATIONS = "soilcast:forecaststations"


@pytest.fixture(scope="session")
def runs(readings, tmp_path_factory):
    """The engine's own results, by days ahead."""
    engine, folders = module("plugin.runtime.engine"), {n: tmp_path_factory.mktemp("run") for n in (2, 3)}
    for leads, folder in folders.items():
        words = ["forecast", "--model=persistence", f"--leads={leads}", "--rasters", readings]
        engine.run_engine(words, folder, QgsProcessingFeedback(), {})
    return folders


@pytest.fixture
def forecast(runs, readings, monkeypatch):
    """Runs the algorithm, with those results in place of the engine's work. A day ahead gives four rows."""

    def run_engine(words, folder, *_):
        shutil.copytree(runs[3 if "--leads=3" in words else 2], folder, dirs_exist_ok=True)
        return json.loads((folder / "run.json").read_text())

    def run(target, leads=2, start=processing.run, **more):
        return start(STATIONS, {"INPUT": readings, "LEADS": leads, "OUTPUT": str(target)} | more)["OUTPUT"]

    monkeypatch.setattr(module("plugin.algorithms.base"), "run_engine", run_engine)
    return run


def add_users_layer(path, name):
    """With a style of its own."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.layerName = name
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    layer = polygon_layer("EPSG:4326", mine="POLYGON((-28 46, -26 46, -27 49, -28 46))")
    QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), layer.transformContext(), options)
    QgsVectorLayer(f"{path}|layername={name}").saveStyleToDatabase("mine", "", True, "")


def select(path, query):
    with closing(sqlite3.connect(path)) as package:
        return package.execute(f"SELECT {query}").fetchall()


def users_part(path, name):
    return select(path, f"* FROM {name}"), select(path, f"* FROM layer_styles WHERE f_table_name = '{name}'")


def opened(source):
    layer = QgsVectorLayer(source)
    return layer.featureCount(), layer.renderer().type()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"OUTPUT": "{}/a.shp"}, r"ends in \.gpkg"),
        ({"OUTPUT": "ogr:dbname='{}/a.gpkg' table=\"a\" (geom)"}, "must be the path of a file"),
        ({"OUTPUT": "postgres:{}/a.gpkg"}, "must be the path of a file"),
        ({"OUTPUT": "{}/text.gpkg"}, "is no GeoPackage"),
        ({"OUTPUT": "{}/folder.gpkg"}, "is a folder"),
        ({"OUTPUT": "{}/text.gpkg/below/a.gpkg"}, "text.gpkg: Not a directory"),
        ({"FOLDER": "{}/text.gpkg"}, "text.gpkg: Not a directory"),
        ({"FORECAST": "{}/a.tif", "ERROR": "{}/a.tif"}, "another output"),
        ({"FOLDER": "{}", "ERROR": "{}/forecast.tif"}, "another output"),
        ({"GUIDANCE": "{}/a.tif", "ERROR": "{}/folder.gpkg/../a.tif"}, "is an input"),
        ({"INPUT": "{}/forecast.gpkg", "OUTPUT": "{}/forecast.gpkg"}, "is an input"),
        ({"AREA": "{}/forecast.gpkg|layername=forecast", "OUTPUT": "{}/forecast.gpkg"}, "is an input"),
        ({"FOLDER": "{}", "OUTPUT": "{}/forecast.gpkg"}, "another output"),
    ],
)
def test_a_bad_destination_is_refused_before_the_engine_starts(commands, readings, tmp_path, values, message):
    (tmp_path / "text.gpkg").write_text("notes")
    (tmp_path / "folder.gpkg").mkdir()
    if "forecast.gpkg" in str(values):
        for name in ("forecast", "roads"):
            add_users_layer(tmp_path / "forecast.gpkg", name)
    with pytest.raises(QgsProcessingException, match=message):
        processing.run(STATIONS, {"INPUT": readings} | {n: v.format(tmp_path) for n, v in values.items()})
    assert not commands


def test_a_second_run_replaces_our_layer_and_nothing_else(forecast, tmp_path):
    path = tmp_path / "farm.gpkg"
    assert forecast(path) == forecast(path) == str(path)
    add_users_layer(path, "roads")
    before = users_part(path, "roads")
    source = forecast(path, 3, AREA=f"{path}|layername=roads")
    assert source == f"{path}|layername=forecast"
    assert opened(source) == opened(str(path)) == (12, "graduatedSymbol")  # it is still the first
    assert users_part(path, "roads") == before
    assert select(path, "count(*) FROM layer_styles") == [(2,)]
    assert select(path, "* FROM pragma_foreign_key_check") == []


@pytest.mark.parametrize("history", ["theirs", "theirs over ours", "ours with their column"])
def test_a_users_layer_of_the_same_name_stays(forecast, tmp_path, history):
    path = tmp_path / "farm.gpkg"
    if history != "theirs":
        forecast(path)
    if history == "ours with their column":
        layer = QgsVectorLayer(str(path))
        layer.dataProvider().addAttributes([QgsField("note", QMetaType.Type.QString)])
    else:
        add_users_layer(path, "forecast")
    before = users_part(path, "forecast")
    assert forecast(path) == forecast(path, 3) == f"{path}|layername=forecast_2"
    assert opened(f"{path}|layername=forecast_2") == (12, "graduatedSymbol")
    assert users_part(path, "forecast") == before


def test_our_layer_is_loaded_from_a_shared_file_and_renewed_while_open(forecast, project, tmp_path):
    path = tmp_path / "farm.gpkg"
    add_users_layer(path, "roads")
    with closing(sqlite3.connect(path)) as package:
        package.executescript(
            "DROP TABLE layer_styles; DELETE FROM gpkg_contents WHERE table_name <> 'roads'"
        )
    project.removeAllMapLayers()
    source = forecast(path, start=processing.runAndLoadResults)
    (layer,) = project.mapLayers().values()
    assert (layer.featureCount(), layer.renderer().type()) == opened(source) == (8, "graduatedSymbol")
    forecast(path, 3)
    assert layer.featureCount() == len(list(layer.getFeatures())) == 12
    assert len(module("plugin.layers.steps").spec_of(layer).steps) == 3


def test_a_replaced_raster_loses_the_old_ones_band_names(forecast, tmp_path):
    band = '<PAMRasterBand band="1"><Description>old</Description></PAMRasterBand>'
    (tmp_path / "error.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    forecast(tmp_path / "a.gpkg", ERROR=str(tmp_path / "error.tif"))
    assert QgsRasterLayer(str(tmp_path / "error.tif")).bandName(1).endswith("2024-03-29")


def test_a_table_without_coordinates_is_replaced_too(tmp_path):
    (tmp_path / "plots.csv").write_text(
        "plot,year,soc\n" + "".join(f"a,{2000 + n},{n % 3 + 9}\n" for n in range(8))
    )
    values = {"INPUT": str(tmp_path / "plots.csv"), "VARIABLE": "soc", "OUTPUT": str(tmp_path / "soc.gpkg")}
    for leads in (2, 3):
        assert processing.run("soilcast:carbon", values | {"LEADS": leads})["OUTPUT"] == values["OUTPUT"]
    assert select(values["OUTPUT"], "count(*) FROM forecast") == [(3,)]


def test_an_output_that_the_run_did_not_make_is_not_loaded(sample, project):
    outputs = dict.fromkeys(("OUTPUT", "POINTS"), "TEMPORARY_OUTPUT")
    feedback = QgsProcessingFeedback()
    values = {"INPUT": sample, "EXTENT": "-27.5,-27.2,47,47.2 [EPSG:4326]"}
    processing.runAndLoadResults("soilcast:frost", values | outputs, feedback=feedback)
    assert len(project.mapLayers()) == 1
    assert "not correctly generated" not in feedback.textLog()


def test_a_following_model_step_gets_our_layer(forecast, readings, tmp_path):
    add_users_layer(tmp_path / "farm.gpkg", "roads")
    model, given = QgsProcessingModelAlgorithm("nightly"), QgsProcessingModelChildParameterSource
    steps = {
        STATIONS: {"INPUT": readings, "OUTPUT": str(tmp_path / "farm.gpkg")},
        "native:savefeatures": {"OUTPUT": str(tmp_path / "copy.csv")},
    }
    for name, values in steps.items():
        step = QgsProcessingModelChildAlgorithm(name)
        step.setChildId(name)
        step.addParameterSources("INPUT", [given.fromChildOutput(STATIONS, "OUTPUT")])
        for parameter, value in values.items():
            step.addParameterSources(parameter, [given.fromStaticValue(value)])
        model.addChildAlgorithm(step)
    processing.run(model, {})
    assert "valid_date" in (tmp_path / "copy.csv").read_text()


def test_a_failure_half_way_changes_no_file(forecast, tmp_path):
    path, raster = tmp_path / "farm.gpkg", tmp_path / "error.tif"
    forecast(path, ERROR=str(raster))
    with closing(sqlite3.connect(path)) as package:
        package.execute(
            "CREATE TRIGGER no BEFORE INSERT ON layer_styles BEGIN SELECT RAISE(ABORT, 'full'); END"
        )
    before = select(path, "* FROM forecast"), raster.read_bytes()
    with pytest.raises(QgsProcessingException, match=r"cannot be saved.*full"):
        forecast(path, 3, ERROR=str(raster))
    assert (select(path, "* FROM forecast"), raster.read_bytes()) == before
    assert not list(tmp_path.glob("*.partial"))
