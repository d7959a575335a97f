"""What a layer knows of the run that made it, and whom it credits."""

from __future__ import annotations

import json
from typing import Any

from qgis.core import QgsAbstractMetadataBase, QgsMapLayer

from ..common.services import CREDIT_LINK
from .steps import RUN_PROPERTY

LINKED = "Weather data by Open-Meteo.com"  # the words that its licence asks to see as a link
_KEPT = (
    "title",
    "model",
    "issue_date",
    "as_of",
    "skill",
    "findings",
    "credit",
    "threshold",
    "bound",
    "notes",
    "rules",
)


def run_of(layer: QgsMapLayer | None) -> dict[str, Any]:
    """What the project remembers of the run that made a layer."""
    return json.loads(layer.customProperty(RUN_PROPERTY, "{}")) if layer else {}


def link_of(credit: str) -> str:
    return CREDIT_LINK if LINKED in credit else ""


def set_origin(layer: QgsMapLayer, run: dict[str, Any], again: dict[str, Any]) -> None:
    """`again` is what it takes to repeat the run, and what has changed since the last."""
    layer.setCustomProperty(RUN_PROPERTY, json.dumps(again | {k: run[k] for k in _KEPT if k in run}))
    if credit := run.get("credit"):
        metadata, link = layer.metadata(), link_of(credit)
        metadata.setRights([credit])
        metadata.setLinks([QgsAbstractMetadataBase.Link(LINKED, "WWW:LINK", link)] if link else [])
        layer.setMetadata(metadata)
        layer.serverProperties().setAttribution(credit)
        layer.serverProperties().setAttributionUrl(link)
