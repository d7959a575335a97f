"""The plugin's modules, provider and menus."""

import importlib
import json
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from conftest import ROOT, SOURCES
from PyQt6.QtCore import QT_VERSION_STR
from PyQt6.QtNetwork import QNetworkProxy
from qgis.core import QgsNetworkAccessManager
from qgis.gui import QgsGui, QgsModelDesignerDialog, QgsProcessingActionContext


def test_every_module_imports_on_python_3_9_and_qt6():
    assert (sys.version_info[:2], QT_VERSION_STR[0]) == ((3, 9), "6")
    assert len(SOURCES) > 80
    for path in SOURCES:
        compile(path.read_text("utf-8"), path, "exec")
        if path.name != "old_designer.py":  # it needs what QGIS 4.4 has removed
            name = ".".join(("soilcast", *path.relative_to(ROOT).with_suffix("").parts))
            importlib.import_module(name.removesuffix(".__init__"))
    assert "soilcast.plugin.engine" not in sys.modules


def test_the_released_parameters_are_made(plugin):
    released = json.loads((ROOT / "tests/released/algorithms.json").read_text("utf-8"))
    algorithms = [each for each in plugin.provider.algorithms() if f"soilcast:{each.name()}" in released]
    assert len(algorithms) > 10
    for algorithm in algorithms:
        made = {each.name(): each.facts for each in algorithm.parameterDefinitions()}
        for name, was in released[f"soilcast:{algorithm.name()}"]["parameters"].items():
            assert made[name]["parameter_type"] == was["type"], (algorithm.name(), name)
            assert type(made[name]["flags"]) is int  # an enum would reach QGIS as an opaque object
    assert plugin.provider.supportedOutputRasterLayerFormatAndExtensions() == [("GTiff", "tif")]


def test_a_bundled_model_opens_in_the_designer_of_qgis_4_4(plugin):
    registry, action, context = QgsGui.processingGuiRegistry(), plugin.designer, QgsProcessingActionContext()
    registry.registerProviderToolboxContextAction.assert_called_with("soilcast", action)
    offered = [
        each
        for each in plugin.provider.algorithms()
        if action.isCompatibleWithAlgorithm("soilcast", each.name())
    ]
    assert len(offered) == 2
    context.providerId.return_value, context.algorithmName.return_value = "soilcast", offered[0].name()
    action.trigger(context)
    dialog = plugin.iface.mainWindow().findChild(QgsModelDesignerDialog)
    assert dialog.isVisible()
    dialog.setModel.call_args.args[0].loadVariant.assert_called_once_with(offered[0].toVariant())


def test_a_model_that_is_replaced_is_listed_anew(tmp_path):
    from soilcast.plugin.common.catalogue import list_models

    for name in ("conv2d", "conv3d"):
        (own := tmp_path / "mine.onnx").write_bytes((ROOT / "models" / f"{name}.onnx").read_bytes())
        assert list_models("forecast", tmp_path)[str(own)].name == name


def test_the_manual_is_rendered(plugin):
    page = Path(url2pathname(urlsplit(plugin.provider.algorithms()[0].helpUrl()).path))
    assert page.name == "today.html"
    assert all(part in page.read_text("utf-8") for part in ("<h1", "<table", '.html"', "max-width"))


def test_the_proxy_is_the_one_in_use_whatever_its_settings_are_called(monkeypatch):
    from soilcast.plugin.runtime.settings import proxy_variables

    network = QgsNetworkAccessManager.instance()
    monkeypatch.setattr(network, "useSystemProxy", lambda: False)
    network.fallbackProxy.return_value = QNetworkProxy(QNetworkProxy.ProxyType.Socks5Proxy, "127.0.0.1", 9)
    assert proxy_variables()["https_proxy"] == "socks5h://127.0.0.1:9"
