"""Parts of the places: rectangles of rows and columns, and areas within them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError


class Window(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> "Window":
        return cls(0, shape[0], 0, shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, cells: int, limit: "Window") -> "Window":
        top, bottom = max(self.top - cells, limit.top), min(self.bottom + cells, limit.bottom)
        return Window(top, bottom, max(self.left - cells, limit.left), min(self.right + cells, limit.right))

    def within(self, outer: "Window") -> "Window":
        """The same cells, counted from `outer`'s corner."""
        return Window(
            self.top - outer.top, self.bottom - outer.top, self.left - outer.left, self.right - outer.left
        )

    def pieces(self, cells: int) -> list["Window"]:
        """Strips of at most about `cells` cells that cover it."""
        width = max(1, min(self.shape[1], cells))
        height = max(1, cells // width)
        return [
            Window(row, min(row + height, self.bottom), column, min(column + width, self.right))
            for row in range(self.top, self.bottom, height)
            for column in range(self.left, self.right, width)
        ]

    def laps(self, width: int) -> list["Window"]:
        """Its parts from west to east, on a globe of `width` columns whose edge it may pass."""
        starts = range(self.left // width * width, self.right, width)
        return [self._replace(left=max(self.left - n, 0), right=min(self.right - n, width)) for n in starts]

    def in_blocks(self, size: int) -> "Window":
        """The blocks of size × size cells that this window touches."""
        return Window(self.top // size, -(-self.bottom // size), self.left // size, -(-self.right // size))


@dataclass(frozen=True)
class Area:
    window: Window
    inside: np.ndarray  # over the window

    @classmethod
    def everything(cls, shape: tuple[int, int]) -> "Area":
        return cls(Window.whole(shape), np.ones(shape, bool))

    @classmethod
    def of(cls, inside: np.ndarray, if_empty: str = "") -> "Area":
        if not inside.any():
            raise InputError(if_empty or "The area lies outside the input. Choose an area that overlaps it.")
        rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
        window = Window(int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1)
        return cls(window, inside[window.slices])

    def within(self, window: Window) -> np.ndarray:
        """Which places of a part of its window are inside."""
        return self.inside[window.within(self.window).slices]
