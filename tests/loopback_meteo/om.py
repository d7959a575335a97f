"""Files in the .om format. A real one has gigabytes, so these make their bytes only when asked.

`omfiles` encodes each block that holds land. All others are one value throughout, written wider than need
be, so that rows lie megabytes apart. A block's place must be known before the land is encoded: so each
stretch of land has a fixed room, whose last block, far out at sea, is padded to fill it.
"""

import struct
import tempfile
import threading
from bisect import bisect_right
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
from omfiles import OmFileWriter  # noqa: TID251

from .world import land

_GROUP = 5 + 1 + 63 * 3  # bytes for 64 offsets
_SCRATCH, _WRITING = tempfile.TemporaryDirectory(prefix="loopback-meteo-"), threading.Lock()


def written(values, blocks, scale, compression="pfor_delta_2d_int16", name=""):
    """A whole file, by `omfiles`."""
    path = Path(_SCRATCH.name, "file.om")
    with _WRITING:
        writer = OmFileWriter(str(path))
        values = np.ascontiguousarray(values)
        writer.close(writer.write_array(values, list(blocks), scale, compression=compression, name=name))
        data = path.read_bytes()
        path.unlink()
    return data


def block(values, scale):
    """A file of one block has it between its header and its index."""
    data = written(values, values.shape, scale)
    (root,) = struct.unpack("<Q", data[-16:-8])
    return data[3 : struct.unpack_from("<Q", data, root + 16)[0]]


def old_header(shape, blocks, scale):
    return struct.pack("<2sBBf4Q", b"OM", 2, 0, scale, *shape, *blocks)


def _first(value):
    more = max(value.bit_length() - 1, 0) // 7
    rest = (value & (256**more - 1)).to_bytes(more, "big" if more % 2 else "little")
    return bytes([(0xFF00 >> more) & 0xFF | value >> 8 * more]) + rest


