"""Where the messages of a GRIB file lie, and their sections."""

import mmap
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .part import damaged

_GRID, PACKING, DATA = 3, 5, 7  # of GRIB 2's sections
END = b"7777"
_START = re.compile(rb"GRIB...[\x01\x02]", re.S)
_TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")  # whose tags may speak of GRIB
_CCSDS = b"\0\x2a"  # template 5.42


class Message(NamedTuple):
    start: int
    length: int
    head: bytes  # with GRIB 1's period in it
    grid: bytes  # its size, corners and steps
    fields: int = 1  # GDAL makes a band of each
    ccsds: bool = False

    @property
    def edition(self) -> int:
        return self.head[7]


def messages_in(path: Path, shown: str) -> list[Message]:
    """Empty for any other format. Given a cut-off file, GDAL would drop the rest in silence."""
    if not path.is_file():
        return []
    with path.open("rb") as file:
        opening = file.read(1024)  # as far as GDAL looks, past a bulletin's heading
        if _TIFF.match(opening) or not _START.search(opening):
            return []
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if not content[-4096:].rstrip(b"\0\r\n").endswith(END):
                raise damaged(shown, "its last message is incomplete")
            found: list[Message] = []
            at = 0
            while start := _START.search(content, at):
                if not (message := _message(content, start.start())):
                    raise damaged(shown, f"message {len(found) + 1} is incomplete")
                found.append(message)
                at = message.start + message.length
            return found


def sections(content: bytes | mmap.mmap, start: int, length: int) -> Iterator[tuple[int, int, int]]:
    """The number, start and end of each section of a GRIB 2 message, up to one that does not fit."""
    at, end = start + 16, start + length - len(END)
    while 5 <= (size := int.from_bytes(content[at : at + 4], "big")) <= end - at:
        yield content[at + 4], at, at + size
        at += size


def is_ccsds(packing: bytes) -> bool:
    return packing[9:11] == _CCSDS


def _message(content: mmap.mmap, start: int) -> Message | None:
    head = content[start : start + 32]
    length = int.from_bytes(head[4:7] if head[7] == 1 else head[8:16], "big")
    whole = length > len(head) and content[start + length - 4 : start + length] == END
    if head[7] == 1 and not whole and length & 0x800000:  # ECMWF counts large ones by 120 bytes
        near = start + (length & 0x7FFFFF) * 120
        end = content.find(END, near - 120, near + 4)
        length, whole = end + 4 - start, end > start
    if not whole:
        return None
    if head[7] == 1:
        grid = start + 8 + int.from_bytes(head[8:11], "big")
        return Message(start, length, head, content[grid + 6 : grid + 28])
    found = list(sections(content, start, length))
    if not found or found[-1][0] != DATA or found[-1][2] != start + length - len(END):
        return None
    packings = [content[at : at + 11] for number, at, _ in found if number == PACKING]
    defined = next((content[at + 30 : end] for number, at, end in found if number == _GRID), b"")
    return Message(start, length, head, defined, len(packings), any(map(is_ccsds, packings)))
