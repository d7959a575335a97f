"""Small rules that keep a user from a quietly wrong result."""

import processing
from looking import module, polygon_layer
from qgis.core import QgsSettings, QgsVectorLayer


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


def test_hosts_that_qgis_reaches_directly_pass_the_proxy_by():
    settings = {"proxyEnabled": True, "proxyHost": "127.0.0.1", "noProxyUrls": ["http://localhost/a", ""]}
    for key, value in settings.items():
        QgsSettings().setValue(f"proxy/{key}", value)
    variables = module("plugin.runtime.settings").proxy_variables()
    QgsSettings().remove("proxy")
    assert variables["no_proxy"] == "localhost"
