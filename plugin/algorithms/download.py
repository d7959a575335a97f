"""`soilcast:download`"""

from qgis.core import QgsProcessingException, QgsProcessingParameterAuthConfig

from ..common.quantities import ERA5_LEVELS, depth_text
from ..runtime.settings import home, proxy_variables, stored_credentials
from ..text import tr
from . import parameters as make
from . import shared
from .base import EngineAlgorithm, Values


class Download(EngineAlgorithm):
    identifier, command, section = "download", "download", "data"

    def displayName(self) -> str:
        return tr("Get ERA5")

    def shortHelpString(self) -> str:
        return tr(
            "Fetches daily soil and air temperature for an area from the Copernicus Climate Data Store. "
            "Days that were fetched before come from a cache, and an interrupted download goes on where "
            "it stopped.\n"
            "You need a free account there, and must accept the data set's terms. Keep your token as the "
            "password of a Basic authentication entry, or in ~/.cdsapirc."
        )

    def define(self) -> None:
        shared.add_area(self)
        self.option(
            make.choice("PRODUCT", tr("Data set"), {"era5-land": "ERA5-Land, 0.1°", "era5": "ERA5, 0.25°"})
        )
        self.option(
            make.choice(
                "LEVEL", tr("Depth"), {name[-1]: depth_text(depth) for name, depth in ERA5_LEVELS.items()}
            )
        )
        self.option(make.date("START", tr("First day"), tr("two to three years back")))
        self.option(make.date("END", tr("Last day"), tr("the newest")))
        self.addParameter(
            QgsProcessingParameterAuthConfig("LOGIN", tr("Token, if not in ~/.cdsapirc"), optional=True)
        )
        self.option(make.expert(make.number("MARGIN", tr("Margin, degrees"), 2.0, 0.0, 10.0)))
        shared.add_file(self, "OUTPUT", tr("ERA5 data"), "era5.nc")

    def variables(self, values: Values) -> dict[str, str]:
        if not (values.get("AREA") or values.get("EXTENT")):
            raise QgsProcessingException(tr("Choose an area: the map view, or polygons."))
        variables = proxy_variables() | {"SOILCAST_CACHE": str(home() / "era5")}
        if login := values.get("LOGIN"):
            stored = stored_credentials(login)
            key = stored.get("password") or stored.get("token") or stored.get("PRIVATE-TOKEN")
            if not key:
                raise QgsProcessingException(
                    tr("That authentication entry has no token. Put it in as the password of a Basic entry.")
                )
            variables["CDSAPI_KEY"] = key
        return variables
