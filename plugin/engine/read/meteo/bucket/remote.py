"""The bucket's listings and files: ranges of one version of a file, through the cache."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from urllib.parse import urlencode

from defusedxml import ElementTree

from ....core.parallel import first_done
from ..service import DamagedError, ServiceError
from ..store import Store
from ..web import CONNECTIONS, Reply, Web
from .omfile import TAIL, OmFile, Spans

T = TypeVar("T")
GAP_BYTES, RANGE_BYTES, TAIL_BYTES = 2**14, 2**21, 4096
WHOLE_BYTES, ALL_WHOLE_BYTES = 2**22, 2**27  # taken from a server that ignores Range: a file, and in all
_STARTS, _PAGES, _PAGE_BYTES = 5, 100, 2**21


def unsound(what: str, fault: object) -> ServiceError:
    return ServiceError(
        f"The Open-Meteo bucket's {what} cannot be used: it {fault}. Try again later, or use another source."
    )


class _ReplacedError(Exception):
    """The file is no longer the one whose first bytes were read."""


class _GoneError(Exception):
    """There is no such file."""


class Remote:
    def __init__(self, address: str, web: Web, store: Store) -> None:
        self.address, self.web, self.store = address, web, store
        self._whole_bytes, self._lock = 0, threading.Lock()
        self._threads = ThreadPoolExecutor(CONNECTIONS)

    def map(self, work: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        """Starts them all at once. `work` must not call this in turn."""
        with self._lock:
            self.web.pause(0)
            begun = [self._threads.submit(work, item) for item in items]
        return (first_done(future).result() for future in begun)

    def close(self) -> None:
        self.web.close()
        with self._lock:
            self._threads.shutdown(wait=False)

    def listing(self, folder: str) -> dict[str, str]:
        """From each name in it to its ETag, or "". The name of a folder ends with a slash."""
        found, query = {}, {"list-type": "2", "delimiter": "/", "prefix": folder}
        for _ in range(_PAGES):
            body = self.web.get(f"{self.address}/?{urlencode(query)}", _PAGE_BYTES).body
            try:
                page = ElementTree.fromstring(body)
            except (ElementTree.ParseError, ValueError, LookupError):
                break
            for entry in (*page.iterfind("{*}Contents"), *page.iterfind("{*}CommonPrefixes")):
                key = entry.findtext("{*}Key") or entry.findtext("{*}Prefix", "")
                found[key.removeprefix(folder)] = _plain(entry.findtext("{*}ETag", ""))
            if page.tag.endswith("ListBucketResult") and page.findtext("{*}IsTruncated") != "true":
                return found
            token = page.findtext("{*}NextContinuationToken")
            if not token or token == query.get("continuation-token"):
                break
            query["continuation-token"] = token
        raise unsound(f"list of {folder}", "is no whole list of files")

    def small(self, key: str) -> bytes | None:
        """None if it is not there, for which some mirrors say 403."""
        reply = self.web.get(f"{self.address}/{key}", _PAGE_BYTES, accept=(200, 403, 404))
        return reply.body if reply.status == 200 else None

    def read(self, key: str, tag: str, take: Callable[[OmFile], T]) -> tuple[T | None, str]:
        """What `take` makes of a file, or None if it is gone; and its ETag. `tag` is a guess, or ""."""
        self.web.pause(0)
        for _ in range(_STARTS):
            try:
                version = _Version(self, f"{self.address}/{key}", tag)
                taken = take(OmFile(version))
            except _ReplacedError:
                tag = ""
            except _GoneError:
                return None, ""
            except DamagedError as fault:
                raise unsound(f"file {key}", fault) from None
            else:
                version.keep()  # only now, so that what was damaged on the way does not stay
                return taken, version.tag
        raise unsound(f"file {key}", "keeps changing")

    def count_whole(self, size: int) -> None:
        with self._lock:
            self._whole_bytes += size
            if self._whole_bytes > ALL_WHOLE_BYTES:
                raise self.web.whole_files()


def _plain(etag: str) -> str:
    """Without its quotes. A weak or odd one says nothing of the bytes."""
    found = re.fullmatch(r'"?([!#-~]+)"?', etag.strip())
    return found[1] if found else ""


class _Version:
    """One version of a file, as the `Source` of an `OmFile`."""

    def __init__(self, remote: Remote, url: str, tag: str) -> None:
        self._remote, self._url, self.tag = remote, url, tag
        self._new: dict[int, bytes] = {}
        self._changed, self.size, self.tail = "", 0, b""
        if kept := self.known([TAIL]).get(TAIL):
            self.size, self.tail = int.from_bytes(kept[:8], "little"), kept[8:]
            return
        reply = self._ask(f"-{TAIL_BYTES}")()
        if not tag:
            self.tag = _plain(reply.headers.get("ETag", ""))
            self._changed = "" if self.tag else reply.headers.get("Last-Modified", "")
        start, self.tail = self._place(reply), reply.body
        if start + len(self.tail) != self.size or len(self.tail) < min(self.size, TAIL_BYTES):
            raise DamagedError("came with other bytes than were asked for")
        self._new[TAIL] = self.size.to_bytes(8, "little") + self.tail[-TAIL_BYTES:]

    def known(self, parts: Iterable[int]) -> dict[int, bytes]:
        return self._remote.store.get(self._url, self.tag, parts) if self.tag else {}

    def keep(self) -> None:
        if self.tag and self._new:
            self._remote.store.put(self._url, self.tag, self._new)

    def fetch(self, spans: Spans) -> dict[int, bytes]:
        """All at once, and those that lie close as one range."""
        held, found = self.size - len(self.tail), {}
        ranges: list[tuple[int, int, list[int]]] = []
        for part, (start, end) in sorted(spans.items(), key=lambda item: item[1]):
            if start >= held:
                found[part] = self.tail[start - held : end - held]
            elif ranges and start - ranges[-1][1] <= GAP_BYTES and end - ranges[-1][0] <= RANGE_BYTES:
                first, _, parts = ranges.pop()
                parts.append(part)
                ranges.append((first, end, parts))
            else:
                ranges.append((start, end, [part]))
        asked = [self._ask(f"{start}-{end - 1}") for start, end, _ in ranges]
        for (start, end, parts), wait in zip(ranges, asked, strict=True):
            reply = wait()
            first = self._place(reply)
            if first > start or first + len(reply.body) < end:
                raise DamagedError("came with other bytes than were asked for")
            found |= {part: reply.body[spans[part][0] - first : spans[part][1] - first] for part in parts}
        self._new |= found
        return found

    def _ask(self, span: str) -> Callable[[], Reply]:
        headers = {"Range": f"bytes={span}"} | ({"If-Match": f'"{self.tag}"'} if self.tag else {})
        asked = self._remote.web.ask(self._url, WHOLE_BYTES, headers, (200, 206, 404, 412, 416))
        return lambda: first_done(asked).result()

    def _place(self, reply: Reply) -> int:
        """Where its bytes start in the file. Checks the version too: not every server heeds If-Match."""
        if reply.status == 404:
            raise _GoneError
        if reply.status == 416 and not self.size:
            raise DamagedError("is empty")
        if reply.status in (412, 416) or _plain(reply.headers.get("ETag", "")) not in ("", self.tag):
            raise _ReplacedError
        start, size = 0, len(reply.body)
        if reply.status == 200:
            self._remote.count_whole(size)
        else:
            said = re.fullmatch(
                r"bytes (\d{1,15})-(\d{1,15})/(\d{1,15})", reply.headers.get("Content-Range", "")
            )
            if not said or int(said[2]) + 1 - int(said[1]) != len(reply.body):
                raise DamagedError("came with other bytes than were asked for")
            start, size = int(said[1]), int(said[3])
        if self.size not in (0, size) or self._changed not in ("", reply.headers.get("Last-Modified")):
            raise _ReplacedError
        self.size = size
        return start
