"""SoilCast: soil temperature forecasts for QGIS and Python. docs/python.md shows the functions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .plugin.common.errors import InputError

if TYPE_CHECKING:
    from .plugin.engine.api import backtest, decide, decompose, estimate, forecast, frost, read, sample, today

__all__ = [
    "InputError",
    "backtest",
    "decide",
    "decompose",
    "estimate",
    "forecast",
    "frost",
    "read",
    "sample",
    "today",
]


def __getattr__(name: str) -> Any:
    """The engine loads on first use, so never when QGIS imports this package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".plugin.engine.api", __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. The import is late because the engine shares this package."""
    from .plugin.app import SoilCast

    return SoilCast(iface)
