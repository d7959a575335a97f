"""The mock as tests see it: its clock, its truth and its faults."""

import re
import threading
import time
from dataclasses import dataclass

import numpy as np

from .api import Api, api_error, over_limit
from .bucket import Bucket, refusal
from .models import MODELS, hour, stamp
from .patches import patches
from .wire import Listener, Reply
from .world import Archive

_PORTAL = "<!DOCTYPE html><html><head><title>Guest Wi-Fi</title></head><body>Please log in.</body></html>"


@dataclass
class _Fault:
    how: object
    times: float
    match: str


class Meteo:
    """Open-Meteo's bucket and API on loopback. Each `match` is a pattern, searched for in the address.

    These may be set at any time:
    `delay`        seconds before each reply
    `old`          True, or a pattern of keys: stitched files and HSURF.om have the old form
    `years_until`  the last year that has year files, and no chunks
    `page`         the most keys in a page of a listing
    """

    def __init__(self, run=None, delay=0.0, *, old=False, years_until=2021, page=1000):
        newest = (int(time.time()) // 3600 - 8) // 24 * 24 if run is None else int(hour(run))
        assert newest % 6 == 0, "runs start at 00, 06, 12 and 18 UTC"
        self.delay, self.old, self.years_until, self.page = delay, old, years_until, page
        self.archive, self.requests, self.changes = Archive(newest), [], []
        self.stalled = threading.Event()  # set once a reply is held back
        self._faults, self._later, self._lock, self._mended = [], [], threading.Lock(), threading.Event()
        self.bucket, self.api = Bucket(self), Api(self.archive)
        patches()  # HDF5 must not be read from the server's threads

    def __enter__(self):
        self._listener = Listener(self._answer)
        self.address = f"http://127.0.0.1:{self._listener.server_address[1]}"
        self.env = {"SOILCAST_BUCKET": self.address, "SOILCAST_API": f"{self.address}/api"}
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._mended.set()
        self._listener.stop()

    @property
    def run(self):
        return stamp(self.archive.run)

    @property
    def connections(self):
        """How many have been opened."""
        return self._listener.connections

    def advance(self, hours=24):
        assert hours % 6 == 0
        self.archive.run += hours

    def truth(self, model, variable, lon, lat, hours):
        """The stitched series at the nearest cell, land or not: (hour,), or (point, hour) for many."""
        cells, hours = MODELS[model].grid.nearest(np.asarray(lon), np.asarray(lat)), hour(hours)
        if not self.archive.has(model, variable):
            return np.full(cells.shape + hours.shape, np.nan)
        values = self.archive.stitched(MODELS[model], variable).hourly(cells.ravel(), hours.ravel())
        return values.reshape(cells.shape + hours.shape)

    def after(self, requests, action, match=""):
        """Calls `action()` once so many more have come: `after(40, server.advance)` replaces a run."""
        self._later.append(_Fault(action, requests, match))

    def lose_day(self, model, day, variable=None):
        self.archive.gaps.add((model, variable, int(hour(day))))

    def hide(self, model, variable=None):
        self.archive.hidden.add((model, variable))

    def freeze(self, model, hours_ago=0):
        """The model gets no more uploads."""
        self.archive.frozen[model] = self.archive.run - hours_ago

    def alter(self, match, change):
        """The bucket's files hold `change(values, stamps)`, where values are (cell, stamp) near land."""
        self.changes.append((match, change))

    def fail(self, how, times=None, match=""):
        """Spoils the next replies, or all. `how` is one of:

        a status    such as 429 or 503
        a `Reply`   which is sent instead
        a function  of the body's bytes, which gives those to send
        "cut"       half the body, and the connection ends
        "drop"      the connection ends with no reply
        "no-range"  Range is ignored
        "portal"    a login page, with status 200
        "stall"     no reply before `mend`
        "Minutely", "Hourly" or "Daily": the API's 429 for that limit
        """
        self._faults.append(_Fault(how, np.inf if times is None else times, match))

    def mend(self):
        """Ends every fault."""
        for faults in (self._faults, self._later, self.changes):
            faults.clear()
        for faults in (self.archive.gaps, self.archive.hidden, self.archive.frozen):
            faults.clear()
        mended, self._mended = self._mended, threading.Event()
        self.stalled.clear()
        mended.set()

    def _fault(self, request):
        with self._lock:
            self.requests.append(request)
            for later in list(self._later):
                if re.search(later.match, request.target):
                    later.times -= 1
                    if later.times < 0:
                        self._later.remove(later)
                        later.how()
            for fault in self._faults:
                if fault.times > 0 and re.search(fault.match, request.target):
                    fault.times -= 1
                    return fault.how
        return None

    def _answer(self, request):
        mended, how = self._mended, self._fault(request)
        if self.delay:
            time.sleep(self.delay)
        if how == "stall":
            self.stalled.set()
            mended.wait()
        if how in ("stall", "drop"):
            return None
        if how == "portal":
            return Reply.of(200, _PORTAL, "text/html")
        if isinstance(how, Reply):
            return how
        for_api = request.path.startswith("/api/")
        if how in ("Minutely", "Hourly", "Daily"):
            return over_limit(how)
        if isinstance(how, int) and for_api:
            return api_error(
                how, "Too many concurrent requests" if how == 429 else "The service is overloaded"
            )
        if isinstance(how, int):
            return refusal(how, "SlowDown" if how in (429, 503) else "InternalError")
        if how == "no-range":
            request.headers.pop("range", None)
        if callable(how):
            request.headers.pop("accept-encoding", None)
        reply = (self.api if for_api else self.bucket).answer(request)
        if how == "cut":
            reply.pieces = [b"".join(reply.pieces)[: reply.size // 2]]
        elif callable(how):
            reply.pieces = [how(b"".join(reply.pieces))]
            reply.size = len(reply.pieces[0])
        return reply
