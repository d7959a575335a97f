"""Tables in JSON, as columns or as records, at any level."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..rasters.part import damaged
from .cells import looks_like_date
from .roles import MEASURED, role_of
from .table import NoTableError, Table, unique_names

_LEGEND_KEYS = ("longname", "long_name", "name", "description", "unit", "units")


def load_json(path: Path) -> Any:
    content = path.read_bytes()
    try:
        if path.suffix.lower() != ".json":
            return [json.loads(line) for line in content.splitlines() if line.strip()]
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise damaged(path.name, error) from error


def _is_plain(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _is_quantity(node: Any) -> bool:
    return isinstance(node, dict) and "unit" in node and _is_plain(node.get("value", []))


def _lists(node: dict[str, Any]) -> dict[str, list[Any]]:
    """Its longest lists of plain values."""
    lists = {key: each for key, each in node.items() if isinstance(each, list) and all(map(_is_plain, each))}
    longest = max(map(len, lists.values()), default=0)
    return {key: each for key, each in lists.items() if len(each) == longest}


def _rows(record: dict[str, Any], prefix: str = "") -> list[dict[str, Any]]:
    """Flat. Its first list of records, or lists by date, give a row each; with more, rows would multiply."""
    own: dict[str, Any] = {}
    lists = _lists(record)
    dated = any(each and looks_like_date(str(each[0])) for each in lists.values())
    rows = (
        [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)] if dated else [{}]
    )
    for key, value in record.items():
        if _is_plain(value):
            own[prefix + key] = value
        elif role_of(key) in MEASURED and _is_quantity(value):
            own[f"{prefix}{key} ({value['unit']})"] = value["value"]
        elif isinstance(value, dict):
            inner = _rows(value, "" if key in ("properties", "data", "values") else f"{prefix}{key}.")
            if len(inner) > 1 and rows == [{}]:
                rows = inner
            else:
                own |= inner[0]
        elif _are_records(value) and rows == [{}]:
            rows = [row for each in value for row in _rows(each, prefix)]
    return [own | row for row in rows]


def _frame(node: Any) -> pd.DataFrame | None:
    """The table that this very node is."""
    if _are_records(node):
        return pd.DataFrame([row for record in node for row in _rows(record)], dtype=object)
    if isinstance(node, list) and node and all(isinstance(row, list) for row in node):
        if len(node[0]) == 2 and looks_like_date(str(node[0][0])):
            return _frame({"columns": ["date", "value"], "data": node})
        is_headed = all(isinstance(cell, str) for cell in node[0])
        return _frame({"columns": node[0], "data": node[1:]}) if is_headed else None
    if not isinstance(node, dict):
        return None
    if node and all(looks_like_date(key) and isinstance(each, dict) for key, each in node.items()):
        return _frame([{"date": key} | each for key, each in node.items()])
    if isinstance(node.get("columns"), list) and isinstance(node.get("data"), list):
        frame = pd.DataFrame(node["data"], dtype=object).map(lambda cell: cell if _is_plain(cell) else None)
        if frame.shape[1] == len(node["columns"]):
            frame = frame.set_axis(unique_names(map(str, node["columns"])), axis=1)
            return frame.set_axis(node["index"]) if len(node.get("index", ())) == len(frame) else frame
    if len(columns := _lists(node)) > 1:
        return pd.DataFrame(columns, dtype=object)
    keyed = {key: each for key, each in node.items() if isinstance(each, dict) and each}
    if keyed and all(
        all(map(_is_plain, each.values())) and next(iter(each))[:1].isdigit() for each in keyed.values()
    ):
        return pd.DataFrame(keyed, dtype=object)  # each column by date, or by row number
    return _stacked(node)


def _stacked(node: dict[str, Any]) -> pd.DataFrame | None:
    """Tables that are alike, each under the name of its station or parameter."""
    frames = {
        key: frame for key, each in node.items() if (frame := _frame(each)) is not None and len(frame) > 1
    }
    if len(frames) < 2 or len({frozenset(frame.columns) for frame in frames.values()}) > 1:
        return None
    role = "parameter" if any(role_of(key) in MEASURED for key in frames) else "station"
    return pd.concat(frame if role in frame else frame.assign(**{role: key}) for key, frame in frames.items())


def _frames(node: Any) -> Iterator[tuple[pd.DataFrame, Any]]:
    if (frame := _frame(node)) is not None:
        yield frame, node
    elif isinstance(node, dict):
        for each in node.values():
            yield from _frames(each)


def _around(node: Any, table: Any, columns: list[str]) -> Iterator[str]:
    """All that lies beside the table, as the lines of a head."""
    for key, value in node.items() if isinstance(node, dict) else ():
        if value is table or (node is table and (key in columns or isinstance(value, list))):
            continue
        if key in columns and isinstance(value, dict):
            yield f"{key}: " + " ".join(f"({value[each]})" for each in _LEGEND_KEYS if each in value)
        elif key == "coordinates" and isinstance(value, list) and all(map(_is_plain, value)):
            yield from (
                f"{name}: {each}" for name, each in zip(("lon", "lat", "elevation"), value, strict=False)
            )
        elif _is_quantity(value):
            yield f"{key}: {value['value']} {value['unit']}"
        elif key in ("station", "site") and isinstance(value, dict) and value.keys() & {"id", "name"}:
            yield f"station: {value.get('id', value.get('name'))}"
            yield from _around(value, table, columns)
        elif _is_plain(value) and value is not None:
            yield f"{key}: ({value})" if key in columns else f"{key}: {value}"
        else:
            yield from _around(value, table, columns)


def _table(document: Any, name: str) -> Table:
    def worth(found: tuple[pd.DataFrame, Any]) -> tuple[bool, int]:
        return any(role_of(str(column)) == "soil" for column in found[0]), found[0].size

    frame, node = max(_frames(document), key=worth, default=(pd.DataFrame(), None))
    if frame.empty:
        raise NoTableError(f"{name} holds no table. Give it a list of records, or a list for each column.")
    if looks_like_date(str(frame.index[0])) and "date" not in frame:
        frame = frame.rename_axis("date").reset_index()
    frame = frame.rename(columns=str).set_axis(np.arange(1, len(frame) + 1))
    return Table(name, frame, "\n".join(_around(document, node, list(frame.columns))))


def json_tables(document: Any, name: str) -> list[Table]:
    """A list of whole answers, one for each place, gives a table each."""
    if _are_records(document) and any(
        isinstance(each, dict) and any(True for _ in _frames(each)) for each in document[0].values()
    ):
        tables = [_table(each, name) for each in document]
        for number, table in enumerate(tables if len(tables) > 1 else [], 1):
            table.facts.setdefault("station", f"{Path(name).stem} {number}")
        return tables
    if isinstance(document, list) and document and all(map(_are_records, document)):
        document = [record for records in document for record in records]
    return [_table(document, name)]
