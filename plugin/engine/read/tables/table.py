"""Any table as named columns: text files, spreadsheets and vector layers."""

import csv
import gzip
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pandas as pd

from ....common.errors import InputError
from ....common.limits import MAX_TABLE_BYTES
from ....common.sources import SPREADSHEET_SUFFIXES, VECTOR_SUFFIXES
from ...core.workspace import openable
from ..memory import as_frame, source_name
from ..rasters.part import damaged
from ..shapes import read_features, read_vector
from .cells import looks_like_value
from .roles import USCRN_COLUMNS, role_of

LONGITUDE, LATITUDE = "longitude (geometry)", "latitude (geometry)"
_HEAD_BYTES, _HEAD_ROWS = 2**20, 400
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp949"]
_SPACES = r"\s+"


@dataclass
class Table:
    name: str
    frame: pd.DataFrame  # its index is each row's line in the file
    preamble: str = ""  # what stands above the header
    separator: str = ""

    def __post_init__(self) -> None:
        if self.frame.empty:
            raise InputError(
                f"{self.name} has no rows of data. Check the file, or the layer's filter and selection."
            )

    def where(self, line: object) -> str:
        return f"line {line} of {self.name}"

    def described(self, column: str) -> str:
        """A column's name, with what a legend above the header says of it."""
        legend = re.search(rf"^{re.escape(column)}\s*:\s*-?\s*(.+)", self.preamble, re.M)
        return f"{column} {legend[1].strip()}" if legend else column

    def find(self, column: str) -> str:
        for name in sorted(self.frame.columns, key=lambda name: name != column):
            if name.casefold() == column.strip().casefold():
                return name
        raise InputError(f"{self.name} has no column {column}. It has {', '.join(self.frame.columns[:30])}.")


def read_table(path: Path) -> Table:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(
            f"{path.name} is over {MAX_TABLE_BYTES / 1e9:.0f} GB, the limit for a table. Split it by station."
        )
    path, suffix = openable(path), path.suffix.lower()
    if suffix in VECTOR_SUFFIXES:
        return _from_frame(path.name, read_vector(str(path)))
    return _spreadsheet(path) if suffix in SPREADSHEET_SUFFIXES else _text(path)


def memory_table(data: Any) -> Table:
    return _from_frame(source_name(data), *as_frame(data))


def _from_frame(name: str, features: Any, legend: str = "") -> Table:
    frame = pd.DataFrame(features.drop(columns="geometry", errors="ignore"))
    frame = frame.set_axis(np.arange(1, len(frame) + 1)).set_axis(_unique(frame.columns), axis=1)
    if hasattr(type(features), "crs") and features.geometry.notna().any():
        points = read_features(features).geometry.to_crs(4326).representative_point()
        frame[LONGITUDE], frame[LATITUDE] = points.x.to_numpy().round(7), points.y.to_numpy().round(7)
    return Table(name, frame, legend)


def _spreadsheet(path: Path) -> Table:
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=str, keep_default_na=False, engine="calamine"
        )
    except CalamineError as error:
        raise damaged(path.name, error) from error
    cells = max(sheets.values(), key=len).fillna("")  # the others hold notes, as a rule
    if sum(len(sheet) > max(len(cells) / 2, 20) for sheet in sheets.values()) > 1:
        raise InputError(
            f"{path.name} has several sheets of data ({', '.join(sheets)}). Save each as a file of its own."
        )
    rows = cells.head(_HEAD_ROWS).to_numpy().tolist()
    names, first, preamble = _header(rows, path)
    frame = cells.iloc[first:].set_axis(cells.index[first:] + 1).replace("", np.nan)
    return Table(path.name, _named(frame, names), preamble)


