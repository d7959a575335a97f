"""One variable of one file, opened but not yet read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....common.errors import InputError
from ...core.window import Window
from .order import CellOrder


@dataclass
class Part:
    path: str
    name: str
    description: str
    units: str
    times: np.ndarray  # datetime64[s]; NaT where a layer has no date
    order: CellOrder
    fetch: Callable[[np.ndarray, slice, slice], np.ndarray]  # in the file's own order, unpacked
    preliminary: np.ndarray | None = None  # readings that ERA5 will revise
    issued: np.ndarray | None = None  # when each reading was forecast, where the file says
    synthetic: bool = False

    def read(self, readings: np.ndarray, window: Window) -> np.ndarray:
        """(reading, row, column) in map order, NaN where there is no data. `readings` must rise."""
        rows, columns = self.order.rows[window.slices[0]], self.order.columns[window.slices[1]]
        top, left = rows.min(), columns.min()
        try:
            block = self.fetch(readings, slice(top, rows.max() + 1), slice(left, columns.max() + 1))
        except (OSError, RuntimeError) as error:
            raise damaged(self.path, error) from error
        if (np.diff(rows) != 1).any():
            block = block[:, rows - top]
        return block if (np.diff(columns) == 1).all() else block[:, :, columns - left]


def damaged(path: str, reason: object) -> InputError:
    return InputError(f"{path} is cut off or damaged ({reason}). Download or copy it again.")
