"""`soilcast:decide`"""

from ..jobs.crops import CROPS
from ..text import tr
from . import parameters as make
from . import shared
from .base import EngineAlgorithm


class Decide(EngineAlgorithm):
    identifier, command, section = "decide", "decide", "decide"

    def displayName(self) -> str:
        return tr("Sowing and frost outlook")

    def shortHelpString(self) -> str:
        return tr(
            "Maps the first date from which the soil stays above a threshold for some days, as surely as "
            "you ask, and the usual date in past years. It also maps each day's chance of warm and of "
            "frozen soil, degree days and the departure from normal. Each field gets a row, however "
            "small it is.\n"
            "All are of daily means: nights are colder. A crop sets the threshold and the days, unless "
            "you give them."
        )

    def define(self) -> None:
        crops = {
            name: f"{crop.title}: {crop.threshold:g} °C ({crop.threshold * 1.8 + 32:.0f} °F) "
            f"at {crop.depth:g} cm"
            for name, crop in CROPS.items()
        }
        shared.add_forecast(self, "grid table")
        self.option(make.choice("CROP", tr("Crop"), crops | {make.UNSET: tr("Other")}))
        self.option(make.number("THRESHOLD", tr("Threshold"), None, -60.0, 140.0, tr("the crop's")))
        self.option(make.number("DAYS", tr("Days in a row"), None, 1, 10, tr("the crop's")))
        self.option(make.number("CONFIDENCE", tr("Confidence, %"), 80, 50, 99))
        self.option(make.polygons("FIELDS", tr("Fields")))
        self.option(make.switch("FAHRENHEIT", tr("Threshold and results in °F")))
        self.option(
            make.expert(make.number("BASE", tr("Degree-day base"), None, -60.0, 140.0, tr("the threshold")))
        )
        for name in ("MODEL", "LEADS"):
            make.expert(self.parameterDefinition(name))
        shared.add_raster(self, "OUTPUT", tr("Sowing date"), "sowing_date.tif")
        shared.add_raster(self, "CHANCE", tr("Chance above the threshold"), "chance_above.tif")
        shared.add_raster(self, "FROST", tr("Chance of frozen soil"), "chance_frozen.tif")
        shared.add_points(self, "POINTS", tr("Sowing date by station"), "sowing.gpkg")
        shared.add_points(self, "BY_FIELD", tr("Sowing date by field"), "fields.gpkg")