def _text(path: Path) -> Table:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            head = file.read(_HEAD_BYTES)
        encoding = chardet.detect(head, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(f"{path.name} is not a text table. Save it as CSV in UTF-8.")
        lines = re.split(r"\r\n|\r|\n", head.decode(encoding, "replace"))[:_HEAD_ROWS]
        separator = max((";", "\t", "|", ",", _SPACES), key=lambda mark: _regularity(lines, mark))
        rows = [_split(line, separator) for line in lines]
        names, first, preamble = _header(rows, path)
        width = max(len(names), *map(len, rows[first:] or [[]]))
        # Decimals are parsed as they are read. All else stays text, which keeps an id's leading zeros.
        decimals = {
            i for row in rows[first:] for i, cell in enumerate(row) if re.fullmatch(r"\s*-?\d*\.\d+", cell)
        }
        decimals -= {i for i, name in enumerate(names) if role_of(name) in ("station", "date")}
        frame = pd.read_csv(
            path,
            sep=separator,
            names=range(width),
            index_col=False,
            skiprows=first,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            dtype={i: object for i in range(width) if i not in decimals},
            encoding=encoding,
            encoding_errors="replace",
        )
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(path.name, error) from error
    except (pd.errors.ParserError, csv.Error) as error:
        raise InputError(
            f"{path.name} is not a regular table: {str(error).split('error: ')[-1].strip()}. Mend that row."
        ) from error
    frame.index += first + 1
    overflow = frame.iloc[:, len(names) :].notna().any(axis=1)
    if overflow.any():
        raise InputError(
            f"Line {overflow.idxmax()} of {path.name} has more cells than the header. "
            "Name every column, and quote values that hold the separator, such as decimal commas."
        )
    return Table(path.name, _named(frame, names), preamble, separator)


def _split(line: str, separator: str) -> list[str]:
    if separator == _SPACES:
        return line.split()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _regularity(lines: list[str], separator: str) -> float:
    """How many lines split into one number of cells. Commas and spaces also occur inside cells."""
    widths = Counter(len(_split(line, separator)) for line in lines)
    most = max((count for width, count in widths.items() if width > 1), default=0)
    return most * {",": 0.7, _SPACES: 0.4}.get(separator, 1)


def _header(rows: list[list[str]], path: Path) -> tuple[list[str], int, str]:
    """Column names, the first row of data, and the text above the header."""
    cells = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    first = next((row for row in cells if row), [])
    if len(first) == len(USCRN_COLUMNS) and re.fullmatch(r"\d{5} \d{8}", " ".join(first[:2])):
        return list(USCRN_COLUMNS), 0, ""
    usual = np.median([len(row) for row in cells if row] or [0])
    best, best_score = None, -1.0
    for number, row in enumerate(cells):
        if len(row) < max(1.0, 0.6 * usual, min(2.0, usual)):
            continue
        values, known = sum(map(looks_like_value, row)), sum(role_of(cell) is not None for cell in row)
        if values and not known and best is not None and (best_score >= 1 or 2 * values >= len(row)):
            break
        score = known + len(row) / 1000
        if (known or not values) and score >= best_score and not (values and best_score >= 1):
            best, best_score = number, score
    if best is None:
        raise InputError(
            f"{path.name} has no header row. Add one that names the columns, such as station, date, soil_5cm."
        )
    names = [unicodedata.normalize("NFC", " ".join(cell.split())).lstrip("#\ufeff ") for cell in rows[best]]
    start = best + 1
    above = [" ".join(row) for row in cells[:best]]
    below = cells[start] if start < len(cells) else []
    if below and not any(map(looks_like_value, below)) and max(map(len, below)) < 20:  # a row of units
        above += [f"{name}: ({unit.strip()})" for name, unit in zip(names, rows[start], strict=False)]
        start += 1
    return names, start, "\n".join(above)


def _unique(names: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for number, name in enumerate(names, 1):
        seen[name] += 1
        unique.append(
            f"unnamed {number}" if not name else name if seen[name] == 1 else f"{name} #{seen[name]}"
        )
    return unique


def _named(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return frame.iloc[:, : len(names)].set_axis(_unique(names), axis=1)
