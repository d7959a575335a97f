"""The card in a model's ONNX metadata."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .errors import InputError

CARD_KEY = "soilcast.card"
CARD_FORMAT = 2
CALIBRATED = "calibrated"  # the setting by which a convolutional network is adapted to each place
_METADATA_FIELD = 14  # of ONNX's ModelProto


@dataclass
class Card:
    name: str
    title: str
    summary: str
    architecture: str
    task: str = "forecast"  # or "estimate", or "series"
    variable: str = "soil temperature"
    depth: list[float] | None = None  # shallowest and deepest trained on, cm
    units: str = "°C"
    inputs: list[str] = field(default_factory=lambda: ["soil"])
    window: int = 1  # days that the decomposition sees
    decomposition: dict[str, Any] | None = None
    leads: int = 10
    training: dict[str, Any] = field(default_factory=dict)  # data, start, end
    scores: dict[str, Any] = field(default_factory=dict)  # on held-out days, beside persistence's
    settings: dict[str, Any] = field(default_factory=dict)  # what its architecture needs to run
    format: int = CARD_FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)


def read_card(path: Path) -> Card:
    try:
        entries = [
            dict(_fields(value)) for key, value in _fields(path.read_bytes()) if key == _METADATA_FIELD
        ]
        texts = [entry.get(2, b"") for entry in entries if entry.get(1) == CARD_KEY.encode()]
        if not texts:
            raise InputError(
                f"{path.name} is not a SoilCast model: it has no model card. Use a bundled model or "
                "train one."
            )
        values = json.loads(texts[0])
        if values["format"] > CARD_FORMAT:
            raise InputError(f"{path.name} was made by a newer SoilCast. Upgrade the plugin to use it.")
        return Card(**values)
    except (ValueError, IndexError, KeyError, TypeError) as error:
        raise broken(path.name) from error


def broken(name: str) -> InputError:
    return InputError(
        f"The model {name} is broken or not an ONNX file. Copy it again, reinstall the plugin or train "
        "it anew."
    )


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The text and message fields of a protobuf message. QGIS has no ONNX library to do this."""
    at = 0

    def varint() -> int:
        nonlocal at
        value = 0
        for shift in range(0, 70, 7):
            byte, at = message[at], at + 1
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise ValueError("endless number")

    while at < len(message):
        number, kind = divmod(varint(), 8)
        size = varint()
        if kind not in (0, 2) or (kind == 2 and at + size > len(message)):
            raise ValueError("not a model")
        if kind == 2:
            yield number, message[at : at + size]
            at += size
