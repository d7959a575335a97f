"""Small rules that keep a user from a quietly wrong result."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import processing
from driving import pause
from looking import module, polygon_layer, qgis_proxy, stored_login
from qgis.core import QgsRasterLayer, QgsVectorLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject
from released import HERE


def test_a_text_table_goes_by_its_file_only_while_it_is_unfiltered(commands, project, readings):
    layer = project.addMapLayer(QgsVectorLayer(readings, "readings"))
    for subset in ("", "station = 's1'"):
        layer.setSubsetString(subset)
        processing.run("soilcast:forecaststations", {"INPUT": layer.id()})
    assert commands[0][-1] == readings
    assert commands[1][-1].endswith("readings.gpkg")


def test_removing_the_picked_layer_picks_no_other(panel, project):
    first, _ = (polygon_layer("EPSG:4326") for _ in range(2))
    panel.inputs.polygons.set_layer(first)
    project.removeMapLayer(first)
    assert panel.inputs.polygons.value() is None


def test_a_batch_gets_the_same_folder_again_so_that_it_resumes(tmp_path):
    run_folder = module("ui.folders").run_folder
    first = run_folder(str(tmp_path), "batch", "/a/stacks")
    first.mkdir()
    assert run_folder(str(tmp_path), "batch", "/a/stacks") == first
    assert run_folder(str(tmp_path), "batch", "/b/stacks") != first


def test_a_name_that_the_user_gave_outlasts_a_step():
    layer, spec = (
        polygon_layer("EPSG:4326"),
        module("plugin.common.manifest").Layer("a", "A", steps=["1", "2"]),
    )
    module("plugin.layers.styles").style(layer, spec)
    layer.setName("Mine")
    module("plugin.layers.steps").show_step(layer, 1)
    assert layer.name() == "Mine"


def test_a_layer_that_a_task_styled_takes_no_later_layer_with_it(tmp_path):
    folder = shutil.copytree(HERE / "project/results/grid", tmp_path / "run")

    def style_and_open():
        for _ in range(10):
            module("plugin.layers.styles").save_styles(folder)
        layers = [QgsRasterLayer(str(folder / "forecast.tif")) for _ in range(20)]
        return layers, [part for layer in layers for part in layer.findChildren(QObject)]

    with ThreadPoolExecutor(1) as thread:
        _layers, parts = thread.submit(style_and_open).result()
    pause(0.05)  # only now does the window's thread hear of the layers that are gone
    assert not any(map(sip.isdeleted, parts))


def test_hosts_that_qgis_reaches_directly_pass_the_proxy_by():
    with qgis_proxy(9, noProxyUrls=["http://localhost/a", ""]):
        variables = module("plugin.runtime.settings").proxy_variables()
    assert variables["no_proxy"] == "localhost"


def test_a_proxys_stored_login_counts_and_the_systems_proxy_is_left_to_python():
    variables = module("plugin.runtime.settings").proxy_variables
    with qgis_proxy(9, proxyType="Socks5Proxy", authcfg=stored_login("s3cret", user="bob")):
        assert variables()["https_proxy"] == "socks5h://bob:s3cret@127.0.0.1:9"  # pragma: allowlist secret
    assert variables() == {}
    with qgis_proxy(9, proxyType="DefaultProxy"):
        assert variables() == {}
