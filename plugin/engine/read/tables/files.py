"""The tables in what users name: files, folders, zips and objects in memory."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ....common.errors import InputError, name_some
from ....common.sources import TABLE_SUFFIXES, is_table, visible_files
from ...core.progress import Log
from ...core.shelf import Shelf
from ...core.workspace import readable
from ..archives import check_count, unpack
from .formats import memory_table, read_tables
from .layouts import is_companion
from .table import NoTableError, Table

_PROSE = r"(?i)read.?me|licen[cs]e|copyright|citation|changelog|requirements"
_ESTIMATE = "estimate error outside"  # which is an input where there is nothing else
# Columns that only SoilCast's results have together.
_RESULTS = (
    *("lead forecast error", "lead actual_error", "observed forecast lower upper", _ESTIMATE),
    *("rmse mae bias", "persistence_rmse", "offset rmse scatter", "usual_date", "chance_above"),
    *("period frost_depth", "season frozen_days", "variance_share", "stack status"),
    *("frost_forecast", "thaw_date_text", "frost_depth thaw_depth", "likely_date", "usual_mae", "p_holm"),
)


class Found(NamedTuple):
    table: Table
    path: Path | None = None
    named: bool = True  # by the user, as opposed to lying in a folder or zip


def _is_result(table: Table) -> bool:
    return any(set(names.split()) <= set(table.frame.columns) for names in _RESULTS)


def _zipped(path: Path, shelf: Shelf | None, log: Log) -> list[Found]:
    with tempfile.TemporaryDirectory(prefix="soilcast-", ignore_cleanup_errors=True) as scratch:
        unpack(path, Path(scratch))
        files = [file for file in visible_files(Path(scratch), deep=True) if file.suffix.lower() != ".zip"]
        found = _among(files, shelf, log)
    return [
        each._replace(path=path.with_suffix("") / each.path.relative_to(scratch))
        for each in found
        if each.path
    ]


def _among(files: Sequence[Path], shelf: Shelf | None, log: Log) -> list[Found]:
    files = [file for file in files if file.suffix.lower() in (*TABLE_SUFFIXES, ".zip")]
    found, unread = [], []
    for file in (file for file in files if not re.match(_PROSE, file.name) and not is_companion(file)):
        if file.suffix.lower() == ".zip":
            found += _zipped(file, shelf, log) if is_table(file) else []
            continue
        try:
            found += [Found(table, file, named=False) for table in read_tables(file, shelf)]
        except NoTableError:
            unread.append(readable(file.name))
    if unread:
        log.note(f"Skipped, as they hold no table with a header: {name_some(unread)}.")
    estimates = [each for each in found if set(_ESTIMATE.split()) <= set(each.table.frame.columns)]
    return [each for each in found if not _is_result(each.table)] or estimates


def _in_folder(path: Path, suffices: Callable[[Table], bool], shelf: Shelf | None, log: Log) -> list[Found]:
    """Folders within it often hold old copies, so they are read only where it has no readings itself."""
    own = list(visible_files(path))
    check_count(len(own), path)
    found = _among(own, shelf, log)
    if any(suffices(each.table) for each in found):
        return found
    deeper = [file for file in visible_files(path, deep=True) if file.parent != path]
    check_count(len(deeper), path)
    return found + _among(deeper, shelf, log)


def _of(source: str, suffices: Callable[[Table], bool], shelf: Shelf | None, log: Log) -> Iterator[Found]:
    path = Path(source)
    if path.is_dir():
        yield from _in_folder(path, suffices, shelf, log)
    elif path.suffix.lower() == ".zip" and path.is_file():
        yield from _zipped(path, shelf, log)
    else:
        yield from (Found(table, path) for table in read_tables(path, shelf))


def _tell_apart(found: Sequence[Found]) -> None:
    """north/log.csv and south/log.csv are two stations; 2023/log.csv and 2024/log.csv are one."""
    namesakes = defaultdict(list)
    for table, path, _ in found:
        if path:
            folders = [
                part
                for part in path.absolute().parent.parts
                if not re.fullmatch(r"(19|20)\d\d(\W?\d\d)*", part)
            ]
            namesakes[table.name].append((table, folders))
    for group in namesakes.values():
        shared = set.intersection(*(set(folders) for _, folders in group))
        for table, folders in group:
            table.folder = readable("".join(f"{part}/" for part in folders if part not in shared))


def find_tables(
    sources: Sequence[Any], suffices: Callable[[Table], bool], shelf: Shelf | None, log: Log
) -> list[Found]:
    """`suffices` tells a table that makes a look into subfolders needless."""
    found = [Found(memory_table(source)) for source in sources if not isinstance(source, str)]
    paths = dict.fromkeys(str(Path(source)) for source in sources if isinstance(source, str) and source)
    found += [each for path in paths for each in _of(path, suffices, shelf, log)]
    if paths and not found:
        raise InputError(f"{next(iter(paths))} holds no tables. Pick a CSV, Excel or GeoPackage file.")
    _tell_apart(found)
    return found
