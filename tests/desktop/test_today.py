"""Forecast from today, through the mock of Open-Meteo. Hawaii's top soil is real; all else is synthetic."""

import csv
import http.server
import json
import shutil
import threading
from datetime import date, timedelta

import processing
import pytest
from driving import click_map, close_designers, finish, let_map_draw, wait_until
from looking import map_picture, module, polygon_layer, press, press_run, qgis_proxy, value_at
from mocking import open_meteo
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsPointXY,
    QgsRectangle,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.utils import iface
from real_data import real

HILO, AMES = (-155.2, 19.7), (-93.5, 42.0)
AT_HILO = "POLYGON((269400 2179700, 269900 2179700, 269900 2180200, 269400 2179700))"  # in UTM
TO_THE_BUCKET = "^/(?!api)"


@pytest.fixture(scope="module")
def mock():
    with open_meteo(days_back=2) as tell:
        yield tell


@pytest.fixture
def meteo(mock):
    mock("clear")
    yield mock
    mock("mend")


@pytest.fixture
def panel(new_panel):
    return new_panel


def by_file(layers):
    return {module("plugin.layers.steps").spec_of(layer).file: layer for layer in layers}


def days_of(layer):
    return [date.fromisoformat(day) for day in module("plugin.layers.steps").spec_of(layer).dates]


def assert_charts(panel, forecast, place, folder):
    """That the chart ends as the map does. Gives its rows."""
    chart = panel.results.chart
    chart.draw(panel.results.stepper.layer(), QgsPointXY(*place))
    wait_until(lambda: chart.work is None)
    assert not chart.status.text()
    chart.save(folder / "chart.csv", "csv")
    chart.close()
    rows = list(csv.DictReader((folder / "chart.csv").read_text("utf-8-sig").splitlines()))
    last, mapped = rows[-1], value_at(forecast, *place, band=forecast.bandCount())
    assert last["date"] == str(days_of(forecast)[-1])
    assert float(last["forecast"]) == pytest.approx(mapped, abs=0.01)
    return rows


def test_from_a_polygon_to_layers_a_chart_and_a_sowing_map_and_the_next_day(panel, project, meteo, tmp_path):
    real("grids/era5land-hawaii.nc")
    fields = polygon_layer("EPSG:32605", hilo=AT_HILO)
    iface.setActiveLayer(fields)
    assert "bucket (127.0.0.1)" in panel.page().fetching.notice.text()
    assert meteo("count")["requests"] == 0
    layers, first = by_file(press_run(panel, CROP="maize", DEPTH=10)), panel.results.folder
    forecast, sowing = layers["forecast.tif"], layers["sowing_date.tif"]
    assert {"error.tif", "lower.tif", "upper.tif", "latest.tif", "ecmwf.tif"} < layers.keys()
    assert isinstance(forecast.renderer(), QgsSingleBandPseudoColorRenderer)
    assert "10 cm" in forecast.metadata().title()
    assert forecast.bandCount() >= 14
    assert 15 < value_at(forecast, *HILO) < 25
    (field,) = layers["fields.gpkg"].getFeatures()
    assert (field["name"], field["sowing"]) == ("hilo", "Already warm enough")
    assert field["sowing_lead"] == value_at(sowing, *HILO)
    group, mine = project.layerTreeRoot().children()
    assert mine.layer() is fields
    assert all("Open-Meteo.com" in layer.metadata().rights()[0] for layer in layers.values())
    assert forecast.serverProperties().attributionUrl() == "https://open-meteo.com/"
    assert (
        '<a href="https://open-meteo.com/">Weather data by Open-Meteo.com</a>' in panel.results.credit.text()
    )

    days, title, fetched = days_of(forecast), group.name(), meteo("count")["requests"]
    forecast.setOpacity(0.5)
    sowing.setName("Maize")
    meteo("advance")
    meteo("clear")
    assert press_run(panel) == []
    assert meteo("count")["requests"] < fetched / 2
    assert project.layerTreeRoot().children() == [group, mine]
    assert by_file(node.layer() for node in group.findLayers()) == layers
    assert all(layer.source().startswith(str(panel.results.folder)) for layer in layers.values())
    assert days_of(forecast)[0] == days[0] + timedelta(1)
    assert (group.name() != title, forecast.opacity(), sowing.name()) == (True, 0.5, "Maize")
    assert (first / "forecast.tif").exists()

    # The project moves with its results, and the chart needs no service.
    project.write()
    moved = shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-moved"))
    project.clear()
    shutil.rmtree(tmp_path / "SoilCast")
    project.read(str(moved / "farm.qgz"))
    forecast = next(each for each in project.mapLayers().values() if each.source().endswith("/forecast.tif"))
    iface.setActiveLayer(forecast)
    project.setCrs(forecast.crs())
    meteo("clear")
    assert 15 < float(assert_charts(panel, forecast, HILO, moved)[-10]["ecmwf"]) < 25
    assert meteo("count")["requests"] == 0
    assert panel.place.picker.layer().name() == "fields"


