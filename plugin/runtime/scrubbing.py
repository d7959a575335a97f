"""Takes secrets, folders and coordinates out of a log. Standard library only."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

_SECRET_NAME = re.compile(r"key|token|secret|pass|proxy", re.I)
_FRAME = re.compile(r'\s*File ".*?([\w<> .-]+)", (line \d+(?:, in \S+)?)$')
_STEPS = (
    (r"(\w://)(?:[^/\s]*@)?([^/\s:]*)\S*", r"\1\2"),  # of an address, only the host
    # Of a path, only the last name. A folder's name may hold spaces.
    (r"""(?<![\w:/])(?:[A-Za-z]:|~)?(?:[\\/]+(?:[^\\/"'\n]|\b'\b)+)+[\\/]""", "…/"),
    (r"\b(Bearer|Basic) \S+", r"\1 …"),
    (r"(?i)\b(\w*(?:key|token|password|secret)['\"]?\s*[=:]\s*)\S+", r"\1…"),
    (r"(?=[A-Za-z-]*\d)[A-Za-z\d-]{16,}", "…"),  # looks like a key
)
# Any number may be a coordinate, so only dates and codes of errors are kept.
_NUMBER = re.compile(
    r"(\b\d{4}-\d\d-\d\d\b|\b(?:Errno|[Ee]rror|WinError|HTTP) \d+\b(?![.,]\d))|\d+(?:[.,]\d+)*"
)


def scrubbed(lines: Iterable[str], variables: Mapping[str, str]) -> list[str]:
    secrets = [value for name, value in variables.items() if _SECRET_NAME.search(name) and len(value) > 3]

    def clean(line: str) -> str:
        if frame := _FRAME.match(line):
            return f"  {frame[1]}, {frame[2]}"
        if line.startswith('{"'):
            with suppress(ValueError):  # or a degree sign's escape would lose its digits
                line = " ".join(map(str, json.loads(line).values()))
        for secret in secrets:
            line = line.replace(secret, "…")
        for pattern, kept in _STEPS:
            line = re.sub(pattern, kept, line)
        return _NUMBER.sub(lambda found: found[1] or "#", line)

    return [clean(line) for line in lines]
