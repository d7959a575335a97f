"""The packed integers of an .om file: a first value, then differences in frames.

Each function checks the end of `data` before it reads, and gives the position after what it read, or -1.
"""

from typing import Any

import numpy as np
from numba import njit

_wide: Any = np.int64  # numba would keep a byte unsigned
_FRAME = 128
_OFFSET_BITS = 48  # no file is larger, and so nothing overflows


@njit(cache=True, nogil=True)
def _bits(data: np.ndarray, at: int, first: int, width: int, stride: int) -> int:
    """Of a stream of 16-bit words that lie `stride` bytes apart, lowest bit first."""
    value = 0
    for byte in range((first + width + 7) // 8 - 1, first // 8 - 1, -1):
        value = value << 8 | data[at + (byte >> 1) * stride + (byte & 1)]
    return value >> (first & 7) & ((1 << width) - 1)


@njit(cache=True, nogil=True, inline="always")
def _little(data: np.ndarray, at: int, count: int) -> int:
    value = 0
    for byte in range(count):
        value |= _wide(data[at + byte]) << 8 * byte
    return value


@njit(cache=True, nogil=True)
def _packed(data: np.ndarray, at: int, width: int, lanes: int, out: np.ndarray) -> int:
    end = at + (len(out) * width + 7) // 8
    if end > len(data):
        return -1
    for lane in range(lanes):
        for row in range(len(out) // lanes):
            out[row * lanes + lane] = _bits(data, at + 2 * lane, row * width, width, 2 * lanes)
    return end


@njit(cache=True, nogil=True)
def _extras(data: np.ndarray, at: int, raw_bytes: int, out: np.ndarray) -> int:
    """The high bits of a frame's few large values, in whole bytes."""
    raw = at < len(data) and data[at] == 255
    at += raw
    for each in range(len(out)):
        if at >= len(data):
            return -1
        code = _wide(data[at])
        if raw:
            base, count = 0, raw_bytes
        elif code < 177:
            base, count = code, 0
        elif code < 241:
            base, count = 177 + (code - 177) * 256, 1
        elif code < 249:
            base, count = 16561 + (code - 241) * 65536, 2
        else:
            base, count = 0, code - 246
        at += count + (not raw)
        if at > len(data) or count > 8:
            return -1
        out[each] = base + _little(data, at - count, count)
    return at


@njit(cache=True, nogil=True)
def _frame(data: np.ndarray, at: int, bits: int, extras: np.ndarray, out: np.ndarray) -> int:
    if at >= len(data):
        return -1
    mode, width, size = data[at] >> 6, _wide(data[at] & 63), len(out)
    lanes = 8 if bits == 16 and size == _FRAME else 1
    at += 1
    if width > bits or at + (mode == 1 or mode == 2) > len(data):
        return -1
    if mode == 0:
        return _packed(data, at, width, lanes, out)
    if mode == 3:
        count = (width + 7) // 8
        if at + count > len(data):
            return -1
        value = _little(data, at, count)
        for each in range(size):
            out[each] = value
        return at + count
    if mode == 2:
        more, bitmap = _wide(data[at]), at + 1
        at = bitmap + (size + 7) // 8
        if at > len(data) or width + more > bits:
            return -1
        count = 0
        for each in range(size):
            count += data[bitmap + each // 8] >> each % 8 & 1
        at = _packed(data, at, more, _wide(1), extras[:count])
        if at < 0:
            return -1
        count, at = 0, _packed(data, at, width, lanes, out)
        for each in range(size):
            if data[bitmap + each // 8] >> each % 8 & 1:
                out[each] |= extras[count] << width
                count += 1
        return at
    count = _wide(data[at])
    at = _packed(data, at + 1, width, lanes, out)
    if at < 0 or count > size:
        return -1
    at = _extras(data, at, 2 if bits == 16 else 8, extras[:count])
    if at < 0 or at + count > len(data):
        return -1
    for each in range(count):
        if data[at + each] >= size or extras[each] >> bits - width:
            return -1
        out[data[at + each]] |= extras[each] << width
    return at + count


@njit(cache=True, nogil=True)
def _integers(data: np.ndarray, bits: int, extras: np.ndarray, out: np.ndarray) -> int:
    if not len(data):
        return -1
    count = 0  # of further bytes: the leading ones
    while count < 8 and data[0] << count & 128:
        count += 1
    if count > 5 or count >= len(data):
        return -1
    low = _little(data, 1, count)
    if count == 3:
        low = (low & 255) << 16 | (low & 0xFF00) | low >> 16
    if count == 5:  # from 32 GB on, which a year of the 9 km model may reach
        low = (low & 255) << 32 | low >> 8
    out[0] = (data[0] & 127 >> count) << 8 * count | low
    at = -1 if out[0] >> bits else count + 1
    for start in range(1, len(out), _FRAME):
        if at >= 0:
            at = _frame(data, at, bits, extras, out[start : start + _FRAME])
    return at


@njit(cache=True, nogil=True)
def _add_up(differences: np.ndarray, out: np.ndarray) -> None:
    """Along the whole block, then down its rows. All wraps in 16 bits."""
    rows, columns = out.shape
    total = differences[0]
    for row in range(rows):
        for column in range(columns):
            if row or column:
                zigzag = differences[row * columns + column]
                total += zigzag >> 1 ^ -(zigzag & 1)
            out[row, column] = total + (out[row - 1, column] if row else 0)


def unpack_offsets(data: bytes, count: int) -> list[int] | None:
    """One group of the index, which may be padded. None if it is damaged."""
    out = np.zeros(count, np.int64)
    end = _integers(np.frombuffer(data, np.uint8), _OFFSET_BITS, np.empty(_FRAME, np.int64), out)
    return None if end < 0 else out.cumsum().tolist()


def unpack_block(data: bytes, rows: int, columns: int) -> np.ndarray | None:
    """None unless it takes exactly these bytes."""
    differences, out = np.zeros(rows * columns, np.int64), np.empty((rows, columns), np.int16)
    if _integers(np.frombuffer(data, np.uint8), 16, np.empty(_FRAME, np.int64), differences) != len(data):
        return None
    _add_up(differences, out)
    return out
