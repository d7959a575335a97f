"""the checks of readings, on the USCRN stations"""

import logging
from collections import defaultdict
from copy import copy

import numpy as np
import pandas as pd
import soilcast
from backtests import backtest, inputs_of
from common import DATA, THREADS, command, table
from soilcast.plugin.common.catalogue import DEFAULT_MODEL
from soilcast.plugin.engine.core.history import Opened
from soilcast.plugin.engine.core.window import Area
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.models.forecasters import load_model
from soilcast.plugin.engine.products.scores import scores

ISSUES = ("2019-01-20", "2019-03-15", "2019-04-10", "2019-05-15", "2019-08-01", "2019-11-10")
KINDS = ("spike of 3 to 10 °C", "spike of 10 to 50 °C", "stuck", "zeros", "°F")


def _set_aside(workspace: Workspace) -> None:
    rows = []
    for depth in (5, 10, 20, 50):
        found = inputs_of("stations/uscrn", workspace, f"ts_{depth}cm").stations().checked
        read, kept = np.isfinite(found.read.values), np.isfinite(found.values)
        aside, widened = (read & ~kept).sum(), (kept & (found.doubts > 0)).sum()
        rows.append(
            [
                f"{depth} cm",
                f"{read.sum():,}",
                f"{aside} ({aside / read.sum():.3%})",
                f"{widened / read.sum():.2%}",
            ]
        )
    table(["depth", "days", "set aside", "kept with a wider error"], rows)


def _skill(workspace: Workspace) -> None:
    source, rows = inputs_of("stations/uscrn", workspace).stations(), []
    unchecked = copy(source)
    unchecked.checked = copy(source.checked)
    unchecked.checked.values, unchecked.checked.doubts = (
        source.checked.read.values,
        np.zeros_like(source.soil),
    )
    issues = np.arange("2018-01-01", "2020-12-21", 2, dtype="datetime64[D]")
    for title, each in (("checked", source), ("as read", unchecked)):
        test = backtest(Opened(each, Area.everything(each.places.shape)), issues, [load_model(DEFAULT_MODEL)])
        found = scores(test.by_date[0].over(0))
        ratios = (f"{1 - skill:.3f}" for skill in found["skill"][:5:2])
        rows.append([title, *ratios, f"{found['coverage'].min():.1%} to {found['coverage'].max():.1%}"])
    table(["RMSE ÷ persistence's", "1 day", "3 days", "5 days", "90% interval covers"], rows)


def _plant(soil: np.ndarray, kind: str, random: np.random.Generator) -> np.ndarray:
    soil, end = soil.copy(), len(soil) - random.choice([0, 0, 0, 1, 2, 5])
    at = slice(end - (1 if "spike" in kind else random.choice([1, 2, 3, 4, 6, 10, 21, 40])), end)
    small, large = (soil[at] + random.choice([-1, 1]) * random.uniform(*span) for span in ((3, 10), (10, 50)))
    soil[at] = (small, large, soil[at.start - 1], 0, soil[at] * 1.8 + 32)[KINDS.index(kind)]
    return soil.round(1)


def _planted() -> None:
    daily, places = (
        pd.read_csv(DATA / "stations/uscrn" / name, dtype={"station_id": str})
        for name in ("daily.csv.gz", "stations.csv")
    )
    daily = daily.merge(places)[["station_id", "date", "lon", "lat", "tmean", "ts_5cm"]]
    random, passed = np.random.default_rng(0), defaultdict(list)
    for issue in ISSUES:
        past = daily[daily.date.between("2016-01-01", issue)].groupby("station_id")
        clean = [own for _, own in past if own.ts_5cm.tail(50).count() == 50 and own.date.max() == issue]
        faulty = [
            own.assign(station_id=own.station_id + kind, ts_5cm=_plant(own.ts_5cm.to_numpy(), kind, random))
            for own in clean
            for kind in KINDS
        ]
        for dropped in (["tmean"], []):
            both = pd.concat([*clean, *faulty]).drop(columns=dropped)
            found = soilcast.forecast(both, leads=1, threads=THREADS).isel(lead=0).to_dataframe()
            for name, row in found.iloc[len(clean) :].iterrows():
                right, withheld = found.forecast[name[:5]], np.isnan(row.forecast) and bool(row.set_aside)
                near = abs(row.forecast - right) <= 1 or row.lower <= right <= row.upper
                passed[name[5:], not dropped].append(near or withheld)
    rows = [[kind, *(f"{np.mean(passed[kind, air]):.1%}" for air in (False, True))] for kind in KINDS]
    table([f"planted ({len(passed[KINDS[0], True])} of each)", "soil alone", "with air"], rows)


def _million_rows(workspace: Workspace) -> None:
    random, rows = np.random.default_rng(0), []
    days, minutes = pd.date_range("1995", periods=10_000), pd.date_range("2005", periods=10**6, freq="10min")
    for title, times in (
        ("100 stations by day", pd.DatetimeIndex(np.tile(days, 100))),
        ("one logger", minutes),
    ):
        soil = (10 - 10 * np.cos(times.day_of_year.to_numpy() / 58.1) + random.normal(0, 0.5, 10**6)).round(1)
        station = np.arange(10**6) // 10_000 if "stations" in title else 0
        path = workspace.scratch / "synthetic.csv"
        pd.DataFrame({"station": station, "date": times, "soil_5cm": soil}).to_csv(path, index=False)
        rows.append([title, f"{min(command('inspect', path)[0] for _ in range(3)):.1f}"])
    table(["a million synthetic rows", "`inspect`, s"], rows)


def main() -> None:
    logging.getLogger("soilcast").setLevel(logging.ERROR)
    with Workspace() as workspace:
        _million_rows(workspace)
        _set_aside(workspace)
        _skill(workspace)
    _planted()
