"""The days that the checks set aside, as a layer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...common.manifest import CHECKS_FILE, Layer
from ..core.faults import WORDS, Episode
from ..core.places import Stations
from ..core.progress import Log
from .output import Output
from .vectors import write_points

_COLOURS = ("#000000", "#d55e00", "#cc79a7", "#0072b2", "#e69f00", "#999999", "#009e73")


def write_checks(output: Output) -> None:
    """A row for each episode, the latest last, so that it is drawn on top."""
    if not (episodes := sorted(output.log.episodes, key=lambda each: each.last_day)):
        return
    table = pd.DataFrame(episodes, columns=Episode._fields)
    columns = {
        "station_id": table.station_id.to_numpy(object),
        "variable": table.column.to_numpy(object),
        "fault": np.array([WORDS[each.fault] for each in episodes], object),
        "code": table.fault.to_numpy(np.int16),
        **{name: table[name].to_numpy("datetime64[D]") for name in ("first_day", "last_day")},
        "days": np.array([each.days for each in episodes]),
        "last_value": table.value.to_numpy().round(2),
    }
    places = Stations(table.set_index("station_id"))
    write_points(output.folder / CHECKS_FILE, columns, places, np.arange(len(table)), Log())
    classes = [
        (float(fault), words.capitalize(), colour)
        for (fault, words), colour in zip(WORDS.items(), _COLOURS, strict=True)
        if (table.fault == fault).any()
    ]
    layer = Layer(CHECKS_FILE, "Faulty readings", units="", classes=classes, column="code", table="checks")
    output.layers.append(replace(layer, warns=True))
