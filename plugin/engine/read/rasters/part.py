"""One variable of one file, opened but not yet read."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ....common.errors import InputError
from ....common.quantities import AIR, LAND_MASK, Depth
from ...core.window import Window
from .names import EXTREMES, is_soil, statistic_in
from .order import CellOrder
from .periods import NO_TIME, OF_A_TEMPERATURE


@dataclass(kw_only=True)
class Part:
    path: str
    name: str
    description: str
    units: str
    times: np.ndarray  # datetime64[s]; NaT where a layer has no date
    statistic: str | None = None  # this and the period are as in `Timing`
    period: int = 0
    summed: int = 0  # the seconds up to its time that a total is of, where the file says
    running: bool = False  # it came from GRIB as an accumulation, of a period that is not said
    order: CellOrder
    fetch: Callable[[np.ndarray, slice, slice], np.ndarray]  # in the file's own order, unpacked
    depth: Depth | None = None
    layer: int | None = None  # from the top, where layers have numbers and no depths
    preliminary: np.ndarray | None = None  # readings that ERA5 will revise
    issued: np.ndarray | None = None  # when each reading was forecast, where the file says
    synthetic: bool = False
    credit: str = ""
    zone: int = 0
    blend: str = ""  # as `Blend` has it in JSON
    result: str | None = None  # which of our own results it is
    notes: tuple[str, ...] = ()  # for a run that uses it

    @property
    def key(self) -> str:
        """Its name, which an extreme or a spread never shares with the readings that it was taken from."""
        if self.statistic not in OF_A_TEMPERATURE and is_soil(self.name, self.description):
            return f"{self.name}_{self.statistic}"
        if (
            self.statistic not in EXTREMES
            or self.name == LAND_MASK
            or statistic_in(self.name) == self.statistic
        ):
            return self.name
        return f"t{self.statistic}" if self.name == AIR else f"{self.name}_{self.statistic}"

    @property
    def runs(self) -> np.ndarray:
        return np.full(len(self.times), NO_TIME) if self.issued is None else self.issued

    def only(self, at: np.ndarray) -> "Part":
        """With the readings at these rising positions."""
        return replace(
            self,
            times=self.times[at],
            preliminary=None if self.preliminary is None else self.preliminary[at],
            issued=None if self.issued is None else self.issued[at],
            fetch=lambda some, rows, columns: self.fetch(at[some], rows, columns),
        )

    def read(self, readings: np.ndarray, window: Window) -> np.ndarray:
        """(reading, row, column) in map order, NaN where there is no data. `readings` must rise."""
        stored = self.order.stored(window)
        try:
            block = self.fetch(readings, *stored.slices)
        except (OSError, RuntimeError) as error:
            raise damaged(self.path, error) from error
        return self.order.arranged(block, window, stored)


def damaged(path: str, reason: object) -> InputError:
    return InputError(f"{path} is cut off or damaged ({reason}). Download or copy it again.")
