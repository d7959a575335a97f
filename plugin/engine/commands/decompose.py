"""`soilcast decompose`"""

import argparse
from dataclasses import asdict

import numpy as np

from ...common.errors import InputError
from ...common.limits import MAX_COMPONENT_VALUES
from ..core.history import day_range
from ..core.parallel import available_threads
from ..core.progress import Log
from ..decompose.ensemble import METHODS, Decomposition, chosen_kernel, decompose
from ..decompose.sift import mean_modes
from ..models.series import Series
from ..write.netcdf import SiteFile
from ..write.output import Output
from .options import SEED, add_input, open_input, whole

_BATCH_VALUES = 200_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    usual, add = Decomposition(), parser.add_argument
    add("--method", choices=METHODS, default=usual.method)
    add("--engine", choices=("native", "pyemd"), default="native", help="pyemd is the slow reference")
    add("--imfs", type=whole(1, 20), default=usual.imfs, help="modes before the residue")
    add("--trials", type=whole(1, 10_000), default=usual.trials)
    add("--sifts", type=whole(1, 1000), default=usual.sifts)
    add("--seed", type=SEED, default=usual.seed)


def _split(signals: np.ndarray, settings: Decomposition, options: argparse.Namespace) -> np.ndarray:
    if options.engine == "pyemd":
        from ..decompose.reference import decompose_with_pyemd

        return decompose_with_pyemd(signals, settings)
    return decompose(signals, settings, threads=options.threads or available_threads())


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    settings = Decomposition(options.method, options.imfs, options.trials, options.sifts, seed=options.seed)
    opened = open_input(options, output, log)
    source, area = opened.source, opened.area
    last = source.last_day()
    days = day_range(source.first_day, last)
    if len(days) < 4:
        raise InputError(f"The history is too short to decompose: {len(days)} day(s). Add more days.")
    if len(days) * area.inside.size * (settings.imfs + 1) > MAX_COMPONENT_VALUES:
        raise InputError(f"The components would pass {MAX_COMPONENT_VALUES:,} values. Choose a smaller area.")
    soil = source.load(days, last, area.window, log.part(0, 0.1)).soil
    axes = {"component": np.arange(1, settings.imfs + 2), "time": days}
    windows = area.window.pieces(_BATCH_VALUES // len(days))
    with SiteFile(output.folder / "components.nc", source, area, axes, {"components": "degC"}) as file:
        file.describe(
            comment="The last component is the residue. Each day depends on later days: not for forecasting."
        )
        for done, window in enumerate(windows, 1):
            values = soil.read(window)
            wanted = area.inside[window.within(area.window).slices] & np.isfinite(values).any(axis=0)
            if wanted.any():
                series = Series.of(values[:, wanted])
                parts = np.where(
                    np.isnan(series.observed[:, None]), np.nan, _split(series.filled, settings, options)
                )
                file.write("components", window, wanted, parts)
            log.progress(0.1 + 0.9 * done / len(windows), "Decomposing")
    output.record["decomposition"] = asdict(settings) | {"engine": options.engine}
    if options.engine == "native" and chosen_kernel() is not mean_modes:
        output.record["device"] = "CUDA"
