"""Boils a results folder down to a few readable facts, and tells how two such summaries differ."""

import html
import json
import re
import zlib

import numpy as np
import pandas as pd
import pyogrio
import rasterio
import xarray as xr

from .cases import tolerance

SAMPLES = 5
_NOT_RESULTS = ("created", "versions", "settings", "device", "layers", "model")
_MODEL_FACTS = re.compile(
    r"(forecast|error)\.tif values"
    r"|(estimate\.gpkg|forecast\.csv|scores\.csv) (estimate|forecast|error|outside|rmse)"
    r"|run\.json (model|findings)"
)
_ROUNDED = re.compile(r"(-?\d+\.\d+|\d+(?=%))")


def _rounded(number):
    return float(f"{number:.6g}")


def _numbers(values):
    values = np.asarray(values, np.float64).ravel()
    (at,) = np.nonzero(np.isfinite(values))
    if len(values) <= 2 * SAMPLES or not len(at):
        return [_rounded(v) if np.isfinite(v) else None for v in values[: 2 * SAMPLES]]
    known = values[at]
    return {
        "known": f"{len(at)} of {len(values)}, {zlib.crc32(np.isfinite(values).tobytes()):08x}",
        "mean": _rounded(known.mean()),
        "sd": _rounded(known.std()),
        "weighted": _rounded(np.mean(known * np.sin(at * at % 1009))),  # changes when values change places
        "range": [_rounded(known.min()), _rounded(known.max())],
        "sample": [_rounded(v) for v in known[np.arange(1, SAMPLES + 1) * 7919 % len(known)]],
    }


def _texts(values):
    """A long list becomes its length, its ends and a checksum."""
    values = [str(value) for value in values]
    if len(values) <= 2:
        return values
    return f"{len(values)}: {values[0]} … {values[-1]}, {zlib.crc32(chr(10).join(values).encode()):08x}"


def _column(values):
    values = np.asarray(values)
    if values.dtype.kind in "fiub":
        return _numbers(values)
    if values.dtype.kind == "M":
        return _texts(np.datetime_as_string(values.ravel(), "s"))
    return _texts("" if pd.isna(value) else value for value in values.ravel())


def _raster(path):
    with rasterio.open(path) as raster:
        yield "grid", [str(raster.crs), *raster.shape, *(f"{v:.8g}" for v in raster.transform[:6])]
        yield (
            "form",
            [
                raster.dtypes[0],
                str(raster.nodata),
                *sorted(set(map(str, raster.units))),
                raster.tags().get("source"),
            ],
        )
        yield "bands", _texts(raster.descriptions)
        yield "values", _numbers(raster.read())


def _geopackage(path):
    ((layer, shape),) = pyogrio.list_layers(path)
    info, table = pyogrio.read_info(path), pyogrio.read_dataframe(path)
    yield "layer", [layer, shape, info["crs"], len(table)]
    yield (
        "columns",
        ", ".join(f"{name} {kind}" for name, kind in zip(info["fields"], info["dtypes"], strict=True)),
    )
    if shape:
        yield "shapes", _texts(table.geometry.to_wkt(rounding_precision=5))
    for name in info["fields"]:
        yield name, _column(table[name])


def _csv(path):
    table = pd.read_csv(path, dtype={"station_id": str})
    yield "columns", ", ".join(table)
    for name in table:
        yield name, _column(table[name])


def _netcdf(path):
    with xr.open_dataset(path, decode_timedelta=False) as data:
        for name, variable in sorted(data.variables.items()):
            sizes = ", ".join(f"{axis} {size}" for axis, size in variable.sizes.items())
            yield f"{name} form", [sizes, variable.attrs.get("units")]
            yield name, _column(variable)


def _report(path):
    text = path.read_text("utf-8")
    yield "headings", [html.unescape(found) for found in re.findall(r"<h[12]>(.*?)</h", text)]
    yield "parts", f"{text.count('<img')} pictures, {text.count('<table')} tables"


def _record(path):
    # The paper's input sets can tie to the last bit, so which is named the best is left open.
    run = json.loads(re.sub(r"(?<=the paper's best, )[^,]+", "…", path.read_text("utf-8")))
    yield from ((name, value) for name, value in run.items() if name not in _NOT_RESULTS)
    if "model" in run:
        yield (
            "model",
            {name: run["model"][name] for name in ("name", "title", "format", "architecture", "depth")},
        )
    yield "layers", len(run["layers"])
    for number, layer in enumerate(run["layers"]):
        yield f"layer {number}", {name: _texts(v) if isinstance(v, list) else v for name, v in layer.items()}


_READERS = {
    ".tif": _raster,
    ".gpkg": _geopackage,
    ".csv": _csv,
    ".nc": _netcdf,
    ".html": _report,
    ".json": _record,
}


def summarise(folder, *, numbers_only=False):
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())
    facts = {"files": names}
    for path, name in ((folder / name, name) for name in names):
        if path.suffix in _READERS:
            facts |= {f"{name} {key}": value for key, value in _READERS[path.suffix](path)}
    facts = json.loads(json.dumps(facts))
    return {key: value for key, value in facts.items() if not numbers_only or _MODEL_FACTS.fullmatch(key)}


def _same_text(pinned, found):
    """A rounded figure may tip over into its next digit on another CPU."""
    ours, theirs = _ROUNDED.split(pinned), _ROUNDED.split(found)
    return ours[::2] == theirs[::2] and all(
        abs(float(a) - float(b)) < 1.5 * 10.0 ** -len(a.partition(".")[2])
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def differences(pinned, found, key):
    """Lines that say where `found` is not as pinned. A dictionary may have gained keys."""
    if isinstance(pinned, dict) and isinstance(found, dict):
        for name, value in pinned.items():
            yield from differences(value, found.get(name, "(absent)"), f"{key} {name}")
        return
    if isinstance(pinned, list) and isinstance(found, list) and len(pinned) == len(found):
        for number, pair in enumerate(zip(pinned, found, strict=True)):
            yield from differences(*pair, f"{key} [{number}]")
        return
    if isinstance(pinned, float) and isinstance(found, (int, float)):
        same = abs(pinned - found) <= tolerance(key) + 2e-5 * abs(pinned)
    elif (
        isinstance(pinned, str) and isinstance(found, str) and re.search(r"json (findings|skill|notes)", key)
    ):
        same = _same_text(pinned, found)
    else:
        same = pinned == found
    if not same:
        yield f"{key}: was {pinned!r}, is {found!r}"
