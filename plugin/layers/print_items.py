"""The parts of a print layout: map, legend, scale bar, text and table."""

from qgis.core import (
    Qgis,
    QgsExpression,
    QgsLayoutFrame,
    QgsLayoutItem,
    QgsLayoutItemAttributeTable,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemScaleBar,
    QgsLayoutMultiFrame,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLayoutTable,
    QgsLayoutTableColumn,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsMapSettings,
    QgsPrintLayout,
    QgsRasterLayer,
    QgsTextFormat,
    QgsUnitTypes,
)
from qgis.PyQt.QtCore import QRectF, QSizeF, Qt
from qgis.PyQt.QtGui import QColor, QFontMetricsF

from .origin import run_of
from .steps import spec_of

Box = tuple[float, float, float, float]  # left, top, width and height in mm
_PART = getattr(Qgis, "LegendComponent", None) or QgsLegendStyle.Style  # it moved in QGIS 3.42
_POINT, _SMALLEST = 25.4 / 72, 5  # mm, and points
_TABLE_SIZE, _CELL_MARGIN, _WIDEST_COLUMN = 7.5, 0.7, 70
_MEASURED = 100  # pixels to a letter's size, which is enough not to be rounded


def place(item: QgsLayoutItem, name: str, box: Box, page: int = 0) -> None:
    item.setId(name)
    item.layout().addLayoutItem(item)
    item.attemptMove(QgsLayoutPoint(*box[:2]), page=page)
    item.attemptResize(QgsLayoutSize(*box[2:]))


def _lettering(size: float, *, bold: bool = False) -> QgsTextFormat:
    lettering = QgsTextFormat()
    lettering.setSize(size)
    lettering.setForcedBold(bold)
    return lettering


def _extent(text: str, size: float, width: float = 1000) -> QSizeF:
    """In mm, wrapped to a width."""
    font, scale = QgsTextFormat().font(), _MEASURED / (size * _POINT)
    font.setPixelSize(_MEASURED)
    room = QRectF(0, 0, width * scale, 1e6)
    return QFontMetricsF(font).boundingRect(room, Qt.TextFlag.TextWordWrap, text).size() / scale


def write(label: QgsLayoutItemLabel, text: str, size: float) -> None:
    """In smaller letters, if it would not fit its box."""
    room = label.rect()
    while size > _SMALLEST and _extent(text, size, 0.97 * room.width()).height() > room.height():
        size -= 0.5
    label.setText(text.replace("[%", "[ %"))  # a name from a user's file must not run as an expression
    label.setTextFormat(_lettering(size))


def explain(legend: QgsLayoutItemLegend, layer: QgsMapLayer) -> None:
    spec = spec_of(layer)
    legend.model().rootGroup().removeAllChildren()
    node = legend.model().rootGroup().addLayer(layer)
    QgsLegendRenderer.setNodeLegendStyle(node, _PART.Hidden)  # the title says it
    legend.setTitle(spec.name.partition(" (")[0] if spec and spec.printed else "")
    rows = legend.model().layerLegendNodes(node)
    if isinstance(layer, QgsRasterLayer) and len(rows) > 1:  # the first row names the band
        QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, len(rows))))
        if spec and not spec.classes:  # or its colour bar is only two lines tall
            QgsMapLayerLegendUtils.setLegendNodeSymbolSize(node, 1, QSizeF(7, 70))
        legend.model().refreshLayerLegend(node)


def show_layer(layout: QgsPrintLayout, layer: QgsMapLayer, *, whole: bool) -> None:
    """On the map, if it is to be `whole` with all its places, and in its units on the scale."""
    picture, bar = layout.itemById("map"), layout.itemById("scale")
    if layer not in picture.layers():
        picture.setLayers([layer, *picture.layers()])
    own = picture.mapSettings(picture.extent(), QSizeF(1, 1), 96, False).layerExtentToOutputExtent(
        layer, layer.extent()
    )
    is_new = not layout.project().layoutManager().layoutByName(layout.name())
    if whole and not own.isEmpty() and (is_new or not picture.extent().contains(own)):
        picture.zoomToExtent(own.buffered(0.12 * max(own.width(), own.height())))  # room for the names
    picture.invalidateCache()
    is_american = run_of(layer).get("values", {}).get("FAHRENHEIT")
    unit = Qgis.DistanceUnit.Miles if is_american else Qgis.DistanceUnit.Kilometers
    if isinstance(bar, QgsLayoutItemScaleBar) and bar.units() != unit:
        bar.setUnits(unit)
        bar.setUnitLabel(QgsUnitTypes.toAbbreviatedString(unit))
        bar.update()