@cache
def _even(stored, cells, steps, bits):
    """A block of one value. Its only difference is where the second row starts."""
    differences = np.zeros(cells * steps - 1, "<u2")
    differences[steps - 1 : steps] = max(2 * stored - 1, 0)
    frames = (differences[at : at + 128] for at in range(0, len(differences), 128))
    return _first(stored) + b"".join(
        b"\x10" + frame.tobytes() if frame.any() else bytes([bits]) + bytes(-(-len(frame) * bits // 8))
        for frame in frames
    )


@cache
def _rooms(model, across, width):
    """The first and last columns of each room, and all that hold land. A column is a block at all times."""
    y, x = np.divmod(land(model)[0], across)
    columns, spare = np.unique(y * -(-across // width) + x // width), -(-240 // width)
    breaks = np.flatnonzero(np.diff(columns) > spare)
    return columns[np.r_[0, breaks + 1]].tolist(), (columns[np.r_[breaks, -1]] + spare).tolist(), set(columns)


class Plain:
    """A file that is all there."""

    def __init__(self, data):
        self.data, self.size = data, len(data)

    def pieces(self, start, end):
        yield self.data[start:end]


class Virtual:
    """`values(cells)` gives (cell, step). `blocks` are cells and steps. `times` becomes the child `time`."""

    def __init__(self, model, values, steps, blocks, scale, sea, *, old=False, times=None):
        self.model, self.values, self.steps, self.scale, self.old = model, values, steps, scale, old
        self.rows, self.across = (1, int(np.prod(model.grid.shape))) if old else model.grid.shape
        self.width, self.length = blocks
        self.stored, self.made = 32767 if np.isnan(sea) else round(sea * scale), {}
        self.columns, self.spans = -(-self.across // self.width), range(0, steps, self.length)
        self.count = self.rows * self.columns * len(self.spans)
        # A year file must stay below 32 GB, which is as far as the format's description goes.
        self.bits = 2 if steps > 1000 else 5
        full, edge = (self._sea(column, self.bits) for column in (0, self.columns - 1))
        self.within = np.array([np.cumsum([0, *map(len, column)]) for column in (full, edge)])
        self.column_bytes = int(self.within[0, -1])
        self.row_bytes = (self.columns - 1) * self.column_bytes + int(self.within[1, -1])
        body = self.rows * self.row_bytes
        if old:
            head = old_header((self.across, steps), blocks, scale)
            self.parts = [(40, Plain(head).pieces), (8 * self.count, self._ends), (body, self._body)]
        else:
            head = b"OM\x03" if times is None else written(times, times.shape, 1, "pfor_delta_2d", "time")
            index, self.base = (self.count // 64 + 1) * _GROUP, len(head)
            tail = self._tail(self.base + body, index, b"" if times is None else head[-8:] + head[-16:-8])
            self.parts = [(self.base, Plain(head).pieces), (body, self._body), (index, self._index)]
            self.parts.append((len(tail), Plain(tail).pieces))
        self.size = sum(size for size, _ in self.parts)

    def pieces(self, start, end):
        for size, part in self.parts:
            if start < size and end > 0:
                yield from part(max(start, 0), min(end, size))
            start, end = start - size, end - size

    def _tail(self, index_at, index_size, child):
        root = struct.pack("<BBHI3Qff", 20, 0, 0, len(child) // 16, index_size, index_at, 3, self.scale, 0)
        root += child + struct.pack("<6Q", self.rows, self.across, self.steps, 1, self.width, self.length)
        gap = -(index_at + index_size) % 8
        return bytes(gap) + root + struct.pack("<3s5xQQ", b"OM\x03", index_at + index_size + gap, len(root))

    def _cells(self, column):
        y, x = divmod(column, self.columns)
        return range(
            y * self.across + x * self.width, y * self.across + min((x + 1) * self.width, self.across)
        )

    def _sea(self, column, bits):
        cells = len(self._cells(column))
        return [_even(self.stored, cells, min(self.length, self.steps - at), bits) for at in self.spans]

    def _start(self, column):
        return column // self.columns * self.row_bytes + column % self.columns * self.column_bytes

    @cached_property
    def rooms(self):
        return _rooms(self.model, self.across, self.width)

    def _room(self, number):
        """Its bytes, and where each of its blocks starts."""
        if number not in self.made:
            firsts, lasts, dry = self.rooms
            columns, blocks = range(firsts[number], lasts[number] + 1), []
            values = self.values(np.array([cell for at in columns if at in dry for cell in self._cells(at)]))
            for column in columns:
                if column in dry:
                    own, values = np.split(values, [len(self._cells(column))])
                    blocks += [block(own[:, at : at + self.length], self.scale) for at in self.spans]
                else:
                    blocks += self._sea(column, 0)
            start, data = self._start(columns.start), b"".join(blocks)
            assert start + len(data) <= self._start(columns.stop), "the values are too rough for their room"
            self.made[number] = data, np.cumsum([start, *map(len, blocks[:-1])])
        return self.made[number]

    def _offsets(self, first, end):
        depth = len(self.spans)
        columns, spans = np.divmod(np.arange(first, end), depth)
        offsets = self._start(columns) + self.within[(columns % self.columns + 1) // self.columns, spans]
        firsts, lasts, _ = self.rooms
        for number in range(
            bisect_right(lasts, first // depth - 1), bisect_right(firsts, (end - 1) // depth)
        ):
            starts, shift = self._room(number)[1], firsts[number] * depth - first
            starts = starts[max(-shift, 0) : end - first - shift]
            offsets[max(shift, 0) :][: len(starts)] = starts
        return offsets

    def _body(self, start, end):
        firsts, lasts, _ = self.rooms
        while start < end:
            y, rest = divmod(start, self.row_bytes)
            column = y * self.columns + min(rest // self.column_bytes, self.columns - 1)
            number = bisect_right(firsts, column) - 1
            if number >= 0 and column <= lasts[number]:
                data, at, stop = (
                    self._room(number)[0],
                    self._start(firsts[number]),
                    self._start(lasts[number] + 1),
                )
            else:
                data, at, stop = (
                    b"".join(self._sea(column, self.bits)),
                    self._start(column),
                    self._start(column + 1),
                )
            stop = min(stop, end)
            yield data[start - at : stop - at].ljust(stop - start, b"\0")
            start = stop

    def _ends(self, start, end):
        for at in range(start, end, 4096):
            stop = min(at + 4096, end)
            yield (
                self._offsets(at // 8 + 1, (stop + 7) // 8 + 1).astype("<u8").tobytes()[at % 8 :][: stop - at]
            )

    def _index(self, start, end):
        for first in range(start // _GROUP, -(-end // _GROUP), 32):
            stop = min(first + 32, -(-end // _GROUP))
            offsets = self.base + self._offsets(first * 64, min(stop * 64, self.count + 1))
            packed = np.diff(offsets).astype("<u4").view("u1").reshape(-1, 4)[:, :3].tobytes()
            groups = b"".join(
                (_first(offset) + b"\x18" + packed[192 * number :][:189]).ljust(_GROUP, b"\0")
                for number, offset in enumerate(offsets[::64].tolist())
            )
            yield groups[max(start - first * _GROUP, 0) : end - first * _GROUP]


def surface(heights, old):
    """HSURF.om"""
    blocks = (20, 20) if len(heights) > 1 else (1, 400)
    if not old:
        return Plain(written(heights, blocks, 1))
    encoded = lru_cache(None)(lambda data, rows: block(np.frombuffer(data, "f4").reshape(rows, -1), 1))
    parts = [
        encoded(band[:, x : x + blocks[1]].tobytes(), len(band))
        for band in np.split(heights, range(blocks[0], len(heights), blocks[0]))
        for x in range(0, heights.shape[1], blocks[1])
    ]
    ends = np.cumsum([len(part) for part in parts]).astype("<u8")
    return Plain(old_header(heights.shape, blocks, 1) + ends.tobytes() + b"".join(parts))
