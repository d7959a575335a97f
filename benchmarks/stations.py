"""forecasts at stations and dates that were left out of training"""

from dataclasses import replace

import numpy as np
from backtests import backtest, inputs_of
from common import THREADS, table
from soilcast.plugin.common.catalogue import DEFAULT_MODEL, find_model
from soilcast.plugin.engine.core.history import Opened
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.window import Area
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.models.forecasters import load_model
from soilcast.plugin.engine.products.scores import Sums, scores
from soilcast.plugin.engine.train.adaptive_training import train_adaptive
from soilcast.plugin.engine.train.examples import Records
from soilcast.plugin.engine.train.forecaster import whole_tile
from soilcast.plugin.engine.train.loop import Schedule, use_threads

COLD_FOLDS = {"Aberdeen-35-WNW": 0, "L38": 1, "NST-07": 2, "NST-09": 2, "Nenana": 3, "SOD103": 4}
# The US grid is left out, since it is made from the USCRN stations.
SHARES = {
    ("uscrn", "ts_5cm"): 1,
    ("era5-cold-points", "stl1"): 0.4,
    ("scan", "ts_5cm"): 0.4,
    ("era5land-slovakia", "stl1"): 0.4,
}
TESTS = {"ERA5 cold points": (1, False), "USCRN, soil alone": (0, False), "USCRN, with air": (0, True)}
EXAMPLES = 400_000


def main() -> None:
    use_threads(THREADS)
    with Workspace() as workspace:
        folder = workspace.scratch
        opened = [inputs_of(f"stations/{name}", workspace, variable).history() for name, variable in SHARES]
        sources = [each.source for each in opened]
        starts = [source.issue_days()[int(0.8 * len(source.issue_days()))] for source in sources[:2]]
        tiles = [whole_tile(each, min(starts) - 1, Log()) for each in opened]
        folds = [
            np.random.default_rng(0).permutation(sources[0].places.shape[0]) % 5,
            np.array([COLD_FOLDS[name] for name in sources[1].places.ids]),
        ]
        totals = {title: np.zeros((len(Sums._fields), 10)) for title in TESTS}
        for fold in range(5):
            seen = [
                replace(tile, soil=np.where(folds[i][:, None] == fold, np.nan, tile.soil)) if i < 2 else tile
                for i, tile in enumerate(tiles)
            ]
            card = find_model(DEFAULT_MODEL, "forecast")[0]
            card.settings["reach"] = 0
            train_adaptive(
                [Records(*pair) for pair in zip(seen, SHARES.values(), strict=True)],
                card,
                Schedule(12, rate=3e-3),
                folder / "fold.onnx",
                Log(),
                most=EXAMPLES,
            )
            for title, (which, air) in TESTS.items():
                model, source = load_model(str(folder / "fold.onnx")), sources[which]
                model.card.inputs = ["soil", "air"] if air else ["soil"]
                issues = source.issue_days()[source.issue_days() >= starts[which]][:-1]
                left_out = Opened(source, Area.of((folds[which] == fold)[:, None]))
                totals[title] += backtest(left_out, issues, [model]).by_date[0].over(0)
    rows = []
    for title, total in totals.items():
        found = scores(Sums(*total))
        rows.append(
            [
                title,
                starts[TESTS[title][0]],
                *(f"{1 - v:.3f}" for v in found["skill"][:5:2]),
                f"{found['coverage'].min():.0%} to {found['coverage'].max():.0%}",
            ]
        )
    table(["RMSE ÷ persistence's", "from", "1 day", "3 days", "5 days", "90% interval covers"], rows)
