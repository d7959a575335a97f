"""A sheet to hand over: a map, what it says, its skill and credits; for an outlook a chart and a table."""

from __future__ import annotations

import re
from itertools import count
from pathlib import Path

from qgis.core import (
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemPicture,
    QgsMapLayer,
    QgsMapSettings,
    QgsPrintLayout,
    QgsProject,
)

from ..common.manifest import Layer
from ..text import tr
from .origin import link_of, run_of
from .print_items import Box, add_map, add_table, explain, place, set_columns, show_layer, write
from .steps import current_step, full_name, spec_of

PAPERS = ("A4", "Letter")
_OURS = "soilcast/shown"
_MARGIN = 10  # mm
_SIZES = {"title": 15, "summary": 9, "facts": 8.5, "credit": 7}  # points, at most


def _boxes(width: float, height: float, *, with_table: bool) -> dict[str, Box]:
    left, wide, foot = _MARGIN, width - 2 * _MARGIN, height - _MARGIN - 7
    side = left + wide - 48  # where the legend starts
    boxes = {"title": (left, 8, wide, 9), "credit": (left, foot, wide, 8)}
    if not with_table:
        return boxes | {
            "map": (left, 20, wide - 52, foot - 53),
            "legend": (side, 20, 48, foot - 70),
            "scale": (side, foot - 45, 48, 12),
            "summary": (left, foot - 30, wide / 2 - 3, 29),
            "facts": (left + wide / 2, foot - 30, wide / 2, 29),
        }
    return boxes | {
        "summary": (left, 18, wide, 27),
        "map": (left, 46, wide - 52, 84),
        "legend": (side, 45, 48, 70),
        "scale": (side, 119, 48, 12),
        "chart": (left, 133, 118, 65),
        "facts": (left + 121, 135, wide - 121, 63),
        "table": (left, 201, wide, foot - 203),
    }


def _texts(layer: QgsMapLayer, spec: Layer | None) -> dict[str, str]:
    run, step = run_of(layer), current_step(layer)
    facts = [tr("Valid on {}.").format(spec.dates[step])] if spec and spec.dates else []
    facts += [tr("Issued from data up to {}.").format(run["issue_date"])] if "issue_date" in run else []
    facts += [tr("Model: {}.").format(run["model"]["title"])] if "model" in run else []
    skill = run.get("skill", run.get("findings")) or [tr("The history is too short to measure skill here.")]
    summary = [line for line in run.get("findings", []) if line not in skill]
    title, credit = full_name(spec, step) if spec else layer.name(), run.get("credit", "")
    if spec and spec.printed:
        title = run.get("title", title)
        skill = [*skill, *(note for note in run.get("notes", []) if note not in summary)]
    return {
        "title": title,
        "summary": "\n".join(filter(None, [*summary, run.get("changes")])),
        "facts": "\n".join(filter(None, [" ".join(facts), *skill])),
        "credit": "  ".join(filter(None, [credit, link_of(credit), tr("Made with SoilCast.")])),
    }


def _subject(layer: QgsMapLayer) -> str:
    """It outlasts the layer, which an update brings back if it was removed."""
    spec = spec_of(layer)
    return f"{run_of(layer).get('series', layer.id())} {spec and spec.file} {spec and spec.column}"


def _fill(layout: QgsPrintLayout, layer: QgsMapLayer) -> None:
    """With what the layer shows now. Items that the user has moved stay, and those deleted stay away."""
    spec, styles = spec_of(layer), layer.styleManager()
    for name, text in _texts(layer, spec).items():
        label = layout.itemById(name)
        # A title that the user typed stays. Figures never do, as they would be those of another day.
        if isinstance(label, QgsLayoutItemLabel) and (
            name != "title" or label.text() == label.customProperty(_OURS, "")
        ):
            write(label, text, _SIZES[name])
            label.setCustomProperty(_OURS, label.text())
    picture = layout.itemById("map")  # it keeps this day when the slider moves on
    picture.setLayerStyleOverrides({layer.id(): styles.style(styles.currentStyle()).xmlData()})
    picture.setKeepLayerStyles(True)
    show_layer(layout, layer, whole=bool(spec and spec.printed))
    layout.setCustomProperty(_OURS, _subject(layer))
    if isinstance(legend := layout.itemById("legend"), QgsLayoutItemLegend):
        explain(legend, layer)
    if spec and spec.printed:
        set_columns(layout, layer, spec.printed)
    show_chart(layout, None)


def has_chart(layout: QgsPrintLayout) -> bool:
    return isinstance(layout.itemById("chart"), QgsLayoutItemPicture)


def show_chart(layout: QgsPrintLayout, path: Path | None) -> None:
    if has_chart(layout):
        layout.itemById("chart").setPicturePath(str(path or ""))


def make_layout(
    project: QgsProject, layer: QgsMapLayer, view: QgsMapSettings, paper: str = PAPERS[0]
) -> QgsPrintLayout:
    """Of the map as it is shown. An outlook's has all its fields or stations, and room for a chart."""
    spec, layout = spec_of(layer), QgsPrintLayout(project)
    with_table = bool(spec and spec.printed)
    layout.initializeDefaults()
    page, way = layout.pageCollection().page(0), QgsLayoutItemPage.Orientation
    page.setPageSize(paper, way.Portrait if with_table else way.Landscape)
    size = layout.convertToLayoutUnits(page.pageSize())
    boxes = _boxes(size.width(), size.height(), with_table=with_table)
    add_map(layout, layer, view, boxes)
    for name in _SIZES:
        place(QgsLayoutItemLabel(layout), name, boxes[name])
    if with_table:
        place(QgsLayoutItemPicture(layout), "chart", boxes["chart"])
        add_table(layout, boxes["table"], (_MARGIN, _MARGIN, boxes["table"][2], size.height() - 2 * _MARGIN))
    _fill(layout, layer)
    _name(layout, layer)
    project.layoutManager().addLayout(layout)
    return layout


def _name(layout: QgsPrintLayout, layer: QgsMapLayer) -> None:
    names = (f"SoilCast {number}: {run_of(layer).get('title', '')}" for number in count(1))
    manager = layout.project().layoutManager()
    layout.setName(next(name for name in names if manager.layoutByName(name) in (None, layout)))


def renew_layouts(project: QgsProject, layers: list[QgsMapLayer]) -> list[tuple[QgsPrintLayout, QgsMapLayer]]:
    """Those that were made of these layers, which now show another run."""
    renewed = []
    for layout in project.layoutManager().printLayouts():
        layer = next((each for each in layers if _subject(each) == layout.customProperty(_OURS)), None)
        if layer and isinstance(layout.itemById("map"), QgsLayoutItemMap):
            _fill(layout, layer)
            if re.match(r"SoilCast \d+: ", layout.name()):  # a name that the user gave stays
                _name(layout, layer)
            renewed.append((layout, layer))
    return renewed
