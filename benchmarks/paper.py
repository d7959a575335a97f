"""the table of Yu, Hao and Li (2021) on the US grid, decomposing the whole series or the past only"""

import numpy as np
import pandas as pd
from backtests import backtest, inputs_of
from common import THREADS, US_TEST, table
from soilcast.plugin.common.catalogue import find_model
from soilcast.plugin.engine.core.calendar import day_range
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.window import Window
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.decompose.ensemble import Decomposition, decompose
from soilcast.plugin.engine.models.components import squash
from soilcast.plugin.engine.models.convolutional import ARCHITECTURES
from soilcast.plugin.engine.models.forecasters import load_model
from soilcast.plugin.engine.models.series import Series
from soilcast.plugin.engine.train.grid_training import Fields, train_on_fields
from soilcast.plugin.engine.train.loop import Schedule, use_threads

EPOCHS = 5


def leaking_fields(soil: np.ndarray) -> Fields:
    """As published: 9 IMFs and a residue of each whole series. Every day's inputs then hold its future."""
    fields, series = Fields.of(soil, find_model("conv3d", "forecast")[0], Log()), Series.of(soil)
    parts = decompose(series.filled, Decomposition(imfs=9), threads=THREADS).astype(np.float32)
    fields.recent = np.zeros((len(soil), 10, 10, *soil.shape[1:]), np.float16)
    for day in range(9, len(soil)):
        recent = parts[:, :, day - 9 : day + 1].copy()
        recent[:, -1] -= series.filled[:, day, None]
        fields.recent[day] = (
            np.moveaxis(squash(recent / series.scale[:, day, None, None]), 0, -1).reshape(
                fields.recent.shape[1:]
            )
            * fields.known[day]
        )
    return fields


def main() -> None:
    use_threads(THREADS)
    names = ["persistence", *(f"{form}{name}-plain" for form in ("", "eemd-") for name in ARCHITECTURES)]
    with Workspace() as workspace:
        source, _ = opened = inputs_of("grids/us-1deg.nc", workspace).history()
        days, whole = day_range(source.first_day, source.last_day()), Window.whole(source.places.shape)
        test = np.flatnonzero(days >= np.datetime64(US_TEST))[:-1]
        past = (
            backtest(opened, days[test], [load_model(name) for name in names])
            .table()
            .pivot_table("rmse", "model", "lead")[[1, 3, 5]]
        )
        fields = leaking_fields(source.load(days, days[-1], whole, Log()).soil.read(whole))
    learn = Fields(*(values[: test[0] - 10] for values in vars(fields).values()))
    leaking: pd.DataFrame = past.copy()  # without EEMD, there is nothing to leak through
    for name in names[-3:]:
        network, _ = train_on_fields(
            learn, find_model(name, "forecast")[0], Schedule(EPOCHS, rate=3e-3), Log()
        )
        leaking.loc[name] = np.sqrt(
            np.nanmean((fields.predict(network, test) - fields.change[test]) ** 2, axis=(0, 2, 3))
        )[:5:2]
    rows = [
        [
            name,
            *(
                f"{v:.2f} ({v / base:.2f})"
                for each in (leaking, past)
                for v, base in zip(each.loc[name], past.loc["persistence"], strict=True)
            ),
        ]
        for name in names
    ]
    table(
        [
            "RMSE, °C (÷ persistence's)",
            "whole series: 1 day",
            "3 days",
            "5 days",
            "past only: 1 day",
            "3 days",
            "5 days",
        ],
        rows,
    )
