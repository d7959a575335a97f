"""The mock is only worth its likeness: `omfiles` must read its files, and its real values must be real."""

import json
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from loopback_meteo import BOGOR_FILE, HAWAII_FILE, LAKE, PLACES, SEA_CELSIUS, Meteo, bogor_day
from loopback_meteo.models import AIR, ERA5, IFS, IFS025, LAND, MODELS, RAIN, SOILS, SUN
from omfiles import OmFileReader  # noqa: TID251
from real_data import ROOT, real

RUN = np.datetime64("2026-10-16T00")


@pytest.fixture
def server():
    with Meteo(RUN) as server:
        yield server


def ask(server, target, method="GET", **headers):
    with closing(HTTPConnection(server.address.removeprefix("http://"))) as connection:
        connection.request(method, target, headers={k.replace("_", "-"): v for k, v in headers.items()})
        reply = connection.getresponse()
        return reply, reply.read()


def opened(server, key):
    class Files:
        def size(self, path):
            return int(ask(server, path, "HEAD")[0].headers["Content-Length"])

        def cat_file(self, path, start, end):
            return ask(server, path, Range=f"bytes={start}-{end - 1}")[1]

    return OmFileReader.from_fsspec(Files(), f"/{key}")


def listed(server, prefix):
    found, query = {}, {"list-type": 2, "delimiter": "/", "prefix": prefix}
    while True:
        page = ElementTree.fromstring(ask(server, f"/?{urlencode(query)}")[1])
        found |= {file.findtext("{*}Key"): file.findtext("{*}ETag") for file in page.iterfind("{*}Contents")}
        found |= {folder.text: None for folder in page.iterfind("{*}CommonPrefixes/{*}Prefix")}
        if page.findtext("{*}IsTruncated") == "false":
            return {key.removeprefix(prefix): tag for key, tag in found.items()}
        query["continuation-token"] = page.findtext("{*}NextContinuationToken")


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize(
    ("model", "name", "first", "shape"),
    [
        (LAND, "chunk_987", "2026-10-01", (1801, 3600, 504)),
        (ERA5, "year_2020", "2020-01-01", (721, 1440, 8784)),
        (IFS, "chunk_988", "2026-10-22", (1, 6599680, 504)),
        (IFS025, "chunk_1595", "2026-10-09", (721, 1440, 104)),
    ],
)
def test_omfiles_reads_the_virtual_files(server, model, name, first, shape, old):
    server.old = old
    file, grid = opened(server, f"data/{model}/{AIR}/{name}.om"), MODELS[model].grid
    surface = opened(server, f"data/{model}/static/HSURF.om")
    assert tuple(file.shape) == ((shape[0] * shape[1], shape[2]) if old else shape)
    hours = np.datetime64(first, "h") + np.arange(shape[2]) * MODELS[model].step
    for lon, lat in (PLACES["iowa"], LAKE, (179.7, 67), (-0.2, 52), (-30, 30), (179.9, 90), (-0.1, -90)):
        cell = int(grid.nearest(lon, lat))
        y, x = divmod(cell, shape[1])
        count = min(14, shape[1] - x)
        values = (file[cell : cell + count, :] if old else file[y : y + 1, x : x + count, :]).reshape(
            count, -1
        )
        dry = np.ravel(surface[y : y + 1, x : x + count]) > -999
        assert dry[0] == (lat in (42, 67, 52))
        truth = server.truth(model, AIR, *grid.place(cell + np.arange(count)), hours)
        written = np.isfinite(server.truth(model, AIR, *PLACES["iowa"], hours))
        np.testing.assert_array_equal(values[dry], truth[dry])
        np.testing.assert_array_equal(values[~dry][:, written], np.nan if model == LAND else SEA_CELSIUS)
        assert len(np.unique(values[dry].round(2)[:, written], axis=0)) == dry.sum()


def test_the_grids_have_the_known_points():
    assert divmod(MODELS[ERA5].grid.nearest(*PLACES["peru"]), 1440) == (313, 414)
    assert MODELS[IFS].grid.nearest(*PLACES["new york"]) == 992022


