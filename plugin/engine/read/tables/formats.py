"""The tables of one file or object, whatever its format."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable

from ....common.errors import InputError
from ....common.limits import MAX_TABLE_BYTES
from ....common.sources import JSON_SUFFIXES, SPREADSHEET_SUFFIXES, VECTOR_SUFFIXES
from ...core.shelf import Shelf
from ...core.workspace import openable, require_space
from ..memory import as_frame, source_name
from ..rasters.part import damaged
from ..shapes import read_features, read_vector
from .header import HEAD_ROWS, find_header
from .nested import json_tables, load_json
from .table import LATITUDE, LONGITUDE, Table, unique_names
from .text import read_text


def read_tables(path: Path, shelf: Shelf | None = None) -> list[Table]:
    """Text goes on the shelf, if there is one. Other formats are read whole by their libraries."""
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(
            f"{path.name} is over {MAX_TABLE_BYTES / 1e9:.0f} GB, the limit for a table. Split it by station."
        )
    path, suffix = openable(path), path.suffix.lower()
    if suffix in JSON_SUFFIXES:
        document = load_json(path)
        if not (isinstance(document, dict) and document.get("type") == "FeatureCollection"):
            return json_tables(document, path.name)
    if suffix in VECTOR_SUFFIXES + JSON_SUFFIXES:
        return [_from_frame(path.name, read_vector(str(path)))]
    if suffix in SPREADSHEET_SUFFIXES:
        return [_spreadsheet(path)]
    if shelf and shelf.scratch:
        require_space(shelf.scratch, 2 * path.stat().st_size)  # the least for its cells
    return [read_text(path, shelf)]


def memory_table(data: Any) -> Table:
    return _from_frame(source_name(data), *as_frame(data))


def _from_frame(name: str, features: Any, legend: str = "") -> Table:
    frame = pd.DataFrame(features.drop(columns="geometry", errors="ignore"))
    frame = frame.set_axis(np.arange(1, len(frame) + 1)).set_axis(unique_names(frame.columns), axis=1)
    nested = [
        name for name, cells in frame.items() if cells.dtype == object and not all(map(is_hashable, cells))
    ]
    frame = frame.drop(columns=nested)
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
    # Loggers' programs add long sheets of settings and events.
    aside = re.compile("details$|events$|metadata|raw data config", re.I)
    sheets = {name: each for name, each in sheets.items() if not aside.match(name)} or sheets
    cells = max(sheets.values(), key=len).fillna("")  # the others hold notes, as a rule
    if sum(len(sheet) > max(len(cells) / 2, 20) for sheet in sheets.values()) > 1:
        raise InputError(
            f"{path.name} has several sheets of data ({', '.join(sheets)}). Save each as a file of its own."
        )
    header = find_header(cells.head(HEAD_ROWS).to_numpy().tolist(), path.name)
    frame = cells.iloc[header.first :].set_axis(cells.index[header.first :] + 1).replace("", np.nan)
    return header.table(path.name, header.named(frame))
