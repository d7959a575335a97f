"""Sowing, frost and one's own probes."""

from dataclasses import dataclass
from typing import Any

from .crops import CROPS
from .description import Algorithm, Destination, Job, option, tr
from .shared import GRID, TABLE, Issuing, Temperatures

CROP_LABELS = {
    name: f"{crop.title}: {crop.threshold:g} °C ({crop.threshold * 1.8 + 32:.0f} °F) at {crop.depth:g} cm"
    for name, crop in CROPS.items()
}
_DEGREES = (-60, 140)  # in °C or °F


@dataclass(frozen=True, kw_only=True)
class Deciding(Job):
    crop: str | None = option("choice", tr("Crop"), empty=tr("other"), choices=CROP_LABELS, offered="maize")
    threshold: float | None = option("number", tr("Threshold"), empty=tr("the crop's"), limits=_DEGREES)
    days: int | None = option("whole", tr("Days in a row"), empty=tr("the crop's"), limits=(1, 10))
    confidence: float = option("number", tr("Confidence, %"), default=80.0, limits=(50, 99), offered=80)
    fields: Any = option("polygons", tr("Fields"), tr("Polygons that each get a row."))
    fahrenheit: bool = option("switch", tr("Threshold and results in °F"))
    base: float | None = option(
        "number", tr("Degree-day base"), empty=tr("the threshold"), limits=_DEGREES, expert=True
    )


@dataclass(frozen=True, kw_only=True)
class Decide(Deciding, Issuing):
    command, section = "decide", "decide"
    summary = "map sowing dates, and the chances of warm and of frozen soil"
    other_files = (
        *("usual_date.tif", "chance_below.tif", "degree_days.tif", "departure.tif"),
        *("forecast.tif", "error.tif", "chances.gpkg", "fields.csv"),
    )
    algorithms = (
        Algorithm(
            "decide",
            tr("Sowing and frost outlook"),
            tr(
                "Maps the first date from which the soil stays above a threshold for some days, as surely as "
                "you ask, and the usual date in past years. It also maps each day's chance of warm and of "
                "frozen soil, degree days and the departure from normal. Each field gets a row, however "
                "small it is.\nAll are of daily means: nights are colder. A crop sets the threshold and the "
                "days, unless you give them."
            ),
            destinations=(
                Destination("OUTPUT", tr("Sowing date"), "sowing_date.tif"),
                Destination("CHANCE", tr("Chance above the threshold"), "chance_above.tif"),
                Destination("FROST", tr("Chance of frozen soil"), "chance_frozen.tif"),
                Destination("POINTS", tr("Sowing date by station"), "sowing.gpkg"),
                Destination("BY_FIELD", tr("Sowing date by field"), "fields.gpkg"),
            ),
            expert=("model", "leads"),
        ),
    )


@dataclass(frozen=True, kw_only=True)
class Chart(Issuing):
    command, section, summary = "chart", "decide", "draw one place's history, forecast and components"
    algorithms = (
        Algorithm(
            "chart",
            tr("Chart one place"),
            tr(
                "Draws one cell's or station's history, its forecast with the 90% interval and, if known, "
                "what happened. A second chart has the EEMD components of the days up to the issue date."
            ),
            destinations=(
                Destination("OUTPUT", tr("Chart"), "forecast.png"),
                Destination("COMPONENTS", tr("Components"), "components.png"),
                Destination("TABLE", tr("Values"), "chart.csv"),
            ),
        ),
    )
    lon: float = option("number", tr("Longitude"), required=True, limits=(-360, 360), offered=0.0)
    lat: float = option("number", tr("Latitude"), required=True, limits=(-90, 90), offered=0.0)
    threshold: float | None = option("number", tr("Threshold"), empty=tr("no line"), limits=_DEGREES)
    fahrenheit: bool = option("switch", tr("In °F"))


@dataclass(frozen=True, kw_only=True)
class Probes(Temperatures):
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


@dataclass(frozen=True, kw_only=True)
class Frost(Temperatures):
    command, section, summary = "frost", "decide", "map frozen days, freeze-thaw cycles and frost depth"
    other_files = (
        *("first_freeze.tif", "last_thaw.tif", "freezing_index.tif", "thawing_index.tif", "frost_depth.tif"),
        *(f"{name}period.tif" for name in ("unfrozen_", "freezing_", "frozen_", "thawing_", "")),
        "days.gpkg",
    )
    algorithms = (
        Algorithm(
            "frost",
            tr("Freeze and thaw"),
            tr(
                "For each cold season, in either hemisphere: frozen days, freeze-thaw cycles, first freeze, "
                "last thaw, freezing and thawing indices, and the unfrozen, freezing, frozen and thawing "
                "periods. With several depths it gives frost depth too.\n"
                "The input may be observed or a forecast. All figures are of daily means."
            ),
            destinations=(
                Destination("OUTPUT", tr("Frozen days"), "frozen_days.tif"),
                Destination("CYCLES", tr("Freeze-thaw cycles"), "cycles.tif"),
                Destination("DEPTH", tr("Greatest frost depth"), "max_frost_depth.tif"),
                Destination("POINTS", tr("Seasons by station"), "seasons.gpkg"),
            ),
        ),
    )
