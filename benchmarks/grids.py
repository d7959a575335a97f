"""the default model on the grids' test periods: alone, with air, with guidance, on short histories"""

from dataclasses import replace

import numpy as np
from backtests import RELEASE, backtest, covers, inputs_of, ratios, reading, released
from common import US_TEST, table
from new_york import drawn_guidance
from soilcast.plugin.common.catalogue import DEFAULT_MODEL
from soilcast.plugin.engine.core.calendar import day_range
from soilcast.plugin.engine.core.guidance import Guidance, guidance_days
from soilcast.plugin.engine.core.history import Opened
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.models.forecasters import load_model
from soilcast.plugin.engine.models.tile import Model
from soilcast.plugin.engine.products.scores import Sums, scores

TESTS = {"us-1deg.nc": US_TEST, "era5land-hawaii.nc": "2018-04-01", "era5-skt-bangladesh": "2018-01-01"}
_LEADS = (1, 3, 5, 10)


def sums(opened: Opened, issues: np.ndarray, models: list[Model], runs: Guidance | None = None) -> np.ndarray:
    """Over (model, field of Sums, lead)."""
    return np.array([each.over(0) for each in backtest(opened, issues, models, runs).by_date])


def row(title: str, totals: np.ndarray, climatology: np.ndarray | None = None) -> list[str]:
    """Of the default, and of the release's model where that follows it."""
    found, *before = (
        each | {"ratio": 1 - each["skill"]} for each in (scores(Sums(*total)) for total in totals)
    )
    against = "" if climatology is None else f"{(found['rmse'] / climatology).max():.3f}"
    worst = f"{found['ratio'].max():.3f}"
    return [
        title,
        ratios(found, _LEADS),
        worst,
        against,
        covers(found),
        ratios(before[0], _LEADS) if before else "",
    ]


def _guidance(opened: Opened, issues: np.ndarray) -> dict[str, Guidance | None]:
    days = guidance_days(issues)
    air = opened.source.load(days, issues[-1], opened.area.window, Log(), air=True).air
    if air is None:
        return {}
    return {
        "with air temperature": None,
        "and guidance as in New York": drawn_guidance(opened, issues, added=False),
        "and observed air as guidance: a bound": Guidance(
            days, None, {"tmean": air}, observed=True, bound=True
        ),
    }


def main() -> None:
    rows, short = [], []
    with Workspace() as workspace:
        both = [load_model(DEFAULT_MODEL), released()]
        alone, plain = [reading(model) for model in both], reading(both[0])
        plain.card = replace(plain.card, name="without EEMD", decomposition=None)
        for name, start in TESTS.items():
            source, _ = opened = inputs_of(f"grids/{name}", workspace).history()
            issues = day_range(np.datetime64(start), source.last_day() - 1)
            test = backtest(
                opened, issues, [*alone, plain, load_model("persistence"), load_model("climatology")]
            )
            totals, found = (
                np.array([each.over(0) for each in test.by_date]),
                dict(list(test.table().groupby("model"))),
            )
            normal = found["climatology"].rmse.to_numpy()
            rows += [row(name, totals[:2], normal), row("… without EEMD", totals[2:3], normal)]
            baseline = found["persistence"].rmse[:5:2].round(2).tolist()
            print(f"{name}: persistence's RMSE at 1, 3 and 5 days is {baseline} °C")
            if ways := _guidance(opened, issues):
                briers = [[model, *own.brier[:5:2].round(4)] for model, own in found.items()]
                table(["Brier score above 10 °C", "1 day", "3 days", "5 days"], briers)
                rows += [
                    row(f"… {way}", sums(opened, issues, both, runs), normal) for way, runs in ways.items()
                ]
            # Every sixth date, so the same dates with all history stand beside them.
            some = issues[:-10:6]
            short.append(row(f"{name}, every sixth date", sums(opened, some, alone)))
            for length in (90, 30):
                totals = np.zeros_like(totals[:2])
                for issue in some:
                    source.first_day = issue - length + 1
                    totals += sums(opened, np.array([issue]), alone)
                short.append(row(f"… with {length} days of history", totals))
    header = ["1, 3, 5 and 10 days", "worst lead", "worst ÷ climatology's", "90% interval covers", RELEASE]
    table(["RMSE ÷ persistence's", *header], rows + short)
