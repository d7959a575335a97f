"""Many small GET requests at once, with their failures put in plain words."""

import random
import threading
import time
from collections.abc import Container, Mapping
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from urllib3 import PoolManager, Timeout
from urllib3 import exceptions as faults

from ...core.parallel import first_done
from .connections import connect
from .service import OfflineError, ServiceError

CONNECTIONS = 64
TRIES, TRIES_UNHEARD = 6, 3  # the latter until something has answered
FIRST_PAUSE, RETRY_SECONDS = 0.2, 45.0  # each pause is twice the last
CONNECT_SECONDS, REPLY_SECONDS = 5.0, 300.0
_LATER = "Try again later."
_NETWORK = "Check the network and the proxy settings."
_LOGIN = "If this network has a login page, sign in there first."


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]  # in any case
    body: bytes


class _Request(NamedTuple):
    url: str
    headers: Mapping[str, str]
    most: int
    accept: Container[int]


class _AgainError(Exception):
    """Holds what to raise if it stays so, and the seconds that the server asks to wait."""


class Web:
    """Any thread may call it. Once the service has failed for good, every request fails at once.

    No message holds an address, which may have a key in it. Redirects are not followed.
    """

    def __init__(self, title: str, connections: int = CONNECTIONS, patience: float = 8.0) -> None:
        """`patience` is the seconds to wait for the very first reply. Later ones get twice that."""
        self._title, self._connections, self._patience = title, connections, patience
        self._subject = title[0].upper() + title[1:]
        self._lock, self._heard, self._over = threading.Lock(), threading.Event(), threading.Event()
        self._failure: ServiceError | None = None
        self._queue: SimpleQueue[tuple[Future[Reply], _Request] | None] = SimpleQueue()
        self._waiting: set[Future[Reply]] = set()
        self._pools: dict[tuple[str, str], PoolManager] = {}
        self._threads = 0

    def ask(
        self, url: str, most: int, headers: Mapping[str, str] | None = None, accept: Container[int] = (200,)
    ) -> "Future[Reply]":
        """A reply of at most `most` bytes. A status in `accept` is the caller's to judge, and not retried."""
        future: Future[Reply] = Future()
        with self._lock:
            if self._failure:
                raise self._failure
            self._waiting.add(future)
            self._queue.put((future, _Request(url, headers or {}, most, accept)))
            # Daemons, since nothing can interrupt a name's look-up, and Ctrl-C must not wait for one.
            if not self._threads:
                threading.Thread(target=self._watch, daemon=True).start()
            if self._threads < min(len(self._waiting), self._connections):
                self._threads += 1
                threading.Thread(target=self._work, daemon=True).start()
        return future

    def get(
        self, url: str, most: int, headers: Mapping[str, str] | None = None, accept: Container[int] = (200,)
    ) -> Reply:
        return first_done(self.ask(url, most, headers, accept)).result()

    def pause(self, seconds: float) -> None:
        """Sleeps, but raises as soon as the client is closed or has failed."""
        self._over.wait(seconds)
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._fail(ServiceError(f"The fetch from {self._title} was stopped."))

    def _fail(self, error: ServiceError) -> None:
        with self._lock:
            if self._failure:
                return
            self._failure = error
            self._over.set()
            while self._waiting:
                self._waiting.pop().set_exception(error)
            for _ in range(self._threads):
                self._queue.put(None)
            for pool in self._pools.values():
                pool.clear()

    def _watch(self) -> None:
        if not self._over.wait(self._patience) and not self._heard.is_set():
            self._fail(OfflineError(f"{self._subject} does not answer. {_NETWORK}"))

    def _work(self) -> None:
        while (job := self._queue.get()) and not self._failure:
            future, request = job
            outcome: Any
            try:
                settle, outcome = future.set_result, self._insist(request)
            except Exception as error:
                settle, outcome = future.set_exception, error  # type: ignore[assignment]
            if isinstance(outcome, OfflineError):
                self._fail(outcome)
            with self._lock:
                if future in self._waiting:
                    self._waiting.remove(future)
                    settle(outcome)

    def _insist(self, request: _Request) -> Reply:
        tries, end = 0, time.monotonic() + RETRY_SECONDS
        while True:
            try:
                return self._try(request)
            except _AgainError as again:
                error, asked = again.args
            seconds = max(asked, FIRST_PAUSE * 2**tries * random.uniform(0.7, 1.3))  # nosec B311
            tries += 1
            if (
                tries >= (TRIES if self._heard.is_set() else TRIES_UNHEARD)
                or time.monotonic() + seconds > end
            ):
                self._fail(error)
            self.pause(seconds)

    def _try(self, request: _Request) -> Reply:
        try:
            response = self._pool(request.url).urlopen(
                "GET",
                request.url,
                headers={"User-Agent": "SoilCast", **request.headers},
                timeout=Timeout(connect=CONNECT_SECONDS, read=2 * self._patience),
                retries=False,
                redirect=False,
                preload_content=False,
                enforce_content_length=True,
            )
            self._heard.set()
            try:
                return self._read(request, response)
            finally:
                response.close()  # spares the connection if the whole reply was read
                response.release_conn()
        except (faults.HTTPError, OSError) as error:
            raise _AgainError(self._explain(error), 0) from None

    def _read(self, request: _Request, response: Any) -> Reply:
        status, headers = response.status, response.headers
        if status == 407:
            raise OfflineError("The proxy wants a user name and password. Check the proxy settings.")
        page = "html" in headers.get("Content-Type", "").lower()
        if status == 511 or 300 <= status < 400 or (page and (status < 300 or status in (401, 403))):
            raise self._portal()
        if status not in request.accept:
            what = "is getting too many requests" if status == 429 else "failed"
            error = ServiceError(f"{self._subject} {what} (HTTP {status}). {_LATER}")
            if status < 500 and status not in (408, 429):
                raise error
            asked = headers.get("Retry-After", "")
            raise _AgainError(error, float(asked) if asked.isdecimal() else 0)
        body, end = bytearray(), time.monotonic() + REPLY_SECONDS
        for piece in response.stream(2**16):
            body += piece
            if max(len(body), response.length_remaining or 0) > request.most:
                if status == 200 and "Range" in request.headers:
                    raise self.whole_files()
                raise ServiceError(f"{self._subject} sent far more than was asked for. {_LATER}")
            if self._failure or time.monotonic() > end:
                raise TimeoutError
        if status == 200 and body[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise self._portal()
        return Reply(status, headers, bytes(body))

    def whole_files(self) -> ServiceError:
        return ServiceError(
            f"{self._subject}, or a proxy on the way, ignores Range and sends whole files, which are too "
            "large. Use another network or another source."
        )

    def _portal(self) -> OfflineError:
        return OfflineError(f"A web page or a redirect came instead of data from {self._title}. {_LOGIN}")

    def _explain(self, error: Exception) -> ServiceError:
        if isinstance(error, faults.ProxyError):
            return OfflineError(f"The proxy did not connect to {self._title}. Check the proxy settings.")
        if isinstance(error, faults.SSLError):
            return OfflineError(
                f"No secure connection to {self._title} could be made. {_LOGIN} If it has a certificate of "
                "its own, name that in REQUESTS_CA_BUNDLE."
            )
        if isinstance(error, faults.ConnectTimeoutError) or not self._heard.is_set():
            return OfflineError(f"{self._subject} cannot be reached. {_NETWORK}")
        return ServiceError(f"The replies of {self._title} keep breaking off. {_LATER}")

    def _pool(self, url: str) -> PoolManager:
        with self._lock:
            if (host := urlsplit(url)[:2]) not in self._pools:
                self._pools[host] = connect(url, self._connections)
            return self._pools[host]
