"""Freeze and thaw."""

from dataclasses import dataclass
from typing import ClassVar

from .description import Algorithm, Destination, tr
from .shared import Issuing

FROST_AHEAD_RASTERS = (
    *(f"{front}_{part}.tif" for front in ("frost", "thaw") for part in ("forecast", "lower", "upper")),
    "thaw_date.tif",
)


@dataclass(frozen=True)
class Frost(Issuing):
    command, section = "frost", "decide"
    summary = "forecast frost depth and thaw, and map past freezing"
    other_files = (
        *("first_freeze.tif", "last_thaw.tif", "freezing_index.tif", "thawing_index.tif"),
        *(f"{name}period.tif" for name in ("unfrozen_", "freezing_", "frozen_", "thawing_", "")),
        *("frost_depth.tif", "thaw_depth.tif", "days.gpkg", "thaw_date.gpkg", *FROST_AHEAD_RASTERS),
    )
    algorithms = (
        Algorithm(
            "frost",
            tr("Freeze and thaw"),
            tr(
                "With several depths: frost depth and thaw depth on each day of a forecast, with 90% "
                "intervals, and the likely first day with no frost left.\n"
                "For each cold season, in either hemisphere: frozen days, freeze-thaw cycles, first freeze, "
                "last thaw, freezing and thawing indices, and the unfrozen, freezing, frozen and thawing "
                "periods. For those, one depth is enough, observed or forecast. All figures are of daily "
                "means."
            ),
            destinations=(
                Destination("OUTPUT", tr("Frozen days"), "frozen_days.tif"),
                Destination("CYCLES", tr("Freeze-thaw cycles"), "cycles.tif"),
                Destination("DEPTH", tr("Greatest frost depth"), "max_frost_depth.tif"),
                Destination("POINTS", tr("Seasons by station"), "seasons.gpkg"),
                Destination("FORECAST", tr("Frost depth ahead"), "frost_forecast.tif"),
                Destination("FORECAST_POINTS", tr("Frost ahead by station"), "frost_forecast.gpkg"),
            ),
        ),
    )
    # No options here: it forecasts each measured depth as it is.
    depth: ClassVar[None] = None  # type: ignore[misc]
    cover: ClassVar[None] = None  # type: ignore[misc]
    probes: ClassVar[tuple[()]] = ()  # type: ignore[misc]
