"""The files of freeze and thaw."""

from ...jobs.description import Job
from ..products.freezing import PERIODS
from ..products.result import Result
from .legends import date_classes, ramp_of
from .maps import Style, with_values, write_maps
from .output import Output

_PERIOD_COLOURS = ("#f6e8c3", "#56b4e9", "#08306b", "#e69f00")


def write(job: Job, result: Result, output: Output) -> None:
    seasons, days = (with_values(result.data.drop_dims(other)) for other in ("time", "season"))
    dated = [name for name in ("first_freeze", "last_thaw") if name in seasons]
    classes = {name: date_classes(seasons[name].to_numpy(), ramp_of(name)) for name in dated}
    classes["period"] = [(float(i), name, _PERIOD_COLOURS[i]) for i, name in enumerate(PERIODS)]
    labels = result.data.season.to_numpy()
    whole = [
        i for i, label in enumerate(labels) if "part" not in label and result.data.frozen_days[i].count()
    ]
    style = Style(classes=classes, first=max(whole, default=len(labels) - 1))
    if seasons:
        write_maps("seasons", seasons, result.places, output, style)
    if days:
        write_maps("days", days, result.places, output, Style(classes=classes))
