"""the default model on the grids' test periods: alone, with air, with guidance, on short histories"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, THREADS, US_TEST, table
from soilcast.plugin.common.catalogue import DEFAULT_MODEL
from soilcast.plugin.engine.core.grid import Window
from soilcast.plugin.engine.core.history import day_range
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.models.forecasters import load_model
from soilcast.plugin.engine.models.guided import forecast_noise
from soilcast.plugin.engine.models.tile import Model, Tile
from soilcast.plugin.engine.products.rollout import Guidance, Rollout
from soilcast.plugin.engine.products.scores import Sums, scores
from soilcast.plugin.engine.products.verification import Verification
from soilcast.plugin.engine.products.workers import Workers
from soilcast.plugin.engine.read.rasters.guidance import AirGuidance, guidance_days
from soilcast.plugin.engine.read.rasters.source import GridSource
from soilcast.plugin.engine.read.shapes import Area
from soilcast.plugin.jobs.forecasts import Backtest

TESTS = {"us-1deg.nc": US_TEST, "era5land-hawaii.nc": "2018-04-01", "era5-skt-bangladesh": "2018-01-01"}


class NoisyGuidance(AirGuidance):
    """Observed air temperature with a synthetic forecast error, drawn anew for each cell and issue date."""

    def ahead(self, core: Window, tile: Tile, issues: np.ndarray) -> np.ndarray:
        exact = super().ahead(core, tile, issues)
        return exact + forecast_noise(np.random.default_rng(core), exact.shape[:2])


def default(*, air: bool = False, eemd: bool = True) -> Model:
    model = load_model(DEFAULT_MODEL)
    model.card = replace(
        model.card,
        inputs=["soil", "air"][: 1 + air],
        decomposition=model.card.decomposition if eemd else None,
    )
    return model


def backtest(
    source: GridSource, issues: np.ndarray, models: list[Model], guidance: Guidance | None = None
) -> Backtest:
    return Verification(
        Rollout(source, Area.everything(source.shape), models, issues, 10, Workers(THREADS), guidance), 10
    ).run(None, Log())


def row(title: str, found: pd.DataFrame, climatology: np.ndarray | None = None) -> list[str]:
    ratios = [f"{1 - v:.3f}" for v in found.skill.iloc[[0, 2, 4, 9]]]
    against = "" if climatology is None else f"{(found.rmse / climatology).max():.3f}"
    return [
        title,
        *ratios,
        f"{1 - found.skill.min():.3f}",
        against,
        f"{found.coverage.min():.1%} to {found.coverage.max():.1%}",
    ]


def main() -> None:
    rows, short = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, start in TESTS.items():
            source = GridSource([str(DATA / "grids" / name)], Path(folder), Log())
            issues = day_range(np.datetime64(start), source.last_day() - 1)
            found = dict(
                list(
                    backtest(
                        source, issues, [default(), load_model("persistence"), load_model("climatology")]
                    )
                    .table()
                    .groupby("model")
                )
            )
            normal = found["climatology"].rmse.to_numpy()
            rows += [
                row(name, found[DEFAULT_MODEL], normal),
                row("… without EEMD", backtest(source, issues, [default(eemd=False)]).table(), normal),
            ]
            print(
                f"{name}: persistence's RMSE at 1, 3 and 5 days is "
                f"{found['persistence'].rmse[:5:2].round(2).tolist()} °C"
            )
            if source.air:
                table(
                    ["Brier score above 10 °C", "1 day", "3 days", "5 days"],
                    [[model, *own.brier[:5:2].round(4)] for model, own in found.items()],
                )
                days = guidance_days(issues)
                air = source.load(days, issues[-1], Window.whole(source.shape), Log(), air=True).air
                if air is None:
                    raise RuntimeError("the US grid has air temperature")
                ways = {
                    "air": None,
                    "air and noisy guidance": NoisyGuidance(days, air, False, False),
                    "air and observed guidance (a bound)": AirGuidance(days, air, True, True),
                }
                rows += [
                    row(
                        f"… with {way}",
                        backtest(source, issues, [default(air=True)], guidance).table(),
                        normal,
                    )
                    for way, guidance in ways.items()
                ]
            # Every sixth date, so the same dates with all history stand beside them.
            some = issues[:-10:6]
            short.append(row(f"{name}, every sixth date", backtest(source, some, [default()]).table()))
            for length in (90, 30):
                total = np.zeros((len(Sums._fields), 10))
                for issue in some:
                    source.first_day = issue - length + 1
                    total += backtest(source, np.array([issue]), [default()]).by_date[0].over(0)
                short.append(row(f"… with {length} days of history", pd.DataFrame(scores(Sums(*total)))))
    table(
        [
            "RMSE ÷ persistence's",
            "1 day",
            "3 days",
            "5 days",
            "10 days",
            "worst lead",
            "worst ÷ climatology's",
            "90% interval covers",
        ],
        rows + short,
    )
