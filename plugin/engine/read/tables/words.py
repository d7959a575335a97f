"""The words of a column's name, however they were run together."""

import re
import unicodedata
from functools import lru_cache

# Spellings of the words that bear on what a temperature is.
_SPELLINGS = {
    "temp": "temperatures?|temperatuur|temperatura?|température|temps?|tmp",
    "soil": "soils?|ground|earth|erdboden|boden|bodem|jord|mark|suelo|suolo|solo",
    "air": "air|aire|luft|lucht|ambient|outdoor|outside",
    "mean": "mean|average|avg|ave|mittel|moyenne|media",
    "max": "maximum|max|highest|high|hi",
    "min": "minimum|min|lowest|low",
}
_KNOWN = re.compile("|".join(f"(?P<{word}>{spelling})" for word, spelling in _SPELLINGS.items()))
_JOINED = "|".join([*_SPELLINGS.values(), "daily|hourly|depth|dew|wet|deg|rel|hum|wspd|std|cm|mm|inch|in"])
_PIECE = re.compile(f"({_JOINED}|[tmcf])(?=(?:{_JOINED}|[tmcf])*$)")
_UNIT_FOLLOWS = r"\sin\s(?=°|deg|cel|fahr|kel|0\.1\b|tenths|[cfk]\b)"  # that "in" is no inch

_OTHER_UNITS = r"%|c?m\^?3[ /.]c?m\^?[-−]?3|(?<![a-z])(w[ /]?m\^?[-−]?2|[dmuμ]s/c?m)"


def normal(text: str) -> str:
    """Degree signs as they are typed, or mangled, become one."""
    return unicodedata.normalize("NFKC", re.sub(r"[º˚*\ufffd](?= ?[CF]\b)", "°", text))


def _parted(run: re.Match) -> str:
    """Only what consists wholly of known words is parted."""
    pieces = _PIECE.findall(run[0]) if len(run[0]) < 30 else []
    whole = "".join(pieces) == run[0] and max(map(len, pieces)) > 1
    return f" {' '.join(pieces) if whole else run[0]} "


@lru_cache(maxsize=4096)
def spaced(text: str) -> str:
    """In lower case, with a space around each word: SOILTMP5AVG becomes soil tmp 5 avg."""
    text = re.sub(r"(?<=[a-z])T([CF])(?![a-z])", r"_temp_\1", text).replace(
        "PTemp", "panel_temp"
    )  # Campbell's
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", normal(text)).lower()
    text = re.sub(_OTHER_UNITS, " pct ", re.sub(_UNIT_FOLLOWS, " ", text))
    text = re.sub(r"(?<=[a-z.])\.|\.(?=[a-z.])", " ", text)  # R writes dots for spaces and brackets
    text = re.sub(r"(?<![\d.])0[_p](\d+) ?m(?![a-z])", r"0.\1m", text)
    text = re.sub(r"(?<![\d.])0_(?=\d+_?cm)", "0-", text)
    text = re.sub(r"(te?mp_?\d+0)_(?=\d+0_?cm)", r"\1-", text)  # a model's layer, as in SoilTMP10_40cm
    text = re.sub(r"(?<=[a-z])([1-4])-", r"\1 ", text)  # T1-5cm is the first sensor, not 1 to 5 cm
    return " ".join(re.sub(r"[^\W\d_]+", _parted, text).replace("_", " ").split())


def _spelled(word: str) -> str:
    return (found.lastgroup or word) if (found := _KNOWN.fullmatch(word)) else word


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """Words and numbers, each known word in one spelling."""
    return tuple(map(_spelled, re.findall(r"[^\W\d]+|\d+(?:\.\d+)?", spaced(text))))
