"""The profile's cache of fetched data."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..common.services import CACHE_FILE
from ..text import tr
from .settings import home

_runs: list[None] = []  # one for each that is fetching, from the panel or the toolbox


def folder() -> Path:
    return home() / "era5"


def _files() -> list[Path]:
    """With the database's journal, and without the Climate Data Store's files, which took hours to get."""
    return list(folder().glob(f"{CACHE_FILE}*"))


def size() -> int:
    total = 0
    for path in _files():
        with suppress(FileNotFoundError):  # a journal comes and goes
            total += path.stat().st_size
    return total


@contextmanager
def in_use() -> Iterator[None]:
    _runs.append(None)
    try:
        yield
    finally:
        _runs.pop()


def clear() -> None:
    if _runs:
        raise OSError(tr("a run is using it"))
    for path in _files():
        path.unlink(missing_ok=True)
