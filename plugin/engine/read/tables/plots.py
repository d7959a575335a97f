"""Series by plot or site, from a table."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ....common.errors import ChoiceError, InputError, hint, name_some
from ....jobs.carbon import Sampled
from ...core.plots import DAY_SECONDS, Plot, Plots
from ...core.progress import Log
from ...core.units import POSSIBLE_SOIL, looks_like_kelvin, to_celsius
from .cells import distinct, is_missing_code, labels
from .columns import Columns
from .dates import parse_dates
from .places import coordinates
from .times import row_times

_VALUE = r"(^|[\W_])(soc|toc|flux|resp\w*|co2|rs|carbon|value)($|[\W_])"
_ORDER = r"(step|sample|cycle|ftc|day|week|month|index|n|no)([\W_]*(no|nr|number))?\W*"
_GROUP = r"(main[\W_]*)?plot|(soil[\W_]*)?depth.*|horizon|treatment|variable"


def _matching(columns: Columns, pattern: str) -> list[str]:
    return [name for name in columns.table.frame if re.fullmatch(pattern, name, re.I)]


def _order(columns: Columns, name: str | None, valued: np.ndarray) -> tuple[str, np.ndarray, bool]:
    """The ordering column, each row's place in it, and whether those are dates."""
    table, date_order = columns.table, columns.corrections.date_order
    if name:
        column = table.find(name)
        if column == columns.roles.get("date") or not np.isfinite(columns.numbers(column)).any():
            return column, _seconds(parse_dates(table, table.frame[column], date_order, daily=False)), True
        return column, columns.numbers(column), False
    plain = [*([columns.roles["year"]] if "year" in columns.roles else []), *_matching(columns, _ORDER)]
    plain += [c for c in (columns.roles.get("time"), *_matching(columns, r"unnamed \d+")) if c]
    plain = [column for column in plain if np.isfinite(columns.numbers(column)).any()]
    if columns.has_dates and (
        {"month", "day"} <= columns.roles.keys()
        or "doy" in columns.roles
        or not plain
        or columns.roles.get("date") not in (None, *plain)
    ):
        try:
            times = row_times(columns, daily=False)
        except InputError:
            if not plain:
                raise
            times = None  # old records often give a date for some samples and a year for all
        if times is not None and not np.isnat(times).all() and not (plain and np.isnat(times[valued]).any()):
            return columns.roles.get("date", "date"), _seconds(times), True
    if not plain:
        raise InputError(
            f"{table.name} has no date, year or step. Name the column that orders the "
            f"readings{hint('order')}."
        )
    return plain[0], columns.numbers(plain[0]), False


def _seconds(times: np.ndarray) -> np.ndarray:
    return np.where(np.isnat(times), np.nan, times.astype(np.int64))


def _groups(columns: Columns, named: Sequence[str] | None) -> list[str]:
    if named is not None:
        return [columns.table.find(name) for name in named]
    likely = dict.fromkeys(filter(None, [columns.roles.get("station"), *_matching(columns, _GROUP)]))
    return [name for i, name in enumerate(likely) if i == 0 or columns.table.frame[name].nunique() > 1]


def _limit(until: str | None, order: str, dated: bool) -> float:
    if until is None:
        return np.inf
    day = pd.to_datetime([str(until)], format="%Y-%m-%d", errors="coerce").to_numpy("datetime64[s]")
    limit = _seconds(day)[0] + DAY_SECONDS - 1 if dated else pd.to_numeric(until, errors="coerce")
    if np.isnan(limit):
        raise InputError(f"{until} is not {'a date like 2024-03-15' if dated else f'a value of {order}'}.")
    return limit


