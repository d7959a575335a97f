"""What an input holds, or why that cannot be told."""

from collections.abc import Callable
from typing import Any

from ...common.errors import ChoiceError, worded
from ...jobs.data import Inspect
from ..core.progress import Log
from ..read.inputs import Inputs
from .result import Result

_FOR_THE_PANEL = ("unit_choices", "rows", "preview", "answers")


def _soil(inputs: Inputs) -> dict[str, Any]:
    if not inputs.has_only_weather():
        return inputs.history().source.summary()
    found = inputs.weather_alone()[0].summary()
    return found | {"title": f"{found['title']}; the soil is estimated from it"}


def run(job: Inspect, inputs: Inputs, log: Log) -> Result:
    openers: dict[str, Callable[[], Any]] = {"weather": inputs.weather, "series": inputs.series}
    try:
        found = _soil(inputs) if job.holds == "soil" else openers[job.holds]().summary()
    except ChoiceError as error:
        found = error.found | {"problem": worded(error.args[0], log.naming)}
    for name, value in found.items():
        if name not in _FOR_THE_PANEL:
            log.info(f"{name}: {value}")
    return Result(record={"found": found})
