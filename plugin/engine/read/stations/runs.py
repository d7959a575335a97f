"""Tables of a weather forecast's runs, as daily values by station, day of issue and date."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....common.errors import ChoiceError, InputError
from ...core.guidance import DRIVERS, WATER_TITLES
from ...core.progress import Log
from ...core.units import HOTTEST_FAHRENHEIT, impossible, to_celsius
from ...core.weather import EXTREME_OF, POSSIBLE, WATER, possible
from ..checks.fahrenheit import HOTTEST, unit_question
from ..checks.runs import require_one_unit, without_spikes
from ..runs import Horizon
from ..spans import DAY, NOISE, ROW, RUN, are_daily, combined, shares, step_starts, whole_days
from ..tables.cells import is_missing_code
from ..tables.columns import Columns
from ..tables.measures import measured
from ..tables.places import id_key, places_in, row_stations, without_period
from ..tables.roles import TEMPERATURES, bare
from ..tables.runs import Runs
from ..tables.stacked import unstacked
from ..tables.units import FACTORS, RATES

_STAMP = [*RUN, "end"]
WATER_COLUMNS = {name: f"{name} (% by volume)" for name in WATER_TITLES}  # of fetched guidance
_RUNNING = r"tp|ssrd|apcp.*|totprec"  # may be totals since the run began


class _Sheet(NamedTuple):
    columns: Columns
    stamps: pd.DataFrame  # each row's site, run and end, as in `spans`
    members: bool


def air_column(columns: Columns) -> str:
    """Of a table with no column that is named for the air."""
    names = [columns.roles["value"]] if "value" in columns.roles else columns.numeric_others()
    if len(names) != 1:
        raise InputError("The guidance table needs a column of air temperature. Name it tmean.")
    return names[0]


class RunTables:
    """Of the rows that a job may use. The others are dropped before any value is looked at."""

    def __init__(self, tables: list[Runs], horizon: Horizon, log: Log) -> None:
        times = [table.times() for table in tables]
        runs = np.concatenate([own for own, _ in times])
        if np.isnat(runs).all():
            raise InputError(f"{tables[0].columns.table.name} has no issue dates. Fill them in on every row.")
        last_run = horizon.last_run(runs, log)
        valid = [self._valid(table, *own, last_run) for table, own in zip(tables, times, strict=True)]
        horizon.require_forecast(runs, np.concatenate(valid), last_run, log)
        if undated := int((np.isnat(runs) & ~np.isnat(np.concatenate(valid))).sum()):
            log.note(f"{undated:,} row(s) of the guidance have no issue date, and were left out.")
        self._ids: dict[str, tuple[int, str]] = {}
        self.known: list[pd.DataFrame] = []
        self._sheets = [
            self._sheet(table, own[kept], ends[kept], kept, log)
            for table, (own, _), ends in zip(tables, times, valid, strict=True)
            if (kept := horizon.usable(own, ends, last_run)).any()
        ]
        self.ids = [name for _, name in self._ids.values()]

    @staticmethod
    def _valid(
        table: Runs, runs: np.ndarray, valid: np.ndarray | None, last_run: np.datetime64
    ) -> np.ndarray:
        return runs + table.leads(runs < last_run + 1) if valid is None else valid

    def _sheet(self, table: Runs, runs: np.ndarray, valid: np.ndarray, kept: np.ndarray, log: Log) -> _Sheet:
        own = table.columns.table
        columns = replace(table.columns, table=replace(own, frame=own.frame[kept]))
        codes, names = row_stations(columns)
        if (codes < 0).any():
            line = own.where(columns.table.frame.index[codes.argmin()])
            raise InputError(f"The station is blank in {line}. Fill it in on every row.")
        if not columns.roles.keys() & {"station", "lon"}:  # a file a run
            names = [without_period(re.sub(r"(?<=\d{8})\d\d$|[T_]\d\dz?$", "", names[0], flags=re.I))]
        self.known.append(places_in(replace(columns, others=[]), ([codes], names)))
        sites = np.array([self._ids.setdefault(id_key(name), (len(self._ids), name))[0] for name in names])
        stamps = pd.DataFrame({"site": sites[codes], "run": runs.view(np.int64), "end": valid.view(np.int64)})
        if "parameter" in columns.roles and (
            spread := unstacked(columns, stamps.groupby(RUN).ngroup().to_numpy(), valid, "", log)
        ):
            columns, stamps = spread[0], stamps.iloc[spread[1]]
        if "tmean" not in columns.roles and not columns.roles.keys() >= EXTREME_OF.keys():
            others = [name for name in columns.others if name not in (table.run, table.hour, table.lead)]
            columns = replace(
                columns, roles=columns.roles | {"tmean": air_column(replace(columns, others=others))}
            )
        return _Sheet(columns, stamps, table.members)

    def assumed(self) -> bool:
        """Whether a temperature gives no unit, and is not in K."""
        return any(
            columns.unit(role, name) is None and not (columns.numbers(name) > HOTTEST_FAHRENHEIT).mean() > 0.5
            for columns, *_ in self._sheets
            for role, name in columns.roles.items()
            if role in DRIVERS[:3]
        )

    def daily(self, sites: np.ndarray, unstated: str | None, log: Log) -> Iterator[tuple[str, pd.Series]]:
        """Each driver that there is at these sites, over ROW. The mean comes first."""
        found = {}
        for name in DRIVERS:
            try:
                found[name] = self._days(name, name, sites, unstated, log)
                if name in EXTREME_OF and not len(found[name]):
                    found[name] = self._days(name, "tmean", sites, unstated, Log())
            except InputError as error:
                if name == "tmean" or (name in EXTREME_OF and not len(found["tmean"])):
                    raise
                log.note(f"The guidance's {name} was left out. {error.args[0]}")
        found |= {n: without_spikes(found[n], n, self.ids, log) for n in DRIVERS[:3] if n in found}
        if found.keys() >= EXTREME_OF.keys():
            middle = (found["tmax"] / 2 + found["tmin"] / 2).dropna()
            found["tmean"] = pd.concat([found["tmean"], middle[~middle.index.isin(found["tmean"].index)]])
        require_one_unit(found["tmean"], self.ids)
        return ((name, values) for name, values in found.items() if len(values) or name == "tmean")

    def water(self, sites: np.ndarray) -> Iterator[tuple[str, pd.Series]]:
        """Over ROW, as it was fetched."""
        for name, column in WATER_COLUMNS.items():
            frames = [
                stamps.assign(value=columns.numbers(column))
                for columns, stamps, _ in self._sheets
                if column in columns.table.frame
            ]
            if frames:
                frame = pd.concat(frames).query("0 <= value <= 100")
                frame = frame[frame.site.isin(sites)].assign(
                    issued=lambda f: f.run // DAY, date=lambda f: f.end // DAY
                )
                yield name, frame.groupby(ROW).value.last()

    def _days(self, driver: str, role: str, sites: np.ndarray, unstated: str | None, log: Log) -> pd.Series:
        days = []
        pieces = [
            _values(sheet, role, unstated, log) for sheet in self._sheets if role in sheet.columns.roles
        ]
        frame = pd.concat(pieces, ignore_index=True) if pieces else pd.DataFrame(columns=[*_STAMP, "value"])
        frame = _without_repeats(frame[frame.site.isin(sites)], role, log)
        frame = frame.assign(start=frame.end).sort_values(_STAMP, ignore_index=True)
        for how, own in frame.groupby("how") if len(frame) else ():
            readings = _periods(own, str(how), of_the_mean=driver != role)
            way = EXTREME_OF.get(driver, "mean" if how == "mean" else "sum")
            plan = shares(readings[["site", "run", "start", "end"]], way)
            firsts = np.flatnonzero(~plan.duplicated(ROW))
            if len(firsts):
                values = combined(
                    readings.value.to_numpy()[plan.reading], plan.weight.to_numpy(), firsts, way
                )
                days.append(
                    pd.Series(possible(driver, values), pd.MultiIndex.from_frame(plan[ROW].iloc[firsts]))
                )
        none = pd.Series([], pd.MultiIndex.from_arrays([np.empty(0, np.int64)] * 3, names=ROW), float)
        return pd.concat([none, *days]).dropna()


def _values(sheet: _Sheet, role: str, unstated: str | None, log: Log) -> pd.DataFrame:
    """The stamps that have a `value`, in the driver's unit, and `how` a day is made of them."""
    columns, name, how = sheet.columns, sheet.columns.roles[role], "mean"
    values, unit = measured(columns, role, name), columns.unit(role, name)
    blank, values = np.isnan(values), np.where(is_missing_code(values), np.nan, values)
    if role in TEMPERATURES:
        values = to_celsius(values, unit or unstated or "C")
        if (unit or unstated or "C") == "C":
            values = np.where(values > HOTTEST_FAHRENHEIT, to_celsius(values, "K"), values)
            if role not in columns.corrections.units and (values > HOTTEST).sum() > 0.05 * (~blank).sum():
                message, answers = unit_question("The guidance", "guidance")
                raise ChoiceError(message, {}, answers)
        values[impossible(values) | (values > HOTTEST)] = np.nan
    else:
        if role in WATER:
            columns.require_unit(role, fahrenheit=unstated == "F")
        values = np.where(values >= POSSIBLE[role][0] - NOISE, values * FACTORS[role][str(unit)], np.nan)
        if role != "snow" and unit not in RATES:
            how = "running" if re.fullmatch(_RUNNING, bare(name)) else "sum"
    if bad := int((np.isnan(values) & ~blank).sum()):
        log.note(
            f"{bad:,} value(s) of the guidance's {name} are missing codes or impossible, and were set aside."
        )
    frame = sheet.stamps.assign(value=values).dropna()
    return (frame.groupby(_STAMP, as_index=False).mean() if sheet.members else frame).assign(how=how)


