"""forecasts at stations and dates that were left out of training"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import THREADS, network_of, table
from soilcast.plugin.common.catalogue import DEFAULT_MODEL, find_model
from soilcast.plugin.engine.commands.train import whole_tile
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.models.forecasters import load_model
from soilcast.plugin.engine.products.rollout import Rollout
from soilcast.plugin.engine.products.scores import Sums, scores
from soilcast.plugin.engine.products.verification import Verification
from soilcast.plugin.engine.products.workers import Workers
from soilcast.plugin.engine.read.shapes import Area
from soilcast.plugin.engine.read.tables.source import StationSource
from soilcast.plugin.engine.train.adaptive_training import train_adaptive
from soilcast.plugin.engine.train.examples import Records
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
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = [
            StationSource(network_of(name), folder, variable, None, Log()) for name, variable in SHARES
        ]
        starts = [source.issue_days()[int(0.8 * len(source.issue_days()))] for source in sources[:2]]
        tiles = [
            whole_tile(source, Area.everything(source.shape), min(starts) - 1, Log()) for source in sources
        ]
        folds = [
            np.random.default_rng(0).permutation(sources[0].shape[0]) % 5,
            np.array([COLD_FOLDS[name] for name in sources[1].network.ids]),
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
                model.card.inputs = ["soil", "air"][: 1 + air]
                issues = source.issue_days()[source.issue_days() >= starts[which]][:-1]
                job = Rollout(
                    source, Area.of((folds[which] == fold)[:, None]), [model], issues, 10, Workers(THREADS)
                )
                totals[title] += Verification(job, 10).run(None, Log()).by_date[0].over(0)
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
