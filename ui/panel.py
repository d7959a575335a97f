"""The dock panel: fills in a Processing algorithm, runs it in the background and shows what came."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.gui import QgsDockWidget, QgsFileWidget
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFrame,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QToolButton,
    QWidget,
)

from ..plugin.common.manifest import read_run
from ..plugin.runtime.settings import engine_python, home, lacks_training
from ..plugin.text import tr
from .folders import default_base, run_folder
from .inputs import POLYGONS, VIEW, WHOLE, Inputs
from .page import Page
from .results import Results
from .setup_page import SetupPage, install_work
from .tasks import AlgorithmWork, Work, stop_all
from .widgets import Form, Note, follow_the_eye, narrow, row

FORECAST, SETUP = "forecast", "setup"
_TRAINING = ("train", "trainestimator", "compare", "carboncompare")
_FOLDER_SETTING, _JOB_SETTING = "soilcast/results_folder", "soilcast/job"


def _jobs() -> list[dict[str, str]]:
    """In groups, as the list shows them."""
    return [
        {"download": tr("Get ERA5"), FORECAST: tr("Forecast"), "decide": tr("Sowing and frost outlook")},
        {
            "backtest": tr("Backtest"),
            "probes": tr("Compare with my probes"),
            "frost": tr("Freeze and thaw"),
            "batch": tr("Forecast a folder of stacks"),
        },
        {"estimate": tr("Estimate soil from weather"), "compare": tr("Compare estimators")},
        {"carbon": tr("Forecast soil carbon"), "carboncompare": tr("Train and compare carbon models")},
        {
            "train": tr("Train a forecast model"),
            "trainestimator": tr("Train an estimator"),
            "decompose": tr("Decompose"),
        },
        {SETUP: tr("Set-up")},
    ]


class Panel(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("SoilCast")
        self.setObjectName("soilcastPanel")
        self.work: Work | None = None
        self._area_for_download = False
        self._pages: dict[str, Page] = {}
        self.job, self.help_button, self.help = narrow(QComboBox()), QToolButton(), Note()
        self.job.setAccessibleName(tr("What to do"))
        self.job.setMaxVisibleItems(25)
        for group in _jobs():
            if self.job.count():
                self.job.insertSeparator(self.job.count())
            for name, title in group.items():
                self.job.addItem(title, name)
        self._wanted = QgsSettings().value(_JOB_SETTING, FORECAST)  # where to go once set up
        self.choose(self._wanted)
        self.help_button.setText("?")
        self.help_button.setCheckable(True)
        self.help_button.setToolTip(tr("About this page"))
        self.inputs, self.setup, self.results = Inputs(iface), SetupPage(), Results(iface)
        self.folder = QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.setFilePath(QgsSettings().value(_FOLDER_SETTING, ""))
        self.run_button, self.cancel_button = QPushButton(tr("&Run")), QPushButton(tr("Cancel"))
        self.sample_button = QPushButton(tr("Try with sample data"))
        self.progress, self.status = QProgressBar(), Note()
        self._lay_out()
        self.job.currentIndexChanged.connect(self._job_chosen)
        self.job.activated.connect(lambda: None if self.work else self.status.say(""))
        self.help_button.toggled.connect(self._show_page)
        self.inputs.changed.connect(self._show_page)
        self.run_button.clicked.connect(self.run)
        self.sample_button.clicked.connect(self.try_sample)
        self.cancel_button.clicked.connect(lambda: self.work and self.work.cancel())
        self.folder.fileChanged.connect(lambda path: QgsSettings().setValue(_FOLDER_SETTING, path))
        self.setup.install_wanted.connect(lambda train: self._start(install_work(train), self._installed))
        self.setup.python_changed.connect(self._show_page)
        QgsProject.instance().homePathChanged.connect(self._show_page)

    def _lay_out(self) -> None:
        """The form scrolls. Run, progress and the result's tools stay in sight."""
        self._page_holder, scrolled, body = QWidget(), QWidget(), QWidget()
        Form(self._page_holder)
        inner = Form(scrolled)
        for widget in (self.help, self.setup, self.inputs, self._page_holder):
            inner.addWidget(widget)
        self._folder_row = inner.add(tr("Results &folder"), self.folder)
        inner.addWidget(self.status)
        inner.addStretch()
        self.scroller = QScrollArea()
        self.scroller.setWidget(scrolled)
        self.scroller.setWidgetResizable(True)
        self.scroller.setFrameShape(QFrame.Shape.NoFrame)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setMinimumWidth(self.fontMetrics().averageCharWidth() * 55)
        self._buttons, self._busy = (
            row(self.run_button, self.sample_button),
            row(self.progress, self.cancel_button),
        )
        outer = Form(body, 6)
        for widget in (
            row(self.job, self.help_button),
            self.scroller,
            self._buttons,
            self._busy,
            self.results,
        ):
            outer.addWidget(widget)
        self.setWidget(body)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._is_ready()
        self._job_chosen()

    def choose(self, job: str) -> None:
        self.job.setCurrentIndex(self.job.findData(job if self.job.findData(job) >= 0 else FORECAST))

    def _job_chosen(self) -> None:
        if self.job.currentData() != SETUP:
            self._wanted = self.job.currentData()
            QgsSettings().setValue(_JOB_SETTING, self._wanted)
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
        name = self.job.currentData()
        if name == FORECAST:
            name = "forecaststations" if self.inputs.is_table() else "forecastraster"
        if name != SETUP and name not in self._pages:
            self._pages[name] = Page(name)
            self._page_holder.layout().addWidget(self._pages[name])
        return self._pages.get(name)

    def _show_page(self) -> None:
        if not self.isVisible():
            return
        page = self.page()
        for other in self._pages.values():
            other.setVisible(other is page)
        (page or self.setup).refresh()
        self.help.say(page.help if page and self.help_button.isChecked() else "")
        self.setup.setVisible(page is None)
        self.setup.setEnabled(self.work is None)
        self.inputs.serve(page.parameters if page else set(), page.holds if page else None)
        self._folder_row.setVisible(page is not None)
        self.folder.lineEdit().setPlaceholderText(
            tr("beside the project") if QgsProject.instance().homePath() else tr("in your documents")
        )
        self.folder.setToolTip(str(default_base()))
        self._buttons.setVisible(page is not None and self.work is None)
        self.sample_button.setVisible(self.job.currentData() == FORECAST)
        self._busy.setVisible(self.work is not None)
        follow_the_eye(self.widget())

    def _say(self, text: str, *, failure: bool = False) -> None:
        self.status.say(text, failure=failure)
        QTimer.singleShot(50, self._show_status)

    def _show_status(self) -> None:
        self.scroller.ensureVisible(
            0, self.status.y() + min(self.status.height(), self.scroller.height() // 2), 0, 0
        )

    def _start(self, work: Work, succeeded: Callable[[Any], None]) -> None:
        def ended(result: Any, message: str) -> None:
            self.work = None
            self._show_page()
            if result is None:
                self._say(message or tr("Cancelled. No partial result was left."), failure=bool(message))
            else:
                succeeded(result)

        self.work = work
        self.progress.setValue(0)
        self._say(tr("Starting…"))
        work.progressed.connect(lambda percent: self.progress.setValue(int(percent)))
        work.said.connect(self.status.say)
        work.ended.connect(ended)
        self._show_page()
        work.start()

    def _installed(self, _: bool) -> None:
        self.choose(self._wanted)
        self._say(tr("The engine is ready."))
        self.inputs.inspect()

    def _is_ready(self, job: str = FORECAST) -> bool:
        ready = engine_python() is not None and not (job in _TRAINING and lacks_training())
        if not ready:
            self.choose(SETUP)
        return ready

    def run(self) -> None:
        page, job = self.page(), self.job.currentData()
        if page is None or self.work or not self._is_ready(job):
            return
        if self.inputs.problem():
            self._say(self.inputs.problem(), failure=True)
            return
        page.remember()
        self._run_algorithm(page.algorithm, job, self.inputs.values() | page.values())

    def try_sample(self) -> None:
        def forecast(results: dict[str, Any]) -> None:
            self.inputs.picker.set_files([results["OUTPUT"]])
            self.inputs.area.setCurrentIndex(WHOLE)
            self._run_algorithm("soilcast:forecastraster", FORECAST, {"INPUT": results["OUTPUT"]})

        if self._is_ready():
            self._start(
                AlgorithmWork("soilcast:sample", {"OUTPUT": str(home() / "synthetic-sample.nc")}), forecast
            )

    def _run_algorithm(self, algorithm: str, job: str, values: dict[str, Any]) -> None:
        folder = run_folder(self.folder.filePath(), job, values.get("STACKS"))
        self._start(
            AlgorithmWork(algorithm, values | {"FOLDER": str(folder)}),
            lambda results: self._finished(folder, values, results),
        )

    def _finished(self, folder: Path, values: dict[str, Any], results: dict[str, Any]) -> None:
        run = read_run(folder)
        self.results.add(folder, values)
        lines = [tr("Done, on the {}. Results are in {}.").format(run["device"], folder.name)]
        if "data_file" in run:
            self.inputs.picker.set_files([str(folder / run["data_file"])])
            self.choose("decide")
            if "AREA" in values and (page := self.page()):
                page.fields["FIELDS"].set(self.inputs.polygons.layer())
            lines = [tr("The data is now the input. Choose a crop and press Run.")]
        if "TRAINED" in results:
            QgsApplication.processingRegistry().providerById("soilcast").refreshAlgorithms()
            lines.append(tr("The model is now in the model list."))
        self._say(
            "\n\n".join(filter(None, [" ".join(lines), "\n".join(run.get("findings", [])), *run["notes"]]))
        )

    def shut_down(self) -> None:
        stop_all()
        self.results.shut_down()