def add_map(layout: QgsPrintLayout, layer: QgsMapLayer, view: QgsMapSettings, boxes: dict[str, Box]) -> None:
    """Of the view, with its legend and its scale."""
    picture = QgsLayoutItemMap(layout)
    place(picture, "map", boxes["map"])
    picture.setCrs(view.destinationCrs())
    picture.zoomToExtent(view.visibleExtent())
    picture.setLayers(view.layers() if layer in view.layers() else [layer, *view.layers()])
    picture.setKeepLayerSet(True)
    picture.setFrameEnabled(True)

    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(picture)
    legend.setAutoUpdateModel(False)
    legend.setSymbolHeight(3.5)
    legend.setBoxSpace(0.5)
    for part, lettering in ((_PART.Title, _lettering(9, bold=True)), (_PART.SymbolLabel, _lettering(8.5))):
        legend.rstyle(part).setTextFormat(lettering)
    place(legend, "legend", boxes["legend"])

    bar = QgsLayoutItemScaleBar(layout)
    bar.setLinkedMap(picture)
    bar.setTextFormat(_lettering(8))
    bar.applyDefaultSize(Qgis.DistanceUnit.Kilometers)
    bar.setSegmentSizeMode(Qgis.ScaleBarSegmentSizeMode.FitWidth)
    bar.setMinimumBarWidth(15)
    bar.setMaximumBarWidth(34)
    bar.setHeight(1.5)
    place(bar, "scale", boxes["scale"])


def add_table(layout: QgsPrintLayout, first: Box, further: Box) -> None:
    """It goes on to further pages, in the second box."""
    table = QgsLayoutItemAttributeTable.create(layout)
    layout.addMultiFrame(table)
    table.setMaximumNumberOfFeatures(2**31 - 1)
    table.setHeaderMode(QgsLayoutTable.HeaderMode.AllFrames)
    table.setWrapBehavior(QgsLayoutTable.WrapBehavior.WrapText)
    table.setCellMargin(_CELL_MARGIN)
    table.setVerticalGrid(False)
    table.setGridStrokeWidth(0.1)
    table.setGridColor(QColor("#999"))
    pages = layout.pageCollection()
    pages.addPage(page := QgsLayoutItemPage(layout))
    page.setPageSize(pages.page(0).pageSize())
    for number, box in enumerate((first, further)):
        frame = QgsLayoutFrame(layout, table)
        frame.attemptResize(QgsLayoutSize(*box[2:]))
        frame.attemptMove(QgsLayoutPoint(*box[:2]), page=number)
        frame.setId("table" if number == 0 else "table, continued")
        frame.setHidePageIfEmpty(number > 0)
        table.addFrame(frame, False)
    table.setResizeMode(QgsLayoutMultiFrame.ResizeMode.UseExistingFrames)


def set_columns(layout: QgsPrintLayout, layer: QgsMapLayer, headings: dict[str, str]) -> None:
    """As wide as their longest words, with letters that make them fit the page."""
    if not isinstance(frame := layout.itemById("table"), QgsLayoutFrame):
        return
    table, columns, room = frame.multiFrame(), [], frame.rect().width() - 2 * _CELL_MARGIN * len(headings)
    widths = []
    for name, heading in headings.items():
        values = layer.uniqueValues(layer.fields().indexOf(name))
        texts = {value if isinstance(value, str) else "-00.0" for value in values}
        longest = [*sorted(texts, key=len)[-5:], *(f"{word}  " for word in heading.split())]
        widths.append(min(max(_extent(text, _TABLE_SIZE).width() for text in longest), _WIDEST_COLUMN) + 1)
    scale = room / sum(widths)
    for (name, heading), width in zip(headings.items(), widths):
        columns.append(column := QgsLayoutTableColumn(heading))
        value = QgsExpression.quotedColumnRef(name)
        if columns[1:] and layer.fields().field(name).isNumeric():  # the first is a name, and stays whole
            value = f"format_number({value}, {int('%' not in heading)})"
        column.setAttribute(f"concat({value})")  # NULL as nothing
        column.setWidth(width * scale)
    table.setVectorLayer(layer)
    table.setContentTextFormat(_lettering(_TABLE_SIZE * min(scale, 1)))
    table.setHeaderTextFormat(_lettering(_TABLE_SIZE * min(scale, 1), bold=True))
    table.setColumns(columns)
    table.refreshAttributes()
    if table.totalHeight() > sum(each.rect().height() for each in table.frames()):
        table.setResizeMode(QgsLayoutMultiFrame.ResizeMode.ExtendToNextPage)
