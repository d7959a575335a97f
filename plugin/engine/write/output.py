"""A run's folder: results are written out of sight and appear together, or not at all."""

import errno
import json
import os
import platform
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime, timezone
from importlib import metadata
from pathlib import Path
from typing import Any

from ...common.about import version
from ...common.errors import InputError
from ...common.manifest import PARTIAL_PREFIX, RUN_FILE, RUN_FORMAT, RUN_VARIABLE, Layer, own_files
from ..core.progress import Log

_PACKAGES = ("numpy", "numba", "xarray", "rasterio", "onnxruntime", "onnxruntime-gpu", "torch", "xgboost")
_NEARLY_FULL_BYTES = 2**20


@dataclass
class Output:
    folder: Path  # where to write results
    scratch: Path  # for working files, which are thrown away
    record: dict[str, Any]  # becomes run.json
    layers: list[Layer] = field(default_factory=list)

    def conclude(self, title: str, findings: Sequence[str], log: Log) -> None:
        """Name the run's group of layers, and say in a few lines what came of it."""
        self.record |= {"title": title, "findings": list(findings)}
        for line in findings:
            log.info(line)


@contextmanager
def staged_output(
    target: Path, settings: dict[str, Any], protected: Sequence[Path], log: Log
) -> Iterator[Output]:
    """Stage a run for `target`. Nothing in `protected` is ever moved or replaced."""
    if target.is_file():
        raise InputError(f"{target} is a file. Name a folder for the results.")
    created = not target.exists()
    target.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=PARTIAL_PREFIX + os.environ.get(RUN_VARIABLE, ""), dir=target))
    try:
        output = Output(stage / "results", stage / "scratch", {})
        output.folder.mkdir()
        output.scratch.mkdir()
        yield output
        _write_record(output, settings, log)
        _publish(output.folder, target, protected, log)
    except Exception as error:
        # GDAL, HDF5 and SQLite each report a full disk in their own words.
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if full or (not isinstance(error, InputError) and shutil.disk_usage(stage).free < _NEARLY_FULL_BYTES):
            raise InputError(
                f"The disk that holds {target} is full. Free some space or choose another folder."
            ) from error
        raise
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        if created:
            with suppress(OSError):
                target.rmdir()


def _write_record(output: Output, settings: dict[str, Any], log: Log) -> None:
    versions = {"soilcast": version(), "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    record = {
        "format": RUN_FORMAT,
        "created": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "inputs": settings.get("inputs", []),
        "settings": settings,
        "versions": versions,
        "device": "CPU",
        **output.record,
        "notes": log.notes,
        "layers": [asdict(layer) for layer in output.layers],
        "files": sorted(path.name for path in output.folder.iterdir()),
    }
    text = json.dumps(record, indent=1, ensure_ascii=False, default=str)
    (output.folder / RUN_FILE).write_text(text, encoding="utf-8")


def _publish(results: Path, target: Path, protected: Sequence[Path], log: Log) -> None:
    """Move results in, run.json last. An earlier run's files move to a folder of their own."""
    names = sorted((path.name for path in results.iterdir()), key=lambda name: name == RUN_FILE)
    keep = {path.resolve() for path in protected}
    for name in names:
        if (target / name).resolve() in keep:
            raise InputError(f"The result {name} would replace an input. Choose another folder.")
    # Files of a run that is being repeated all go, or one left behind would pass for a new result.
    repeated = set(own_files(target)) if set(own_files(target)) & set(names) else set()
    earlier = [
        path
        for name in {*names, *repeated}
        for path in (target / name, target / f"{name}.aux.xml", (target / name).with_suffix(".qml"))
        if path.exists() and path.resolve() not in keep
    ]
    if earlier:
        shelf = Path(tempfile.mkdtemp(prefix=f"earlier-{datetime.now():%Y%m%d-%H%M%S}-", dir=target))
        shutil.copymode(target, shelf)
        for path in set(earlier):
            path.rename(shelf / path.name)
        log.info(f"The results that were in {target} are now in {shelf.name}.")
    for name in names:
        (results / name).rename(target / name)
