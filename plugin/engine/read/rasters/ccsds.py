"""GRIB in the CCSDS packing that ECMWF uses, which the GDAL in rasterio's Windows wheels cannot decode.

GDAL unpacks a message even to open its file, so on no platform is it shown one. It gets copies in memory, in
simple packing, and still settles names, grids, bitmaps and scanning order as for any other GRIB file.
"""

import struct
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from imagecodecs import aec_decode
from rasterio import DatasetReader, MemoryFile

from .messages import DATA, END, PACKING, Message, is_ccsds, sections

_BATCH_BYTES, _BATCH_BANDS = 16_000_000, 200  # rasterio's time grows with the square of the bands
_THREE_BYTES, _BIG_ENDIAN = 2, 4  # libaec's flags, which only lay out what it gives
_LONGEST_RUN = 64  # blocks of zeros; the last run may pass the last value


class RepackedFile:
    """These messages of a file, as if they were all of it. Bands are counted from 1."""

    def __init__(self, path: Path, messages: list[Message]) -> None:
        self._path = path
        self._bands = [(message, field) for message in messages for field in range(message.fields)]
        self._first = messages[0]

    def outline(self) -> AbstractContextManager[DatasetReader]:
        """A raster on their grid."""
        with self._path.open("rb") as file:
            return _opened(_repacked(file, self._first, ()))

    def tags(self) -> list[dict[str, str]]:
        found: list[dict[str, str]] = []
        for raster, bands in self._batches(self._bands, with_values=False):
            found += map(raster.tags, bands)
        return found

    def rasters(self, numbers: np.ndarray) -> Iterator[tuple[DatasetReader, list[int]]]:
        """Rasters that hold these rising bands, each with their numbers in it and open until the next."""
        return self._batches((self._bands[number - 1] for number in numbers), with_values=True)

    def _batches(
        self, bands: Iterable[tuple[Message, int]], *, with_values: bool
    ) -> Iterator[tuple[DatasetReader, list[int]]]:
        wanted = defaultdict(list)
        for message, field in bands:
            wanted[message].append(field)
        left = list(wanted.items())[::-1]
        with self._path.open("rb") as file:
            leading = _repacked(file, self._first, ())  # gives every batch the same grid
            while left:
                copies, size, count = [leading], 0, self._first.fields
                numbers: list[int] = []
                while left and size < _BATCH_BYTES and len(numbers) < _BATCH_BANDS:
                    message, fields = left.pop()
                    copies.append(_repacked(file, message, fields if with_values else ()))
                    numbers += [count + field + 1 for field in fields]
                    size, count = size + len(copies[-1]), count + message.fields
                with _opened(b"".join(copies)) as raster:
                    if raster.count != count:
                        raise RuntimeError("a message does not open")
                    yield raster, numbers


@contextmanager
def _opened(content: bytes) -> Iterator[DatasetReader]:
    with MemoryFile(content) as file, file.open("GRIB") as raster:
        yield raster


def _repacked(file: BinaryIO, message: Message, wanted: Collection[int]) -> bytes:
    """The message without CCSDS. Fields that are not wanted become constants, which take no decoding."""
    file.seek(message.start)
    content = file.read(message.length)
    if not message.ccsds:
        return content
    pieces, packing, field = [], b"", 0
    for number, start, end in sections(content, 0, len(content)):
        section = content[start:end]
        if number == PACKING and is_ccsds(packing := section):
            # The two templates share their reference value and scales. Only the number of bits changes.
            width = _width(packing) if field in wanted else 0
            section = _section(PACKING, packing[5:9] + bytes(2) + packing[11:19] + bytes([8 * width, 0]))
        elif number == DATA:
            if is_ccsds(packing):
                section = _section(DATA, _decoded(packing, section[5:]) if field in wanted else b"")
            field += 1
        pieces.append(section)
    body = b"".join(pieces) + END
    return content[:8] + struct.pack(">Q", 16 + len(body)) + body


def _section(number: int, body: bytes) -> bytes:
    return struct.pack(">IB", 5 + len(body), number) + body


def _width(packing: bytes) -> int:
    """Bytes to a value."""
    if len(packing) < 25 or packing[19] > 32:
        raise RuntimeError("its packing is not valid")
    return (packing[19] + 7) // 8


def _decoded(packing: bytes, stream: bytes) -> bytes:
    """Big-endian whole numbers, which is simple packing where the bits are a multiple of 8."""
    if not (width := _width(packing)):
        return b""
    count, bits, flags, block, interval = struct.unpack_from(">I10xBxBBH", packing, 5)
    try:
        values = aec_decode(
            stream,
            bitspersample=bits,
            flags=flags | _THREE_BYTES | _BIG_ENDIAN,
            blocksize=block,
            rsi=interval,
            out=(count + _LONGEST_RUN * block) * width,
        )
    except ValueError as error:
        raise RuntimeError("a message has too many values") from error
    if len(values) < count * width:
        raise RuntimeError("a message has too few values")
    return bytes(values[: count * width])
