"""Tables in text files."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Hashable
from itertools import zip_longest
from pathlib import Path

import chardet
import pandas as pd

from ....common.errors import InputError
from ..rasters.part import damaged
from .cells import looks_like_date, looks_like_value
from .header import HEAD_ROWS, Header, find_header
from .roles import MEASURED, TIMING, role_of
from .table import NoTableError, Table

_HEAD_BYTES, _AT_ONCE_BYTES = 2**20, 2**27
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp949"]
_DECIMAL = re.compile(r"\s*-?\d*\.\d+")
_SPACES = r"\s+"


def read_text(path: Path) -> Table:
    irregular: type[InputError] = NoTableError  # prose, until a header shows otherwise
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            head = file.read(_HEAD_BYTES)
        encoding = chardet.detect(head, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise NoTableError(f"{path.name} is not a text table. Save it as CSV in UTF-8.")
        lines = re.split(r"\r\n|\r|\n", head.decode(encoding, "replace"), maxsplit=HEAD_ROWS)[:HEAD_ROWS]
        separator = max((";", "\t", "|", ",", _SPACES), key=lambda mark: _regularity(lines, mark))
        rows = _spaced_rows(lines) if separator == _SPACES else [_split(line, separator) for line in lines]
        header = find_header(rows, path.name, " " if separator == _SPACES else "  ")
        names, data = header.names, rows[header.first :]
        if {"lat", "soil", *TIMING} & set(map(role_of, names)):
            irregular = InputError
        if separator == _SPACES and header.written:
            _require_aligned(path.name, header, lines, data)
        width = max(len(names), *map(len, data or [[]]))
        at_once = path.stat().st_size < _AT_ONCE_BYTES and path.suffix.lower() != ".gz"
        frame = pd.read_csv(
            path,
            sep=separator,
            names=range(width),
            index_col=False,
            skiprows=header.first,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            dtype=_text_columns(names, data, at_once),
            low_memory=not at_once,
            encoding=encoding,
            encoding_errors="replace",
        )
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(path.name, error) from error
    except (pd.errors.ParserError, csv.Error) as error:
        raise irregular(
            f"{path.name} is not a regular table: {str(error).split('error: ')[-1].strip()}. Mend that row."
        ) from error
    frame.index += header.first + 1
    overflow = frame.iloc[:, len(names) :].notna().any(axis=1)
    if header.written and overflow.any():
        raise irregular(
            f"Line {overflow.idxmax()} of {path.name} has more cells than the header. "
            "Name every column, and quote values that hold the separator, such as decimal commas."
        )
    return header.table(path.name, frame, separator)


def _text_columns(names: list[str], data: list[list[str]], at_once: bool) -> dict[Hashable, str]:
    """Decimals are parsed as they are read. All else stays text, which keeps an id's leading zeros."""
    types: dict[Hashable, str] = {}
    for i, (name, *cells) in enumerate(zip_longest(names, *data, fillvalue="")):
        role = role_of(name)
        if role in ("station", *TIMING) or not any(map(_DECIMAL.fullmatch, cells)):
            days = role == "date" and all(len(cell) <= len("2024-03-15") for cell in cells)
            few = days or (role == "station" and 2 * len(set(cells)) < len(cells))
            types[i] = "category" if few and at_once else "object"  # quicker, unless it is read in pieces
    return types


def _split(line: str, separator: str) -> list[str]:
    if separator == _SPACES:
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)] if '"' in line else line.split()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _spaced_rows(lines: list[str]) -> list[list[str]]:
    """Where spaces separate, a name may have several words, and one name stand for a date and a time."""
    rows = [_split(line, _SPACES) for line in lines]
    last = [row for row in rows if row][-20:]
    usual = sorted(last, key=len)[len(last) // 2] if last else []
    clock = next((i for i, cell in enumerate(usual) if i and re.match(r"\d\d?:\d\d", cell)), 0)
    for number, line in enumerate(lines):
        if any(map(looks_like_date, rows[number])) or len(rows[number]) == len(usual) + line.startswith("# "):
            continue
        for names in (re.split(r"\s{2,}", line.strip("# ")), rows[number][line.startswith("# ") :]):
            if 0 < clock <= len(names) == len(usual) - 1 and role_of(names[clock - 1]) in ("date", "time"):
                names = [*names[: clock - 1], "date", "time", *names[clock:]]
            if len(names) == len(usual):
                rows[number] = names
                break
    return rows


def _require_aligned(file: str, header: Header, lines: list[str], data: list[list[str]]) -> None:
    """Spaces cannot show which cell of a row is blank."""
    width = max(map(len, data), default=0)
    rows = list(enumerate(zip(lines[header.first :], data, strict=True), header.first + 1))
    lengths = {len(line.rstrip()) for _, (line, row) in rows if len(row) == width}
    for number, (line, row) in rows:
        gapped = len(row) < width and lengths == {len(line.rstrip())} and looks_like_value(row[0])
        if gapped or (len(row) == width and any(role_of(name) in MEASURED for name in header.names[width:])):
            raise InputError(
                f"Line {number} of {file} has fewer cells than the header, and spaces do not show which are "
                "missing. Separate the columns with commas or tabs."
            )


def _regularity(lines: list[str], separator: str) -> float:
    """How many lines split into one number of cells. Commas and spaces also occur inside cells."""
    widths = Counter(
        len(_split(line, separator)) for line in lines if separator in line or separator == _SPACES
    )
    most = max((count for width, count in widths.items() if width > 1), default=0)
    return most * {",": 0.7, _SPACES: 0.4}.get(separator, 1)
