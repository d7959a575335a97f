"""What the user has said of an input, and the memory of that for tables with the same header."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any

from qgis.core import QgsSettings

_GROUP = "soilcast/tables"


@dataclass
class Choices:
    columns: dict[str, str] = field(default_factory=dict)  # by ROLE, ROLE.unit or soil.depth
    others: dict[str, str] = field(default_factory=dict)  # by Processing parameter

    def __bool__(self) -> bool:
        return bool(self.columns or self.others)

    def answer(self, option: str, value: str) -> None:
        if option == "column":
            key, _, value = value.partition("=")
            self.columns[key] = value
        else:
            self.others[option.upper()] = value

    def rows(self) -> list[str]:
        """As the COLUMNS parameter takes them."""
        return [cell for pair in self.columns.items() for cell in (*pair, "")]

    def laid_over(self, values: dict[str, Any]) -> dict[str, Any]:
        rows = [*(values.get("COLUMNS") or []), *self.rows()]
        return values | self.others | ({"COLUMNS": rows} if rows else {})


def _key(header: list[str]) -> str:
    return f"{_GROUP}/{hashlib.sha256(json.dumps(header).encode()).hexdigest()}"


def any_remembered() -> bool:
    return any(key.startswith(_GROUP) for key in QgsSettings().allKeys())


def recall(header: list[str]) -> Choices:
    return Choices(**json.loads(QgsSettings().value(_key(header), "{}")))


def remember(header: list[str], choices: Choices) -> None:
    if choices:
        QgsSettings().setValue(_key(header), json.dumps(asdict(choices)))
    else:
        QgsSettings().remove(_key(header))
