"""What the words of a name tell: its statistic, its sensor, and whether it is something else."""

import re
from functools import lru_cache

from .depths import without_depth
from .units import stated_unit
from .words import spaced, words


def _set(*texts: str) -> frozenset[str]:
    return frozenset(" ".join(texts).split())


# Words of what tells of a reading, of other quantities, and of other things that have a temperature.
_ABOUT = _set(
    "flag flags qc qf qa quality attributes status std stdev stddev sd se var variance uncert unc error",
    "count num pts samples days source anomaly diff difference delta range tmx tmn alarm",
    "normal departure gdd",
)
_OTHER = _set(
    "moisture moist vwc swc sm content pct percent flux ec conductivity salinity permittivity potential",
    "tension kpa hpa mbar cb pressure battery batt bat vbat vcc volt volts voltage mv ohm ohms rssi signal",
    "rain rainfall precip precipitation prcp ph lux light par carbon respiration record counter index",
    "direction gust sum",
)
_ELSEWHERE = _set(
    "dew dewpoint wet bulb chill heat feels apparent panel logger internal board cpu box enclosure inside",
    "indoor room water sea snow leaf canopy grass skin sur surface road concrete sky body reference",
    "ref device",
)
_FILLER = _set(
    "temp soil air t ts st mean max min daily hourly depth deep at of the in and values value observed",
    "start day deg degree degrees c f k celsius fahrenheit kelvin smp sample instant x",
)
_NO_WEATHER = _ABOUT | _ELSEWHERE | _set("max min soil temp gust specific absolute")
_WEATHER = {
    "rh": r"\b(rh|hum|humidity)\b",
    "rs": r"\b(solar|sol|global|shortwave) rad",
    "wind": r"\b(wind (speed|spd)|wspd|ws)\b",
}


def statistic_of(text: str) -> str | None:
    found = set(words(text))
    if re.search(r"\b(15|30|60)[ -]*min", spaced(text)) or (
        "mean" in found and re.search(r"\d[ -]*min", text)
    ):
        found.discard("min")  # minutes
    if len(extremes := found & {"max", "min"}) == 1:
        return extremes.pop()
    if "mean" in found:
        return "mean"
    return "instant" if re.search(r"\b(smp|instant\w*|start of day)\b", spaced(text)) else None


@lru_cache(maxsize=4096)
def label_of(text: str) -> tuple[str, ...]:
    """What tells a sensor from another at its depth."""
    return tuple(word for word in words(without_depth(text)) if word not in _FILLER)


def is_other(text: str) -> bool:
    """Whether it speaks of something that is no temperature."""
    found = words(text)
    timed = "time" in found and bool({"max", "min"} & set(found))
    return bool(set(found) & (_ABOUT | _OTHER)) or timed or (len(found) > 2 and found[-1] in ("q", "j"))


def is_elsewhere(text: str) -> bool:
    return bool(set(words(text)) & _ELSEWHERE)


def weather_role(text: str) -> str | None:
    """Radiation and wind come in too many units to be taken without one."""
    role = next((role for role, pattern in _WEATHER.items() if re.search(pattern, spaced(text))), None)
    if not role or set(words(text)) & _NO_WEATHER:
        return None
    return role if role == "rh" or stated_unit(role, text) else None
