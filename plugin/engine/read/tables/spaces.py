"""Text whose columns are separated by spaces, which also stand within names and for blank cells."""

import re

from ....common.errors import InputError
from .cells import looks_like_date, looks_like_value
from .header import Header
from .roles import MEASURED, role_of

_CELL = re.compile(r'"[^"]*"|\S+')
_LAST_LINES = 20


def spaced_cells(line: str) -> list[str]:
    return [cell.strip('"') for cell in _CELL.findall(line)] if '"' in line else line.split()


def _names(line: str, data: list[str]) -> list[str] | None:
    """One for each cell of `data`. A name may have several words, or stand for a date and a time."""
    clock = next((i for i, cell in enumerate(data) if re.match(r"\d\d?:\d\d", cell)), 0)
    for names in (spaced_cells(line), re.split(r"\s{2,}", line.strip())):
        if 0 < clock <= len(names) == len(data) - 1 and role_of(names[clock - 1]) in ("date", "time"):
            return [*names[: clock - 1], "date", "time", *names[clock:]]
        if len(names) == len(data):
            return names
    return None


def _by_position(line: str, data: str) -> list[str]:
    """A row of units has none for some columns."""
    middles = [sum(cell.span()) for cell in _CELL.finditer(data)]
    row = [""] * len(middles)
    for cell in _CELL.finditer(line):
        gaps = [abs(middle - sum(cell.span())) for middle in middles]
        row[gaps.index(min(gaps))] += f" {cell[0]}"
    return row


def spaced_rows(lines: list[str]) -> list[list[str]]:
    rows = list(map(spaced_cells, lines))
    last = sorted([line for line in lines if line.strip()][-_LAST_LINES:], key=lambda line: len(line.split()))
    data, below_names = last[len(last) // 2] if last else "", False
    for number, line in enumerate(lines):
        is_text = bool(rows[number]) and not any(map(looks_like_date, rows[number]))
        names = _names(line.removeprefix("# "), spaced_cells(data)) if is_text else None
        if is_text and not names and below_names and line.startswith("  "):
            names = _by_position(line, data)
        rows[number] = names or rows[number]
        below_names = not any(map(looks_like_value, names or "0"))
    return rows


def require_aligned(file: str, header: Header, lines: list[str], data: list[list[str]]) -> None:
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
