"""Records the goldens anew, after a deliberate change: `python -m released.record [CASE ...]` in tests/."""

import json
import os
import shlex
import sys
import tempfile
from pathlib import Path

from soilcast.plugin.engine.cli import execute

from . import HERE
from .cases import CASES, PRODUCTS
from .inputs import write_inputs
from .summary import differences, summarise


def golden(name):
    return HERE / "goldens" / f"{name}.json"


def summary_of(name, out):
    """Runs a case on the inputs in the working directory."""
    execute([*shlex.split(CASES[name]), "--out", str(out)], lambda event: None)
    return summarise(out, numbers_only=name not in PRODUCTS)


def record(name):
    """A golden that still holds is left alone, so that the diff shows only what changed."""
    found, path = summary_of(name, Path("results", name)), golden(name)
    pinned = json.loads(path.read_text("utf-8")) if path.exists() else {}
    if pinned.keys() == found.keys() and not any(differences(pinned, found, name)):
        return
    lines = [
        f"{json.dumps(key, ensure_ascii=False)}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in found.items()
    ]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(f"Recorded {name}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        os.chdir(folder)
        for case in sys.argv[1:] or CASES:
            record(case)
        os.chdir(HERE)
