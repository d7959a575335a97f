"""A column's numbers in the units that the models take."""

import numpy as np

from ...core.units import looks_like_kelvin, to_celsius
from .cells import is_missing_code
from .roles import FACTORS, TEMPERATURES

_POSSIBLE = {"soil": (-65, 70), "rh": (0.01, 105), "rs": (0, 48), "wind": (0, 75), "sunshine": (0, 24)}
_POSSIBLE_AIR = (-90, 60)
_FIRST_DAYS = 7


def convert(values: np.ndarray, times: np.ndarray, role: str, unit: str | None) -> tuple[np.ndarray, str]:
    """In the models' units, with missing codes as -inf so that they are counted with the impossible."""
    coded = is_missing_code(values)
    if role in TEMPERATURES:
        known = np.isfinite(values) & ~coded
        until = times[known].min() + np.timedelta64(_FIRST_DAYS, "D") if known.any() else times
        early = values[known & (times <= until)]
        unit = unit or ("K" if looks_like_kelvin(early) else "C")
        values = to_celsius(values, unit)
    else:
        values = values * FACTORS[role][unit or ""]
    return np.where(coded, -np.inf, values).astype(np.float32), unit or ""


def possible(values: np.ndarray, role: str) -> np.ndarray:
    low, high = _POSSIBLE.get(role, _POSSIBLE_AIR)
    return (values >= low) & (values <= high)
