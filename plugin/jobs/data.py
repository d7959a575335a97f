"""Getting, cutting and looking at data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..common.quantities import ERA5_LEVELS, depth_text
from ..common.services import BUCKET, CDS
from .description import Algorithm, Destination, Job, option, tr
from .shared import AREA_HELP, GRID, SOURCES, Day, Issuing, Temperatures, seed_option

_PRODUCTS = {"era5-land": "ERA5-Land, 0.1°", "era5": "ERA5, 0.25°"}
_LEVELS = {int(name[-1]): depth_text(depth) for name, depth in ERA5_LEVELS.items()}
_METHODS = {"eemd": "EEMD", "emd": "EMD", "ceemdan": "CEEMDAN"}
_ENGINES = {"native": "SoilCast", "pyemd": tr("PyEMD (slow)")}
HOLDINGS = {"soil": tr("Soil temperature"), "weather": tr("Weather"), "series": tr("Series")}


@dataclass(frozen=True)
class Download(Job):
    command, section, summary = "download", "data", "fetch ERA5 soil and air temperature"
    algorithms = (
        Algorithm(
            "download",
            tr("Get ERA5"),
            tr(
                "Fetches daily soil and air temperature for an area, for long histories and backtests. Days "
                "that were fetched before come from a cache, and an interrupted download goes on where it "
                "stopped.\nThe Open-Meteo bucket needs no account. The Copernicus Climate Data Store needs a "
                "free one, and its terms accepted. Keep your token or key as the password of a Basic "
                "authentication entry, or the token in ~/.cdsapirc."
            ),
            destinations=(Destination("OUTPUT", tr("ERA5 data"), "era5.nc"),),
        ),
    )
    area: Any = option("area", tr("Area"), AREA_HELP, required=True)
    source: str | None = option(
        "choice",
        tr("Fetch from"),
        tr("The Store needs a token."),
        empty=tr("the Store, or else the bucket"),
        choices=SOURCES | {CDS: tr("Climate Data Store")},
    )
    product: str = option("choice", tr("Data set"), default="era5-land", choices=_PRODUCTS)
    level: int = option("choice", tr("Depth"), default=1, choices=_LEVELS)
    start: Day | None = option("date", tr("First day"), empty=tr("two to three years back"))
    end: Day | None = option("date", tr("Last day"), empty=tr("the newest"))
    margin: float = option("number", tr("Margin, degrees"), default=2.0, limits=(0, 10), expert=True)
    cache: str | None = Issuing.borrowed("cache")


@dataclass(frozen=True)
class CheckSources(Job):
    command, section, summary = "check-sources", "data", "compare the Open-Meteo bucket with its API"
    other_files, prints = ("sources.csv",), True
    algorithms = ()
    source: str | None = option(
        "choice",
        tr("Compare the bucket with"),
        empty=tr("the API, if there is a key"),
        choices={name: label for name, label in SOURCES.items() if name != BUCKET},
    )


@dataclass(frozen=True)
class Clip(Temperatures):
    command, section, summary = "clip", "data", "cut a daily stack to an area"
    algorithms = (
        Algorithm(
            "clip",
            tr("Clip to a daily stack"),
            tr(
                "Turns any input that SoilCast reads into one GeoTIFF of daily °C with dated bands. It keeps "
                "the surroundings and the years that the default model reads, so clipping changes no "
                "forecast inside the area."
            ),
            GRID,
            (Destination("OUTPUT", tr("Daily stack"), "stack.tif"),),
            omits=("stations", "column", "date_order"),
        ),
    )


@dataclass(frozen=True)
class Decompose(Temperatures):
    command, section, summary = "decompose", "data", "split series into EMD, EEMD or CEEMDAN components"
    algorithms = (
        Algorithm(
            "decompose",
            tr("Decompose series (EMD, EEMD, CEEMDAN)"),
            tr(
                "Splits each series into modes, from fastest to slowest, and a residue. They add up to the "
                "series.\nThe whole series is used at once, so each day's components depend on later days. "
                "They are for study, not for forecasting."
            ),
            destinations=(Destination("OUTPUT", tr("Components"), "components.nc"),),
        ),
    )
    method: str = option("choice", tr("Method"), default="eemd", choices=_METHODS)
    imfs: int = option("whole", tr("Modes"), tr("Before the residue."), default=9, limits=(1, 20))
    trials: int = option("whole", tr("Trials"), default=100, limits=(1, 10_000), expert=True)
    sifts: int = option("whole", tr("Sifts"), default=10, limits=(1, 1000), expert=True)
    seed: int = seed_option()
    engine: str = option("choice", tr("Engine"), default="native", choices=_ENGINES, expert=True)


@dataclass(frozen=True)
class Inspect(Temperatures):
    command, section, summary = "inspect", "data", "say what an input holds"
    prints = True
    algorithms = (
        Algorithm(
            "inspect",
            tr("Describe an input"),
            tr("Says what SoilCast finds in an input: its variable, units, dates, size and columns."),
        ),
    )
    holds: str = option("choice", tr("Look for"), default="soil", choices=HOLDINGS)


@dataclass(frozen=True)
class Sample(Job):
    command, section, summary = "sample", "data", "write a synthetic sample to try the other commands on"
    algorithms = (
        Algorithm(
            "sample",
            tr("Make synthetic sample data"),
            tr("Writes two years of synthetic soil and air temperature for an island that does not exist."),
            destinations=(Destination("OUTPUT", tr("Sample"), "synthetic-sample.nc"),),
        ),
    )
