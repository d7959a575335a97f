"""What a column holds and in which unit, proposed from its name."""

import re
import unicodedata

from ....common.quantities import ERA5_LEVELS, Depth, describe, standard_name
from ...core.radiation import WIND_10_TO_2_M
from ...core.units import temperature_unit

# NOAA's daily USCRN files have no header; these are the fields of their README, in order.
USCRN_COLUMNS = (
    *("WBANNO", "LST_DATE", "CRX_VN", "LONGITUDE", "LATITUDE", "T_DAILY_MAX", "T_DAILY_MIN", "T_DAILY_MEAN"),
    *("T_DAILY_AVG", "P_DAILY_CALC", "SOLARAD_DAILY", "SUR_TEMP_DAILY_TYPE", "SUR_TEMP_DAILY_MAX"),
    *("SUR_TEMP_DAILY_MIN", "SUR_TEMP_DAILY_AVG", "RH_DAILY_MAX", "RH_DAILY_MIN", "RH_DAILY_AVG"),
    *(f"SOIL_{what}_{depth}_DAILY" for what in ("MOISTURE", "TEMP") for depth in (5, 10, 20, 50, 100)),
)
TEMPERATURES = ("soil", "tmean", "tmax", "tmin", "guidance")

_AIR = r"(air)?(t|ta|temp|temperature)(air)?(daily)?"
# Matched against the whole name, in lower case, without its unit, spaces and punctuation. Earlier wins.
_NAMES = {
    "station": (
        r"(stations?|site|stn|sensor|logger|probe|point|location|plot)(id|no|nr|code|number)|wbanno|지점",
        *(
            "station|stn",
            "site|location|plot|field",
            "(station|site)?name",
            "sensor|logger|probe|point",
            "id",
        ),
    ),
    "date": (
        r"date(time)?(utc|local)?|timestamp|valid(time|date)|datum|fecha|일시|날짜",
        r"(lst|obs|observation|sampl(e|ing)|local|mess)dat(e|um)",
    ),
    "time": ("time(utc|local)?|hour|hr|uhrzeit",),
    "year": ("year|yr|jahr",),
    "month": ("month|mon|mo|monat",),
    "day": ("day|dy|tag",),
    "lon": ("lon|long|longitude|lng|geogrlaenge|경도", "x"),
    "lat": ("lat|latitude|geogrbreite|위도", "y"),
    "soil": (
        r"(daily)?(mean|avg|average)?(soil|ground)(temp|temperature|t)?(level|at|mean|avg)?[\d.]*([cm]?m|in|inch)?"
        r"(daily|mean|avg|average)*",
        r"(ts|tsoil|st|tsl|sto|stl|bodentemperatur)[\d.]*([cm]?m|in)?|t(emp)?[\d.]+cm|vte\d{3}m?|skt",
        r"평균지면온도|(평균)?[\d.]+c?m지중온도",
    ),
    "tmean": (
        f"{_AIR}(avg|average)",
        f"{_AIR}mean|(mean|avg|average){_AIR}|tmk|tg|평균기온",
        "tair|ta|air(t|temp|temperature)|t2m",
    ),
    "tmax": (f"{_AIR}max(imum)?|max(imum)?{_AIR}|maxtp|txk?|최고기온",),
    "tmin": (f"{_AIR}min(imum)?|min(imum)?{_AIR}|mintp|tnk?|최저기온",),
    "rh": ("(mean|avg)?(rh|rhum|relhum|(relative)?humidity)(daily)?(avg|mean)?|upm|평균상대습도",),
    "rs": ("rs|srad|glorad|solarad(daily)?|(solar|global)(rad|radiation)?|radiation|합계일사",),
    "wind": (r"(mean|avg)?(wind(speed)?|ws|wspd|wdsp|u)(\d+m?)?|평균풍속",),
    "sunshine": ("sun(shine)?(h|hours|duration)?|sdk|합계일조시간",),
    "value": (
        "forecast|estimate",
        "temp|temperature|t|value|reading",
    ),
}
ROLES = (*(role for role in _NAMES if role != "value"), "guidance")

