"""A column of station tables as daily values."""

import numpy as np

from ....common.errors import hint
from ...core.progress import Log
from ..tables.roles import TEMPERATURES
from ..tables.stations import StationTables
from ..tables.values import convert, possible
from .daily import Readings, Sampling, daily_values, sampling, without_repeats

_HOTTEST = 60


class StationDays:
    def __init__(self, tables: StationTables, log: Log) -> None:
        self.tables, self._log = tables, log
        self.units: dict[str, str] = {}
        self.sampling: dict[str, Sampling] = {}

    def daily(
        self, role: str, name: str | None = None, how: str = "mean", until: np.datetime64 | None = None
    ) -> np.ndarray:
        """(day, station) of a role's column, or the named one. Only faults up to `until` are reported."""
        pieces = [Readings(np.empty(0, np.int32), np.empty(0, "datetime64[s]"), np.empty(0, np.float32))]
        label, undated = name or role, 0
        for each in self.tables.written(role, name, how):
            dated = ~np.isnat(each.time)
            undated += int((np.isfinite(each.value) & ~dated).sum())
            at = dated & ~np.isnan(each.value)
            values, self.units[role] = convert(each.value[at], each.time[at], role, each.unit)
            pieces.append(Readings(each.station[at], each.time[at], values))
        station, time, value = (np.concatenate(part) for part in zip(*pieces, strict=True))
        del pieces
        limit = (self.tables.days[-1] if until is None else until) + 1
        past, a_rate = time < limit, self.units.get(role) == "W/m2"
        good = value >= 0 if a_rate else possible(value, role)  # noon's W/m² pass what a day's mean can be
        too_hot = ((value > _HOTTEST) & (value < 900) & past).sum()
        if role in TEMPERATURES and too_hot > max(3, 0.02 * past.sum()):
            raise self.tables.ask(
                f"{label} often passes {_HOTTEST}, too hot for °C. State its unit{hint('units')}, or "
                "convert it to degrees."
            )
        if bad := int((~good & past).sum()):
            self._log.note(
                f"{bad:,} reading(s) of {label} are missing codes or impossible, and were set aside."
            )
        if undated:
            self._log.note(f"{undated:,} row(s) with a value of {label} have no date, and were set aside.")
        readings, alike, clashing = without_repeats(Readings(station[good], time[good], value[good]))
        self._note_repeats(alike, limit, f"of {label} are repeated with the same value, and count once")
        self._note_repeats(
            clashing, limit, f"of {label} are repeated with different values, and were set aside"
        )
        self.sampling[role] = sampling(readings, limit)
        is_total = role in ("sunshine", "rs") and not a_rate
        return daily_values(readings, self.tables.days, len(self.tables.ids), "sum" if is_total else how)

    def _note_repeats(self, repeats: Readings, limit: np.datetime64, text: str) -> None:
        at = np.flatnonzero(repeats.time < limit)
        named = [
            f"{self.tables.ids[repeats.station[i]]} at {str(repeats.time[i]).removesuffix('T00:00:00')}"
            for i in at[:5]
        ]
        if named:
            self._log.note(f"{len(at):,} reading(s) {text}, first {', '.join(named)}.")
