"""The public functions. Their keywords are the options of the jobs in `plugin/jobs`."""

import inspect
import json
import logging
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, Protocol, TypeAlias, get_type_hints

import pandas as pd
import xarray as xr
from tqdm.auto import tqdm

from .. import jobs
from ..common.about import version
from ..jobs.description import Job
from ..jobs.shared import Temperatures
from .core.progress import Log
from .core.workspace import Workspace
from .products.result import Result, marked
from .read.memory import source_name
from .read.rasters.source import SYNTHETIC_NOTE
from .read.sample import synthetic_cube
from .runner import compute

P = ParamSpec("P")
One: TypeAlias = str | os.PathLike | xr.Dataset | xr.DataArray | pd.DataFrame | pd.Series
Data: TypeAlias = One | Sequence[One]
_BAR = {"delay": 2, "bar_format": "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"}
_LOADED_BYTES = 2**30  # a larger result stays lazy, in a temporary file that lasts as long as it does


def _provenance(job: Job, result: Result, notes: list[str]) -> dict[str, str]:
    """All text, so that it can be saved as NetCDF."""
    synthetic = "(synthetic)" in result.title or SYNTHETIC_NOTE in notes
    facts: dict[str, Any] = {"source": marked(f"SoilCast {version()}", synthetic=synthetic)}
    facts |= {"title": result.title, "findings": "\n".join(result.findings), "notes": "\n".join(notes)}
    facts |= result.record | {"settings": job.values()}
    return {n: v if isinstance(v, str) else json.dumps(v, default=source_name) for n, v in facts.items()}


def _run(job: Job) -> xr.Dataset:
    with tqdm(total=1, leave=False, **_BAR) as bar, Workspace() as workspace:

        def send(event: dict[str, Any]) -> None:
            if "progress" in event:
                bar.set_description_str(event["text"], refresh=False)
                bar.update(max(0, event["progress"] - bar.n))
            else:
                level = logging.WARNING if "note" in event else logging.INFO
                logging.getLogger("soilcast").log(level, "%s", *event.values())

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # the mean of a sea cell is no news
            result = compute(job, workspace, log := Log(send))
            data = result.whole()
    data = data.assign_attrs(_provenance(job, result, log.notes))
    return data.load(scheduler="threads") if data.nbytes < _LOADED_BYTES else data


class _Function(Protocol[P]):
    def __call__(self, history: Data, *args: P.args, **kwargs: P.kwargs) -> xr.Dataset: ...


def _public(kind: Callable[P, Job], doc: str) -> _Function[P]:
    job: Any = kind

    def function(history: Data, **options: Any) -> xr.Dataset:
        return _run(job(inputs=history, **options))

    return _described(function, job, doc)


def _described(function: Any, job: type[Job], doc: str) -> Any:
    """It takes one argument, and the job's other options as keywords."""
    first = next(iter(inspect.signature(function).parameters.values()))
    types = get_type_hints(job)
    keywords = [
        each.replace(kind=each.KEYWORD_ONLY, annotation=types[each.name])
        for each in inspect.signature(job).parameters.values()
        if each.name not in ("inputs", first.name)
    ]
    function.__signature__ = inspect.Signature([first, *keywords], return_annotation=xr.Dataset)
    function.__name__ = function.__qualname__ = job.command
    function.__doc__ = "\n".join(
        [doc, "", *(f"{k.name}: {job.options()[k.name].explanation}" for k in keywords)]
    )
    return function


def today(area: Any, **options: Any) -> xr.Dataset:
    return _run(jobs.Today(area=area, **options))


_described(
    today, jobs.Today, "As `forecast`, for an area alone, with yesterday's `latest` and `ecmwf`'s own."
)
forecast = _public(jobs.Forecast, "`forecast`, `error`, `lower` and `upper` over `lead` and the places.")
backtest = _public(jobs.Backtest, "Every model's hindcast, the scores by place, and the tables of scores.")
decide = _public(jobs.Decide, "`likely_date` and the other dates, and each day's chances.")
frost = _public(jobs.Frost, "Frost and thaw depth over `lead` and `time`, and freezing over `season`.")
estimate = _public(jobs.Estimate, "Soil from weather: `estimate`, `error`, `lower`, `upper`, `outside`.")
decompose = _public(jobs.Decompose, "`components` of each whole series. They see the future.")


def read(*inputs: One, **options: Any) -> xr.Dataset:
    """Daily °C: `soil` over time and the places, with any weather beside it. Keywords say how to read it."""
    return _run(Temperatures(inputs=inputs, **options))


def sample() -> xr.Dataset:
    """Two years of synthetic soil and air temperature, laid out as ERA5-Land is."""
    return synthetic_cube()