def test_a_click_then_a_print_and_another_depth(panel, project, meteo):
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    iface.mapCanvas().setExtent(QgsRectangle(-93.7, 41.8, -93.3, 42.2))
    let_map_draw()
    click_map(*AMES)
    assert panel.place.marker.isVisible()
    assert panel.place.marker.center().distance(*AMES) < 0.01
    empty, layers = map_picture(), press_run(panel)
    assert (layers[0].width(), layers[0].height()) == (1, 1)
    assert map_picture() != empty
    panel.results.stepper.slider.setValue(4)
    assert panel.results.stepper.value.text() == f"Shown: {value_at(layers[0], *AMES, band=5):.1f} °C"

    panel.results.layout_button.click()
    close_designers()
    (layout,) = project.layoutManager().printLayouts()
    assert "Open-Meteo.com" in layout.itemById("credit").text()
    printed = layout.itemById("title").text()
    press(panel, panel.results.update_button)
    assert layout.itemById("map").layers() == [layers[0]]
    assert printed.endswith("(day 5)")
    assert layout.itemById("title").text().endswith("(day 1)")

    assert len(press_run(panel, DEPTH=50)) == len(layers)
    assert [group.isVisible() for group in project.layerTreeRoot().findGroups()] == [True, False]
    panel.choose("forecast")
    assert not panel.place.marker.isVisible()
    assert iface.actionPan().isChecked()
    assert panel.inputs.picker.value() is None  # a result is never picked unasked


def test_the_view_lies_over_a_filled_backdrop_and_under_the_fields(panel, project, meteo):
    land = polygon_layer("EPSG:4326", iowa="POLYGON((-97 40, -90 40, -90 44, -97 44, -97 40))")
    project.layerTreeRoot().insertGroup(0, "Farm").addLayer(
        polygon_layer("EPSG:4326", a="POLYGON((-93.5 42, -93.49 42, -93.49 42.01, -93.5 42))", add=False)
    )
    let_map_draw()
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    iface.mapCanvas().setExtent(QgsRectangle(-10_420_000, 5_150_000, -10_395_000, 5_175_000))
    panel.place.way.setCurrentIndex(module("ui.place").VIEW)
    layers = by_file(press_run(panel, CROP="maize"))
    assert layers["forecast.tif"].extent().contains(QgsRectangle(-93.6, 41.95, -93.4, 42.05))
    assert "fields.gpkg" not in layers
    farm, _, last = project.layerTreeRoot().children()
    assert (farm.name(), last.layer()) == ("Farm", land)


def test_when_the_bucket_fails_one_click_asks_the_api(panel, meteo):
    meteo(f"fail 403 null {TO_THE_BUCKET}")
    panel.place.point.setText("0.0, 52.0")
    press(panel)
    (free,) = panel.answers.buttons
    assert "non-commercial" in free.text()
    assert free.sizeHint().width() <= free.width()
    free.click()
    assert "non-commercial" in panel.page().fetching.notice.text()
    finish(panel)
    assert panel.results.folder, panel.status.text()
    assert json.loads((panel.results.folder / "run.json").read_text())["settings"]["source"] == "free-api"
    assert panel.page().fields["SOURCE"].get() == "bucket"  # it was said for one run


def test_cancel_leaves_nothing_and_the_cache_is_cleared_only_between_runs(panel, project, meteo, tmp_path):
    cache, fetching = module("plugin.runtime.cache"), panel.page().fetching
    meteo("fail stall null chunk_")
    panel.place.point.setText("147, -35")
    panel.run_button.click()
    wait_until(lambda: meteo("count")["requests"] > 3 or not panel.work)
    assert not fetching.clear_button.isEnabled()
    with pytest.raises(OSError, match="using it"):
        cache.clear()
    panel.cancel_button.click()
    finish(panel, 5)
    assert "Cancelled" in panel.status.text()
    assert not list(tmp_path.glob("SoilCast/*"))
    assert not project.mapLayers()

    (cache.folder() / "from-the-store.nc").touch()
    assert cache.size() > 0
    assert f"{cache.size() / 1e6:.1f} MB of at most 2 GB" in fetching.cache.text()
    fetching.clear_button.click()
    assert [path.name for path in cache.folder().iterdir() if path.is_file()] == ["from-the-store.nc"]
    assert "0.0 MB" in fetching.cache.text()


def test_requests_go_through_qgis_proxy(panel, meteo, monkeypatch):
    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Proxy-Authorization"])
            self.send_error(403)

        def log_message(self, *_):
            pass

    logins = []
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            with qgis_proxy(proxy.server_port):
                panel.place.point.setText("147, -35")
                press(panel)
        finally:
            proxy.shutdown()
    assert set(logins) == {"Basic YW5uOnBAc3M="}
    assert meteo("count")["requests"] == 0


def test_the_toolbox_charts_and_the_tick_fetches_for_ones_own_input(panel, project, meteo, tmp_path):
    values = {"POINT": "-93.5,42 [EPSG:4326]", "OUTPUT": str(tmp_path / "mine.tif"), "DEPTH": 20}
    processing.runAndLoadResults("soilcast:today", values | {"FOLDER": str(tmp_path / "out")})
    (forecast,) = project.mapLayers().values()
    assert "Open-Meteo.com" in forecast.metadata().rights()[0]
    project.setCrs(forecast.crs())
    wait_until(panel.results.chart_button.isVisible, 5)
    assert_charts(panel, forecast, AMES, tmp_path)

    panel.choose("forecast")
    panel.inputs.picker.set_files([str(tmp_path / "out" / "history.nc")])
    assert not panel.page().fetching.isVisible()
    panel.page().fields["FETCH_GUIDANCE"].set(True)
    assert panel.page().fetching.notice.isVisible()
    forecast = press_run(panel)[0]
    assert forecast.bandCount() > 10
    meteo("clear")
    assert_charts(panel, forecast, AMES, tmp_path)
    assert meteo("count")["requests"] == 0
