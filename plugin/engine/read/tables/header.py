"""Which of a file's first rows names the columns, which explain them, and where the data starts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .cells import looks_like_date, looks_like_value
from .depths import bare_depth, length_unit
from .layouts import unwritten_header
from .roles import TIMING, role_of
from .signs import label_of
from .table import NoTableError, Table, unique_names

HEAD_ROWS = 400
_MOST_ROWS_AROUND = 3
Row = Sequence[str]


class Header(NamedTuple):
    names: list[str]
    first: int  # the first row of data
    preamble: str
    legend: list[str]
    written: bool = True

    def named(self, cells: pd.DataFrame) -> pd.DataFrame:
        return cells.iloc[:, : len(self.names)].set_axis(unique_names(self.names), axis=1)

    def table(self, file: str, frame: Any, separator: str = "") -> Table:
        """Of a frame that is `named`."""
        return Table(file, frame, self.preamble, separator, dict(zip(frame, self.legend, strict=False)))


def _roles(row: Row) -> list[str]:
    return [role for cell in row if not looks_like_value(cell) and (role := role_of(cell))]


def _is_timed(row: Row) -> bool:
    return bool(set(_roles(row)) & set(TIMING))


def _is_labelled(row: Row) -> bool:
    """A row of depths or units, which says so in its first cell."""
    return bool(row) and role_of(row[0]) in ("depth", "unit") and not any(map(looks_like_date, row))


def _is_data(row: Row, after_data: bool) -> bool:
    """A header may have numbers too, as the ids of stations."""
    if not any(map(looks_like_value, row)) or _is_labelled(row):
        return False
    return any(map(looks_like_date, row)) or not (_is_timed(row) and (not after_data or _is_timed(row[:1])))


def _blocks(cells: list[list[str]]) -> list[tuple[int | None, list[int]]]:
    """Each run of data rows, with the row above it that is most like a header."""
    filled = [len(row) for row in cells if row]
    usual = np.median(filled[len(filled) // 2 :] or [0])
    blocks: list[tuple[int | None, list[int]]] = [(None, [])]
    best = -1.0
    for number, row in enumerate(cells):
        if len(row) < max(1.0, 0.6 * usual, min(2.0, usual)):
            continue
        data = blocks[-1][1]
        if _is_data(row, bool(data)):
            data.append(number)
            continue
        if data:
            blocks.append((None, []))
            best = -1.0
        score = 1000 * _is_timed(row) + len(_roles(row)) + len(row) / 1000
        if score > best or (score == best and score < 1):
            blocks[-1], best = (number, []), score
    return blocks


def _names_row(cells: list[list[str]], blocks: list[tuple[int | None, list[int]]]) -> int | None:
    """Small tables of metadata may come first, and a header may be repeated."""
    headed = [(number, data) for number, data in blocks if number is not None]
    rows: Counter[tuple[str, ...]] = Counter()
    for number, data in headed:
        rows[tuple(cells[number])] += len(data) * _is_timed(cells[number])
    if any(rows.values()):
        most = min(max(rows.values()), 24)  # a second table below a long one is not the file's
        return next(number for number, _ in headed if rows[tuple(cells[number])] >= most)
    longest = max(len(data) for _, data in blocks)
    return next((number for number, data in blocks if 4 * len(data) >= longest), None)


def _said(row: Row, width: int) -> list[str]:
    """A row around the header, cell by cell."""
    cells = [cell.strip() for cell in row[:width]] + [""] * (width - len(row))
    if _is_labelled(cells):
        unit = length_unit(cells[0]) or ""
        return ["", *(cell and f"{cell} {unit}".strip() for cell in cells[1:])]
    return cells


def _rows_above(rows: Sequence[Row], at: int, names: list[str]) -> list[list[str]]:
    """Those of the header: unlike a title, they leave the first cell blank, repeat or name the soil."""
    found: list[list[str]] = []
    for row in reversed(rows[max(0, at - _MOST_ROWS_AROUND) : at]):
        cells = _said(row, len(names))
        filled = [cell for cell in cells if cell]
        repeats = len(set(filled)) < len(filled) and len(row) >= len(names) and not _is_data(filled, False)
        tells = len(filled) == len(row) == len(names) > 2 and "soil" in _roles(cells[1:])
        if not filled or (cells[0] and not (repeats or tells)):
            break
        for i in range(1, len(names)):  # a merged cell spans the depths or statistics below it
            if not cells[i] and names[i] and not any(map(str.isalpha, label_of(names[i]))):
                cells[i] = cells[i - 1] if "temp" not in names[i].lower() else ""
        found.insert(0, cells)
    return found


def _preamble(rows: Sequence[Row], gap: str) -> str:
    return "\n".join(gap.join(cell.strip() for cell in row if cell.strip()) for row in rows)


def _unwritten(rows: Sequence[Row], first: int | None, file: str, gap: str) -> Header:
    if first is not None:
        width = len(rows[first])
        names = unwritten_header(file, rows[first])
        if names or any(looks_like_date(cell.strip()) for cell in rows[first]):
            names = names or [f"column {number + 1}" for number in range(width)]
            return Header(names, first, _preamble(rows[:first], gap), [], written=False)
    raise NoTableError(
        f"{file} has no header row. Add one that names the columns, such as station, date, soil_5cm."
    )


def find_header(rows: Sequence[Row], file: str, gap: str = "  ") -> Header:
    """`gap` is what joins the cells of the rows above it."""
    cells = [list(filter(None, map(str.strip, row))) for row in rows]
    blocks = _blocks(cells)
    at = _names_row(cells, blocks)
    if at is None:
        data = max((data for _, data in blocks), key=len)
        first = next((number for number in data if any(map(looks_like_date, cells[number]))), None)
        # Numbers right above the dated rows, and as many, are ids or depths.
        if not first or first - 1 not in data or len(rows[first - 1]) != len(rows[first]):
            return _unwritten(rows, data[0] if first is None and data else first, file, gap)
        at = first - 1
    names = [unicodedata.normalize("NFC", " ".join(cell.split())).lstrip("#\ufeff ") for cell in rows[at]]
    if gap == " " and not names[0]:  # the mark of a comment, where spaces separate
        names = names[1:]
    above, below, first = _rows_above(rows, at, names), [], at + 1
    for number in [number for number in range(first, len(rows)) if cells[number]][:_MOST_ROWS_AROUND]:
        row = cells[number]
        is_text = not any(map(looks_like_value, row)) and (len(row) > 1 or len(row[0]) < 20)
        if not (is_text or _is_labelled(row)) or cells[number] == cells[at]:
            break
        below.append([cell and f"({cell})" for cell in _said(rows[number], len(names))])
        first = number + 1
    repeated = {name for name, count in Counter(names).items() if count > 1}
    for i, name in enumerate(names):
        if above and (not name or name in repeated):
            names[i] = f"{above[0][i]} {name}".strip()
    preamble = _preamble(rows[: at - len(above)], gap)
    # Numbers are depths beside a name, or under a title, such as Depth (cm).
    said = re.search(r"(?im)depths? ?[(\[](\w+).$", "\n".join([names[0], *preamble.splitlines()[-1:]]))
    if said and (unit := length_unit(said[1])):
        names = [f"{name} {unit}" if bare_depth(name, unit) else name for name in names]
    legend = [" ".join(filter(None, said)) for said in zip(*above, *below, strict=True)]
    return Header(names, first, preamble, legend)
