"""Start, follow and stop a child process. Standard library only."""

from __future__ import annotations

import os
import queue
import signal
import subprocess  # nosec B404
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

LAUNCHER = Path(__file__).with_name("launch.py")
# QGIS sets these for its own Python, GDAL and PROJ. They would break the child's.
_QGIS_VARIABLES = (
    *("PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP", "PYTHONEXECUTABLE", "__PYVENV_LAUNCHER__"),
    *("PROJ_DATA", "PROJ_LIB", "GDAL_DATA", "GDAL_DRIVER_PATH", "GEOTIFF_CSV", "HDF5_PLUGIN_PATH"),
    *("CPL_ZIP_ENCODING", "QT_PLUGIN_PATH", "MPLBACKEND"),
)


class CancelledError(Exception):
    pass


class Exit(NamedTuple):
    code: int
    tail: list[str]  # its last lines


def engine_command(python: Path, arguments: Sequence[str]) -> list[str]:
    return [str(python), "-I", "-X", "utf8", str(LAUNCHER), *arguments]


def run_child(
    command: Sequence[str],
    on_line: Callable[[str], None] = lambda line: None,
    cancelled: Callable[[], bool] = lambda: False,
    variables: Mapping[str, str] | None = None,
) -> Exit:
    environment = {name: value for name, value in os.environ.items() if name not in _QGIS_VARIABLES}
    if "OSGEO4W_ROOT" in environment:  # its launcher sets these, and they hide the system's certificates
        environment = {name: value for name, value in environment.items() if not name.startswith("SSL_CERT_")}
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    tail: deque[str] = deque(maxlen=60)
    with subprocess.Popen(  # nosec B603
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment | dict(variables or {}),
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as child:

        def pump() -> None:
            with suppress(ValueError):  # the pipe is closed under it after a kill
                for line in child.stdout or ():
                    lines.put(line.rstrip())
            lines.put(None)

        threading.Thread(target=pump, daemon=True).start()
        try:
            while not cancelled():
                with suppress(queue.Empty):
                    line = lines.get(timeout=0.05)
                    if line is None:
                        return Exit(child.wait(), list(tail))
                    tail.append(line)
                    on_line(line)
            raise CancelledError
        finally:
            if child.poll() is None:
                _kill_family(child.pid)


def _kill_family(pid: int) -> None:
    """uv starts children, and on Windows a venv's python.exe is only a stand-in for the real one."""
    if sys.platform == "win32":
        taskkill = Path(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        command = [str(taskkill), "/F", "/T", "/PID", str(pid)]
        subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)  # nosec B603
    else:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
