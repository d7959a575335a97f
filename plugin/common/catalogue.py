"""Which models there are."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from .about import MODELS
from .card import CALIBRATED, Card, read_card
from .errors import InputError
from .limits import MAX_LEADS

DEFAULT_MODEL, DEFAULT_ESTIMATOR = "soilcast", "from-weather"
RELEASED_MODEL = "soilcast-0.1"
_PLAIN = "-plain"  # after a bundled network's name, it leaves the calibration out
BASELINES = {
    card.name: card
    for card in (
        Card(
            "persistence",
            "Persistence",
            "Every day will be like the issue date. The yardstick that each score stands beside.",
            "persistence",
            leads=MAX_LEADS,
            # Error ÷ (recent daily change × √lead), on the training years of the US grid; held after ten.
            settings={
                "error_factor": [1.0, 1.08, 1.06, 1.01, 0.97, 0.93, 0.9, 0.88, 0.86, 0.84, *[0.83] * 11]
            },
        ),
        Card(
            "climatology",
            "Climatology",
            "The usual value for the date: three annual harmonics, fitted up to the issue date. Needs a "
            "year of history.",
            "climatology",
            leads=MAX_LEADS,
            settings={"error_factor": [1.0] * MAX_LEADS},
        ),
    )
}

_TREND = (
    "The slope of the last six readings, as far as it stands out from their scatter. For records too short "
    "for a network."
)
SERIES_BASELINES = {
    name: Card(name, title, summary, name, task="series")
    for name, title, summary in (
        ("trend", "Linear trend", _TREND),
        ("persistence", "Persistence", "Every step will be like the last reading."),
        ("mean", "Mean", "Every step will be the mean of the readings so far."),
    )
}
_BASELINES = {"forecast": BASELINES, "series": SERIES_BASELINES, "estimate": {}}
_USES = {
    "forecast": "soil temperature forecasts",
    "series": "carbon and other series",
    "estimate": "estimates from weather",
}


def _plain(card: Card) -> Card:
    summary = (
        f"{card.title} without its calibration. It may not beat persistence away from its training region."
    )
    settings = card.settings | {CALIBRATED: False}
    return replace(
        card, name=card.name + _PLAIN, title=f"{card.title}, plain", summary=summary, settings=settings
    )


def repeating(name: str, card_format: int) -> str:
    """The model that gives the numbers of a saved run, which recorded this name and format."""
    if card_format > 1:
        return name
    if name == DEFAULT_MODEL:
        return RELEASED_MODEL
    return name + _PLAIN if name + _PLAIN in list_models("forecast") else name


def find_model(name: str, task: str) -> tuple[Card, Path | None]:
    """The card and file of a bundled name or a path. Baselines have no file."""
    if name.lower() in _BASELINES[task]:
        return _BASELINES[task][name.lower()], None
    bundled = {path.stem: path for path in MODELS.glob("*.onnx")}
    path = bundled.get(name.lower().removesuffix(_PLAIN), Path(name))
    card = read_card(path) if path.is_file() else None
    if card and path != Path(name) and name.lower().endswith(_PLAIN):
        card = _plain(card) if card.settings.get(CALIBRATED) else None
    if card is None:
        raise InputError(
            f"There is no model {name}. Name an .onnx file, or one of {', '.join(list_models(task))}."
        )
    if card.task != task:
        raise InputError(
            f"{card.title} is a model for {_USES.get(card.task, card.task)}. Choose one of "
            f"{', '.join(list_models(task))}."
        )
    return card, path


@lru_cache(maxsize=512)
def _listed_card(path: Path, *changes: int) -> Card:
    """QGIS lists the models for each algorithm as it starts, and whenever a page is shown."""
    return read_card(path)


def list_models(task: str, own_folder: Path | None = None) -> dict[str, Card]:
    """Cards by the name or path that finds them, the default first. Files that do not open are left out."""
    cards = {}
    own = sorted(own_folder.glob("*.onnx")) if own_folder else []
    defaults = (DEFAULT_MODEL, DEFAULT_ESTIMATOR)
    for path in [*sorted(MODELS.glob("*.onnx"), key=lambda p: (p.stem not in defaults, p.stem)), *own]:
        with suppress(InputError, OSError):
            card = _listed_card(path, (file := path.stat()).st_mtime_ns, file.st_size)
            cards[str(path) if path in own else path.stem] = card
            if path not in own and card.settings.get(CALIBRATED):
                cards[path.stem + _PLAIN] = _plain(card)
    return {name: card for name, card in (cards | _BASELINES[task]).items() if card.task == task}