def plots_in(columns: Columns, job: Sampled, log: Log) -> Plots:
    table, groups = columns.table, _groups(columns, job.group)
    likely = [name for name in table.frame if re.search(_VALUE, name, re.I) and name not in groups]
    variables = [table.find(job.variable)] if job.variable else likely
    offer = {"variables": list(table.frame)}
    if len(variables) > 1:
        message = f"The input leaves a choice of {name_some(variables)}. Name one{hint('variable')}."
        raise ChoiceError(message, offer)
    valued = np.isfinite(columns.numbers(variables[0])) if variables else np.array([], int)
    order, when, dated = _order(columns, job.order, valued)
    variables = variables or [name for name in columns.numeric_others() if name not in (order, *groups)]
    if not variables or (len(variables) > 1 and groups):
        present = f"{table.name} has {name_some(list(table.frame), 20)}."
        raise ChoiceError(f"Name the column to forecast{hint('variable')}. {present}", offer)
    limit = _limit(job.until, order, dated)
    lon, lat = coordinates(columns)
    names = pd.Series("", table.frame.index)
    for group in groups:
        codes, texts = labels(table.frame[group])
        names += np.array([*(f"{text}, " for text in texts), "blank, "], object)[codes]
    soil = _soil_temperature(columns, variables, when)
    plots = []
    for variable in variables:
        values = columns.numbers(variable)
        if skipped := int(
            (is_missing_code(values) & np.isfinite(when) & (when <= limit)).sum()
            + (np.isfinite(values) & ~np.isfinite(when)).sum()
        ):
            log.note(
                f"{skipped:,} reading(s) of {variable} are missing codes or have no {order}, and were "
                "set aside."
            )
        titles = (names + variable if len(variables) > 1 or not groups else names.str[:-2]).to_numpy()
        rows = pd.DataFrame(
            {"name": titles, "when": when, "value": values, "soil": soil, "lon": lon, "lat": lat}
        )
        rows = rows[np.isfinite(values) & ~is_missing_code(values) & np.isfinite(when) & (when <= limit)]
        _note_replicates(columns, rows, log)
        for name, series in rows.groupby("name", sort=False):
            mean = series.groupby("when")[["value", "soil"]].mean()
            values, warmth = mean.to_numpy().T.copy()
            place = {"lon": series.lon.mean(), "lat": series.lat.mean()}
            plots.append(Plot(str(name), mean.index.to_numpy(), values, warmth, dated=dated, **place))
    if not plots:
        raise InputError(f"{name_some(variables)} has no readings. Check the column.")
    log.info(
        f"{len(plots):,} series of {name_some(variables)}, ordered by {order}"
        + (f" and grouped by {', '.join(groups)}." if groups else ".")
    )
    return Plots(plots, variables[0] if len(variables) == 1 else "value", order, list(table.frame))


def _soil_temperature(columns: Columns, variables: list[str], when: np.ndarray) -> np.ndarray:
    names = [name for name in columns.soil if name not in variables]
    if not names:
        return np.full(len(when), np.nan)
    values = columns.numbers(names[0])
    values = np.where(is_missing_code(values), np.nan, values)
    unit = columns.unit("soil", names[0]) or ("K" if looks_like_kelvin(values) else "C")
    values = to_celsius(values, unit).astype(np.float32)
    return np.where((values >= POSSIBLE_SOIL[0]) & (values <= POSSIBLE_SOIL[1]), values, np.nan)


def _note_replicates(columns: Columns, rows: pd.DataFrame, log: Log) -> None:
    repeated = rows[rows.duplicated(["name", "when"], keep=False)]
    if repeated.empty:
        return
    steps, differing = [repeated.name.to_numpy(), repeated.when.to_numpy()], []
    for name in columns.others:
        codes, texts = distinct(columns.table.frame[name])
        if len(texts) <= 13 and pd.Series(codes[repeated.index]).groupby(steps).nunique().max() > 1:
            differing.append(name)
    note = f"{len(repeated):,} readings share a step with another, and were averaged as replicates."
    advice = f" They differ in {name_some(differing)}: group by any of those that marks a separate series"
    log.note(f"{note}{advice}{hint('group')}." if differing else note)
