"""A grid against one's own probes."""

from dataclasses import dataclass
from typing import Any

from .description import Algorithm, Destination, option, tr
from .shared import GRID, TABLE, Displayed, Temperatures


@dataclass(frozen=True)
class Probes(Displayed, Temperatures):
    command, section, summary = "probes", "decide", "compare a grid with your own stations"
    other_files, prints = ("probes.csv",), True
    algorithms = (
        Algorithm(
            "probes",
            tr("Compare a grid with probes"),
            tr(
                "Compares your own stations with the cells that they stand in: their offset, and the error "
                "that is left without it. To remove the offset, give the probes to a forecast."
            ),
            GRID,
            (
                Destination("OUTPUT", tr("Offsets"), "probes.gpkg"),
                Destination("REPORT", tr("Report"), "report.html"),
            ),
        ),
    )
    probes: Any = option("data", tr("Probes"), many=True, required=True, takes=TABLE)
