"""Series by plot or site, from a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....common.errors import ChoiceError, InputError, name_some
from ...core.progress import Log
from .cells import distinct, is_missing_code, labels
from .columns import Layout
from .dates import parse_dates, table_times
from .places import coordinates

MAX_STEPS = 200_000
_VALUE = r"(^|[\W_])(soc|toc|flux|resp\w*|co2|rs|carbon|value)($|[\W_])"
_ORDER = r"(step|sample|cycle|ftc|day|week|month|index|n|no)([\W_]*(no|nr|number))?\W*"
_GROUP = r"(main[\W_]*)?plot|(soil[\W_]*)?depth.*|horizon|treatment|variable"
_DAY = 86400


@dataclass
class Plot:
    name: str
    when: np.ndarray  # of each reading: seconds since 1970 if dated, else the user's own numbers
    values: np.ndarray
    soil: np.ndarray  # °C at each reading, NaN where unknown
    dated: bool
    lon: float = np.nan
    lat: float = np.nan

    @property
    def spacing(self) -> float:
        """The usual gap, judged by the first readings so that later ones cannot change it."""
        return float(np.quantile(np.diff(self.when[:50]), 0.5, method="lower")) if len(self.when) > 1 else 1.0

    @property
    def steps(self) -> np.ndarray:
        """Each reading's step. A longer gap than usual leaves steps empty."""
        return np.concatenate(
            [[0], np.maximum(np.round(np.diff(self.when) / self.spacing), 1).cumsum()]
        ).astype(int)

    def on_steps(self, values: np.ndarray) -> np.ndarray:
        if self.steps[-1] > MAX_STEPS:
            raise InputError(
                f"{self.name} spans over {MAX_STEPS:,} steps of {self.spacing_text()}. Average it to "
                "longer steps."
            )
        out = np.full(self.steps[-1] + 1, np.nan)
        out[self.steps] = values
        return out

    def shown(self, when: np.ndarray) -> np.ndarray:
        if not self.dated:
            return when
        moments = when.round().astype(np.int64).astype("datetime64[s]")
        return moments.astype("datetime64[D]") if self.spacing >= _DAY else moments

    def ahead(self, leads: int) -> np.ndarray:
        steps, months = np.arange(1, leads + 1), self.spacing / (30.44 * _DAY)
        if (
            self.dated and round(months) and abs(months - round(months)) < 0.09
        ):  # monthly or yearly: keep the day
            last = pd.Timestamp(self.when[-1], unit="s")
            return np.array(
                [(last + pd.DateOffset(months=round(months) * int(k))).timestamp() for k in steps]
            )
        return self.when[-1] + self.spacing * steps

    def spacing_text(self, gap: float | None = None) -> str:
        gap = self.spacing if gap is None else gap
        if not self.dated:
            return f"{gap:g}"
        size, unit = next(
            ((s, u) for s, u in ((365.25 * _DAY, "year"), (_DAY, "day"), (3600, "hour")) if gap >= 0.99 * s),
            (60, "minute"),
        )
        return f"{gap / size:.3g} {unit}" + ("" if f"{gap / size:.3g}" == "1" else "s")


@dataclass
class Choices:
    variables: Sequence[str] = ()
    order: str | None = None
    groups: Sequence[str] | None = None
    until: str | None = None


def _matching(layout: Layout, pattern: str) -> list[str]:
    return [name for name in layout.table.frame if re.fullmatch(pattern, name, re.I)]


def _order(layout: Layout, name: str | None, valued: np.ndarray) -> tuple[str, np.ndarray, bool]:
    """The ordering column, each row's place in it, and whether those are dates."""
    table, date_order = layout.table, layout.corrections.date_order
    if name:
        column = table.find(name)
        if column == layout.columns.get("date") or not np.isfinite(layout.numbers(column)).any():
            return column, _seconds(parse_dates(table, table.frame[column], date_order)), True
        return column, layout.numbers(column), False
    plain = [*([layout.columns["year"]] if "year" in layout.columns else []), *_matching(layout, _ORDER)]
    plain += [c for c in (layout.columns.get("time"), *_matching(layout, r"unnamed \d+")) if c]
    plain = [column for column in plain if np.isfinite(layout.numbers(column)).any()]
    if layout.has_dates and (
        {"month", "day"} <= layout.columns.keys()
        or not plain
        or layout.columns.get("date") not in (None, *plain)
    ):
        try:
            times = table_times(table, layout.columns, date_order)
        except InputError:
            if not plain:
                raise
            times = None  # old records often give a date for some samples and a year for all
        if times is not None and not np.isnat(times).all() and not (plain and np.isnat(times[valued]).any()):
            return layout.columns.get("date", "date"), _seconds(times), True
    if not plain:
        raise InputError(
            f"{table.name} has no date, year or step. Name the column that orders the readings (--order)."
        )
    return plain[0], layout.numbers(plain[0]), False


def _seconds(times: np.ndarray) -> np.ndarray:
    return np.where(np.isnat(times), np.nan, times.astype(np.int64))


