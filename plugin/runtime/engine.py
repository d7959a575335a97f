"""Calls one engine command from QGIS."""

import json
import shutil
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsMessageLog

from ..common.manifest import PARTIAL_PREFIX, RUN_VARIABLE, read_run
from ..text import tr
from .child import Exit, engine_command, run_child
from .settings import engine_python

_PREFIX = "soilcast: "


class EngineError(Exception):
    """Has one message for the user."""


def run_engine(
    arguments: Sequence[str],
    folder: Path,
    on_event: Callable[[dict[str, Any]], None],
    cancelled: Callable[[], bool],
    variables: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Run a command with its results in `folder`, and return its run.json."""
    python = engine_python()
    if python is None:
        raise EngineError(
            tr("The engine is not installed, or is out of date. Open Raster → SoilCast and press Install.")
        )
    token, existed = uuid.uuid4().hex[:8], folder.exists()
    command = engine_command(python, [arguments[0], "--json", f"--out={folder}", *arguments[1:]])

    def on_line(line: str) -> None:
        if line.startswith('{"'):
            with suppress(ValueError):
                on_event(json.loads(line))

    try:
        result = run_child(command, on_line, cancelled, {**(variables or {}), RUN_VARIABLE: token})
    except OSError as error:
        raise EngineError(
            tr("The engine's Python, {}, does not start ({}). Mend it on the Set-up page.").format(
                python, error.strerror
            )
        ) from error
    finally:
        for partial in [
            path for depth in range(3) for path in folder.glob(f"{'*/' * depth}{PARTIAL_PREFIX}{token}*")
        ]:  # a killed engine cannot clear up
            shutil.rmtree(partial, ignore_errors=True)
        if not existed:
            with suppress(OSError):
                folder.rmdir()
    if result.code:
        raise EngineError(_explain(result))
    return read_run(folder)


def _explain(result: Exit) -> str:
    said = [line for line in result.tail if line and not line.startswith('{"')]
    for line in said:
        if result.code == 2 and line.startswith(_PREFIX):
            return line.removeprefix(_PREFIX)
    QgsMessageLog.logMessage("\n".join(said), "SoilCast", Qgis.MessageLevel.Warning, False)
    last = said[-1] if said else ""
    if last.startswith(("ModuleNotFoundError", "ImportError")):
        return tr("The engine's environment is incomplete ({}). Install it again on the Set-up page.").format(
            last
        )
    if result.code == 1 and last:
        return tr(
            "The engine failed: {}. The SoilCast tab of Log Messages has details for a bug report."
        ).format(last)
    return tr(
        "The engine was stopped from outside (code {}), most often for lack of memory. "
        "Nothing was written. Close other programs or choose a smaller area, and run again."
    ).format(result.code)
