"""What the engine needs to fetch: QGIS's proxy, the profile's cache and the chosen service's secret."""

from qgis.core import QgsProcessingException

from ..common.services import API, CACHE_VARIABLE, CDS, KEY_VARIABLE
from ..runtime import cache
from ..runtime.settings import proxy_variables, stored_credentials
from ..text import tr
from .options import UNSET

# By source. Only a download can leave its source open, and with a token that means the store.
_SECRETS = {API: KEY_VARIABLE, CDS: "CDSAPI_KEY", UNSET: "CDSAPI_KEY"}


def fetching_variables(source: str, login: str) -> dict[str, str]:
    """In the main thread, where QGIS may ask for its master password."""
    variables = proxy_variables() | {CACHE_VARIABLE: str(cache.folder())}
    if login and source in _SECRETS:
        stored = stored_credentials(login)
        secret = stored.get("password") or stored.get("token") or stored.get("PRIVATE-TOKEN")
        if not secret:
            message = tr("That authentication entry has no token or key. Make it a Basic entry's password.")
            raise QgsProcessingException(message)
        variables[_SECRETS[source]] = secret
    return variables
