"""Tables in text files."""

import csv
import gzip
import re
import zlib
from collections import Counter
from itertools import zip_longest
from pathlib import Path

import chardet
import pandas as pd

from ....common.errors import InputError
from ...core.shelf import Shelf
from ..rasters.part import damaged
from .blocks import ShelvedFrame
from .header import HEAD_ROWS, Header, find_header
from .roles import TIMING, role_of
from .spaces import require_aligned, spaced_cells, spaced_rows
from .table import NoTableError, Table

_HEAD_BYTES = 2**20
_BLOCK_CELLS = 2**21
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp949"]
_DECIMAL = re.compile(r"\s*-?\d*\.\d+")
_SPACES = r"\s+"


def read_text(path: Path, shelf: Shelf | None) -> Table:
    irregular: type[InputError] = NoTableError  # prose, until a header shows otherwise
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            head = file.read(_HEAD_BYTES)
        encoding = chardet.detect(head, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise NoTableError(f"{path.name} is not a text table. Save it as CSV in UTF-8.")
        lines = re.split(r"\r\n|\r|\n", head.decode(encoding, "replace"), maxsplit=HEAD_ROWS)[:HEAD_ROWS]
        separator = max((";", "\t", "|", ",", _SPACES), key=lambda mark: _regularity(lines, mark))
        rows = spaced_rows(lines) if separator == _SPACES else [_split(line, separator) for line in lines]
        header = find_header(rows, path.name, " " if separator == _SPACES else "  ")
        names, data = header.names, rows[header.first :]
        if {"lat", "soil", *TIMING} & set(map(role_of, names)):
            irregular = InputError
        if separator == _SPACES and header.written:
            require_aligned(path.name, header, lines, data)
        width = max(len(names), *map(len, data or [[]]))
        # Decimals are parsed as they are read. All else stays text, which keeps an id's leading zeros.
        cells = enumerate(zip_longest(*data, fillvalue=""))
        decimals = {i for i, column in cells if any(map(_DECIMAL.fullmatch, column))}
        decimals -= {i for i, name in enumerate(names) if role_of(name) in ("station", *TIMING)}
        reader = pd.read_csv(
            path,
            sep=separator,
            names=range(width),
            index_col=False,
            skiprows=header.first,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            dtype={i: object for i in range(width) if i not in decimals},
            encoding=encoding,
            encoding_errors="replace",
            # A power of two, as are pandas' own blocks, at whose starts it lets long rows through.
            chunksize=2 ** (_BLOCK_CELLS // width or 1).bit_length(),
        )
        with reader:
            blocks = (_checked(block, header, path.name, irregular) for block in reader)
            frame = ShelvedFrame(shelf, blocks) if shelf else pd.concat(blocks)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(path.name, error) from error
    except (pd.errors.ParserError, csv.Error) as error:
        raise irregular(
            f"{path.name} is not a regular table: {str(error).split('error: ')[-1].strip()}. Mend that row."
        ) from error
    return header.table(path.name, frame, separator)


def _checked(block: pd.DataFrame, header: Header, file: str, irregular: type[InputError]) -> pd.DataFrame:
    block.index += header.first + 1
    overflow = block.iloc[:, len(header.names) :].notna().any(axis=1)
    if header.written and overflow.any():
        raise irregular(
            f"Line {overflow.idxmax()} of {file} has more cells than the header. "
            "Name every column, and quote values that hold the separator, such as decimal commas."
        )
    return header.named(block)


def _split(line: str, separator: str) -> list[str]:
    if separator == _SPACES:
        return spaced_cells(line)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _regularity(lines: list[str], separator: str) -> float:
    """How many lines split into one number of cells. Commas and spaces also occur inside cells."""
    widths = Counter(
        len(_split(line, separator)) for line in lines if separator in line or separator == _SPACES
    )
    most = max((count for width, count in widths.items() if width > 1), default=0)
    return most * {",": 0.7, _SPACES: 0.4}.get(separator, 1)
