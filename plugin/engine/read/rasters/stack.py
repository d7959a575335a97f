"""One variable over all of its files, read as daily values."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ....common.errors import InputError
from ....common.limits import MAX_CELLS, MAX_DAYS
from ...core.progress import Log
from ...core.units import impossible, looks_like_kelvin, telling, temperature_unit, to_celsius
from ...core.window import Window
from .fills import Fills
from .part import Part
from .schedule import Schedule, Timetable

SLAB_VALUES = 8_000_000
SAME_READING = 0.05  # °C; packing and format changes stay below it
OTHER_DATA = 1.0  # °C on average; ERA5's revisions stay below it
_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "mean": partial(np.mean, dtype=np.float64),
    "min": np.min,
    "max": np.max,
}


class Stack(Schedule):
    def __init__(
        self, parts: Sequence[Part], log: Log, *, unit: str | None = None, celsius: bool = True
    ) -> None:
        """With `celsius`, values are temperatures; `unit` overrides what their files say."""
        for part in parts:
            if not len(part.times) or np.isnat(part.times).any():
                raise InputError(
                    f"{part.path} has no dates. It needs a time axis, or a date such as 2024-03-15 "
                    "in each band's description or, with one file a day, in each file's name."
                )
            if not part.order.grid.matches(parts[0].order.grid):
                raise InputError(
                    f"{parts[0].path} and {part.path} are on different grids. Run them one by one."
                )
        super().__init__(parts)
        self.name, self.description = parts[0].name, parts[0].description
        self.grid = self.parts[0].order.grid
        self._log, self._unit, self._celsius = log, unit, celsius
        self._units: dict[int, str] = {}
        self._set_aside = 0
        for note in {note: None for part in parts for note in (*part.notes, *part.order.notes)}:
            log.note(note)
        if np.prod(self.grid.shape) > MAX_CELLS or (self.days[-1] - self.days[0]).astype(int) > MAX_DAYS:
            raise InputError(
                f"The input has {np.prod(self.grid.shape):,} cells from {self.days[0]} to {self.days[-1]}; "
                f"the limits are {MAX_CELLS:,} cells and {MAX_DAYS // 366} years. Use a part of it."
            )
        self.fills = Fills(self.grid, self.strips(), self.days, self._first_reading)

    def unit_of(self, index: int) -> str:
        """What a part's temperatures are in. Files often carry no unit, or a wrong one."""
        if index not in self._units:
            part = self.parts[index]
            stated = self._unit or temperature_unit(part.units)
            if part.units.strip() not in ("", "1") and stated is None:
                raise InputError(
                    f"{part.name} in {part.path} is in {part.units}, not a temperature. Pick another "
                    "variable."
                )
            if stated not in ("K", "F") and not self._unit:
                # Each value counts once, or a sea of 255 would outvote the land.
                stated = "K" if looks_like_kelvin(np.unique(self._first_values(part))) else "C"
            self._units[index] = stated or "C"
        return self._units[index]

    def unit_assumed(self, until: np.datetime64) -> bool:
        """Whether any reading up to `until` is taken for °C though neither its file nor the user says so."""
        return not self._unit and any(
            temperature_unit(part.units) is None and self.unit_of(index) == "C"
            for index, part in enumerate(self.parts_until(until))
        )

    def strips(self) -> list[Window]:
        """To look for a first value without holding a whole layer of a large grid."""
        return Window.whole(self.grid.shape).pieces(SLAB_VALUES // 4)

    def has_values(self, day: np.datetime64, land: np.ndarray | None = None) -> bool:
        for strip in self.strips():
            values = next(self.daily(np.array([day]), self.schedule(day), strip, Log()))[0]
            if np.isfinite(values if land is None else values[land[strip.slices]]).any():
                return True
        return False

    def has_values_by(self, day: np.datetime64) -> bool:
        """On any of a few days up to it."""
        early = self.days[self.days <= day][::-1]
        return any(map(self.has_values, early[:: 1 + len(early) // 12]))

    def _first_reading(self, day: np.datetime64, window: Window) -> np.ndarray:
        return self.readings(self.times[[np.searchsorted(self.times, day)]], window)[0]

    def _first_values(self, part: Part) -> np.ndarray:
        for reading, strip in product(np.argsort(part.times), self.strips()):
            values = part.read(np.array([reading]), strip)
            if telling(values).size:
                break
        return values

    def daily(
        self, days: np.ndarray, schedule: Timetable, window: Window, log: Log, statistic: str = "mean"
    ) -> Iterator[np.ndarray]:
        """Slabs of (day, row, column). A cell that lacks any scheduled reading of a day is NaN on it."""
        # A window that wraps round the globe is read at the file's full width.
        cells = max(window.size, self.parts[0].order.stored(window).size)
        step = max(1, SLAB_VALUES // int(cells * max(map(len, self.timetables))))
        offsets = np.array(schedule, "timedelta64[s]")
        self._set_aside = 0
        for first in range(0, len(days), step):
            times = (days[first : first + step, None] + offsets).ravel()
            values = self.readings(times, window).reshape(-1, len(schedule), *window.shape)
            yield _REDUCTIONS[statistic](values, axis=1).astype(np.float32)
        if self._set_aside:
            log.note(
                f"{self._set_aside:,} readings of {self.name} cannot be temperatures and were set aside."
            )

    def readings(self, times: np.ndarray, window: Window) -> np.ndarray:
        """Values at rising `times`. Where files overlap, final data wins, then the file that starts later."""
        values = np.full((len(times), *window.shape), np.nan, np.float32)
        for preliminary in (True, False):
            for index, (part, (start, end)) in enumerate(zip(self.parts, self.spans, strict=True)):
                if end < times[0] or start > times[-1]:
                    continue
                slots = np.searchsorted(times, part.times).clip(max=len(times) - 1)
                kind = False if part.preliminary is None else part.preliminary
                at = np.flatnonzero((times[slots] == part.times) & (kind == preliminary))
                while len(at):  # a file may repeat a time, too
                    once = np.sort(np.unique(slots[at], return_index=True)[1])
                    self._lay_over(values, slots[at[once]], self.of_part(index, at[once], window), part)
                    at = np.delete(at, once)
        return values

    def of_part(self, index: int, at: np.ndarray, window: Window) -> np.ndarray:
        values = self.parts[index].read(at, window).astype(np.float32)
        if self._celsius:
            values = to_celsius(values, self.unit_of(index))
            wrong = impossible(values)
            self._set_aside += int(wrong.sum())
            values[wrong] = np.nan
        return values

    def _lay_over(self, values: np.ndarray, slots: np.ndarray, new: np.ndarray, part: Part) -> None:
        old = values[slots]
        both = np.isfinite(old) & np.isfinite(new)
        if self._celsius and both.any():
            difference = np.abs(old[both] - new[both])
            if difference.mean() > OTHER_DATA:
                raise InputError(
                    f"{part.path} repeats times of the input with values that differ by "
                    f"{difference.mean():.1f} °C on average. Leave out the file that holds other data."
                )
            if difference.max() > SAME_READING:
                self._log.note(
                    "Files overlap and differ slightly. Final data, then the file that starts later, was "
                    "used."
                )
        values[slots] = np.where(np.isnan(new), old, new)
