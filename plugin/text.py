"""Words and names that users read."""

from collections.abc import Iterator
from itertools import count

from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    # pylupdate files strings from a plain function under this context.
    return QCoreApplication.translate("@default", text)


def numbered(name: str, joint: str) -> Iterator[str]:
    """The name, and then those to try if it is taken."""
    yield name
    yield from (f"{name}{joint}{number}" for number in count(2))
