"""The one kind of failure that users can mend, and how a message names the option at fault."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

# From an option's name and an example of its value to a front end's words; "" if it has no such option.
Naming = Callable[[str, str], str]


def hint(option: str, example: str = "") -> str:
    """Stands for " (--units)" until a front end words it. No path or cell can hold the NUL that marks it."""
    return f"\0{option} {example}\0"


def as_keyword(option: str, example: str) -> str:
    return f'{option}="{example}"' if example else f"{option}="


def worded(text: str, naming: Naming) -> str:
    return re.sub(r"\x00(\w+) (.*?)\x00", lambda at: (name := naming(*at.groups())) and f" ({name})", text)


class InputError(Exception):
    """Its message names the cause and the way out, and is shown without a traceback."""

    def __str__(self) -> str:
        return worded(self.args[0], as_keyword)


class Answer(NamedTuple):
    """One way to settle a question, which the panel offers as a button."""

    label: str
    option: str  # "variable", "date_order", "units", "statistic" or "column"
    value: str


class ChoiceError(InputError):
    """The input could serve once the user picks or corrects something. `found` is what to offer."""

    def __init__(self, message: str, found: dict[str, Any], answers: Sequence[Answer] = ()) -> None:
        super().__init__(message)
        self.found = found | ({"answers": list(answers)} if answers else {})


def name_some(names: Sequence[object], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def explain(error: Exception, naming: Naming) -> str | None:
    """The message for a failure that users can mend; None for a bug."""
    if isinstance(error, MemoryError):
        return "The job ran out of memory. Choose a smaller area or fewer threads."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    return " ".join(worded(error.args[0], naming).split()) if isinstance(error, InputError) else None
