"""The dock panel: fills in a Processing algorithm, runs it in the background and shows what came."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.gui import QgsDockWidget, QgsFileWidget
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QFrame, QProgressBar, QPushButton, QScrollArea, QWidget

from ..plugin.algorithms.install import InstallAlgorithm
from ..plugin.algorithms.options import options_of
from ..plugin.algorithms.repeating import (
    OF_THIS_COMPUTER,
    fetched,
    for_update,
    has_lost_a_layer,
    in_units,
    stored,
)
from ..plugin.common.manifest import read_run
from ..plugin.jobs import PAGES
from ..plugin.jobs.description import Algorithm, Job
from ..plugin.layers.groups import subject_of
from ..plugin.layers.origin import run_of
from ..plugin.runtime.settings import FAHRENHEIT_SETTING, display, engine_python, home, lacks_training
from ..plugin.text import tr
from .answers import Answers
from .choices import Choices
from .folders import default_base, run_folder
from .inputs import POLYGONS, VIEW, WHOLE, Inputs
from .memory import Memory
from .outcome import outcome
from .page import Page
from .place import Place
from .results import Results
from .setup_page import SetupPage
from .source import Source
from .tasks import Work, stop_all
from .widgets import Form, Note, about_button, follow_the_eye, narrow, row

TODAY, FORECAST, SETUP = "today", "forecast", "setup"
# 0.1.0 kept its page as soilcast/job. That is not read, so that its users see the first page once.
_FOLDER_SETTING, _JOB_SETTING = "soilcast/results_folder", "soilcast/page"
_JOBS = {job.command.replace("-", ""): job for group in PAGES for job in group}  # as the settings name them


def _algorithm(name: str) -> Any:
    return QgsApplication.processingRegistry().algorithmById(f"soilcast:{name}")


class Panel(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("SoilCast", objectName="soilcastPanel")
        self.work: Work | None = None
        self._area_for_download = self.run_waits = False
        self._given = Choices()  # answers to the questions that this run has met
        self._asking: Callable[[Choices], None] = self.run  # what an answer starts again
        self._pages: dict[str, Page] = {}
        self.job = narrow(QComboBox(accessibleName=tr("What to do"), maxVisibleItems=25))
        self.help_button, self.help = about_button(tr("About this page")), Note()
        for group in PAGES:
            for job, title in group.items():
                self.job.addItem(tr(title), next(name for name in _JOBS if _JOBS[name] is job))
            self.job.insertSeparator(self.job.count())
        self.job.addItem(tr("Set-up"), SETUP)
        self._wanted = QgsSettings().value(_JOB_SETTING, TODAY)  # where to go once set up
        self.choose(self._wanted)
        self.fahrenheit = QCheckBox(tr("°F, in"), checked=display().fahrenheit, toggled=self._set_units)
        self.fahrenheit.setToolTip(tr("°F and inches, on every page and in every new result"))
        self.inputs, self.setup, self.results = Inputs(iface), SetupPage(), Results(iface)
        self.place, self.folder = Place(iface), QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.setFilePath(QgsSettings().value(_FOLDER_SETTING, ""))
        self.run_button = QPushButton(tr("&Run"), clicked=lambda: self.run())
        self.sample_button = QPushButton(tr("Try with sample data"), clicked=self.try_sample)
        self.cancel_button = QPushButton(tr("Cancel"), clicked=lambda: self.work and self.work.cancel())
        self.progress, self.status, self.answers = QProgressBar(), Note(), Answers()
        self._lay_out()
        self.job.currentIndexChanged.connect(self._job_chosen)
        self.job.activated.connect(lambda: None if self.work else self._say(""))
        self.help_button.toggled.connect(self._show_page)
        self.inputs.picker.changed.connect(self._show_page)
        self.inputs.inspected.connect(self._inspected)
        self.answers.chosen.connect(self._answered)
        self.folder.fileChanged.connect(lambda path: QgsSettings().setValue(_FOLDER_SETTING, path))
        self.setup.install.clicked.connect(lambda: self._install(train=False))
        self.setup.install_training.clicked.connect(lambda: self._install(train=True))
        self.setup.python.fileChanged.connect(self._show_page)
        self.results.update_button.clicked.connect(lambda: self.update_result())
        self.results.layout_button.failed.connect(lambda text: self._say(text, failure=True))
        QgsProject.instance().homePathChanged.connect(self._show_page)
        self._memory = Memory(self, self._state)
        self._memory.changed.connect(self._recall)

    def _lay_out(self) -> None:
        """The form scrolls. Run, progress and the result's tools stay in sight."""
        self._page_holder, scrolled, body = QWidget(), QWidget(), QWidget()
        Form(self._page_holder)
        inner = Form(scrolled)
        inner.stack(self.help, self.setup, self.inputs, self.place, self._page_holder)
        self._folder_row = inner.add(tr("Results &folder"), self.folder)
        inner.stack(self.status, self.answers)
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
        pages = self._memory.kept.get("pages", {}) | {
            name: page.state() for name, page in self._pages.items()
        }
        return {
            "page": self._wanted,
            "inputs": self.inputs.state(),
            "place": self.place.state(),
            "pages": pages,
        }

    def _recall(self) -> None:
        if self._memory.is_shown or not self.isVisible():
            return
        kept, self._memory.is_shown = self._memory.kept, True
        self.inputs.restore(kept.get("inputs", {}))
        self.place.restore(kept.get("place", {}))
        for name, page in self._pages.items():
            page.restore(kept.get("pages", {}).get(name, {}))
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
        """Built when first shown, so that QGIS starts no slower."""
        if (job := _JOBS.get(self.job.currentData())) is None:
            return None
        kind = "table" if self.inputs.is_table() else "grid"
        algorithm = next((each for each in job.algorithms if kind in each.takes), job.algorithms[0])
        return self._page_of(job, algorithm)

    def _page_of(self, job: type[Job], algorithm: Algorithm) -> Page:
        if algorithm.id not in self._pages:
            page = self._pages[algorithm.id] = Page(job, algorithm)
            page.restore(self._memory.kept.get("pages", {}).get(algorithm.id, {}))
            self._page_holder.layout().addWidget(page)
            if page.probes:
                page.probes.inspected.connect(self._inspected)
        return self._pages[algorithm.id]

    def _show_page(self) -> None:
        if not self.isVisible():
            return
        page = self.page()
        for other in self._pages.values():
            other.setVisible(other is page)
        for part in page.fields.values() if page else [self.setup]:
            part.refresh()
        if page and page.fetching:
            page.fetching.refresh(self._given.others if self.work else None)
        self.place.setVisible(bool(page and page.has_place))
        if page and "AREA" in page.shared:
            page.layout().insertWidget(page.area_place, self.inputs.area_rows)
        self.help.say(page.help if page and self.help_button.isChecked() else "")
        self.setup.setVisible(page is None)
        self.setup.setEnabled(self.work is None)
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
        QTimer.singleShot(50, self._show_status)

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

    def _install(self, *, train: bool) -> None:
        self._start(InstallAlgorithm(), {"TRAIN": train}, self._installed)

    def _installed(self, results: dict[str, Any]) -> None:
        self.choose(self._wanted)
        self._say(tr("The engine is ready."))
        self.inputs.inspect()

    def _is_ready(self, *, trains: bool = False) -> bool:
        ready = engine_python() is not None and not (trains and lacks_training())
        if not ready:
            self.choose(SETUP)
        return ready

    def _inspected(self) -> None:
        self._show_page()  # a NetCDF file may turn out to hold stations
        if self.run_waits:
            self.run()

    def _answered(self, option: str, value: str) -> None:
        self._given.answer(option, value)
        self._asking(self._given)

    def run(self, given: Choices | None = None) -> None:
        self._given, self._asking, self.run_waits = given or Choices(), self.run, False
        page, job = self.page(), self.job.currentData()
        if page is None or self.work or not self._is_ready(trains=page.job.trains):
            return
        where = self.place if page.has_place else self.inputs
        if problem := where.problem():
            self._say(problem, failure=True)
        elif any(source.may_recall() for source in (where, page.probes) if isinstance(source, Source)):
            self.run_waits = True
        else:
            page.remember()
            own, area = page.values(), None
            if page.has_place:
                area = self.place.name()
            else:
                own = self.inputs.answered(own)
            values = self._given.laid_over(where.values() | own)
            self._run_algorithm(page.algorithm, job, page.signed(values), area)

    def update_result(self, given: Choices | None = None) -> None:
        """Repeats the run of the result that is followed, whatever the page holds now."""
        self._given, self._asking = given or Choices(), self.update_result
        layer = self.results.stepper.layer()
        if self.work or layer is None or "algorithm" not in run_of(layer) or not self._is_ready():
            return
        algorithm = _algorithm(run_of(layer)["algorithm"])
        page = self._page_of(algorithm.job, algorithm.described)
        own = {name: value for name, value in page.values().items() if name in OF_THIS_COMPUTER}
        if has_lost_a_layer(layer):
            self._say(
                tr("A layer that the run used has left the project. Pick it again, and press Run."),
                failure=True,
            )
            return
        values = in_units(for_update(layer), options_of(algorithm.job, algorithm.described), display())
        values = page.signed(self._given.laid_over(values | own))
        self._run_algorithm(page.algorithm, algorithm.job.command, values, series=run_of(layer)["series"])

    def try_sample(self) -> None:
        def forecast(results: dict[str, Any]) -> None:
            self.inputs.picker.set_files([results["OUTPUT"]])
            self.choose(FORECAST)
            self.inputs.area.setCurrentIndex(WHOLE)
            self._run_algorithm(
                "forecastraster", FORECAST, {"INPUT": results["OUTPUT"], "FAHRENHEIT": display().fahrenheit}
            )

        if self._is_ready():
            self._start("sample", {"OUTPUT": str(home() / "synthetic-sample.nc")}, forecast)

    def _run_algorithm(
        self, algorithm: str, job: str, values: dict[str, Any], area: str | None = None, *, series: str = ""
    ) -> None:
        """`area` names a place that is forecast from today; `series` is that of the group to update."""
        folder = run_folder(self.folder.filePath(), job, values.get("STACKS"))
        again, opened = stored(_algorithm(algorithm), values, folder), self._memory.openings

        def finished(results: dict[str, Any]) -> None:
            if opened != self._memory.openings:
                self._say(tr("The run's project was closed meanwhile. Its results are in {}.").format(folder))
                return
            subject, saved = subject_of(folder, again, area), fetched(read_run(folder))
            self._finished(folder, values, results, self.results.add(folder, again | saved, subject, series))

        self._start(algorithm, values | {"FOLDER": str(folder)}, finished)

    def _finished(self, folder: Path, values: dict[str, Any], results: dict[str, Any], changes: str) -> None:
        run = read_run(folder)
        if "data_file" in run:
            self.inputs.picker.set_files([str(folder / run["data_file"])])
            self.choose("decide")
            if "AREA" in values and (page := self.page()):
                page.fields["FIELDS"].set(self.inputs.polygons.layer())
        if "TRAINED" in results:
            QgsApplication.processingRegistry().providerById("soilcast").refreshAlgorithms()
        self._say(outcome(run, folder, changes, trained="TRAINED" in results))

    def shut_down(self) -> None:
        stop_all()
        self.place.shut_down()
        self.results.shut_down()
