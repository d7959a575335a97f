"""A Climate Data Store on loopback, with the routes that ECMWF's client calls. Its data is synthetic.

Run as a script, it prints its address and serves until it is stopped.
"""

import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import xarray as xr

TOKEN = "0a1b2c3d-loopback-token"
FULL_QUEUE = (
    "Maximum number queued requests for this dataset has been reached. Please configure your scripts to "
    "request data sequentially",
    "Number queued requests for this dataset is temporarily limited. Please configure your scripts "
    "accordingly",
)
SHORT_NAMES = {
    "2m_temperature": "t2m",
    "land_sea_mask": "lsm",
    **{f"soil_temperature_level_{n}": f"stl{n}" for n in range(1, 5)},
}


def synthetic_kelvin(days, latitude, longitude):
    day = days.astype("datetime64[D]").astype(float)[:, None, None]
    weather = 1.2 * np.sin(day / 1.9 - longitude / 3) + np.sin(day * day % 7)
    return 282 - 10 * np.cos(2 * np.pi * (day - 20) / 365.25) - 1.5 * (latitude[:, None] - 52) + weather


def days_of(request):
    """Each day with each month, less what no calendar has."""
    months = [np.datetime64(f"{request['year']}-{month}") for month in np.atleast_1d(request["month"])]
    pairs = [(month, month + np.timedelta64(int(day) - 1, "D")) for month in months for day in request["day"]]
    return [str(day) for month, day in pairs if day < month + 1]


class LoopbackStore(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api"
        self.jobs = []  # requests that it took, with how often each was asked about
        self.last_day, self.revision = "2024-04-10", 0.0
        self.licensed, self.cost_limit, self.rate_limited, self.cut_off_from = True, 400, 0, None
        self.room = 1  # in the queue
        self.full_for, self.full_message = 0, FULL_QUEUE[0]  # so many more requests find no room
        self.full_status = None  # with which it refuses them; None to accept and then reject them
        self.turned_away = 0
        self.failing = {}  # a status for "execution", "jobs", "results" or "files"
        self.moved_to = None  # an address to which it redirects the catalogue
        self.tokens = []  # of each GET, None where it had none
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def days_asked(self):
        served = [job for job in self.jobs if "2m_temperature" in job["variable"] and "reason" not in job]
        return [day for job in served for day in days_of(job)]

    def status(self, number):
        """Only the first three jobs are kept waiting."""
        job = self.jobs[number]
        if "status" in job:
            return job["status"]
        return (
            "successful" if number > 2 or job["polls"] > 4 else "running" if job["polls"] > 2 else "accepted"
        )

    def queued(self):
        return sum(
            self.status(number) in ("accepted", "running") for number, job in enumerate(self.jobs) if job
        )

    def answer(self, job):
        north, west, south, east = job["area"]
        step = 0.25 if "product_type" in job else 0.1
        latitude, longitude = (
            np.arange(north, south - 0.01, -step).round(2),
            np.arange(west, east + 0.01, step).round(2),
        )
        days = np.array(days_of(job), "datetime64[ns]")
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name in job["variable"]:
                values = synthetic_kelvin(days, latitude, longitude) + self.revision
                values = values * 0 + (longitude > west + 0.5) if name == "land_sea_mask" else values
                data = xr.Dataset(
                    {
                        SHORT_NAMES[name]: (
                            ("valid_time", "latitude", "longitude"),
                            values.astype("f4"),
                            {"units": "K"},
                        )
                    },
                    {"valid_time": days, "latitude": latitude, "longitude": longitude},
                )
                archive.writestr(
                    zipfile.ZipInfo(f"{name}_0_daily-mean.nc"), bytes(data.to_netcdf(engine="scipy"))
                )
        return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body, share=1.0):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: int(len(content) * share)])

    def fails(self, route):
        """A gateway answers in HTML, and the store itself in JSON."""
        if status := self.server.failing.get(route):
            self.reply(
                status, b"<html>Error</html>" if status >= 500 else {"title": self.responses[status][0]}
            )
        return status

    def do_GET(self):
        store, path = self.server, urlsplit(self.path).path.split("/")[2:]
        store.tokens.append(self.headers["PRIVATE-TOKEN"])
        if path[0] == "catalogue" and store.moved_to:
            self.send_response(307)
            self.send_header("Location", "/".join([store.moved_to, *path]))
            return self.end_headers()
        if path[0] == "catalogue":
            return self.reply(
                200,
                {
                    "messages": [],
                    "extent": {"temporal": {"interval": [[None, f"{store.last_day}T00:00:00Z"]]}},
                },
            )
        if self.fails("files" if path[0] == "files" else "results" if path[-1] == "results" else path[2]):
            return None
        if path[0] == "files":
            cut = store.cut_off_from is not None and int(path[1]) >= store.cut_off_from
            return self.reply(200, store.answer(store.jobs[int(path[1])]), 0.5 if cut else 1)
        if self.headers["PRIVATE-TOKEN"] != TOKEN:
            return self.reply(
                401,
                {
                    "title": "Authentication failed",
                    "detail": f"unknown token {self.headers['PRIVATE-TOKEN']}",
                },
            )
        if path[2] == "processes":
            return self.reply(200, {"id": path[3]})
        return self.about_job(path)

    def about_job(self, path):
        store = self.server
        if int(path[3]) >= len(store.jobs):
            return self.reply(404, {"title": "job not found"})
        job = store.jobs[int(path[3])]
        if path[-1] == "results" and "reason" in job:
            title = "The job has been rejected" if job["status"] == "rejected" else "The job has failed"
            return self.reply(400, {"title": title, "status": 400, "traceback": job["reason"]})
        if path[-1] == "results":
            asset = {
                "href": f"{store.url}/files/{path[3]}",
                "file:size": len(store.answer(job)),
                "type": "application/zip",
            }
            return self.reply(200, {"asset": {"value": asset}})
        job["polls"] += 1
        status = store.status(int(path[3]))
        return self.reply(
            200,
            {"status": status, "links": [{"rel": "self", "href": f"{store.url}/retrieve/v1/jobs/{path[3]}"}]},
        )

    def do_HEAD(self):
        self.do_GET()

    def do_POST(self):
        store, request = (
            self.server,
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"],
        )
        if self.fails("execution"):
            return None
        if store.rate_limited:
            store.rate_limited -= 1
            return self.reply(429, {"title": "rate limit exceeded"})
        if not store.licensed:
            return self.reply(403, {"title": "required licences not accepted"})
        # The dearer way to count, in which 31 February costs too.
        if 2 * len(request["variable"]) * np.size(request["month"]) * len(request["day"]) > store.cost_limit:
            return self.reply(403, {"title": "cost limits exceeded", "detail": "Your request is too large"})
        if days_of(request)[-1] > store.last_day:
            request |= {"status": "failed", "reason": "Some of the data is not available yet"}
        if store.full_for or store.queued() >= store.room:
            store.full_for, store.turned_away = max(store.full_for - 1, 0), store.turned_away + 1
            if store.full_status:
                return self.reply(store.full_status, {"title": "refused", "detail": store.full_message})
            request |= {"status": "rejected", "reason": store.full_message}
        store.jobs.append(request | {"polls": 0})
        return self.reply(
            201,
            {"links": [{"rel": "monitor", "href": f"{store.url}/retrieve/v1/jobs/{len(store.jobs) - 1}"}]},
        )


if __name__ == "__main__":
    print(LoopbackStore().url, flush=True)
    threading.Event().wait()
