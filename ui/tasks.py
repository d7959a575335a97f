"""Runs an algorithm in the background."""

from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsTask,
)
from qgis.PyQt.QtCore import pyqtSignal

_Flag = QgsTask.Flag
_UNSEEN = _Flag.CanCancel | _Flag.CancelWithoutPrompt | _Flag.Silent | _Flag.Hidden
_alive: set["Work"] = set()  # Python would otherwise free what a running task still uses


class Work(QgsProcessingFeedback):
    said = pyqtSignal(str)

    def __init__(self, ended: Callable[[dict[str, Any], str], None]) -> None:
        """In the main thread, `ended` gets the results or else a message. After Cancel it gets neither."""
        super().__init__(False)
        self._ended, self._errors, self._context = ended, "", QgsProcessingContext()
        self.answers: list[list[str]] = []  # to the question that the engine stopped with
        self._context.setProject(QgsProject.instance())

    def setProgressText(self, text: str) -> None:
        self.said.emit(text)

    def reportError(self, error: str, fatal: bool = False) -> None:
        self._errors += f"{error}\n"

    def start(self, algorithm: Any, values: dict[str, Any], *, unseen: bool = False) -> None:
        """`algorithm` may be the id of one."""
        if isinstance(algorithm, str):
            algorithm = QgsApplication.processingRegistry().algorithmById(f"soilcast:{algorithm}")
        valid, self._errors = algorithm.checkParameterValues(values, self._context)
        if valid:
            flags = _UNSEEN if unseen else _Flag.CanCancel
            self.task = QgsProcessingAlgRunnerTask(algorithm, values, self._context, self, flags)
        if not valid or self.task.isCanceled():  # as it is when preparing failed
            self._ended({}, self._errors.strip())
        else:
            _alive.add(self)
            self.task.executed.connect(self._executed)
            QgsApplication.taskManager().addTask(self.task)

    def _executed(self, succeeded: bool, results: dict[str, Any]) -> None:
        _alive.discard(self)
        message = self._errors.rpartition("QgsProcessingException: ")[2].strip()  # without QGIS's traceback
        self._ended(results, "" if results or self.isCanceled() else message)

    def abandon(self) -> None:
        """Cancel, and hear no more of it."""
        self._ended = lambda results, message: None
        self.blockSignals(True)
        self.cancel()


def stop_all() -> None:
    for work in list(_alive):
        work.abandon()
        work.task.waitForFinished(3000)
