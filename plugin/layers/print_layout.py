"""A print layout of a result: map, legend, valid date, model, measured skill and the data's credit."""

from itertools import count

from qgis.core import (
    Qgis,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsMapSettings,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QSizeF

from ..text import tr
from .origin import link_of, run_of
from .steps import current_step, layer_name, spec_of

# The enum moved in QGIS 3.42.
_HIDDEN = (getattr(Qgis, "LegendComponent", None) or QgsLegendStyle.Style).Hidden
# Left, top, width and height in mm, on A4 across.
_BOXES = {
    "title": (10, 8, 277, 15),
    "map": (10, 24, 210, 146),
    "legend": (224, 24, 63, 120),
    "scale": (224, 158, 55, 12),
    "facts": (10, 173, 277, 24),
    "credit": (10, 197, 277, 8),
}


def _place(item: QgsLayoutItem, name: str) -> None:
    left, top, width, height = _BOXES[name]
    item.setId(name)
    item.layout().addLayoutItem(item)
    item.attemptMove(QgsLayoutPoint(left, top))
    item.attemptResize(QgsLayoutSize(width, height))


def _lettering(size: float) -> QgsTextFormat:
    lettering = QgsTextFormat()
    lettering.setSize(size)
    return lettering


def _label(layout: QgsPrintLayout, text: str, size: float) -> QgsLayoutItemLabel:
    label = QgsLayoutItemLabel(layout)
    label.setText(text.replace("[%", "[ %"))  # a name from a user's file must not run as an expression
    label.setTextFormat(_lettering(size))
    return label


def _facts(layer: QgsMapLayer) -> list[str]:
    run, spec = run_of(layer), spec_of(layer)
    lines = [tr("Valid on {}").format(spec.dates[current_step(layer)])] if spec and spec.dates else []
    if "issue_date" in run:
        lines.append(tr("Issued from data up to {}").format(run["issue_date"]))
    if "model" in run:
        lines.append(tr("Model: {}").format(run["model"]["title"]))
    skill = run.get("skill", run.get("findings"))
    return ["   ·   ".join(lines), *(skill or [tr("The history is too short to measure skill here.")])]


def _explain(legend: QgsLayoutItemLegend, layer: QgsMapLayer) -> None:
    spec = spec_of(layer)
    legend.model().rootGroup().removeAllChildren()
    node = legend.model().rootGroup().addLayer(layer)
    QgsLegendRenderer.setNodeLegendStyle(node, _HIDDEN)  # the title says it
    rows = legend.model().layerLegendNodes(node)
    if isinstance(layer, QgsRasterLayer) and len(rows) > 1:  # the first row names the band
        QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, len(rows))))
        if spec and not spec.classes:  # or its colour bar is only two lines tall
            QgsMapLayerLegendUtils.setLegendNodeSymbolSize(node, 1, QSizeF(7, 70))
        legend.model().refreshLayerLegend(node)


def make_layout(project: QgsProject, layer: QgsMapLayer, view: QgsMapSettings) -> QgsPrintLayout:
    """Of the map as it is shown. It keeps this day when the slider moves on."""
    run, spec = run_of(layer), spec_of(layer)
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    names = (f"SoilCast {n}: {run.get('title', '')}" for n in count(1))
    layout.setName(next(name for name in names if project.layoutManager().layoutByName(name) is None))
    layers = view.layers() if layer in view.layers() else [layer, *view.layers()]

    picture, styles = QgsLayoutItemMap(layout), layer.styleManager()
    _place(picture, "map")
    picture.setCrs(view.destinationCrs())
    picture.zoomToExtent(view.visibleExtent())
    picture.setLayers(layers)
    picture.setKeepLayerSet(True)
    picture.setLayerStyleOverrides({layer.id(): styles.style(styles.currentStyle()).xmlData()})
    picture.setKeepLayerStyles(True)
    picture.setFrameEnabled(True)

    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(picture)
    legend.setAutoUpdateModel(False)
    _explain(legend, layer)
    _place(legend, "legend")

    bar = QgsLayoutItemScaleBar(layout)
    bar.setLinkedMap(picture)
    bar.setTextFormat(_lettering(8))
    bar.applyDefaultSize(Qgis.DistanceUnit.Kilometers)
    bar.setSegmentSizeMode(Qgis.ScaleBarSegmentSizeMode.FitWidth)
    bar.setMinimumBarWidth(20)
    bar.setMaximumBarWidth(45)
    _place(bar, "scale")

    title = layer_name(spec, current_step(layer)) if spec else layer.name()
    _place(_label(layout, title, 15), "title")
    _place(_label(layout, "\n".join(_facts(layer)), 9.5), "facts")
    credit = [run.get("credit", ""), link_of(run.get("credit", "")), tr("Made with SoilCast.")]
    _place(_label(layout, "  ".join(filter(None, credit)), 8), "credit")
    project.layoutManager().addLayout(layout)
    return layout


def keep_prints(project: QgsProject, changing: list[QgsMapLayer]) -> None:
    """Layouts of one day get copies of layers that are about to show another, or their dates would lie."""
    for layout in project.layoutManager().printLayouts():
        picture, legend = layout.itemById("map"), layout.itemById("legend")
        if not (isinstance(picture, QgsLayoutItemMap) and picture.keepLayerStyles()):
            continue
        layers, styles = picture.layers(), picture.layerStyleOverrides()
        copies = {each.id(): project.addMapLayer(each.clone(), False) for each in layers if each in changing}
        picture.setLayers([copies.get(each.id(), each) for each in layers])
        picture.setLayerStyleOverrides({copies[i].id() if i in copies else i: styles[i] for i in styles})
        if isinstance(legend, QgsLayoutItemLegend) and not legend.autoUpdateModel():
            for identifier in copies.keys() & set(legend.model().rootGroup().findLayerIds()):
                _explain(legend, copies[identifier])
