"""The cache: numbered parts of named things, in one SQLite file."""

import json
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ....common.errors import InputError, hint
from ....common.services import CACHE_BYTES, CACHE_FILE

BUSY_SECONDS = 20.0
# The journal undoes a killed write. Nothing waits for the disk: what a power cut damages is fetched anew.
_SETUP = """
PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA synchronous = OFF; PRAGMA journal_mode = TRUNCATE;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS things (id INTEGER PRIMARY KEY, name TEXT UNIQUE, tag TEXT, used REAL);
CREATE TABLE IF NOT EXISTS parts (thing INTEGER, part INTEGER, crc INTEGER, data BLOB, UNIQUE (thing, part));
COMMIT;
"""


class Store:
    """For any thread, and for several processes at once. What is damaged counts as absent."""

    def __init__(self, folder: Path) -> None:
        self._path, self._lock = folder / CACHE_FILE, threading.Lock()
        self._db: sqlite3.Connection | None = None
        self._used: dict[str, float] = {}  # written on closing, so that a read needs no write
        self._closed = False
        with self._lock:
            self._do(lambda db: None)

    def get(self, name: str, tag: str, parts: Iterable[int]) -> dict[int, bytes]:
        """Those of `parts` that were put under this name and tag."""
        query = (
            "SELECT part, crc, data FROM things JOIN parts ON thing = id "
            "WHERE name = ? AND tag = ? AND part IN (SELECT value FROM json_each(?))"
        )
        wanted = json.dumps([int(part) for part in parts])
        with self._lock:
            rows = self._do(lambda db: db.execute(query, (name, tag, wanted)).fetchall()) or []
            self._used[name] = time.time()
        return {
            part: data
            for part, crc, data in rows
            if isinstance(data, bytes) and crc == _crc(name, tag, part, data)
        }

    def put(self, name: str, tag: str, parts: dict[int, bytes]) -> None:
        """A new tag drops the name's older parts."""
        rows = [(int(part), _crc(name, tag, part, data), data) for part, data in parts.items()]

        def write(db: sqlite3.Connection) -> None:
            db.execute("BEGIN IMMEDIATE")
            db.execute("INSERT OR IGNORE INTO things (name) VALUES (?)", (name,))
            for thing, old in db.execute("SELECT id, tag FROM things WHERE name = ?", (name,)).fetchall():
                if old != tag:
                    db.execute("DELETE FROM parts WHERE thing = ?", (thing,))
                db.execute("UPDATE things SET tag = ?, used = ? WHERE id = ?", (tag, time.time(), thing))
                db.executemany("REPLACE INTO parts VALUES (?, ?, ?, ?)", [(thing, *row) for row in rows])

        with self._lock:
            self._do(write)

    def close(self) -> None:
        """Trims the file to `CACHE_BYTES`, least lately used first."""
        with self._lock:
            self._do(self._trim)
            self._closed = True
            self._disconnect()

    def _trim(self, db: sqlite3.Connection) -> None:
        def size() -> int:
            pages, free, each = (
                db.execute(f"PRAGMA {what}").fetchone()[0]
                for what in ("page_count", "freelist_count", "page_size")
            )
            return (pages - free) * each

        used = [(when, name) for name, when in self._used.items()]
        db.execute("BEGIN IMMEDIATE")
        db.executemany("UPDATE things SET used = max(used, ?) WHERE name = ?", used)
        for thing in db.execute("SELECT id FROM things ORDER BY used").fetchall():
            if size() <= CACHE_BYTES:
                break
            db.execute("DELETE FROM parts WHERE thing = ?", thing)
            db.execute("DELETE FROM things WHERE id = ?", thing)

    def _do(self, work: Callable[[sqlite3.Connection], Any]) -> Any:
        """After a failure it opens the file again, which another may have replaced, and then starts anew."""
        if self._closed:
            return None
        for anew in (False, False, True):
            try:
                if anew:
                    for ending in ("", "-journal"):
                        Path(f"{self._path}{ending}").unlink(missing_ok=True)
                if not self._db:
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    self._db = sqlite3.connect(
                        self._path, BUSY_SECONDS, isolation_level=None, check_same_thread=False
                    )
                    self._db.executescript(_SETUP)
                with self._db:
                    return work(self._db)
            except (sqlite3.DatabaseError, OSError, UnicodeError) as error:
                self._disconnect()
                reason = getattr(error, "strerror", None) or str(error)
                if "locked" in reason:
                    return None
        raise InputError(
            f"The cache in {self._path.parent} cannot be written: {reason}. "
            f"Choose another cache folder{hint('cache')}."
        )

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None


def _crc(name: str, tag: str, part: int, data: bytes) -> int:
    """Of its place too, so that a damaged index cannot pass one part off as another."""
    return zlib.crc32(data, zlib.crc32(f"{name}\0{tag}\0{part}".encode()))
