"""The tests' mock of Open-Meteo, in a process of its own, as QGIS's Python lacks the mock's packages."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any
from unittest.mock import patch

_MOCK = Path(__file__).resolve().parents[1] / "tests" / "loopback_meteo"


@contextmanager
def open_meteo(days_back: int) -> Iterator[Callable[[str], Any]]:
    """Points the plugin at it, and gives the function that sends it a line such as `advance`."""
    run = datetime.now(timezone.utc).date() - timedelta(days_back)
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    command = [os.environ.get("SOILCAST_PYTHON", sys.executable), str(_MOCK), f"{run}T00"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=variables) as mock:
        answers = map(json.loads, mock.stdout or ())

        def tell(line: str) -> Any:
            print(line, file=mock.stdin, flush=True)
            return next(answers)

        with patch.dict(os.environ, next(answers)):
            try:
                yield tell
            finally:
                mock.kill()
