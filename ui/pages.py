"""The list of what the panel can do, and the pages for that."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..plugin.jobs import PAGES
from ..plugin.jobs.description import Algorithm, Job
from ..plugin.text import tr
from .memory import Memory
from .page import Page
from .widgets import Form, narrow

TODAY, FORECAST, SETUP = "today", "forecast", "setup"
_JOBS = {job.command.replace("-", ""): job for group in PAGES for job in group}  # as the settings name them


def job_list() -> QComboBox:
    box = narrow(QComboBox(accessibleName=tr("What to do"), maxVisibleItems=25))
    for group in PAGES:
        for job, title in group.items():
            box.addItem(tr(title), next(name for name in _JOBS if _JOBS[name] is job))
        box.insertSeparator(box.count())
    box.addItem(tr("Set-up"), SETUP)
    return box


class Pages(QWidget):
    """Each is built when first shown, so that QGIS starts no slower."""

    probes_inspected = pyqtSignal()

    def __init__(self, memory: Memory) -> None:
        super().__init__()
        self._memory = memory
        self._built: dict[str, Page] = {}
        Form(self)

    def named(self, name: str, kind: str) -> Page | None:
        """For an input of that kind."""
        if (job := _JOBS.get(name)) is None:
            return None
        return self.of(job, next((each for each in job.algorithms if kind in each.takes), job.algorithms[0]))

    def of(self, job: type[Job], algorithm: Algorithm) -> Page:
        if algorithm.id not in self._built:
            page = self._built[algorithm.id] = Page(job, algorithm)
            page.restore(self._kept().get(algorithm.id, {}))
            self.layout().addWidget(page)
            if page.probes:
                page.probes.inspected.connect(self.probes_inspected)
        return self._built[algorithm.id]

    def show_only(self, page: Page | None) -> None:
        for other in self._built.values():
            other.setVisible(other is page)

    def _kept(self) -> dict[str, Any]:
        return self._memory.kept.get("pages", {})

    def state(self) -> dict[str, Any]:
        return self._kept() | {name: page.state() for name, page in self._built.items()}

    def recall(self) -> None:
        for name, page in self._built.items():
            page.restore(self._kept().get(name, {}))
