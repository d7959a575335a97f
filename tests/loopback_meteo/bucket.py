"""The bucket: its keys, its files, and S3's answers."""

import hashlib
import json
import re
from functools import cache, lru_cache
from itertools import islice

import numpy as np

from .models import IFS025, MODELS, RAIN, SCALES, SUN, hour, stamp
from .om import Plain, Virtual, surface
from .wire import Reply
from .world import Series, heights, land, sea

_FIRST_CHUNK = 904 * 504
_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'


def refusal(status, code):
    body = f"{_XML}<Error><Code>{code}</Code><Message>{code}</Message></Error>"
    return Reply.of(status, body, "application/xml")


def _tag(*identity):
    return f'"{hashlib.md5(repr(identity).encode()).hexdigest()}"'


def _json(content):
    data = json.dumps(content).encode()
    return Plain(data), _tag(data)


def _iso(hours):
    return f"{stamp(hours)}:00Z"


def _folder(run):
    return stamp(run).item().strftime("%Y/%m/%d/%H00Z/")


@cache
def _surface(model, old):
    grid = np.full(model.grid.shape, -999, "f4")
    grid.flat[land(model)[0]] = heights(model, land(model)[0])
    return surface(grid, old), _tag(model.name, old)


@lru_cache(3000)
def _array(series, stamps, blocks, old, changes):
    """`stamps` is a range for a stitched file, and a tuple for a run's. The same arguments, the same ETag."""
    model, variable, hours = series.model, series.variable, np.array(stamps)

    def values(cells):
        made = series.at(cells, hours, hours[0] - model.step)
        for change in changes:
            made = np.array(np.broadcast_to(change(made, stamp(hours)), made.shape), "f4")
        return made

    times = hours * 3600 if isinstance(stamps, tuple) else None
    file = Virtual(
        model, values, len(hours), blocks, SCALES[variable], sea(model, variable), old=old, times=times
    )
    return file, _tag(model.name, series[1:], stamps, old, changes)


