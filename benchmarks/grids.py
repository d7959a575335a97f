"""the default model on the grids' test periods: alone, with air, with guidance, on short histories"""

from dataclasses import replace

import numpy as np
import pandas as pd
from backtests import backtest, inputs_of
from common import US_TEST, table
from soilcast.plugin.common.catalogue import DEFAULT_MODEL
from soilcast.plugin.engine.core.calendar import day_range
from soilcast.plugin.engine.core.guidance import Guidance, guidance_days
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.window import Area, Window
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.models.forecasters import load_model
from soilcast.plugin.engine.models.guided import forecast_noise
from soilcast.plugin.engine.models.tile import Model
from soilcast.plugin.engine.products.scores import Sums, scores

TESTS = {"us-1deg.nc": US_TEST, "era5land-hawaii.nc": "2018-04-01", "era5-skt-bangladesh": "2018-01-01"}


class NoisyGuidance(Guidance):
    """Observed air temperature with a synthetic forecast error, drawn anew for each cell and issue date."""

    def ahead(self, sites: Area, issues: np.ndarray, days: np.ndarray, air: np.ndarray | None) -> np.ndarray:
        exact = super().ahead(sites, issues, days, air)
        return exact + forecast_noise(np.random.default_rng(sites.window), exact.shape[:2])


def default(*, air: bool = False, eemd: bool = True) -> Model:
    model = load_model(DEFAULT_MODEL)
    model.card = replace(
        model.card,
        inputs=["soil", "air"] if air else ["soil"],
        decomposition=model.card.decomposition if eemd else None,
    )
    return model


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
    with Workspace() as workspace:
        for name, start in TESTS.items():
            inputs = inputs_of(f"grids/{name}", workspace)
            source, opened = inputs.grid, inputs.history()
            issues = day_range(np.datetime64(start), source.last_day() - 1)
            found = dict(
                list(
                    backtest(
                        opened, issues, [default(), load_model("persistence"), load_model("climatology")]
                    )
                    .table()
                    .groupby("model")
                )
            )
            normal = found["climatology"].rmse.to_numpy()
            rows += [
                row(name, found[DEFAULT_MODEL], normal),
                row("… without EEMD", backtest(opened, issues, [default(eemd=False)]).table(), normal),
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
                air = source.load(days, issues[-1], Window.whole(source.places.shape), Log(), air=True).air
                if air is None:
                    raise RuntimeError("the US grid has air temperature")
                ways = {
                    "air": None,
                    "air and noisy guidance": NoisyGuidance(days, air, observed=False, bound=False),
                    "air and observed guidance (a bound)": Guidance(days, air, observed=True, bound=True),
                }
                rows += [
                    row(
                        f"… with {way}",
                        backtest(opened, issues, [default(air=True)], guidance).table(),
                        normal,
                    )
                    for way, guidance in ways.items()
                ]
            # Every sixth date, so the same dates with all history stand beside them.
            some = issues[:-10:6]
            short.append(row(f"{name}, every sixth date", backtest(opened, some, [default()]).table()))
            for length in (90, 30):
                total = np.zeros((len(Sums._fields), 10))
                for issue in some:
                    source.first_day = issue - length + 1
                    total += backtest(opened, np.array([issue]), [default()]).by_date[0].over(0)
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
