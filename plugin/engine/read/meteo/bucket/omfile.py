"""Values out of an .om file, old or new, from as few of its bytes as hold them. Nothing in it is trusted."""

import math
import struct
from collections.abc import Iterable
from itertools import pairwise
from typing import Protocol

import numpy as np

from ..service import DamagedError
from .unpack import unpack_block, unpack_offsets

Spans = dict[int, tuple[int, int]]  # from a part's number to its first byte and its end
# Blocks are the parts from 0 up, and the groups of the index are those from `_GROUPS` down.
TAIL, _HEADER, _GROUPS = -1, -2, -3
_GROUP, _OLD_HEADER, _NAN = 64, 40, 32767
# Far above what Open-Meteo writes. They bound what a file can make us fetch, allocate and unpack.
_MOST_IN_BLOCK, _MOST_BLOCKS, _MOST_BYTES, _MOST_VALUES = 2**16, 2**18, 2**28, 2**30


class Source(Protocol):
    size: int
    tail: bytes  # the last 24 bytes, or more

    def known(self, parts: Iterable[int]) -> dict[int, bytes]:
        """Those that an earlier, sound read has left."""

    def fetch(self, spans: Spans) -> dict[int, bytes]: ...


def _require(sound: object, otherwise: str) -> None:
    if not sound:
        raise DamagedError(otherwise)


