"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from soilcast.plugin.common.about import ROOT
from soilcast.plugin.engine.core.parallel import available_threads

DATA = Path(os.environ.get("SOILCAST_DATA", ROOT.parent / "shared" / "data"))


THREADS = int(os.environ.get("THREADS", available_threads()))
US_TEST = "2017-05-11"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def command(
    *arguments: object, program: Sequence[object] = (Path(sys.executable).with_name("soilcast"),)
) -> tuple[float, float]:
    """Seconds and peak GB of a `soilcast` command, start-up included."""
    started = time.perf_counter()
    child = subprocess.Popen([*map(str, (*program, *arguments))], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"soilcast {arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
