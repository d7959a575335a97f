"""The files of a forecast."""

from ...jobs.description import Job
from ..products.forecast import ForecastResult
from ..products.result import Result
from .legends import colour_range
from .maps import STATION_FACTS, Style, write_maps
from .output import Output


def _write_interval(result: Result, output: Output) -> None:
    data = result.data[["forecast", "error", "lower", "upper"]]
    scales = dict.fromkeys(("forecast", "lower", "upper"), colour_range(data.forecast.to_numpy()))
    write_maps("forecast", data, result.places, output, Style(scales))


def write(job: Job, result: ForecastResult, output: Output) -> None:
    _write_interval(result, output)
    if "actual_error" in result.data:
        write_maps(
            "actual",
            result.data[["actual_error"]].drop_vars(STATION_FACTS, errors="ignore"),
            result.places,
            output,
        )
    if result.interpolated:
        _write_interval(result.interpolated, output)
