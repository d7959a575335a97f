"""The dock panel: shows a page, follows its work in the background and says how it went."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsProject, QgsSettings
from qgis.gui import QgsDockWidget, QgsFileWidget
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import (
    QApplication,
    QCheckBox,
    QFrame,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QWidget,
)

from ..plugin.algorithms.install import InstallAlgorithm
from ..plugin.common.about import about
from ..plugin.runtime.problems import problem_report
from ..plugin.runtime.settings import FAHRENHEIT_SETTING, display, engine_python, lacks_training
from ..plugin.text import tr
from .answers import Answers
from .folders import default_base
from .inputs import POLYGONS, VIEW, WHOLE, Inputs
from .memory import Memory
from .page import Page
from .pages import FORECAST, SETUP, TODAY, Pages, job_list
from .place import Place
from .results import Results
from .runs import Runs
from .setup_page import SetupPage
from .tasks import Work, stop_all
from .widgets import Form, Note, about_button, follow_the_eye, row

# 0.1.0 kept its page as soilcast/job. That is not read, so that its users see the first page once.
_FOLDER_SETTING, _JOB_SETTING = "soilcast/results_folder", "soilcast/page"


class Panel(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("SoilCast", objectName="soilcastPanel")
        self.work: Work | None = None
        self._area_for_download = self._failed = False
        self.memory = Memory(self, self._state)
        self.job, self.pages = job_list(), Pages(self.memory)
        self.runs = Runs(self, self._start, self._say, self._is_ready)
        self.help_button, self.help = about_button(tr("About this page")), Note()
        self._wanted = QgsSettings().value(_JOB_SETTING, TODAY)  # where to go once set up
        self.choose(self._wanted)
        self.fahrenheit = QCheckBox(tr("°F, in"), checked=display().fahrenheit, toggled=self._set_units)
        self.fahrenheit.setToolTip(tr("°F and inches, on every page and in every new result"))
        self.inputs, self.setup, self.results = Inputs(iface), SetupPage(), Results(iface)
        self.place, self.folder = Place(iface), QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.setFilePath(QgsSettings().value(_FOLDER_SETTING, ""))
        self.run_button = QPushButton(tr("&Run"), clicked=lambda: self.runs.run())
        self.sample_button = QPushButton(tr("Try with sample data"), clicked=lambda: self.runs.try_sample())
        self.cancel_button = QPushButton(tr("Cancel"), clicked=lambda: self.work and self.work.cancel())
        self.report_button = QPushButton(tr("Report a problem"), clicked=lambda: self._report())
        self.report_button.setToolTip(tr("Copies the versions, the device and the last log"))
        self.progress, self.status, self.answers = QProgressBar(), Note(), Answers()
        self._lay_out()
        self.job.currentIndexChanged.connect(self._job_chosen)
        self.job.activated.connect(lambda: None if self.work else self._say(""))
        self.help_button.toggled.connect(self._show_page)
        self.inputs.picker.changed.connect(self._show_page)
        self.inputs.inspected.connect(self._inspected)
        self.pages.probes_inspected.connect(self._inspected)
        self.answers.chosen.connect(self.runs.answer)
        self.folder.fileChanged.connect(lambda path: QgsSettings().setValue(_FOLDER_SETTING, path))
        self.setup.asked.connect(self._install)
        self.setup.python.fileChanged.connect(self._show_page)
        self.results.update_button.clicked.connect(lambda: self.runs.update_result())
        self.results.layout_button.failed.connect(lambda text: self._say(text, failure=True))
        QgsProject.instance().homePathChanged.connect(self._show_page)
        self.memory.changed.connect(self._recall)

    def _lay_out(self) -> None:
        """The form scrolls. Run, progress and the result's tools stay in sight."""
        scrolled, body = QWidget(), QWidget()
        inner = Form(scrolled)
        inner.stack(self.help, self.setup, self.inputs, self.place, self.pages)
        self._folder_row = inner.add(tr("Results &folder"), self.folder)
        inner.stack(self.status, self.answers, self.report_button)
        inner.addStretch()
        self.scroller = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self.scroller.setWidget(scrolled)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setMinimumWidth(self.fontMetrics().averageCharWidth() * 55)
        self._buttons = row(self.run_button, self.sample_button)
        self._busy = row(self.progress, self.cancel_button)
        top = row(self.job, self.fahrenheit, self.help_button)
        top.layout().setStretch(0, 1)
        Form(body, 6).stack(top, self.scroller, self._buttons, self._busy, self.results)
        self.setWidget(body)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._recall()
        self._is_ready()
        self._job_chosen()

    def _state(self) -> dict[str, Any]:
        return {
            "page": self._wanted,
            "inputs": self.inputs.state(),
            "place": self.place.state(),
            "pages": self.pages.state(),
        }

    def _recall(self) -> None:
        if self.memory.is_shown or not self.isVisible():
            return
        kept, self.memory.is_shown = self.memory.kept, True
        self.inputs.restore(kept.get("inputs", {}))
        self.place.restore(kept.get("place", {}))
        self.pages.recall()
        if "page" in kept and self.job.currentData() != SETUP:
            self.choose(kept["page"])
        if not self.work:
            self._say("")

    def _set_units(self, fahrenheit: bool) -> None:
        QgsSettings().setValue(FAHRENHEIT_SETTING, fahrenheit)
        self.inputs.retell()
        self._show_page()

    def choose(self, job: str) -> None:
        self.job.setCurrentIndex(self.job.findData(job if self.job.findData(job) >= 0 else TODAY))

    def _job_chosen(self) -> None:
        if self.job.currentData() != SETUP:
            self._wanted = self.job.currentData()
            QgsSettings().setValue(_JOB_SETTING, self._wanted)
        if self._wanted != TODAY:
            self.inputs.suggest()
        # A download must have an area. Other pages must not inherit it unasked.
        if self._wanted == "download" and self.inputs.area.currentIndex() == WHOLE:
            self.inputs.area.setCurrentIndex(POLYGONS if self.inputs.polygons.value() else VIEW)
            self._area_for_download = True
        elif self._wanted != "download" and self._area_for_download:
            self.inputs.area.setCurrentIndex(WHOLE)
            self._area_for_download = False
        self._show_page()

    def page(self) -> Page | None:
        return self.pages.named(self.job.currentData(), "table" if self.inputs.is_table() else "grid")

    def _show_page(self) -> None:
        if not self.isVisible():
            return
        page = self.page()
        self.pages.show_only(page)
        for part in page.fields.values() if page else [self.setup]:
            part.refresh()
        if page and page.fetching:
            page.fetching.refresh(self.runs.given.others if self.work else None)
        self.place.setVisible(bool(page and page.has_place))
        if page and "AREA" in page.shared:
            page.layout().insertWidget(page.area_place, self.inputs.area_rows)
        self.help.say(page.help if page and self.help_button.isChecked() else "")
        self.setup.setVisible(page is None)
        self.setup.setEnabled(self.work is None)
        self._offer_report()
        self.inputs.serve(page.shared if page else set(), page.job.reads if page else "")
        self._folder_row.setVisible(page is not None)
        where = tr("Beside the project") if QgsProject.instance().homePath() else tr("In your documents")
        self.folder.lineEdit().setPlaceholderText(where)
        self.folder.setToolTip(str(default_base()))
        self._buttons.setVisible(page is not None and self.work is None)
        self.sample_button.setVisible(self.job.currentData() in (TODAY, FORECAST))
        self._busy.setVisible(self.work is not None)
        self.results.update_button.setEnabled(self.work is None)
        follow_the_eye(self.widget())

    def _say(self, text: str, *, failure: bool = False) -> None:
        self.status.say(text, failure=failure)
        self.answers.offer([])
        self._failed = failure
        self._offer_report()
        QTimer.singleShot(50, self._show_status)

    def _offer_report(self) -> None:
        self.report_button.setVisible(self._failed or self.job.currentData() == SETUP)

    def _show_status(self) -> None:
        height = min(
            self.status.height() + self.answers.sizeHint().height() + 12, self.scroller.height() // 2
        )
        self.scroller.ensureVisible(0, self.status.y() + height, 0, 0)

    def _start(self, algorithm: Any, values: dict[str, Any], succeeded: Callable[[Any], None]) -> None:
        def ended(results: dict[str, Any], message: str) -> None:
            answers, self.work = self.work.answers if self.work else [], None
            self._show_page()
            if results:
                succeeded(results)
            else:
                self._say(message or tr("Cancelled. No partial result was left."), failure=bool(message))
                fetching = (page := self.page()) and page.fetching
                self.answers.offer(fetching.with_own_key(answers) if fetching else answers)

        self.work = Work(ended)
        self.progress.setValue(0)
        self._say(tr("Starting…"))
        self.work.progressChanged.connect(lambda percent: self.progress.setValue(int(percent)))
        self.work.said.connect(self.status.say)
        self._show_page()
        self.work.start(algorithm, values)

    def _install(self, step: str) -> None:
        def installed(results: dict[str, Any]) -> None:
            self.choose(self._wanted)
            self._say(tr("The engine is ready."))
            self.inputs.inspect()

        self._start(InstallAlgorithm(), {"STEP": step}, installed)

    def _report(self) -> None:
        QApplication.clipboard().setText(problem_report())
        self._say(tr("Copied, with no token, key or coordinates. Paste it at {}").format(about()["tracker"]))

    def _is_ready(self, *, trains: bool = False) -> bool:
        ready = engine_python() is not None and not (trains and lacks_training())
        if not ready:
            self.choose(SETUP)
        return ready

    def _inspected(self) -> None:
        self._show_page()  # a NetCDF file may turn out to hold stations
        if self.runs.waits:
            self.runs.run()

    def shut_down(self) -> None:
        stop_all()
        self.place.shut_down()
        self.results.shut_down()
