"""A table of forecasts: each row's run, and the time that it tells of."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....common.errors import ChoiceError, InputError
from ....common.limits import LONGEST_RUN_DAYS
from ..runs import LEAD_NAME, RUN_NAME, lead_seconds, plain
from .cells import distinct, first_cells, numbers
from .columns import Columns, assign_roles
from .corrections import Corrections
from .dates import parse_dates
from .evidence import holds_dates
from .roles import bare
from .table import Table
from .times import clock_of, row_times

_VALID = r"(forecast|fcst)?(valid|target|verif(y|ication)?)(date|time|datetime|day|at|for)*(utc|local)?"
_EITHER = r"(forecast|fcst)(date|time|datetime)"
_MEMBER = r"(ens(emble)?)?(member|number)(id)?|ens(emble)?|reali[sz]ation"


class Runs(NamedTuple):
    """The columns of a table that tell its runs apart."""

    columns: Columns  # with the roles of the rest
    run: str | None
    hour: str | None  # of the run
    lead: str | None
    members: bool

    def times(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Of each row's run, and of its values unless a lead gives those. A lone run's date may not show
        whether its day comes first, but the leads do."""
        try:
            return self._times(self.columns)
        except ChoiceError:
            fitting = []
            for order in ("dmy", "mdy") if self.run and self.columns.has_dates else ():
                with suppress(InputError):
                    given = replace(self.columns.corrections, date_order=order)
                    runs, valid = self._times(replace(self.columns, corrections=given))
                    if not (np.abs(valid - runs) > np.timedelta64(LONGEST_RUN_DAYS, "D")).any():
                        fitting.append((runs, valid))
            if len(fitting) != 1:
                raise
            return fitting[0]

    def _times(self, columns: Columns) -> tuple[np.ndarray, np.ndarray | None]:
        table, valid = columns.table, row_times(columns) if columns.has_dates else None
        if not self.run:
            return valid - self.leads(np.ones(len(table.frame), bool)), valid
        runs = parse_dates(table, table.frame[self.run], columns.corrections.date_order)
        return (
            runs.astype("datetime64[D]") + clock_of(table, self.hour).astype("m8[s]") if self.hour else runs
        ), valid

    def leads(self, telling: np.ndarray) -> np.ndarray:
        """The rows that are `telling` settle whether bare numbers are days or hours."""
        table, name = self.columns.table, str(self.lead)
        cells = table.frame[name]
        if cells.dtype.kind == "m":
            return cells.to_numpy("timedelta64[s]")
        if any(re.search(r"\d ?[dh]|:\d\d", cell) for cell in first_cells(cells)):
            codes, texts = distinct(cells)
            return pd.to_timedelta(texts, errors="coerce").to_numpy("timedelta64[s]")[codes]
        values = numbers(cells, table.name, table.separator)
        said = re.search(r"\((days|hours)\)", table.explained(name))
        unit = lead_seconds(f"lead {said[1]}" if said else name, values[telling])
        return (np.where(np.isfinite(values), values, np.nan) * unit).astype("timedelta64[s]")


def _are_dates(table: Table, name: str) -> bool:
    """A spreadsheet's days and Unix time count too."""
    cells = first_cells(table.frame[name])
    counted = sum(bool(re.fullmatch(r"[3-7]\d{4}([.,]\d+)?|\d{8,13}(\.0)?", cell)) for cell in cells)
    return table.frame[name].dtype.kind == "M" or holds_dates(table, name) or 2 * counted > len(cells)


def _unnamed_run(columns: Columns, dated: list[str]) -> str | None:
    """Where dates repeat beside another column of dates, the one that is never later is the run."""
    table, frame, roles = columns.table, columns.table.frame, columns.roles
    keys = [roles[role] for role in ("station", "lon", "lat", "time", "parameter") if role in roles]
    for name in dated if len(dated) == 2 else ():
        other = dated[name == dated[0]]
        if re.fullmatch(_EITHER, bare(name)) or frame.duplicated([other, *set(keys) - {*dated}]).any():
            own, later = (parse_dates(table, frame[n], columns.corrections.date_order) for n in (name, other))
            if (own < later).mean() > 0.5:
                return name
    return None


def _moves_with(table: Table, date: str, lead: str) -> bool:
    """As the days of one run do."""
    pairs = table.frame[[date, lead]].dropna().drop_duplicates()
    return len(pairs) > 1 and pairs[date].is_unique and pairs[lead].is_unique


def runs_of(table: Table, corrections: Corrections) -> Runs | None:
    """None for a table with no runs."""

    def named(pattern: str, spelling: Callable[[str], str] = bare) -> list[str]:
        return [name for name in table.frame if re.fullmatch(pattern, spelling(name))]

    lead, valid = next(iter(named(LEAD_NAME, plain)), None), next(iter(named(_VALID)), None)
    dated = [name for name in table.frame if table.frame[name].dtype.kind != "m" and _are_dates(table, name)]
    run = next((name for name in named(RUN_NAME) if name in dated), None)
    hours = [name for name in named(RUN_NAME) if name not in dated and first_cells(table.frame[name])]
    hour = next(
        (
            n
            for n in hours
            if all(re.fullmatch(r"\d\d?(:?\d\d)*[zZ]?", c) for c in first_cells(table.frame[n]))
        ),
        None,
    )
    dated = [name for name in dated if table.meaning(name).role in (None, "date", "time")]
    if not run and (run := _unnamed_run(assign_roles(table, corrections), dated)):
        valid = dated[run == dated[0]]
    if not run and lead and not valid and dated and _moves_with(table, dated[0], lead):
        valid = dated[0]
    if not run and lead and not valid and dated:
        if [bare(name) for name in dated] != ["time"]:  # as cfgrib calls a run
            raise InputError(
                f"Beside {lead} in {table.name}, {dated[0]} may be when the forecast was issued or the day "
                "that it is for. Name it issue_date or valid_date."
            )
        run = dated[0]
    if not run and not (lead and valid):
        return None
    aside = {run, lead, *hours, *named(RUN_NAME)}
    rest = assign_roles(replace(table, frame=table.frame.drop(columns=list(aside - {None}))), corrections)
    if valid and valid in dated and rest.roles.get("date") != valid:
        rest.roles = {role: name for role, name in rest.roles.items() if name not in dated} | {"date": valid}
    if not rest.has_dates and not lead:
        if re.match("ref", bare(str(run))):  # what some services call the time of a reading
            return None
        raise InputError(
            f"{table.name} has {run}, but not the day that each row is for. Add valid_date or lead."
        )
    return Runs(replace(rest, table=table), run, hour, lead, bool(named(_MEMBER)))