def _without_repeats(frame: pd.DataFrame, role: str, log: Log) -> pd.DataFrame:
    if not frame.duplicated(_STAMP).any():
        return frame
    frame = frame.drop_duplicates()
    clashing = frame.duplicated(_STAMP, keep=False)
    if clashing.mean() > 0.5:
        raise InputError(
            f"The guidance has several values of {role} for one station, run and time. Keep one model's "
            "rows, or add the column that tells them apart: station_id, issue_hour, hour or member."
        )
    if clashing.any():
        log.note(
            f"{clashing.sum():,} value(s) of the guidance's {role} disagree within a run, and were set aside."
        )
    return frame[~clashing]


def _periods(frame: pd.DataFrame, how: str, *, of_the_mean: bool) -> pd.DataFrame:
    """What each stamp stands for. Within a day, a total is of the step that ends there."""
    daily = are_daily(frame)
    if of_the_mean:  # a day's one value has no extremes
        return frame[~daily]
    # A run that has just begun is no daily value.
    daily &= (frame.groupby(RUN).end.transform("size") > 1) | (frame.end % DAY == 0) | daily.all()
    if how == "mean":
        return whole_days(frame, daily)
    starts = step_starts(frame)
    if how == "running":
        falls = (frame.groupby(RUN).value.diff() < -NOISE).groupby([frame.site, frame.run]).transform("any")
        starts, daily = starts.where(falls, frame.run), daily & falls
    return whole_days(frame.assign(start=starts), daily)
