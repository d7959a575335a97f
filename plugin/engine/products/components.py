"""Each whole series split into modes, for study."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np

from ...common.errors import InputError
from ...common.limits import MAX_COMPONENT_VALUES
from ...jobs.data import Decompose
from ..core.calendar import day_range
from ..core.parallel import available_threads
from ..core.progress import Log
from ..core.scratch import SiteStore
from ..core.window import Area
from ..core.workspace import require_space
from ..decompose.ensemble import Decomposition, chosen_kernel, decompose
from ..decompose.sift import mean_modes
from ..models.series import Series
from ..read.inputs import Inputs
from .result import Map, Result, labelled

_BATCH_VALUES = 200_000


def run(job: Decompose, inputs: Inputs, log: Log) -> Result:
    settings = Decomposition(job.method, job.imfs, job.trials, job.sifts, seed=job.seed)
    source, area = opened = inputs.history()
    days, parts = day_range(source.first_day, source.last_day()), job.imfs + 1
    if len(days) < 4:
        raise InputError(f"The history is too short to decompose: {len(days)} day(s). Add more days.")
    if len(days) * area.window.size * parts > MAX_COMPONENT_VALUES:
        raise InputError(f"The components would pass {MAX_COMPONENT_VALUES:,} values. Choose a smaller area.")
    require_space(source.scratch, 4 * len(days) * int(area.inside.sum()) * (parts + 1))
    split: Callable[..., np.ndarray] = partial(decompose, threads=job.threads or available_threads())
    if job.engine == "pyemd":
        from ..decompose.reference import decompose_with_pyemd

        split = decompose_with_pyemd
    soil = source.load(days, days[-1], area.window, log.part(0, 0.1)).soil
    store = SiteStore(source.scratch, (parts, len(days)), area.window)
    windows = area.window.pieces(_BATCH_VALUES // len(days))
    for done, window in enumerate(windows, 1):
        values = soil.read(window)
        if (wanted := area.within(window) & np.isfinite(values).any(axis=0)).any():
            series = Series.of(values[:, wanted])
            found = np.where(np.isnan(series.observed[:, None]), np.nan, split(series.filled, settings))
            store.write(Area(window, wanted), found)
        log.progress(0.1 + 0.85 * done / len(windows), "Decomposing")
    axes = {"component": np.arange(1, parts + 1), "time": days}
    data = labelled(opened.places, axes, {"components": Map(store.lazy(), source.quantity(days[-1]).title)})
    data.attrs["comment"] = (
        "The last component is the residue. Each day depends on later days: not for forecasting."
    )
    device = "CUDA" if job.engine == "native" and chosen_kernel() is not mean_modes else "CPU"
    record = {"decomposition": asdict(settings) | {"engine": job.engine}, "device": device}
    return Result(data=data, places=opened.places, record=record)
