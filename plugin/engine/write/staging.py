"""A run's folder: results are written out of sight and appear together, or not at all."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from ...common.errors import InputError
from ...common.manifest import PARTIAL_PREFIX, RUN_FILE, RUN_VARIABLE, own_files
from ..core.progress import Log
from ..core.workspace import openable

_NEARLY_FULL_BYTES = 2**20
_NO_LOCK = (OSError, NotImplementedError)  # it is held, or this file system has none


def clear_abandoned(folder: Path, *, beside: bool = False) -> None:
    """Remove what killed runs left in a folder, or in the folders `beside` one another in it.

    A living run holds the lock beside its hidden folder.
    """
    for path in folder.glob(f"*/{PARTIAL_PREFIX}*.lock" if beside else f"{PARTIAL_PREFIX}*"):
        stage = path.with_name(path.name.removesuffix(".lock"))
        with suppress(*_NO_LOCK):
            with FileLock(f"{stage}.lock", blocking=False):
                shutil.rmtree(stage, ignore_errors=True)
            Path(f"{stage}.lock").unlink()


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A hidden folder in `target`. Making it proves, before any work, that results can go there."""
    if target.is_file():
        raise InputError(f"{target} is a file. Name a folder for the results.")
    created = [folder for folder in (target, *target.parents) if not folder.exists()]
    stage = target / f"{PARTIAL_PREFIX}{os.environ.get(RUN_VARIABLE, '')}{uuid.uuid4().hex[:8]}"
    lock = FileLock(f"{stage}.lock")
    target.mkdir(parents=True, exist_ok=True)
    try:
        if not os.access(target, os.W_OK):
            raise InputError(f"{target} cannot be written. Choose another folder for the results.")
        clear_abandoned(target)
        with suppress(*_NO_LOCK):
            lock.acquire()
        stage.mkdir()
        yield openable(stage)
    except Exception as error:
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if full or (
            not isinstance(error, InputError) and shutil.disk_usage(target).free < _NEARLY_FULL_BYTES
        ):
            raise InputError(
                f"The disk that holds {target} is full. Free some space or choose another folder."
            ) from error
        raise
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink(missing_ok=True)
            for folder in created:
                folder.rmdir()


@contextmanager
def growing(path: Path) -> Iterator[None]:
    """SQLite and HDF5 report a full disk or quota as a RuntimeError, each in its own words."""
    try:
        yield
    except RuntimeError as error:
        raise InputError(
            f"{path.name} could not be written ({error}). If the disk is full, free some space or choose "
            "another folder."
        ) from error


def refuse_replacing(names: Iterable[str], target: Path, inputs: set[Path]) -> None:
    for name in names:
        if (target / name).resolve() in inputs:
            raise InputError(f"The result {name} would replace an input. Choose another folder.")


def publish(results: Path, target: Path, inputs: set[Path], log: Log) -> None:
    """Move results in, run.json last. An earlier run's files move to a folder of their own."""
    names = sorted((path.name for path in results.iterdir()), key=lambda name: name == RUN_FILE)
    refuse_replacing(names, target, inputs)  # a trained model's name is known only now
    # Files of a run that is being repeated all go, or one left behind would pass for a new result.
    repeated = set(own_files(target)) if set(own_files(target)) & set(names) else set()
    earlier = {
        path
        for name in {*names, *repeated}
        for path in (target / name, target / f"{name}.aux.xml", (target / name).with_suffix(".qml"))
        if path.exists() and path.resolve() not in inputs
    }
    if earlier:
        shelf = Path(tempfile.mkdtemp(prefix=f"earlier-{datetime.now():%Y%m%d-%H%M%S}-", dir=target))
        shutil.copymode(target, shelf)
        for path in earlier:
            path.rename(shelf / path.name)
        log.info(f"The results that were in {target} are now in {shelf.name}.")
    for name in names:
        (results / name).rename(target / name)
