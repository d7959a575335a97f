"""Handlers of events, and results. The engine is the real one, in its own Python."""

from unittest.mock import MagicMock

from conftest import ROOT
from PyQt6.QtCore import QSizeF, Qt
from PyQt6.QtGui import QAction, QColor, QFont, QImage
from PyQt6.QtWidgets import QDialog, QFileDialog
from qgis.core import QgsPointXY, QgsTextFormat
from soilcast.plugin.common.manifest import Layer, read_run
from soilcast.plugin.layers import print_items, styles
from soilcast.plugin.layers.steps import current_step, show_step

RESULTS = ROOT / "tests/released/project/results"


def test_a_table_is_opened_inspected_plotted_and_corrected(panel, wait_until, tmp_path, monkeypatch):
    table = tmp_path / "données.csv"
    rows = (f"2024-03-{day:02},{5 + day % 4},{day / 3:.1f}" for day in range(1, 29))
    table.write_text("\n".join(["date,soil_temp,other", *rows]), "utf-8")
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(table)], ""))
    panel.choose("forecast")
    next(each for each in panel.inputs.picker.findChildren(QAction) if each.text() == "Files…").trigger()
    wait_until(lambda: not panel.inputs.busy())
    assert "2024-03-01 to 2024-03-28" in panel.inputs.summary.text()
    assert panel.page().algorithm == "forecaststations"

    panel.inputs.columns.click()
    dialog = panel.inputs.findChild(QDialog)
    plot = dialog.plot.grab().toImage()
    drawn = (plot.pixelColor(plot.width() // 3, y) for y in range(plot.height()))
    assert any(colour.blue() > colour.red() + 80 for colour in drawn)
    monkeypatch.setattr("soilcast.ui.inspection.Inspection.start", MagicMock())
    dialog.boxes["soil"][0].setCurrentText("other")
    dialog.depth.setValue(10)
    dialog.answers.offer([("Fahrenheit", "units", "F")])
    dialog.answers.buttons[0].click()
    dialog.accept()
    values = panel.inputs.values() | panel.inputs.answered({"UNITS": "auto"})
    assert (values["COLUMNS"], values["UNITS"]) == (["soil", "other", "", "soil.depth", "10", ""], "F")


def test_a_runs_record_is_worded(panel):
    panel.runs._finished(RESULTS / "sowing", {}, {}, "")
    assert read_run(RESULTS / "sowing")["findings"][0] in panel.status.text()
    assert "Done, on the CPU" in panel.status.text()


def test_results_are_styled_and_stepped_through():
    specs = [Layer(**entry) for folder in RESULTS.iterdir() for entry in read_run(folder)["layers"]]
    stepped = [spec for spec in specs if len(spec.dates) > 1]
    assert {spec.file.rpartition(".")[2] for spec in stepped} == {"tif", "gpkg"}
    for spec in specs:
        styles.style(layer := styles.open_layer(RESULTS / spec.file, spec), spec)
        assert layer.setRenderer.called
        if spec in stepped:
            show_step(layer, 1)
            assert current_step(layer) == 1
            assert layer.name().endswith(spec.steps[1])


def test_a_sheets_text_shrinks_to_fit(monkeypatch):
    monkeypatch.setattr(QgsTextFormat, "font", lambda self: QFont())
    label = MagicMock(**{"rect.return_value": QSizeF(40, 10)})
    print_items.write(label, "many words " * 10, 15)
    assert label.setTextFormat.call_args.args[0].setSize.call_args.args[0] < 10


def test_a_click_on_the_map_sets_the_place(panel):
    event = MagicMock(**{"button.return_value": Qt.MouseButton.LeftButton})
    event.mapPoint.return_value, panel.place.tool.isDragging.return_value = QgsPointXY(266.5, 42), False
    assert panel.place.problem()
    panel.place.tool.canvasReleaseEvent(event)
    assert (panel.place.point.text(), panel.place.problem()) == ("-93.5000, 42.0000", "")


def test_a_chart_is_shown_and_saved(panel, tmp_path, monkeypatch):
    picture, chart = QImage(80, 40, QImage.Format.Format_RGB32), panel.results.chart
    picture.fill(QColor("red"))
    picture.save(str(tmp_path / "forecast.png"))
    chart._show({"FOLDER": str(tmp_path)}, "")
    assert chart.tabs.widget(0).pixmap().width() == 760
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "mine.png"), ""))
    chart._saving[0].click()
    assert QImage(str(tmp_path / "mine.png")) == picture
