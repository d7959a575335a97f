"""A mock of Open-Meteo's bucket and API. It shares no code with the product. See `Meteo` and `PLACES`."""

from .api import api_error
from .patches import BOGOR_FILE, HAWAII_FILE, LAKE, PLACES, SEA, bogor_day
from .server import Meteo
from .wire import Reply
from .world import SEA_CELSIUS

__all__ = [
    "BOGOR_FILE",
    "HAWAII_FILE",
    "LAKE",
    "PLACES",
    "SEA",
    "SEA_CELSIUS",
    "Meteo",
    "Reply",
    "api_error",
    "bogor_day",
]
