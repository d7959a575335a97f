"""Calls one engine command from QGIS."""

import json
import re
import shutil
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsMessageLog, QgsProcessingFeedback

from ..common.manifest import PARTIAL_PREFIX, QGIS_VARIABLE, RUN_VARIABLE, read_run
from ..text import tr
from . import problems
from .child import Exit, engine_command, run_child
from .failures import GET_RUNTIME, NO_RUNTIME
from .settings import engine_python, gpu_variables

_PREFIX = "soilcast: "


class EngineError(Exception):
    """Has one message for the user."""


def run_engine(
    arguments: Sequence[str], folder: Path, feedback: QgsProcessingFeedback, variables: Mapping[str, str]
) -> dict[str, Any]:
    """Run a command with its results in `folder`, and return its run.json."""
    python = engine_python()
    if python is None:
        raise EngineError(
            tr("The engine is not installed, or is out of date. Open Raster → SoilCast and press Install.")
        )
    token, existed = uuid.uuid4().hex[:8], folder.exists()
    command = engine_command(python, [arguments[0], "--json", f"--out={folder}", *arguments[1:]])
    variables = {**variables, **gpu_variables(), RUN_VARIABLE: token, QGIS_VARIABLE: "1"}
    stage = ""

    def on_line(line: str) -> None:
        nonlocal stage
        try:
            said = json.loads(line) if line.startswith("{") else {}
        except ValueError:
            return
        if "progress" in said:
            feedback.setProgress(100 * said["progress"])
            if said["text"] != stage:
                feedback.setProgressText(stage := said["text"])
        elif "note" in said:
            feedback.pushWarning(said["note"])
        elif "info" in said:
            feedback.pushInfo(said["info"])
        elif "answers" in said and hasattr(feedback, "answers"):  # the panel offers them
            feedback.answers = said["answers"]

    try:
        result = run_child(command, on_line, feedback.isCanceled, variables)
    except OSError as error:
        message = tr("The engine's Python, {}, does not start ({}). Mend it on the Set-up page.")
        raise EngineError(message.format(python, error.strerror)) from error
    finally:
        _clear_partial(folder, token)
        if not existed:
            with suppress(OSError):
                folder.rmdir()
    run = {} if result.code else read_run(folder)
    problems.remember(arguments, result, run.get("device", ""), variables)
    if result.code:
        raise EngineError(_explain(result))
    return run


def _clear_partial(folder: Path, token: str) -> None:
    """A killed engine leaves its partial folder and that folder's lock. A batch's lie deeper."""
    for depth in range(3):
        for path in list(folder.glob(f"{'*/' * depth}{PARTIAL_PREFIX}{token}*")):
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()


def logged_failure(lead: str, details: list[str]) -> str:
    """Puts the details in the log, and gives the message."""
    QgsMessageLog.logMessage("\n".join(details), "SoilCast", Qgis.MessageLevel.Warning, False)
    advice = tr("Report a problem, in the panel, copies the details.")
    return f"{lead}: {details[-1]}. {advice}"


def _explain(result: Exit) -> str:
    said = [line for line in result.tail if line and not line.startswith('{"')]
    for line in said:
        if result.code == 2 and line.startswith(_PREFIX):
            return line.removeprefix(_PREFIX)
    failed = logged_failure(tr("The engine failed"), said or [""])
    if re.search(NO_RUNTIME, "\n".join(said)):
        return f"{GET_RUNTIME} ({said[-1]})"
    if said and said[-1].startswith(("ModuleNotFoundError", "ImportError")):
        message = tr("The engine's environment is incomplete ({}). Install it again on the Set-up page.")
        return message.format(said[-1])
    if result.code == 1 and said:
        return failed
    return tr(
        "The engine was stopped from outside (code {}), most often for lack of memory. "
        "Nothing was written. Close other programs or choose a smaller area, and run again."
    ).format(result.code)
