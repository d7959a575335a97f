"""What a column holds, proposed from its name."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...core.weather import WATER
from .depths import depth_of as depth_of
from .depths import stated_depth
from .signs import is_elsewhere, is_other, label_of, statistic_of, weather_role
from .units import FACTORS, stated_unit
from .words import normal, spaced, words

TEMPERATURES = ("soil", "tmean", "tmax", "tmin", "guidance")
MEASURED = (*TEMPERATURES, *FACTORS, "value")
TIMING = ("date", "time", "minute", "year", "month", "day", "doy")

_AIR = r"(air)?(t|ta|temp|temperature)(air)?(daily)?"
_STAMP = r"date(and)?(time)?|timestamps?"
_OF_SITE = r"(station|stn|site)?(coordinateswgs84)?"
# Matched against the whole name, in lower case, without its unit, spaces and punctuation. Earlier wins.
_NAMES = {
    "station": (
        r"(stations?|site|stn|sensor|logger|probe|point|location|plot)(id|no|nr|code|number|abbr)|wbanno|지점",
        r"(observation)?station|stn|stid|(src|source|climate)id|numposte",
        "site|location|plot|field",
        "(station|stn|site)?name",
        "sensor|logger|probe|point|device(id)?",
        "id",
    ),
    "date": (
        rf"({_STAMP})(local|lst)?|valid(time|date)?|datum|fecha|일시|날짜",
        r"(lst|obs?|observation|sampl(e|ing)|local|mess|measurement)dat(e|um)(time)?",
        rf"({_STAMP})(utc|gmt)\d*|utcdate(time)?|reference(time|timestamp)|zeitstempel|createdat|lastchanged",
        r"(yyyymmdd|aaaammjj)(hh(mm|mn)?)?|start(date)?time|timestampstart",
        r"(ob)?end(date)?time|timestampend",
        "epoch(time)?|unix(time)?(stamp)?",
    ),
    "time": (
        "(local|lst)?time(local|lst)?|hour|hr|uhrzeit",
        "(utc)?(time|hour|heure|hora)(utc|gmt|local|[a-z]{1,2}[sd]t|ending)?|timeofday|hh(mm|24)?",
        "hourminute(rtm)?|hrmi?n|zeit|stunde|tid|aika|ora|uur",
    ),
    "minute": ("minute|min|mi",),
    "year": ("year(rtm)?|yr|(yy)?yy|jahr|jaar|a[nñ]n?o|ann[eé]e|år|vuosi",),
    "month": ("month|mon|mo|mm|monat|maand|m[eê]se?|mois|månad|kuukausi",),
    "day": ("day(rtm)?|dy|dd|tag|dag|d[ií]a|jour|giorno|päivä",),
    "doy": ("doy|dayofyear|julian(day|date)?|jday|yday",),
    "lon": (f"{_OF_SITE}(lon|long|longitude?|lng)|geogrlaenge|경도", "x"),
    "lat": (f"{_OF_SITE}(lat|latitude?)|geogrbreite|위도", "y"),
    "elevation": (
        f"{_OF_SITE}(elevation|elev|altitude|alti?)(masl)?|stationheight(masl)?|stationshoehe|höjd",
    ),
    "depth": (
        "(soil|sensor|probe|measurement)?depth(from|top|upper)?|(top|upper)depth",
        "depth(soil|sed|below(ground|surface))|(mess)?tiefe|profondeur",
    ),
    "depth_to": ("depth(to|bottom|lower)|(bottom|lower)depth",),
    "parameter": ("(parameter|param|variable|element|entity)(id|name|code)?|datatype|quantity|metric",),
    "unit": ("units?|uom|unitofmeasure(ment)?",),
    "soil": (
        r"(daily)?(mean|avg|average)?(soil|ground)(temp|temperature|t)?(level|at|mean|avg)?[\d.]*([cm]?m|in|inch)?"
        r"(daily|mean|avg|average)*",
        r"(ts|tsoil|st|tsl|sto|stl)[\d.]*([cm]?m|in)?(mean|avg|max|min)?|skt",
        r"평균지면온도|지면온도|(평균)?[\d.]+c?m지중온도",
    ),
    "tmean": (
        f"{_AIR}(avg|average)",
        f"{_AIR}mean|(mean|avg|average){_AIR}|tmk|tg|(평균)?기온",
        "tair|ta|air(t|temp|temperature)?|t2m|tempout",
    ),
    "tmax": (f"{_AIR}max(imum)?|max(imum)?{_AIR}|maxtp|txk?|최고기온",),
    "tmin": (f"{_AIR}min(imum)?|min(imum)?{_AIR}|mintp|tnk?|최저기온",),
    "rh": ("(mean|avg)?(rh|rhum|relhum|(relative)?humidity)(2m)?(daily)?(avg|mean)?|upm|평균상대습도",),
    "rs": ("rs|srad|glorad|solarad(daily)?|(solar|global)(rad|radiation)?|radiation|합계일사",),
    "wind": (r"(mean|avg)?(wind(speed)?|ws|wspd|wdsp|u)(\d+m?)?|평균풍속",),
    "sunshine": ("sun(shine)?(h|hours|duration)?|sdk|합계일조시간",),
    "value": ("forecast|estimate", "temp|temperature|t|value|reading"),
}
_LENGTH = dict.fromkeys(("elevation", "depth", "depth_to"), "((in)?(cm|mm|m|in|inch(es)?|ft|feet))?")
_PATTERNS = [
    (role, rank, re.compile(f"({pattern}){_LENGTH.get(role, '')}"))
    for role, patterns in _NAMES.items()
    for rank, pattern in enumerate(patterns)
]
ROLES = (*_NAMES, *WATER, "guidance")
BY_WORDS = 9  # the rank of a name that is no usual spelling, but has the right words
PERHAPS = BY_WORDS + 1  # of a soil column that may as well lie above the ground, such as Temp 5cm

_UNIT_SUFFIX = (
    r"[\s_,]+(in[\s_])?((°|deg(rees?)?)?[\s_]?([cfk]|celsius|fahrenheit|kelvin)"
    r"|%|pct|mj\S*|w.?m.?2|m.?s|km.?h|kts?|mph|deg)$"
)


class Meaning(NamedTuple):
    role: str | None
    rank: int = BY_WORDS


def bare(name: str) -> str:
    name = re.sub(r"[(\[](?![\d.]+ ?[cm]?m[)\]]).*?[)\]]| #\d+$", "", normal(name).lower()).strip()
    return re.sub(r"[\W_](?<!\d\.)|°[cf]", "", re.sub(_UNIT_SUFFIX, "", name))


def _temperature(text: str) -> Meaning:
    found, depth, label = set(words(text)), stated_depth(text), label_of(text)
    worded = "temp" in found or ("t" in found and (len(found) > 1 and not any(map(str.isalpha, label))))
    is_temperature = worded or bool(stated_unit("soil", text))
    below = not found & {"above", "air", "ta"} and not re.search(r"\+ ?\d", text)
    if below and found & {"soil", "ts", "st"} and "skin" not in found:
        plain = bool(depth or "soil" in spaced(text)) and not any(map(str.isalpha, label))
        in_soil = (is_temperature or "t" in found) and ("soil" in found or bool(depth))
        if (plain or in_soil) and ("temp" in found or not is_elsewhere(text)):
            return Meaning("soil", PERHAPS if "surface" in found and not depth else BY_WORDS)
    if is_elsewhere(text) or spaced(text).startswith("in temp"):
        return Meaning(None)
    aloft = bool(depth and depth[0] >= 150 and re.search(r"(?<![-\d.])\d[\d.]* (m|f[eo]*t)", spaced(text)))
    aloft = aloft and not found & {"depth", "deep"}
    if depth and below and (not label or is_temperature) and not (aloft and worded):
        sunk = found & {"depth", "deep", "below"} or re.search(r"(?<![\w])[-−]\d", text.replace("_", " "))
        return Meaning("soil", PERHAPS if worded and not sunk else BY_WORDS)
    if not is_temperature or (depth and depth[0] < 100):
        return Meaning(None)
    if "air" in found or aloft or (worded and not label and statistic_of(text) in ("max", "min")):
        role = {"max": "tmax", "min": "tmin"}.get(statistic_of(text) or "", "tmean")
        return Meaning(role, BY_WORDS + bool(depth and depth[0] > 300))
    return Meaning("value" if worded else None)


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning:
    """The role that a name suggests, and how far down that role's spellings it comes."""
    plain = bare(name)
    for role, rank, pattern in _PATTERNS:
        if not pattern.fullmatch(plain) or (role == "station" and stated_unit("soil", name)):
            continue
        if role in (*TEMPERATURES, "value") and is_other(name):
            return Meaning(None)
        # Its brackets may say more, as in Temp (soil, 5 cm).
        told = _temperature(name) if role == "value" and "temp" in plain else Meaning(role)
        return Meaning(role, rank) if told.role == role else told
    if role_by_words := weather_role(name):
        return Meaning(role_by_words)
    return Meaning(None) if is_other(name) else _temperature(name)


def meaning_with(name: str, legend: str) -> Meaning:
    """A legend explains a code, and may show that TS is the skin or RH the rain. A plain name stands."""
    own = meaning_of(name)
    if not legend or own.role not in (None, *MEASURED) or name == "skt":
        return own
    if own.role in (None, "value") and own.rank != 0:
        both = meaning_of(f"{name} {legend}")
        return both if both.role in MEASURED or is_other(legend) or is_elsewhere(legend) else own
    if "temp" in words(name) or meaning_of(legend).role == own.role:
        return own
    if own.role in TEMPERATURES and (is_other(legend) or "skin" in words(legend)):
        return Meaning(None)
    return Meaning(None) if own.role == "rh" and {"precipitation", "rain"} & set(words(legend)) else own


def role_of(name: str) -> str | None:
    return meaning_of(name).role
