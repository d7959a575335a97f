"""A series in its own units and steps, such as a plot's soil carbon."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError, name_some
from ...common.limits import MAX_SERIES_STEPS
from .places import Stations
from .progress import Log

DAY_SECONDS = 86400
SPACING_READINGS = 50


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
        gaps = np.sort(np.diff(self.when[:SPACING_READINGS]))
        return float(gaps[(len(gaps) - 1) // 2]) if len(gaps) else 1.0

    def spacings(self, readings: np.ndarray) -> np.ndarray:
        """The usual gap as it looked at each of `readings`."""
        early, which = np.unique(readings.clip(max=SPACING_READINGS - 1), return_inverse=True)
        return np.array([self.until(reading).spacing for reading in early])[which]

    def until(self, reading: int) -> "Plot":
        known = slice(reading + 1)
        return replace(self, when=self.when[known], values=self.values[known], soil=self.soil[known])

    @property
    def steps(self) -> np.ndarray:
        return self.steps_of(self.spacing)

    def steps_of(self, spacing: float) -> np.ndarray:
        """Each reading's step. A longer gap than usual leaves steps empty."""
        return np.append(0, np.maximum(np.round(np.diff(self.when) / spacing), 1).cumsum()).astype(int)

    def on_steps(self, values: np.ndarray) -> np.ndarray:
        if self.steps[-1] > MAX_SERIES_STEPS:
            raise InputError(
                f"{self.name} spans over {MAX_SERIES_STEPS:,} steps of {self.spacing_text()}. Average it to "
                "longer steps."
            )
        out = np.full(self.steps[-1] + 1, np.nan)
        out[self.steps] = values
        return out

    def shown(self, when: np.ndarray) -> np.ndarray:
        if not self.dated:
            return when
        moments = when.round().astype(np.int64).astype("datetime64[s]")
        return moments.astype("datetime64[D]") if self.spacing >= DAY_SECONDS else moments

    def ahead(self, leads: int) -> np.ndarray:
        steps, months = np.arange(1, leads + 1), self.spacing / (30.44 * DAY_SECONDS)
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
        sizes = ((365.25 * DAY_SECONDS, "year"), (DAY_SECONDS, "day"), (3600, "hour"))
        size, unit = next(((size, unit) for size, unit in sizes if gap >= 0.99 * size), (60, "minute"))
        return f"{gap / size:.3g} {unit}" + ("" if f"{gap / size:.3g}" == "1" else "s")


@dataclass
class Plots:
    each: list[Plot]
    variable: str
    order: str
    columns: list[str]  # of the table

    @property
    def places(self) -> Stations:
        points = {plot.name: (plot.lon, plot.lat) for plot in self.each}
        return Stations(pd.DataFrame(list(points.values()), list(points), ["lon", "lat"]))

    def summary(self) -> dict[str, Any]:
        counts = [len(plot.values) for plot in self.each]
        span = " to ".join(dict.fromkeys(f"{count:,}" for count in (min(counts), max(counts))))
        return {
            "kind": "series",
            "title": f"{self.variable}, by {self.order}",
            "variable": self.variable if self.variable in self.columns else "",
            "variables": self.columns,
            "size": f"{len(counts):,} series of {span} readings",
        }

    def having(self, readings: int, purpose: str, advice: str, log: Log) -> "Plots":
        """Those that are long enough."""
        if (longest := max(len(plot.values) for plot in self.each)) < readings:
            raise InputError(
                f"{purpose} needs {readings} readings in a series, and the longest has {longest}. {advice}"
            )
        if short := [plot.name for plot in self.each if len(plot.values) < readings]:
            log.note(f"Left out, with under {readings} readings: {name_some(short)}.")
        return replace(self, each=[plot for plot in self.each if len(plot.values) >= readings])
