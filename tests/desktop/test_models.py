"""The bundled Processing models, and the algorithms inside models and the batch dialog."""

import shutil

import processing
import pytest
from driving import wait_until
from looking import module, polygon_layer, value_at
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsRasterLayer,
)
from qgis.utils import iface, plugins

SMALL_FIELD = "POLYGON((-27.31 47.11, -27.30 47.11, -27.30 47.12, -27.31 47.11))"


def algorithms(models):
    found = QgsApplication.processingRegistry().providerById("soilcast").algorithms()
    return [each for each in found if isinstance(each, QgsProcessingModelAlgorithm) == models]


def test_forecast_and_backtest_loads_styled_layers(project, sample):
    outputs = dict.fromkeys(("forecast", "expected_error", "rmse", "skill", "report"), "TEMPORARY_OUTPUT")
    processing.runAndLoadResults(
        "soilcast:Forecast and backtest",
        {"STACK": sample, "AREA": polygon_layer("EPSG:4326", a=SMALL_FIELD)} | outputs,
    )
    rasters = [layer for layer in project.mapLayers().values() if isinstance(layer, QgsRasterLayer)]
    assert [layer.renderer().type() for layer in rasters] == ["singlebandpseudocolor"] * 4


def test_the_zonal_model_serves_a_field_smaller_than_a_cell(sample):
    outputs = dict.fromkeys(("forecast", "expected_error", "by_polygon"), "TEMPORARY_OUTPUT")
    found = processing.run(
        "soilcast:Forecast by field or district",
        {"STACK": sample, "AREA": polygon_layer("EPSG:4326", a=SMALL_FIELD), "DAY": 2} | outputs,
    )
    field = next(found["by_polygon"].getFeatures())
    assert field["forecast_mean"] == pytest.approx(
        value_at(QgsRasterLayer(found["forecast"]), -27.305, 47.115, 2)
    )
    assert 0 < field["error_mean"] < 3


def test_the_models_open_in_the_designer():
    action = plugins["soilcast"].designer
    assert len(algorithms(models=True)) == 2
    for model in algorithms(models=True):
        action.setData(model, None)
        assert action.isEnabled()
        action.execute()
        assert action.dialog.model().validate() == (True, [])
        action.dialog.close()


def test_every_algorithm_opens_in_the_dialogs_and_fits_in_a_model():
    for algorithm in algorithms(models=False):
        for dialog in (
            processing.createAlgorithmDialog(algorithm.id()),
            BatchAlgorithmDialog(algorithm.create(), iface.mainWindow()),
        ):
            dialog.show()
            dialog.close()
        assert QgsProcessingModelChildAlgorithm(algorithm.id()).algorithm().parameterDefinitions()


def test_the_batch_dialog_runs_two_rows(sample, hawaii, tmp_path):
    dialog = BatchAlgorithmDialog(
        QgsApplication.processingRegistry().createAlgorithmById("soilcast:forecastraster"), iface.mainWindow()
    )
    dialog.show()  # QGIS deletes a hidden one as soon as its rows are done
    dialog.execute(
        [
            {"INPUT": path, "OUTPUT": str(tmp_path / f"{n}.tif"), "LEADS": 2}
            for n, path in enumerate((sample, hawaii))
        ]
    )
    wait_until(
        lambda: (tmp_path / "1.qml").exists() and not QgsApplication.taskManager().countActiveTasks(), 120
    )
    assert [QgsRasterLayer(str(tmp_path / f"{n}.tif")).width() for n in (0, 1)] == [56, 51]
    dialog.close()


def test_the_folder_algorithm_styles_each_stack(sample, tmp_path):
    (tmp_path / "stacks").mkdir()
    shutil.copy(sample, tmp_path / "stacks/a.nc")
    (tmp_path / "stacks/b.nc").write_text("")
    found = processing.run(
        "soilcast:batch", {"STACKS": str(tmp_path / "stacks"), "FOLDER": str(tmp_path / "all")}
    )
    assert found["OUTPUT"] == str(tmp_path / "all/summary.csv")
    assert (tmp_path / "all/a_nc/forecast.qml").exists()


def test_each_listed_model_is_named_as_the_engine_knows_it():
    listed = module("plugin.runtime.settings").models("forecast")
    assert "soilcast-0.1" in listed
    for name, card in listed.items():
        argument = module("plugin.runtime.settings").model_argument(name)
        assert module("plugin.common.catalogue").find_model(argument, "forecast")[0] == card
