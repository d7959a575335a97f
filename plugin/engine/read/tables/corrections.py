"""What the user says of a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ....common.errors import InputError, hint
from ....common.quantities import Depth
from ....jobs.shared import UNIT_LABELS
from ...core.units import temperature_unit
from .depths import CENTIMETRES, bare_depth, stated_depth
from .roles import FACTORS, MEASURED, ROLES, TEMPERATURES

EVERY_COLUMN = "*"  # as the station: each column is one
_LENGTHS = {"depth": CENTIMETRES, "elevation": ("m", "ft")}


def units_for(role: str) -> list[str]:
    return list(UNIT_LABELS if role in TEMPERATURES else FACTORS.get(role) or _LENGTHS.get(role, ()))


def _unit(role: str, value: str) -> str:
    known = {name.lower(): name for name in units_for(role)}
    spelled = (temperature_unit(value) or value).lower()
    if spelled not in known:
        raise InputError(f"{value} is no unit of {role}. Choose from: {', '.join(known.values()) or 'none'}.")
    return known[spelled]


def _scale(value: str) -> float:
    if not value.replace(".", "", 1).isdecimal() or not float(value):
        raise InputError(f"{value} is no scale. Give a factor{hint('column', 'soil.scale=0.1')}.")
    return float(value)


@dataclass
class Corrections:
    columns: dict[str, str] = field(default_factory=dict)  # by role; "" leaves a role empty
    units: dict[str, str] = field(default_factory=dict)  # by role
    date_order: str | None = None
    unit: str | None = None  # of temperatures in general
    scales: dict[str, float] = field(default_factory=dict)
    depth: Depth | None = None
    wide: bool = False

    @classmethod
    def parse(cls, entries: Sequence[str], unit: str | None, date_order: str | None) -> "Corrections":
        """From ROLE=COLUMN, ROLE.unit=UNIT, ROLE.scale=FACTOR and soil.depth=CM."""
        corrections, depth, depth_unit = cls(date_order=date_order, unit=unit), "", "cm"
        for entry in entries:
            key, equals, value = (part.strip() for part in entry.partition("="))
            role, _, what = key.lower().partition(".")
            what = what if equals and role in ROLES else "unknown"
            if (role, what, value) == ("station", "", EVERY_COLUMN):
                corrections.wide = True
            elif not what:
                corrections.columns[role] = value
            elif what == "unit":
                corrections.units[role] = _unit(role, value)
            elif what == "scale" and role in MEASURED:
                corrections.scales[role] = _scale(value)
            elif (role, what) == ("soil", "depth"):
                depth = value
            elif (role, what) == ("soil", "depth.unit"):
                depth_unit = _unit("depth", value)
            else:
                raise InputError(
                    f"{entry} is not ROLE=COLUMN, ROLE.unit=UNIT, ROLE.scale=FACTOR or soil.depth=CM. "
                    f"The roles are {', '.join(ROLES)}."
                )
        corrections.depth = bare_depth(depth, depth_unit) or stated_depth(depth)
        if depth and not corrections.depth:
            raise InputError(f"{depth} is no depth. Give it in cm{hint('column', 'soil.depth=10')}.")
        return corrections
