"""The lead slider, kept in step with the Temporal Controller."""

from __future__ import annotations

from bisect import bisect_right
from contextlib import nullcontext
from typing import Any

from qgis.core import Qgis, QgsDateTimeRange, QgsInterval, QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QSignalBlocker, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QLabel, QSlider, QWidget

from ..plugin.common.manifest import Layer
from ..plugin.layers.groups import group_mates
from ..plugin.layers.steps import current_step, day_span, show_step, spec_of
from ..plugin.layers.styles import name_legends
from ..plugin.text import tr
from .widgets import Form, Note, row

_FEW_CELLS = 25


def _in_numbers(layer: QgsMapLayer, spec: Layer) -> str:
    """A field lies in a cell or two, and a map of one colour tells nobody its value."""
    if (
        not isinstance(layer, QgsRasterLayer)
        or spec.classes
        or not 0 < layer.width() * layer.height() <= _FEW_CELLS
    ):
        return ""
    block = layer.dataProvider().block(current_step(layer) + 1, layer.extent(), layer.width(), layer.height())
    values = [block.value(cell) for cell in range(layer.width() * layer.height()) if not block.isNoData(cell)]
    if not values:
        return ""
    low, high = f"{min(values):.1f}", f"{max(values):.1f}"
    return tr("Shown: {} {}").format(low if low == high else tr("{} to {}").format(low, high), spec.units)


class Stepper(QWidget):
    """Follows the result that was last added or clicked in the Layers panel."""

    followed = pyqtSignal()

    def __init__(self, iface: Any) -> None:
        super().__init__()
        self._canvas, self._layer_id = iface.mapCanvas(), ""
        self._controller = self._canvas.temporalController()
        self.slider = QSlider(Qt.Orientation.Horizontal, pageStep=1, accessibleName=tr("Day shown"))
        self.slider.setTickPosition(QSlider.TickPosition.TicksBelow)
        self.label = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.value = Note()
        Form(self).stack(row(self.slider, self.label), self.value)
        self.hide()
        self.slider.valueChanged.connect(self._slid)
        iface.currentLayerChanged.connect(self.follow)
        # Processing styles a layer only after it has made it the current one.
        self._later = QTimer(self, singleShot=True, timeout=lambda: self._look(iface))
        QgsProject.instance().layersAdded.connect(self._follow_later)
        iface.projectRead.connect(self._follow_later)
        self._follow_later()
        self._canvas.temporalRangeChanged.connect(self._time_changed)
        QgsProject.instance().layersRemoved.connect(self._refresh)

    def layer(self) -> QgsMapLayer | None:
        return QgsProject.instance().mapLayer(self._layer_id)

    def follow(self, layer: QgsMapLayer | None) -> None:
        if layer and spec_of(layer):
            self._layer_id = layer.id()
            self._refresh()

    def _look(self, iface: Any) -> None:
        """A project that was just opened may have no active result, and then the one on the map counts."""
        name_legends(project := QgsProject.instance())
        self.follow(iface.activeLayer())
        if self.layer() is None:
            self.follow(next(filter(spec_of, project.layerTreeRoot().checkedLayers()), None))

    def _follow_later(self) -> None:
        self._later.start(0)

    def prepare_time(self, dates: list[str], step: int = 0) -> None:
        """Have the Temporal Controller step through these days, once the user turns it on."""
        span = QgsDateTimeRange(day_span(dates[0]).begin(), day_span(dates[-1]).end())
        QgsProject.instance().timeSettings().setTemporalRange(span)
        self._controller.setTemporalExtents(span)
        self._controller.setFrameDuration(QgsInterval(1, Qgis.TemporalUnit.Days))
        self._animate_to(dates[step])

    def _animate_to(self, day: str) -> None:
        frame = self._controller.findBestFrameNumberForFrameStart(day_span(day).begin())
        # A controller that is off would still filter the map to this day.
        is_off = self._controller.navigationMode() != Qgis.TemporalNavigationMode.Animated
        with QSignalBlocker(self._controller) if is_off else nullcontext():
            self._controller.setCurrentFrameNumber(frame)

    def _refresh(self) -> None:
        spec = spec_of(self.layer())
        self.followed.emit()
        self.setVisible(bool(spec and len(spec.steps) > 1))
        if spec and spec.steps:
            with QSignalBlocker(self.slider):
                self.slider.setRange(0, len(spec.steps) - 1)
                self.slider.setValue(current_step(self.layer()))
            self.label.setText(spec.steps[self.slider.value()])
            self.value.say(_in_numbers(self.layer(), spec))

    def _slid(self, step: int) -> None:
        if not (spec := spec_of(self.layer())):
            return
        for layer in group_mates(self.layer(), QgsProject.instance()):
            if (mate := spec_of(layer)) and spec.steps[step] in mate.steps:
                show_step(layer, mate.steps.index(spec.steps[step]))
        if spec.dates and self._controller.navigationMode() == Qgis.TemporalNavigationMode.Animated:
            if not self._controller.temporalExtents().contains(day_span(spec.dates[step]).begin()):
                self.prepare_time(spec.dates)
            self._animate_to(spec.dates[step])
        elif spec.dates and self._controller.navigationMode() == Qgis.TemporalNavigationMode.FixedRange:
            self._controller.setTemporalExtents(day_span(spec.dates[step]))
        self._refresh()

    def _time_changed(self) -> None:
        """Names and legends must give the day that is on the map."""
        shown = self._canvas.temporalRange()
        end = shown.end() if shown.includeEnd() else shown.end().addMSecs(-1)
        last = end.toUTC().date().toString(Qt.DateFormat.ISODate)
        for layer in QgsProject.instance().mapLayers().values():
            if self._canvas.mapSettings().isTemporal() and (spec := spec_of(layer)):
                step = bisect_right(spec.dates, last) - 1  # of several days in range, QGIS draws the latest
                if step not in (-1, current_step(layer)) and day_span(spec.dates[step]).overlaps(shown):
                    show_step(layer, step)
        self._refresh()
