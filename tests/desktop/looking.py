"""What a user would do and see."""

import sys
from contextlib import contextmanager

from driving import finish, let_map_draw
from qgis.core import (
    QgsApplication,
    QgsAuthMethodConfig,
    QgsFeature,
    QgsGeometry,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsNetworkAccessManager,
    QgsPointXY,
    QgsProject,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.utils import iface


def module(name):
    """As it is loaded now: the `panel` fixture reloads the plugin."""
    return sys.modules[f"soilcast.{name}"]


def press(panel, button=None):
    (button or panel.run_button).click()
    finish(panel)


def press_run(panel, job=None, **values):
    """The layers that the run added, top first."""
    if job:
        panel.choose(job)
    for name, value in values.items():
        panel.page().fields[name].set(value)
    before, panel.results.folder = set(QgsProject.instance().mapLayers()), None
    press(panel)
    assert panel.results.folder, panel.status.text()
    return [
        node.layer()
        for node in QgsProject.instance().layerTreeRoot().findLayers()
        if node.layerId() not in before
    ]


def value_at(layer, x, y, band=1):
    return layer.dataProvider().sample(QgsPointXY(x, y), band)[0]


def map_picture():
    """Drawn from the canvas's settings, so that messages on top of it do not count."""
    let_map_draw()
    settings = QgsMapSettings(iface.mapCanvas().mapSettings())
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return job.renderedImage()


def polygon_layer(crs, *, add=True, **shapes):
    layer = QgsVectorLayer(f"Polygon?crs={crs}&field=name:string", "fields", "memory")
    for name, wkt in shapes.items():
        feature = QgsFeature(layer.fields())
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        feature["name"] = name
        layer.dataProvider().addFeature(feature)
    return QgsProject.instance().addMapLayer(layer, add)


@contextmanager
def qgis_proxy(port, **more):
    """On this computer, as if set in Settings → Options → Network."""
    settings = {"proxyEnabled": True, "proxyType": "HttpProxy", "proxyHost": "127.0.0.1", "proxyPort": port}
    for key, value in (settings | {"proxyUser": "ann", "proxyPassword": "p@ss"} | more).items():
        QgsSettings().setValue(f"proxy/{key}", value)
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    try:
        yield
    finally:
        QgsSettings().remove("proxy")
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()


def stored_login(password, user=""):
    """The id of a new entry in QGIS's authentication store."""
    manager, entry = QgsApplication.authManager(), QgsAuthMethodConfig("Basic")
    manager.setPasswordHelperEnabled(False)
    assert manager.setMasterPassword("test", True)
    entry.setName("A service")
    entry.setConfig("username", user)
    entry.setConfig("password", password)
    assert manager.storeAuthenticationConfig(entry)[0]
    return entry.id()