class Bucket:
    def __init__(self, server):
        self.server, self.archive = server, server.archive

    def answer(self, request):
        if request.path == "/":
            return self._listing(request.query)
        key = request.path[1:]
        found = self.file(key)
        if not found:
            return refusal(404, "NoSuchKey")
        (file, tag), asked = found, request.headers
        headers = {"ETag": tag, "Accept-Ranges": "bytes", "Content-Type": "application/octet-stream"}
        if asked.get("if-match", tag).strip('"') != tag.strip('"'):
            return refusal(412, "PreconditionFailed")
        if asked.get("if-none-match") == tag:
            return Reply(304, headers, 0, ())
        status, start, end = 200, 0, file.size
        # S3 answers several ranges with the whole file.
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)|bytes=-(\d+)", asked.get("range", "")):
            first, last, suffix = wanted.groups()
            start = max(end - int(suffix), 0) if suffix else int(first)
            status, end = 206, min(int(last) + 1, end) if last else end
            if start >= end:
                return refusal(416, "InvalidRange")
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{file.size}"
        return Reply(status, headers, end - start, file.pieces(start, end))

    def file(self, key):
        """The file and its ETag, or None."""
        parts = re.fullmatch(r"(data|data_run)/(\w+)/(.*?)/?([^/]+)", key)
        if not parts or not self.archive.has(parts[2]):
            return None
        top, model, folder, name = parts[1], MODELS[parts[2]], parts[3], parts[4]
        old = self.server.old is True or bool(self.server.old and re.search(self.server.old, key))
        changes = tuple(change for match, change in self.server.changes if re.search(match, key))
        if top == "data_run":
            return self._of_run(model, folder, name, changes)
        if folder == "static":
            if name == "HSURF.om":
                return _surface(model, old)
            return _json(self.archive.state(model)) if name == "meta.json" else None
        if not self.archive.has(model.name, folder):
            return None
        series = self.archive.stitched(model, folder)
        stamps = _spans(model, folder, series.end, self.server.years_until).get(name)
        if not stamps:
            return None
        # What does not bear on this file must not change its ETag.
        series = series._replace(
            end=min(series.end, stamps.stop),
            runs=tuple(
                run
                for run in series.runs
                if run < stamps.stop and run + (145 if run % 12 else 361) > stamps[0]
            ),
            gaps=tuple(gap for gap in series.gaps if stamps.start - 24 < gap < stamps.stop),
        )
        return _array(series, stamps, (model.width, 1095 if "year" in name else model.length), old, changes)

    def _of_run(self, model, folder, name, changes):
        runs = _runs(self.archive.runs(model))
        if runs and not folder and name == "latest.json":
            folder, name = next(reversed(runs))[:-1], "meta.json"
        run = runs.get(folder + "/")
        if run is None:
            return None
        stamps, variable = run + model.steps(run), name.removesuffix(".om")
        if name == "meta.json":
            return _json(
                {
                    "created_at": f"{stamp(run + 7)}:00:00Z",
                    "reference_time": f"{stamp(run)}:00:00Z",
                    "temporal_resolution_seconds": model.step * 3600,
                    "valid_times": [_iso(time) for time in stamps],
                    "variables": self._variables(model, run),
                }
            )
        if name == variable or variable not in self._variables(model, run):
            return None
        stamps = tuple(stamps[int(variable in (RAIN, SUN)) :].tolist())
        series = Series(model, variable, stamps[-1] + 1, (run,))
        return _array(series, stamps, (1024 // len(stamps), len(stamps)), False, changes)

    def _variables(self, model, at):
        return [
            name
            for name, day in model.since.items()
            if self.archive.has(model.name, name) and hour(day) <= at
        ]

    def _inside(self, folder):
        """What is in a folder. The names of folders end in a slash."""
        parts = folder.split("/")[:-1]
        if len(parts) < 2:
            names = [
                name
                for name in MODELS
                if self.archive.has(name) and (parts == ["data"] or MODELS[name].leads)
            ]
            return [f"{name}/" for name in (names if parts else ("data", "data_run"))]
        model, rest = MODELS[parts[1]], "".join(f"{part}/" for part in parts[2:])
        if parts[0] == "data_run":
            runs = _runs(self.archive.runs(model))
            if rest in runs:
                return ["meta.json", *(f"{name}.om" for name in self._variables(model, runs[rest]))]
            below = {path[len(rest) :].split("/")[0] + "/" for path in runs if path.startswith(rest)}
            return [*below, *(["latest.json"] if runs and not rest else [])]
        if not rest:
            return ["static/", *(f"{name}/" for name in self._variables(model, self.archive.newest(model)))]
        if rest == "static/":
            return ["HSURF.om", "meta.json"]
        return _spans(model, parts[2], self.archive.stitched(model, parts[2]).end, self.server.years_until)

    def _walk(self, folder, prefix, deep, after):
        for path in sorted(folder + name for name in self._inside(folder)):
            if path.endswith("/") and (prefix.startswith(path) or (deep and path.startswith(prefix))):
                yield from self._walk(path, prefix, deep, after)
            elif path.startswith(prefix) and path > after:
                yield path

    def _listing(self, query):
        prefix, token = query.get("prefix", ""), query.get("continuation-token")
        # Like S3's, a token holds signs that must be escaped.
        if token and not re.fullmatch(r"1\+/([0-9a-f]{2})+=", token):
            return refusal(400, "InvalidArgument")
        after = bytes.fromhex(token[3:-1]).decode() if token else query.get("start-after", "")
        most = min(int(query.get("max-keys", 1000)), self.server.page)
        paths = list(islice(self._walk("", prefix, "delimiter" not in query, after), most + 1))
        more, paths = len(paths) > most, paths[:most]
        lines = [f"<Name>openmeteo</Name><Prefix>{prefix}</Prefix>"]
        if more:
            lines.append(f"<NextContinuationToken>1+/{paths[-1].encode().hex()}=</NextContinuationToken>")
        lines.append(f"<KeyCount>{len(paths)}</KeyCount><MaxKeys>{most}</MaxKeys>")
        lines.append(f"<IsTruncated>{str(more).lower()}</IsTruncated>")
        changed = f"{stamp(self.archive.run + 7)}:00:00.000Z"
        for path in sorted(paths, key=lambda path: path.endswith("/")):
            if path.endswith("/"):
                lines.append(f"<CommonPrefixes><Prefix>{path}</Prefix></CommonPrefixes>")
            else:
                file, tag = self.file(path)
                lines.append(
                    f"<Contents><Key>{path}</Key><LastModified>{changed}</LastModified>"
                    f"<ETag>&quot;{tag[1:-1]}&quot;</ETag><Size>{file.size}</Size>"
                    "<StorageClass>STANDARD</StorageClass></Contents>"
                )
        start = '<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
        return Reply.of(200, f"{_XML}{start}{''.join(lines)}</ListBucketResult>", "application/xml")


@lru_cache(16)
def _runs(runs):
    return {_folder(run): run for run in runs}


@lru_cache(256)
def _spans(model, variable, end, years_until):
    """The stamps of each file in a variable's folder. Chunks that year files hold whole are deleted."""
    first, size, spans = int(hour(model.since[variable])), model.length * model.step, {}
    if model.name != IFS025:
        for year in range(int(model.since[variable][:4]), years_until + 1):
            spans[f"year_{year}.om"] = range(hour(str(year)), hour(str(year + 1)))
        first = max(first, _FIRST_CHUNK, int(hour(str(years_until + 1))))
    chunks = range(first // size, (end - 1) // size + 1)
    return spans | {f"chunk_{n}.om": range(n * size, (n + 1) * size, model.step) for n in chunks}
