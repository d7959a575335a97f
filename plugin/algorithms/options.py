"""A job's options as QGIS offers them, for the toolbox and the panel alike."""

from dataclasses import replace

from ..common.catalogue import BASELINES
from ..common.services import CDS
from ..jobs.data import HOLDINGS
from ..jobs.description import Algorithm, Job, Option
from ..runtime.settings import models
from ..text import tr

UNSET = "auto"  # a choice that leaves its option to the engine
_LARGEST_WHOLE = 2**31 - 1
# What describes the data comes first. Then come a job's own options, and then those it shares.
_FIRST = (
    *("inputs", "variable", "probes", "stations", "column", "date_order"),
    *("area", "units", "order", "group", "series", "unit"),
)


def options_of(job: type[Job], algorithm: Algorithm) -> dict[str, Option]:
    """By parameter, in a form's order, translated, and with `offered` as the value to start from."""
    order = [*_FIRST, *(name for base in job.__mro__ for name in vars(base))]
    options = {}
    for option in sorted(job.options().values(), key=lambda o: (o.kind == "switch", order.index(o.name))):
        if option.name not in (*algorithm.omits, "cache"):  # which lies in the profile
            option = _shown(replace(option, expert=option.expert or option.name in algorithm.expert))
            name = option.parameter
            options[name] = option
            if option.name == "inputs":
                label = option.label if option.spelling else tr(HOLDINGS[job.reads])
                options[name] = replace(option, takes=algorithm.takes, label=label)
            elif option.kind == "area":
                options[name] = replace(option, kind="polygons", help="", required=False)
                options["EXTENT"] = replace(options[name], kind="extent", label=tr("Extent"), expert=True)
                if "points" in option.takes:  # each feature may get a row, so these two go as numbers
                    options["EXTENT"] = replace(options["EXTENT"], kind="box", takes=(), expert=False)
                    options["POINT"] = replace(options["EXTENT"], kind="point", label=tr("Point"))
            elif option.kind == "model" and option.many and option.default:
                others = replace(option, kind="choice", label=tr("Beside"), help="", offered=None)
                empty = tr("Persistence and climatology")
                options["OTHERS"] = replace(others, empty=empty, choices=model_titles(option.takes[0]))
    if source := options.get("SOURCE"):
        label = tr("Token or API key") if CDS in source.choices else tr("API key")
        about = tr("Of the service that is fetched from, as the password of a Basic entry.")
        options["LOGIN"] = Option("login", label, about, expert=source.expert)
    return options


def _shown(option: Option) -> Option:
    kind, empty = "choice" if option.choices else option.kind, tr(option.empty)
    empty = empty[:1].upper() + empty[1:]
    offered = option.default if option.offered is None else option.offered
    if kind == "number" and isinstance(offered, int):  # the command line takes fractions too
        kind = "whole"
    choices = {str(value): tr(label) for value, label in option.choices.items()}
    if choices and option.many:
        choices.pop("all", None)  # ticks do that
    elif choices:
        offered = UNSET if offered is None else str(offered)
        if option.default is None:
            choices = {UNSET: empty} | choices if offered == UNSET else choices | {UNSET: empty}
    return replace(
        option,
        kind=kind,
        label=tr(option.label),
        help=tr(option.help),
        empty=empty,
        limits=(option.limits[0], min(option.limits[1], _LARGEST_WHOLE)),
        offered=None if offered in ("", ()) else offered,
        choices=choices,
        takes=tuple(map(tr, option.takes)) if kind == "rows" else option.takes,
    )


def model_titles(task: str) -> dict[str, str]:
    return {name: card.title for name, card in models(task).items() if name not in BASELINES}