@pytest.mark.parametrize(("model", "steps"), [(IFS, 145), (IFS025, 85)])
def test_the_future_is_the_newest_run(server, model, steps):
    folder = f"data_run/{model}/2026/10/16/0000Z"
    times = json.loads(ask(server, f"/data_run/{model}/latest.json")[1])["valid_times"]
    times = np.array([time[:-1] for time in times], "datetime64[h]")
    y, x = divmod(int(MODELS[model].grid.nearest(*PLACES["iowa"])), MODELS[model].grid.shape[1])
    air, rain = (opened(server, f"{folder}/{name}.om") for name in (AIR, RAIN))
    assert (air.shape[2], rain.shape[2]) == (steps, steps - 1)
    np.testing.assert_array_equal(rain.get_child_by_index(0)[:], times[1:].astype(int) * 3600)
    np.testing.assert_array_equal(air[y, x, :], server.truth(model, AIR, *PLACES["iowa"], times))
    fallen = server.truth(model, RAIN, *PLACES["iowa"], RUN + np.arange(1, 361)).sum()
    assert rain[y, x, :].sum() == pytest.approx(fallen, abs=2)
    server.advance()
    assert abs(air[y, x, :] - server.truth(model, AIR, *PLACES["iowa"], times)).max() > 1


def test_a_new_day_changes_only_the_newest_files(server):
    server.page = 40
    folders = [f"data/{model}/{AIR}/" for model in (LAND, IFS)]
    before = [listed(server, folder) for folder in folders]
    assert {"year_1950.om", "year_2021.om", "chunk_904.om"} <= set(before[0])
    server.advance()
    for folder, tags, chunks in zip(folders, before, ([987], [987, 988]), strict=True):
        changed = [name for name, tag in listed(server, folder).items() if tag != tags[name]]
        assert changed == [f"chunk_{number}.om" for number in chunks]
        assert ask(server, f"/{folder}{changed[0]}", "HEAD", If_Match=tags[changed[0]])[0].status == 412
    assert list(listed(server, f"data_run/{IFS}/2026/10/16/")) == ["0000Z/", "0600Z/", "1200Z/", "1800Z/"]


def test_bogor_has_its_real_days(server):
    days = np.datetime64("2025-12-01") + np.arange(90)
    table = pd.read_csv(real(BOGOR_FILE), index_col="date").loc[bogor_day(days).astype(str)]
    hours = days[:, None] + np.arange(-7, 17).astype("timedelta64[h]")
    air, soil = (server.truth(LAND, name, *PLACES["bogor"], hours) for name in (AIR, SOILS[0]))
    rain, sun = (server.truth(ERA5, name, *PLACES["bogor"], hours + 1) for name in (RAIN, SUN))
    found = [air.mean(1), air.max(1), air.min(1), soil.mean(1), rain.sum(1), sun.sum(1) * 0.0036]
    np.testing.assert_allclose(found, table[["tmean", "tmax", "tmin", "stl1", "precip", "rs"]].T, atol=0.03)


def test_hawaii_has_its_real_soil_and_coast(server):
    soil = xr.load_dataset(real(HAWAII_FILE)).stl1.sel(valid_time="2018-03-01T06") - 273.15
    found = server.truth(LAND, SOILS[0], *np.meshgrid(soil.longitude, soil.latitude), "2024-03-01T06")
    np.testing.assert_allclose(found, soil, atol=0.026)


def test_it_runs_as_a_script():
    command = [sys.executable, ROOT / "tests" / "loopback_meteo", str(RUN)]
    said = subprocess.run(command, input="advance\nfail 503\nmend\nstop\n", capture_output=True, text=True)
    env, *answers = map(json.loads, said.stdout.splitlines())
    assert set(env) == {"SOILCAST_BUCKET", "SOILCAST_API"}
    assert [answer["run"] for answer in answers] == ["2026-10-17T00"] * 4
