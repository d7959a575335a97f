"""`make demo`: a forecast through Processing, saved as a project and a map. It opens no window."""

import os
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsFillSymbol,
    QgsLayoutExporter,
    QgsMapLayer,
    QgsMapSettings,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize
from soilcast import classFactory
from soilcast.plugin.common.sources import is_table
from soilcast.plugin.layers.groups import add_results
from soilcast.plugin.layers.origin import run_of
from soilcast.plugin.layers.print_layout import make_layout


class _Printer(QgsProcessingFeedback):
    def setProgressText(self, text: str) -> None:
        print(text, flush=True)

    def pushWarning(self, warning: str) -> None:
        print(warning, flush=True)

    def reportError(self, error: str, fatal: bool = False) -> None:
        print(error, file=sys.stderr)


def _run(name: str, **values: str) -> dict[str, Any]:
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"soilcast:{name}")
    results, succeeded = algorithm.run(values, QgsProcessingContext(), _Printer())
    if not succeeded:
        sys.exit(2)
    return results


def _add_coasts(project: QgsProject) -> QgsVectorLayer:
    """From the world map that comes with QGIS, so that the reader can tell where the cells are."""
    world = Path(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")
    coasts = QgsVectorLayer(f"{world}|layername=countries", "Coasts and borders")
    outline = {"style": "no", "outline_color": "#555555", "outline_width": "0.2"}
    coasts.renderer().setSymbol(QgsFillSymbol.createSimple(outline))
    return project.addMapLayer(coasts)


def _view(layers: list[QgsMapLayer], subject: QgsMapLayer) -> QgsMapSettings:
    extent = subject.extent()
    extent.grow(0.03 * max(extent.width(), extent.height()) or 0.5)  # one station has no extent
    view = QgsMapSettings()
    view.setOutputSize(QSize(1050, 730))
    view.setDestinationCrs(subject.crs())
    view.setExtent(extent)
    view.setLayers(layers)
    return view


def demo(folder: Path, source: str) -> None:
    folder.mkdir(exist_ok=True)
    source = source or _run("sample", OUTPUT=str(folder / "synthetic-sample.nc"))["OUTPUT"]
    source = str(Path(source).expanduser().resolve())
    results = folder / f"{datetime.now():%Y-%m-%d_%H%M%S}_forecast"
    name = "forecaststations" if is_table(Path(source)) else "forecastraster"
    _run(name, INPUT=source, FOLDER=str(results))

    project = QgsProject.instance()
    coasts = _add_coasts(project)
    layer = add_results(results, project, {"values": {"INPUT": source}})[0]
    print(*run_of(layer).get("findings", []), sep="\n")
    if layer.isSpatial():
        view = _view([coasts, layer], layer)
        project.setCrs(layer.crs())
        project.setEllipsoid("EPSG:7030")  # WGS 84, for the scale bar
        project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(view.extent(), layer.crs()))
        page = QgsLayoutExporter(make_layout(project, layer, view))
        page.renderPageToImage(0, dpi=150).save(str(folder / "map.png"))
        print(f"The map is {folder / 'map.png'}.")
    project.write(str(folder / "soilcast-demo.qgz"))
    print(f"Open {project.fileName()} in QGIS.")


if __name__ == "__main__":
    application = QgsApplication([], True, os.environ["SOILCAST_PROFILE"])
    application.initQgis()
    plugin = classFactory(None)
    plugin.initProcessing()
    demo(Path(sys.argv[1]).resolve(), sys.argv[2])
    application.exitQgis()
