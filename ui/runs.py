"""What Run, Update and the sample's button start, and what is done with the results."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication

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
from ..plugin.layers.groups import subject_of
from ..plugin.layers.origin import run_of
from ..plugin.runtime.settings import display, home
from ..plugin.text import tr
from .choices import Choices
from .folders import run_folder
from .inputs import WHOLE
from .outcome import outcome
from .pages import FORECAST
from .source import Source


def _algorithm(name: str) -> Any:
    return QgsApplication.processingRegistry().algorithmById(f"soilcast:{name}")


class Runs:
    def __init__(
        self, panel: Any, start: Callable[..., None], say: Callable[..., None], is_ready: Callable[..., bool]
    ) -> None:
        self._panel, self._start, self._say, self._is_ready = panel, start, say, is_ready
        self.waits = False  # for an input to be inspected
        self.given = Choices()  # answers to the questions that this run has met
        self._asking: Callable[[Choices], None] = self.run  # what an answer starts again

    def answer(self, option: str, value: str) -> None:
        self.given.answer(option, value)
        self._asking(self.given)

    def run(self, given: Choices | None = None) -> None:
        self.given, self._asking, self.waits = given or Choices(), self.run, False
        page, job = self._panel.page(), self._panel.job.currentData()
        if page is None or self._panel.work or not self._is_ready(trains=page.job.trains):
            return
        where = self._panel.place if page.has_place else self._panel.inputs
        if problem := where.problem():
            self._say(problem, failure=True)
        elif any(source.may_recall() for source in (where, page.probes) if isinstance(source, Source)):
            self.waits = True
        else:
            page.remember()
            own, area = page.values(), None
            if page.has_place:
                area = self._panel.place.name()
            else:
                own = self._panel.inputs.answered(own)
            values = self.given.laid_over(where.values() | own)
            self._run_algorithm(page.algorithm, job, page.signed(values), area)

    def update_result(self, given: Choices | None = None) -> None:
        """Repeats the run of the result that is followed, whatever the page holds now."""
        self.given, self._asking = given or Choices(), self.update_result
        layer = self._panel.results.stepper.layer()
        if self._panel.work or layer is None or "algorithm" not in run_of(layer) or not self._is_ready():
            return
        algorithm = _algorithm(run_of(layer)["algorithm"])
        page = self._panel.pages.of(algorithm.job, algorithm.described)
        own = {name: value for name, value in page.values().items() if name in OF_THIS_COMPUTER}
        if has_lost_a_layer(layer):
            self._say(
                tr("A layer that the run used has left the project. Pick it again, and press Run."),
                failure=True,
            )
            return
        values = in_units(for_update(layer), options_of(algorithm.job, algorithm.described), display())
        values = page.signed(self.given.laid_over(values | own))
        self._run_algorithm(page.algorithm, algorithm.job.command, values, series=run_of(layer)["series"])

    def try_sample(self) -> None:
        def forecast(results: dict[str, Any]) -> None:
            self._panel.inputs.picker.set_files([results["OUTPUT"]])
            self._panel.choose(FORECAST)
            self._panel.inputs.area.setCurrentIndex(WHOLE)
            self._run_algorithm(
                "forecastraster", FORECAST, {"INPUT": results["OUTPUT"], "FAHRENHEIT": display().fahrenheit}
            )

        if self._is_ready():
            self._start("sample", {"OUTPUT": str(home() / "synthetic-sample.nc")}, forecast)

    def _run_algorithm(
        self, algorithm: str, job: str, values: dict[str, Any], area: str | None = None, *, series: str = ""
    ) -> None:
        """`area` names a place that is forecast from today; `series` is that of the group to update."""
        folder = run_folder(self._panel.folder.filePath(), job, values.get("STACKS"))
        again, opened = stored(_algorithm(algorithm), values, folder), self._panel.memory.openings

        def finished(results: dict[str, Any]) -> None:
            if opened != self._panel.memory.openings:
                self._say(tr("The run's project was closed meanwhile. Its results are in {}.").format(folder))
                return
            subject, saved = subject_of(folder, again, area), fetched(read_run(folder))
            self._finished(
                folder, values, results, self._panel.results.add(folder, again | saved, subject, series)
            )

        self._start(algorithm, values | {"FOLDER": str(folder)}, finished)

    def _finished(self, folder: Path, values: dict[str, Any], results: dict[str, Any], changes: str) -> None:
        run = read_run(folder)
        if "data_file" in run:
            self._panel.inputs.picker.set_files([str(folder / run["data_file"])])
            self._panel.choose("decide")
            if "AREA" in values and (page := self._panel.page()):
                page.fields["FIELDS"].set(self._panel.inputs.polygons.layer())
        if "TRAINED" in results:
            QgsApplication.processingRegistry().providerById("soilcast").refreshAlgorithms()
        self._say(outcome(run, folder, changes, trained="TRAINED" in results))
