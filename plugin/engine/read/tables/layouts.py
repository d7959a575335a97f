"""What publishers document and their files do not say, from resources/layouts.json.

docs/tables.md explains the keys of an entry. Every entry that matches a table applies, in order.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ....common.about import ROOT


@dataclass
class Layout:
    columns: list[tuple[str, str]] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    unit: str = ""
    spare: str = ""
    flag: tuple[str, str] = ("{}_flag|{}_qc|{} Flag|{}_quality", "(?i)bad|invalid|error|fail.*|suspect")
    ends: bool = False

    def explain(self, column: str) -> str | None:
        """None where the layout has nothing to say; "" where the column holds nothing that is read."""
        said = [found.expand(text) for code, text in self.columns if (found := re.fullmatch(code, column))]
        return " ".join(said).strip() if said else None


@cache
def _entries() -> list[dict[str, Any]]:
    return json.loads((ROOT / "resources" / "layouts.json").read_text(encoding="utf-8"))


def _recognised(entry: dict[str, Any], texts: dict[str, str]) -> dict[str, str] | None:
    """The named groups of an entry's patterns, if all of them match."""
    facts: dict[str, str] = {}
    for key in texts.keys() & entry.keys():
        if not (found := re.search(entry[key], texts[key], re.M)):
            return None
        facts |= {name: text for name, text in found.groupdict().items() if text}
    return facts


def layout_of(file: str, head: str, names: Sequence[str]) -> Layout:
    layout, texts = Layout(), {"file": file, "head": head, "header": ",".join(names)}
    for entry in _entries():
        if "row" not in entry and (facts := _recognised(entry, texts)) is not None:
            layout.facts |= facts
            layout.columns += entry.get("columns", {}).items()
            for key in entry.keys() & {"unit", "spare", "flag", "ends"}:
                setattr(layout, key, entry[key])
    return layout


def unwritten_header(file: str, row: Sequence[str]) -> list[str] | None:
    """The names of a file that has none, by its first row of data."""
    texts = {"file": file, "row": " ".join(cell.strip() for cell in row).strip()}
    for entry in _entries():
        if "row" in entry and (facts := _recognised(entry, texts)) is not None:
            return [name.format(**facts) for name in entry["names"].split()]
    return None


def is_companion(file: Path) -> bool:
    """A file that a publisher delivers beside the readings, or the same readings at a finer step."""
    for entry in _entries():
        coarser = (
            re.sub(entry["instead"][0], entry["instead"][1], file.name) if "instead" in entry else file.name
        )
        if re.search(entry.get("skip", "$^"), file.name) or (
            coarser != file.name and file.with_name(coarser).exists()
        ):
            return True
    return False