# How much one of each is in the unit that the models take: %, MJ/m²/day, m/s at 2 m, hours.
_SPEEDS = {"m/s": 1, "km/h": 1 / 3.6, "kt": 0.514444, "mph": 0.44704}
FACTORS: dict[str, dict[str, float]] = {
    "rh": {"%": 1, "fraction": 100},
    "rs": {"MJ/m2": 1, "W/m2": 0.0864, "J/cm2": 0.01, "kWh/m2": 3.6, "J/m2": 1e-6},
    "wind": {**_SPEEDS, **{f"{unit} at 10 m": factor * WIND_10_TO_2_M for unit, factor in _SPEEDS.items()}},
    "sunshine": {"h": 1, "min": 1 / 60},
}
_UNIT_SIGNS = {
    "rs": {"kWh/m2": "kwh", "MJ/m2": "mj", "W/m2": r"w.?m", "J/cm2": r"j.?cm", "J/m2": r"j.?m"},
    "wind": {"km/h": "km.?h|kph", "kt": r"\bkts?\b|knot", "mph": "mph"},
    "sunshine": {"min": r"\bmin"},
}
_UNIT_SUFFIX = (
    r"[\s_,]+(in[\s_])?((°|deg(rees?)?)?[\s_]?([cfk]|celsius|fahrenheit|kelvin)"
    r"|%|pct|mj\S*|w.?m.?2|m.?s|km.?h|kts?|mph|deg)$"
)


def _bare(name: str) -> str:
    name = re.sub(
        r"[(\[](?![\d.]+ ?[cm]?m[)\]]).*?[)\]]| #\d+$", "", unicodedata.normalize("NFKC", name).lower()
    ).strip()
    return re.sub(r"[\W_](?<!\d\.)|°[cf]", "", re.sub(_UNIT_SUFFIX, "", name))


def rank_of(name: str) -> tuple[str, int] | None:
    """The role that a name suggests, and how far down that role's spellings it comes."""
    bare = _bare(name)
    for role, patterns in _NAMES.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, bare):
                return role, rank
    return None


def role_of(name: str) -> str | None:
    return (rank_of(name) or (None,))[0]


def depth_of(name: str, described: str) -> Depth | None:
    """`described` is the name with its legend."""
    bare = _bare(name)
    if standard_name(bare) in (*ERA5_LEVELS, "skt") or standard_name(name) in ERA5_LEVELS:
        return describe(standard_name(name) if standard_name(name) in ERA5_LEVELS else bare).depth
    if "지면" in name:
        return 0, 0
    if depth := describe("", described).depth:
        return depth
    # A bare number is a depth only in DWD's and NOAA's names; elsewhere it may count sensors.
    found = re.search(r"vte(\d{3})()|soiltemp(\d+)()daily|(\d+\.?\d*)(mm|m|in)", bare)
    if not found:
        return None
    size, unit = (group for group in found.groups() if group is not None)
    return (round(float(size) * {"": 1, "mm": 0.1, "m": 100, "in": 2.54}[unit], 1),) * 2


def unit_of(role: str, described: str) -> str | None:
    """None for a temperature whose name does not say."""
    text = unicodedata.normalize("NFKC", described).lower()
    if role in TEMPERATURES:
        words = [
            *re.findall(r"[(\[](.*?)[)\]]", text),
            *re.findall(r"(?:[\s_,]+|°)((?:deg)?[a-z]+)\W*$", text),
        ]
        return next((unit for word in words if (unit := temperature_unit(word))), None)
    unit = next(
        (unit for unit, sign in _UNIT_SIGNS.get(role, {}).items() if re.search(sign, text.replace("_", " "))),
        None,
    )
    unit = unit or next(iter(FACTORS[role]))
    # Met Éireann and KMA measure wind at 10 m.
    return f"{unit} at 10 m" if role == "wind" and re.search("10|wdsp|풍속", text) else unit
