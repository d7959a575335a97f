"""What an update has changed in a result, in words."""

import math
from collections import Counter
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import Any

from qgis.core import QgsMapLayer, QgsRasterLayer
from qgis.PyQt.QtCore import Qt

from ..common.manifest import BEYOND, Layer
from ..text import tr
from .origin import run_of
from .steps import spec_of

_NAMED, _SAMPLED_CELLS, _NEWEST_DAYS = 5, 40, 22
Values = dict[tuple[Any, ...], float]  # by place and day


def _cells(layer: QgsRasterLayer, spec: Layer) -> Values:
    width, height = (min(size, _SAMPLED_CELLS) for size in (layer.width(), layer.height()))
    values: Values = {}
    for band, day in list(enumerate(spec.dates or [""], 1))[-_NEWEST_DAYS:]:
        block = layer.dataProvider().block(band, layer.extent(), width, height)
        values |= {(cell, day): block.value(cell) for cell in range(width * height)}
    return values


def _rows(layer: QgsMapLayer, spec: Layer) -> Values:
    """Fields may share a name, so each is told apart by how many came before it."""
    values, seen = {}, Counter[tuple[str, str]]()
    recent = f"\"{spec.step_column}\" >= '{spec.dates[-_NEWEST_DAYS:][0]}'" if spec.dates else "true"
    for row in layer.getFeatures(recent):
        day = row[spec.step_column].toString(Qt.DateFormat.ISODate)[:10] if spec.dates else ""
        key = str(row[spec.labels[0]]), day
        seen[key] += 1
        values[(*key, seen[key])] = row[spec.column] if isinstance(row[spec.column], float) else math.nan
    return values


def _days(count: float) -> str:
    text = tr("{:g} day(s) later") if count > 0 else tr("{:g} day(s) earlier")
    return text.format(abs(count)).replace("(s)", "s" * (abs(count) != 1))


def _of_dates(pairs: dict[Any, tuple[float, float]], passed: int, *, named: bool) -> list[str]:
    """The pairs are leads, from issue dates that lie `passed` days apart. 0 is "already"."""
    moves = {}
    for key, (old, new) in pairs.items():
        if math.isnan(old) != math.isnan(new):
            moves[key] = tr("no date now") if math.isnan(new) else tr("has a date now"), math.inf
        elif new == 0 and old > 0:
            moves[key] = tr("ready now"), math.inf
        elif new > 0 and (shift := new + passed - old):
            moves[key] = _days(shift) if old else tr("no longer ready"), abs(shift) if old else math.inf
    if not moves:
        return [tr("no likely date has moved.")]
    if not named:
        shifts = [new + passed - old for old, new in pairs.values() if old > 0 and new > 0]
        share = len(moves) / sum(not math.isnan(old) or not math.isnan(new) for old, new in pairs.values())
        mean = tr(" On average it is {}.").format(_days(round(fmean(shifts), 1))) if any(shifts) else ""
        return [tr("the likely date has changed on {:.0%} of the area.").format(max(share, 0.01)) + mean]
    first = sorted(moves, key=lambda key: -moves[key][1])[:_NAMED]
    more = [tr("{:,} more").format(len(moves) - _NAMED)] if len(moves) > _NAMED else []
    listed = "; ".join([*(f"{key[0]}, {moves[key][0]}" for key in first), *more])
    return [tr("{:,} of {:,} likely dates have changed: {}.").format(len(moves), len(pairs), listed)]


def _of_values(pairs: dict[Any, tuple[float, float]], spec: Layer) -> list[str]:
    moves = [new - old for old, new in pairs.values() if old < BEYOND and new < BEYOND]
    if not moves:
        return []
    if not any(moves):
        return [tr("the values are the same on the days that both hold.")]
    text = tr(
        "on the days that both hold, the values changed by {:+.1f} {} on average, and by {:+.1f} at most."
    )
    return [text.format(fmean(moves), spec.units, max(moves, key=abs))]


def changes(before: QgsMapLayer, layer: QgsMapLayer, spec: Layer, run: dict[str, Any]) -> str:
    """From the layer that is about to be replaced."""
    old, then, now = spec_of(before), run_of(before).get("issue_date"), run.get("issue_date")
    is_dates = (spec.column or Path(spec.file).stem) in ("likely_date", "likely_lead")
    if not (
        old and before.isValid() and old.units == spec.units and (is_dates or (spec.dates and old.dates))
    ):
        return ""
    is_grid = isinstance(layer, QgsRasterLayer)
    if before.extent() != layer.extent() if is_grid else not (old.labels and spec.labels):
        return ""
    first, second = ((_cells if is_grid else _rows)(*each) for each in ((before, old), (layer, spec)))
    pairs = {key: (first[key], second[key]) for key in second if key in first}
    passed = (date.fromisoformat(now) - date.fromisoformat(then)).days if then and now else 0
    lines = _of_dates(pairs, passed, named=not is_grid) if is_dates else _of_values(pairs, spec)
    since = tr("Since the run from {}, {}").format(then, *lines) if then and lines else ""
    since = since or (tr("Since the last run, {}").format(*lines) if lines else "")
    if is_dates and not is_grid and (first.keys() != second.keys()):
        since += tr(" New: {:,}. Gone: {:,}.").format(len(second) - len(pairs), len(first) - len(pairs))
    return f"{tr('The data has no newer day.') if then and not passed else ''} {since}".strip()