def read_plots(layout: Layout, choices: Choices, log: Log) -> tuple[list[Plot], str, str]:
    """The series, what they measure, and what orders them."""
    table = layout.table
    if choices.groups is not None:
        groups = [table.find(name) for name in choices.groups]
    else:
        groups = [
            *([layout.columns["station"]] if "station" in layout.columns else []),
            *_matching(layout, _GROUP),
        ]
        groups = [
            name for i, name in enumerate(dict.fromkeys(groups)) if i == 0 or table.frame[name].nunique() > 1
        ]
    variables = [table.find(name) for name in choices.variables] or [
        n for n in table.frame if re.search(_VALUE, n, re.I) and n not in groups
    ]
    if len(variables) > 1 and not choices.variables:
        raise ChoiceError(
            f"The input leaves a choice of {name_some(variables)}. Name one (--variable).",
            {"variables": list(table.frame)},
        )
    order, when, dated = _order(
        layout, choices.order, np.isfinite(layout.numbers(variables[0])) if variables else np.array([], int)
    )
    variables = variables or [name for name in layout.numeric_others() if name not in (order, *groups)]
    if not variables or (len(variables) > 1 and groups and not choices.variables):
        raise ChoiceError(
            f"Name the column to forecast (--variable). {table.name} has {name_some(list(table.frame), 20)}.",
            {"variables": list(table.frame)},
        )
    if choices.until:
        limit = (
            pd.to_numeric(choices.until, errors="coerce")
            if not dated
            else _seconds(
                pd.to_datetime([choices.until], format="%Y-%m-%d", errors="coerce").to_numpy("datetime64[s]")
            )[0]
            + _DAY
            - 1
        )
        if np.isnan(limit):
            raise InputError(
                f"{choices.until} is not {'a date like 2024-03-15' if dated else f'a value of {order}'}."
            )
    else:
        limit = np.inf
    lon, lat = coordinates(layout)
    names = pd.Series("", table.frame.index)
    for group in groups:
        codes, texts = labels(table.frame[group])
        names += np.array([*(f"{text}, " for text in texts), "blank, "], object)[codes]
    soil = _soil_temperature(layout, variables, when)
    plots = []
    for variable in variables:
        values = layout.numbers(variable)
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
        _note_replicates(layout, rows, log)
        for name, series in rows.groupby("name", sort=False):
            mean = series.groupby("when")[["value", "soil"]].mean()
            plots.append(
                Plot(
                    str(name),
                    mean.index.to_numpy(),
                    mean.value.to_numpy(),
                    mean.soil.to_numpy(),
                    dated,
                    series.lon.mean(),
                    series.lat.mean(),
                )
            )
    if not plots:
        raise InputError(f"{name_some(variables)} has no readings. Check the column.")
    log.info(
        f"{len(plots):,} series of {name_some(variables)}, ordered by {order}"
        + (f" and grouped by {', '.join(groups)}." if groups else ".")
    )
    return plots, variables[0] if len(variables) == 1 else "value", order


def _soil_temperature(layout: Layout, variables: list[str], when: np.ndarray) -> np.ndarray:
    from .daily import convert, possible

    columns = [name for name in layout.soil if name not in variables]
    if not columns:
        return np.full(len(when), np.nan)
    values, _ = convert(
        layout.numbers(columns[0]),
        np.zeros(len(when), "datetime64[s]"),
        "soil",
        layout.unit("soil", columns[0]),
    )
    return np.where(possible(values, "soil"), values, np.nan)


def _note_replicates(layout: Layout, rows: pd.DataFrame, log: Log) -> None:
    repeated = rows[rows.duplicated(["name", "when"], keep=False)]
    if repeated.empty:
        return
    differing = []
    for name in layout.others:
        codes, texts = distinct(layout.table.frame[name])
        if (
            len(texts) <= 13
            and pd.Series(codes[repeated.index])
            .groupby([repeated.name.to_numpy(), repeated.when.to_numpy()])
            .nunique()
            .max()
            > 1
        ):
            differing.append(name)
    advice = (
        f" They differ in {name_some(differing)}: group by any of those that marks a separate series "
        "(--group)."
        if differing
        else ""
    )
    log.note(
        f"{len(repeated):,} readings share a step with another, and were averaged as replicates.{advice}"
    )


def note_spacing(plots: Sequence[Plot], log: Log) -> None:
    uneven = [plot for plot in plots if (np.abs(np.diff(plot.when) / plot.spacing - 1) > 0.12).any()]
    if uneven:
        first, gaps = uneven[0], np.diff(uneven[0].when)
        log.note(
            f"The readings of {len(uneven):,} series are unevenly spaced: in {first.name}, gaps run from "
            f"{first.spacing_text(gaps.min())} to "
            f"{first.spacing_text(gaps.max())}, and a step is {first.spacing_text()}. Trends use the "
            "true spacing. "
            "Networks carry the last reading across empty steps."
        )
