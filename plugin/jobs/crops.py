"""The presets of crops and uses: those of resources/crops.ini, and over them the user's own."""

from __future__ import annotations

import configparser
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ..common.about import ROOT
from ..common.display import METRIC, Display
from ..common.errors import InputError
from ..common.limits import MAX_DERIVED_DEPTH, MAX_SPELL_DAYS, THRESHOLDS
from ..common.typed import typed_celsius, typed_cm

BUNDLED = ROOT / "resources" / "crops.ini"
CROPS_VARIABLE = "SOILCAST_CROPS"


class Crop(NamedTuple):
    title: str
    threshold: float  # °C
    depth: float  # cm
    days: int = 3  # in a row
    reading: str = "mean"  # or "low"
    when: str = "above"  # or "below"
    season: str = ""  # "any", where it is not the spring for above and the autumn for below
    use: str = "sow"  # or "apply"
    also: str = ""  # other names, with commas between them
    source: str = ""
    link: str = ""
    ours: str = ""

    def label(self, display: Display) -> str:
        level = f"{'below ' * (self.when == 'below')}{display.temperature_text(self.threshold)}"
        return f"{self.title}: {level} at {display.depth_text(self.depth)}"


def _within(read: Callable[[str], Any], low: float, high: float) -> Callable[[str], Any]:
    def checked(text: str) -> Any:
        if not low <= (value := read(text)) <= high:
            raise ValueError(text)
        return value

    return checked


def _among(*words: str) -> tuple[Callable[[str], str], str]:
    return lambda text: words[words.index(text.lower())], " or ".join(words)


_KEYS: dict[str, tuple[Callable[[str], Any], str]] = {  # how each is read, and what it must be like
    "threshold": (_within(typed_celsius, *THRESHOLDS), "like 10 °C or 50 °F"),
    "depth": (_within(typed_cm, 0, MAX_DERIVED_DEPTH), "like 5 cm or 2 in"),
    "days": (_within(int, 1, MAX_SPELL_DAYS), f"from 1 to {MAX_SPELL_DAYS}"),
    **{"reading": _among("mean", "low"), "when": _among("above", "below")},
    **{"season": _among("usual", "any"), "use": _among("sow", "apply")},
}


def own_file() -> Path:
    """One place for QGIS, the command and Python."""
    return Path(os.environ.get(CROPS_VARIABLE) or os.path.expanduser("~/.config/soilcast/crops.ini"))  # noqa: PTH111


def _crop(name: str, entries: Mapping[str, str], like: Crop | None, where: str) -> Crop:
    values = like._asdict() if like else {"title": name}
    for key, text in entries.items():
        if key not in Crop._fields:
            raise InputError(f"{where} has {key}, which is none of {', '.join(Crop._fields)}.")
        read, allowed = _KEYS.get(key, (str, ""))
        try:
            values[key] = read(text)
        except ValueError:
            raise InputError(f"{where} has {key} = {text}. It must be {allowed}.") from None
    if lacking := [key for key in ("threshold", "depth") if key not in values]:
        raise InputError(f"{where} lacks {lacking[0]}, which must be {_KEYS[lacking[0]][1]}.")
    return Crop(**values)


def _with(crops: dict[str, Crop], text: str, path: Path) -> dict[str, Crop]:
    parser, crops = configparser.ConfigParser(interpolation=None), dict(crops)
    try:
        parser.read_string("\n".join(map(str.strip, text.splitlines())), str(path))
    except configparser.Error as error:
        raise InputError(f"The presets do not read. {error.message}") from None
    for section in parser.sections():
        name = section.strip().lower()
        crops[name] = _crop(section.strip(), parser[section], crops.get(name), f"[{section}] in {path}")
    return crops


@lru_cache
def _presets(own: str, path: Path) -> dict[str, Crop]:
    return _with(_with({}, BUNDLED.read_text("utf-8"), BUNDLED), own, path)


def presets() -> dict[str, Crop]:
    """By name. The user's file is read each time, so that an edit counts at once."""
    path = own_file()
    try:
        return _presets(path.read_text("utf-8-sig") if path.is_file() else "", path)
    except (OSError, UnicodeError):
        raise InputError(f"{path} does not open as UTF-8 text. Save it so.") from None


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()).removesuffix("s")


def crops_named(names: list[str]) -> list[Crop | None]:
    """In any letter case, and in the plural too. A preset's own name beats another's further ones."""
    crops = presets()
    known = {_key(word): crop for crop in crops.values() for word in (crop.title, *crop.also.split(","))}
    known |= {_key(name): crop for name, crop in crops.items()}
    return [known.get(_key(name) or "none") for name in names]


class CropLabels(Mapping[str, str]):
    """The choices of an option. A faulty file of the user's must not stop the jobs that need none."""

    def __init__(self, display: Display = METRIC) -> None:
        self._display = display

    def _crops(self) -> dict[str, Crop]:
        try:
            return presets()
        except InputError:
            return _presets("", BUNDLED)

    def __getitem__(self, name: str) -> str:
        return self._crops()[name].label(self._display)

    def __iter__(self) -> Iterator[str]:
        return iter(self._crops())

    def __len__(self) -> int:
        return len(self._crops())
