"""Names for the columns of a kernel's rows."""

from collections import namedtuple
from enum import IntEnum
from typing import Any


def as_numbers(names: type[IntEnum]) -> Any:
    """Plain numbers under the same names: the last numba for Intel Macs cannot index by an enum."""
    kind: Any = namedtuple(names.__name__, list(names.__members__))  # type: ignore[misc]
    return kind(*map(int, names))
