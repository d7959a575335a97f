"""A synthetic soil series, and what a reading of it must give."""

import numpy as np
import pandas as pd
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.units import to_celsius
from soilcast.plugin.engine.read.tables.columns import Corrections
from soilcast.plugin.engine.read.tables.stations import StationTables

DAYS = pd.date_range("2023-02-20", periods=36)
SOIL = np.round(6 + 4 * np.sin(np.arange(len(DAYS)) / 4), 1)  # °C, the same all through each day


def lines(template, hours=(0,)):
    """A line for each day and hour. `c` is the soil in °C, `f` in °F and `tenths` in those; `x` is not it."""
    rows = [
        (day + pd.Timedelta(hours=h), day, h, c) for day, c in zip(DAYS, SOIL, strict=True) for h in hours
    ]
    return "".join(
        template.format(
            t=t, day=day, h=h, n=n, c=c, f=round(c * 1.8 + 32, 2), tenths=round(10 * c), x=round(c + 7, 1),
            low=round(c - 2, 1), high=round(c + 2, 1), unix=int(t.timestamp()),
        )
        + "\n"
        for n, (t, day, h, c) in enumerate(rows, 1)
    )  # fmt: skip


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def opened(*sources, column=(), units=None, variable=None, stations=(), log=None):
    sources = [each if isinstance(each, pd.DataFrame | pd.Series) else str(each) for each in sources]
    corrections = Corrections.parse(column, units, None)
    return StationTables(sources, list(map(str, stations)), corrections, log or Log(), variable)


def default_soil(tables):
    depths = tables.soil_columns
    nearest = min(depths, key=lambda name: abs(np.mean(depths[name] or 1e3) - 5), default=None)
    return nearest or tables.sheets[0].columns.roles.get("value", "soil temperature")


def daily(tables, name=None, role="soil", statistic="mean"):
    """°C by day and station. A bad reading makes its day -inf."""
    pieces = [
        pd.DataFrame({"id": each.station, "day": each.time, "value": to_celsius(each.value, each.unit)})
        for each in tables.written(
            role, name or (default_soil(tables) if role == "soil" else None), statistic
        )
    ]
    rows = pd.concat(pieces).dropna()
    means = rows.groupby([rows.day.dt.floor("D"), "id"]).value.mean().unstack()
    return means.rename(columns=dict(enumerate(tables.ids)))


def assert_soil(series, offset=0):
    np.testing.assert_array_equal(series.index, DAYS)
    np.testing.assert_allclose(series.to_numpy().ravel(), SOIL + offset, atol=0.01)