class OmFile:
    _scale: float
    _offset: float

    def __init__(self, source: Source) -> None:
        self._source = source
        self._old = source.tail[-24:-21] != b"OM\x03" or source.size < 24
        self.shape, self._blocks = self._read_old() if self._old else self._read_root()
        _require(all(self.shape) and all(self._blocks), "has an empty shape")
        self._blocks = tuple(map(min, self._blocks, self.shape))
        _require(math.prod(self._blocks) <= _MOST_IN_BLOCK, "has blocks that are too large")
        _require(1e-6 <= self._scale <= 1e9 and abs(self._offset) <= 1e9, "has no sound scale")
        self._count = math.prod(
            -(-whole // part) for whole, part in zip(self.shape, self._blocks, strict=True)
        )
        _require(self._count < source.size, "is too short for its shape")
        if self._old:
            self._index, self._group_bytes = _OLD_HEADER, 8 * _GROUP
            self._data = (_OLD_HEADER + 8 * self._count, source.size)
        else:
            self._group_bytes = self._index_bytes // (self._count // _GROUP + 1)
            self._data = (3, self._index)
            _require(0 < self._group_bytes <= 1024, "has an index of the wrong size")
            _require(self._index + self._index_bytes <= source.size, "has its index beyond its end")

    def _read_root(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        at, size = struct.unpack("<QQ", self._source.tail[-16:])
        _require(40 <= size <= 2**17, "has a header of the wrong size")
        root = self._parts({_HEADER: (at, at + size)})[_HEADER]
        kind, compression, _, children, self._index_bytes, self._index, rank, self._scale, self._offset = (
            struct.unpack_from("<BBHIQQQff", root)
        )
        _require((kind, compression) == (20, 0), "is packed in an unknown way")
        _require(rank in (2, 3) and 40 + 16 * (children + rank) <= size, "has no sound shape")
        numbers = struct.unpack_from(f"<{2 * rank}Q", root, 40 + 16 * children)
        return numbers[:rank], numbers[rank:]

    def _read_old(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        header = self._parts({_HEADER: (0, _OLD_HEADER)})[_HEADER]
        mark, compression, self._scale, *numbers = struct.unpack("<3sBf4Q", header)
        _require(mark in (b"OM\x01", b"OM\x02"), "is cut short, or is no .om file")
        _require(compression == 0, "is packed in an unknown way")
        self._offset = 0.0
        return tuple(numbers[:2]), tuple(numbers[2:])

    def require_shape(self, *shapes: tuple[int, ...]) -> None:
        _require(self.shape in shapes, f"has the shape {self.shape}, which is not its model's")

    def series(self, cells: np.ndarray, first: int, end: int) -> np.ndarray:
        """(cell, step from `first` to `end`). The last axis is time, and cells count through the others."""
        ones = (1,) * (3 - len(self.shape))
        return self._read(ones + self.shape, ones + self._blocks, cells, range(first, end), flat=False)

    def field(self, cells: np.ndarray) -> np.ndarray:
        """Of a file of rows and columns."""
        return self._read((*self.shape, 1), (*self._blocks, 1), cells, range(1), flat=True)[:, 0]

    def _read(
        self, shape: tuple[int, ...], blocks: tuple[int, ...], cells: np.ndarray, steps: range, *, flat: bool
    ) -> np.ndarray:
        (rows, columns, length), (high, wide, long) = shape, blocks
        across, along = -(-columns // wide), -(-length // long)
        row, column = np.divmod(cells, columns)
        tiles: dict[int, list[int]] = {}
        for at, tile in enumerate((row // high * across + column // wide).tolist()):
            tiles.setdefault(tile, []).append(at)
        inside = row % high * np.minimum(wide, columns - column // wide * wide) + column % wide
        periods = range(steps.start // long, -(-steps.stop // long))
        _require(len(tiles) * len(periods) <= _MOST_BLOCKS, "has blocks that are too small")
        _require(
            len(tiles) * len(periods) * high * wide * long <= _MOST_VALUES, "has blocks that are too large"
        )
        packed = self._packed([tile * along + period for tile in tiles for period in periods])
        out = np.empty((len(cells), len(steps)), np.int16)
        for tile, members in tiles.items():
            height, width = min(high, rows - tile // across * high), min(wide, columns - tile % across * wide)
            for period in periods:
                start, count = period * long, min(long, length - period * long)
                form = (height, width) if flat else (height * width, count)
                block = unpack_block(packed[tile * along + period], *form)
                if block is None:
                    raise DamagedError("has a damaged block")
                first, end = max(start, steps.start), min(start + count, steps.stop)
                values = block.reshape(-1, count)[inside[members], first - start : end - start]
                out[members, first - steps.start : end - steps.start] = values
        scaled = out / np.float32(self._scale) - np.float32(self._offset)
        scaled[out == _NAN] = np.nan
        return scaled

    def _packed(self, blocks: list[int]) -> dict[int, bytes]:
        found = self._source.known(blocks)
        if not (blocks := [block for block in blocks if block not in found]):
            return found
        offsets = self._offsets({edge for block in blocks for edge in (block, block + 1)})
        spans = {block: (offsets[block], offsets[block + 1]) for block in blocks}
        sizes = [end - start for start, end in spans.values()]
        _require(max(sizes) <= 4 * math.prod(self._blocks) + 64, "has a damaged index")
        _require(sum(sizes) <= _MOST_BYTES, "has blocks that are too large")
        return found | self._source.fetch(spans)

    def _offsets(self, edges: set[int]) -> dict[int, int]:
        """Where these blocks start. An old file lists only ends; its last one shows whether it is whole."""
        skipped, entries = (1, self._count) if self._old else (0, self._count + 1)
        wanted = {edge - skipped for edge in edges if edge >= skipped} | (
            {entries - 1} if self._old else set()
        )
        groups = {group: min(_GROUP, entries - group * _GROUP) for group in {at // _GROUP for at in wanted}}
        spans = {}
        for group, count in groups.items():
            start = self._index + group * self._group_bytes
            spans[_GROUPS - group] = (start, start + (8 * count if self._old else self._group_bytes))
        parts, (low, high) = self._parts(spans), self._data
        offsets = {0: low} if self._old else {}
        for group, count in sorted(groups.items()):
            data = parts[_GROUPS - group]
            if self._old:
                found = [low + end for end in struct.unpack(f"<{count}Q", data)]
            elif not (found := unpack_offsets(data, count) or []):
                raise DamagedError("has a damaged index")
            offsets.update(enumerate(found, group * _GROUP + skipped))
        rising = list(offsets.values())
        _require(low <= rising[0] and all(a < b for a, b in pairwise(rising)), "has a damaged index")
        _require(rising[-1] <= high, "is cut short, or has a damaged index")
        return offsets

    def _parts(self, spans: Spans) -> dict[int, bytes]:
        _require(all(end <= self._source.size for _, end in spans.values()), "is cut short")
        found = self._source.known(spans)
        return found | self._source.fetch({part: span for part, span in spans.items() if part not in found})
