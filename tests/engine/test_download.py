from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from loopback_store import FULL_QUEUE, TOKEN, LoopbackStore, days_of, synthetic_kelvin
from results import bands
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.cli import execute
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.read.cds import fetch
from soilcast.plugin.engine.read.cds import store as client
from soilcast.plugin.engine.read.cds.cache import Cache
from soilcast.plugin.engine.read.cds.pieces import by_quarter


@pytest.fixture
def pauses(monkeypatch):
    """Each pause is noted instead of taken."""
    asked = []

    def sleep(seconds):
        asked.append(seconds)
        assert len(asked) < 100, "It waits without end."

    monkeypatch.setattr(fetch, "time", SimpleNamespace(sleep=sleep))
    return asked


@pytest.fixture
def store(monkeypatch, tmp_path, pauses):
    server = LoopbackStore()
    (tmp_path / "cdsapirc").write_text(f"url: {server.url}\nkey: {TOKEN}\n")
    for name in ("CDSAPI_KEY", "CDSAPI_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "cdsapirc"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "RETRY_SECONDS", 0.01)
    with server:
        yield server


@pytest.fixture
def download(run, tmp_path, store):
    return lambda *more: run(
        "download",
        "--area",
        "5.2,52.2,5.3,52.3",
        "--margin",
        0,
        "--start",
        "2024-02-20",
        "--cache",
        tmp_path / "cache",
        *more,
    )


@pytest.fixture
def april(tmp_path, store):
    """Downloads what takes one request, and gives the data."""

    def download(send=lambda event: None):
        options = ["--area=5,52,5,52", "--margin=0", "--start=2024-04-01", f"--cache={tmp_path}/cache"]
        execute(["download", *options, f"--out={tmp_path}/out"], send)
        return xr.load_dataset(tmp_path / "out/era5.nc")

    return download


def remembered(tmp_path):
    return [path.read_text() for path in tmp_path.glob("cache/*/*.job")]


def assert_right(data, first, last):
    days = np.arange(np.datetime64(first), np.datetime64(last) + 1)
    np.testing.assert_array_equal(data.valid_time, days)
    for name in ("stl1", "t2m"):
        truth = synthetic_kelvin(days, data.latitude.values, data.longitude.values)
        np.testing.assert_allclose(data[name], truth, atol=1e-3)


def test_a_download_can_be_forecast_and_holds_no_token(run, download, store):
    out = download("--product", "era5", "--level", 2)
    data = xr.load_dataset(out / "era5.nc")
    assert set(data) == {"stl2", "t2m", "lsm"}
    assert store.jobs[0]["area"] == [53, 5, 52, 6]
    np.testing.assert_allclose(
        data.stl2, synthetic_kelvin(*(data[axis].values for axis in data.stl2.dims)), atol=1e-3
    )
    assert data.sizes["valid_time"] == 51
    assert np.isfinite(bands(run("forecast", out / "era5.nc"))[0, 0]).tolist() == [False] * 3 + [True] * 2
    assert not any(
        TOKEN.encode() in path.read_bytes()
        for path in out.parent.glob("[oc][ua][tc]*/**/*")
        if path.is_file()
    )


def test_the_host_is_named_before_the_first_request_and_the_queues_state_is_shown(april, store):
    said = {}
    april(lambda event: said.setdefault(event.get("info") or event.get("text"), len(store.tokens)))
    assert said["Contacting the Climate Data Store at 127.0.0.1."] == 0
    assert {f"0 of 10 days fetched. The request is {state}." for state in ("queued", "running")} <= set(said)


def test_it_asks_by_the_quarter_one_job_at_a_time(download, store):
    store.last_day = "2024-06-10"
    assert_right(xr.load_dataset(download("--start", "2023-07-20") / "era5.nc"), "2023-07-20", "2024-06-10")
    months = [" ".join(job["month"]) for job in store.jobs]
    assert months == ["07", "08 09", "10 11 12", "01 02 03", "04 05", "06"]
    assert store.turned_away == 0


def test_pieces_and_their_halves_ask_for_each_wanted_day_and_no_other():
    random = np.random.default_rng(13)
    for _ in range(100):
        days = np.datetime64("2023-01-01") + random.integers(500) + np.arange(random.integers(1, 400))
        gap = random.integers(len(days)) + np.arange(random.choice([0, 1, 31, 90]))
        days = np.delete(days, gap[gap < len(days)])
        pieces = by_quarter(days, ("stl1", "t2m"))
        halves = [half for piece in pieces for half in (piece.halves() if len(piece.days) > 1 else [piece])]
        for requests in ([piece.dates() for piece in pieces], [half.dates() for half in halves]):
            assert [day for request in requests for day in days_of(request)] == list(map(str, days))
            assert all(2 * 2 * len(request["month"]) * len(request["day"]) <= 400 for request in requests)


@pytest.mark.parametrize("message", FULL_QUEUE, ids=["new", "old"])
@pytest.mark.parametrize("status", [None, 400, 403, 429])
def test_a_full_queue_is_waited_out(april, store, pauses, message, status):
    store.full_message, store.full_status = message, status
    store.full_for = 3 * (client.TRIES if status == 429 else 1)  # the client itself repeats a 429
    events = []
    assert_right(april(events.append), "2024-04-01", "2024-04-10")
    assert pauses[:3] == [30, 45, 67.5]
    assert any("is full. Asking again in 45 s" in event.get("text", "") for event in events)


@pytest.mark.parametrize("route", ["jobs", "results", "files"])
@pytest.mark.parametrize("status", [408, 429, 502, 524])
def test_a_job_outlives_a_failure_and_is_taken_up_the_next_day(april, store, tmp_path, route, status):
    store.failing = {route: status}
    with pytest.raises(InputError, match="rate limit" if status == 429 else f"out of order .{status}"):
        april()
    assert remembered(tmp_path) == ["0"]
    store.failing, store.last_day = {}, "2024-04-11"
    assert_right(april(), "2024-04-01", "2024-04-11")
    assert [len(job["day"]) for job in store.jobs] == [10, 1]
    assert not remembered(tmp_path)


def test_a_job_outlives_further_failures_and_a_mistyped_token(april, store, tmp_path, monkeypatch):
    store.failing = {"jobs": 503}
    for _ in range(2):
        with pytest.raises(InputError, match="out of order"):
            april()
    store.failing = {}
    monkeypatch.setenv("CDSAPI_KEY", "wrong-token")
    with pytest.raises(InputError, match="does not accept the token"):
        april()
    assert (remembered(tmp_path), len(store.jobs)) == (["0"], 1)


def test_a_result_whose_link_has_expired_is_asked_for_anew(april, store, tmp_path):
    store.failing = {"files": 404}
    with pytest.raises(InputError, match="no longer has a result"):
        april()
    assert not remembered(tmp_path)


def test_a_dismissed_job_is_sent_again(april, store):
    def dismiss(event):
        if store.jobs:
            store.jobs[0]["status"] = "dismissed"

    assert_right(april(dismiss), "2024-04-01", "2024-04-10")
    assert len(store.jobs) == 2


def test_the_first_releases_months_are_used_and_its_jobs_taken_up(download, store, tmp_path):
    folder = tmp_path / "cache/era5_stl1_53_5_52_6"
    folder.mkdir(parents=True)
    days = np.arange("2023-10", "2023-11", dtype="datetime64[D]").astype("datetime64[ns]")
    axes = {"valid_time": days, "latitude": np.linspace(53, 52, 5), "longitude": np.linspace(5, 6, 5)}
    values = tuple(axes), synthetic_kelvin(*axes.values()).astype("f4"), {"units": "K"}
    fetched = "valid_time", np.full(31, "2024-04-16", "datetime64[ns]")
    xr.Dataset({"stl1": values, "t2m": values, "fetched": fetched}, axes).to_netcdf(folder / "2023-10.nc")
    request = {"product_type": "reanalysis", "area": [53, 5, 52, 6], "year": "2023", "polls": 0}
    request |= {"variable": ["soil_temperature_level_1", "2m_temperature"], "day": list(range(1, 32))}
    store.jobs += [
        request | {"month": "11"},
        request | {"month": "12"},
        request | {"month": "01", "day": [1], "variable": ["land_sea_mask"]},
        request | {"year": "2024", "month": "01", "status": "rejected", "reason": FULL_QUEUE[1]},
        request | {"year": "2024", "month": "02", "status": "failed", "reason": "MARS is down"},
    ]
    for job in (0, 1, 2, 3, 4, 99):  # the store has forgotten the last
        (folder / f"{job:016x}.job").write_text(str(job))
    store.last_day = "2024-03-31"
    data = xr.load_dataset(download("--product", "era5", "--start", "2023-10-01") / "era5.nc")
    assert_right(data, "2023-10-01", "2024-03-31")
    assert "lsm" in data
    assert [job["month"] for job in store.jobs[5:]] == [["01", "02", "03"]]
    assert (store.turned_away, store.queued(), remembered(tmp_path)) == (0, 0, [])


def test_a_later_run_fetches_only_new_days(download, store):
    download()
    store.jobs.clear()
    store.last_day = "2024-04-13"
    assert xr.load_dataset(download() / "era5.nc").sizes["valid_time"] == 54
    assert store.days_asked() == ["2024-04-11", "2024-04-12", "2024-04-13"]


def test_days_are_fetched_again_once_they_are_past_revision(download, store, tmp_path):
    before = xr.load_dataset(download() / "era5.nc")
    cache = Cache(next((tmp_path / "cache").iterdir()))
    april = xr.load_dataset(cache.path("2024-04")).drop_vars("fetched").drop_encoding()
    cache.add_days(april.isel(valid_time=[-1]), np.datetime64("2024-04-16"))
    days = april.valid_time.values.astype("datetime64[D]")
    assert not len(cache.lacking(days, np.datetime64("2024-05-01")))
    store.jobs.clear()
    store.revision = 0.5
    change = (xr.load_dataset(download() / "era5.nc").stl1 - before.stl1).mean(["latitude", "longitude"])
    assert store.days_asked() == ["2024-04-10"]
    np.testing.assert_allclose(change, [0] * 50 + [0.5], atol=1e-3)


def test_costly_requests_are_split_and_a_passing_rate_limit_is_waited_out(download, store):
    store.cost_limit, store.rate_limited = 2 * 2 * 20, 2
    assert_right(xr.load_dataset(download("--start", "2024-01-01") / "era5.nc"), "2024-01-01", "2024-04-10")
    assert len(store.days_asked()) == len(set(store.days_asked())) == 101


def test_a_cut_off_download_resumes_without_queueing_again(download, store):
    store.cut_off_from = 1
    with pytest.raises(InputError, match="cut off"):
        download()
    store.cut_off_from = None
    assert xr.load_dataset(download() / "era5.nc").sizes["valid_time"] == 51
    assert len(store.jobs) == 3


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("licensed", False, "terms of derived-era5-land"),
        ("cost_limit", 0, "too costly"),
        ("rate_limited", 99, "rate limit"),
        ("failing", {"execution": 503}, "out of order"),
    ],
)
def test_refusals_are_explained(download, store, setting, value, message):
    setattr(store, setting, value)
    with pytest.raises(InputError, match=message):
        download()


def test_a_bad_or_missing_token(download, monkeypatch, tmp_path, store):
    assert client.has_token()
    monkeypatch.setenv("CDSAPI_KEY", "wrong-token")
    with pytest.raises(InputError, match="does not accept the token") as raised:
        download()
    assert "wrong-token" not in str(raised.value)
    monkeypatch.delenv("CDSAPI_KEY")
    (tmp_path / "cdsapirc").write_text(f"url: {store.url}\n")
    with pytest.raises(InputError, match="no Climate Data Store token"):
        download()
    assert not client.has_token()
    monkeypatch.setenv("CDSAPI_KEY", TOKEN)
    assert client.has_token()


def test_a_redirect_to_another_server_does_not_carry_the_token(store):
    with LoopbackStore() as other:
        store.moved_to, other.last_day = other.url, "2024-05-05"
        assert client.Store("synthetic", Log()).last_day() == np.datetime64("2024-05-05")
    assert (set(store.tokens), set(other.tokens)) == ({TOKEN}, {None})


@pytest.mark.parametrize("host", ["store.invalid", "localhost.invalid", "127.0.0.1@store.invalid"])
def test_the_token_is_given_only_for_https(monkeypatch, tmp_path, host):
    """`credentials` opens no connection, so nothing is sent even if its guard fails."""
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "none"))
    monkeypatch.setenv("CDSAPI_KEY", TOKEN)
    monkeypatch.setenv("CDSAPI_URL", f"https://{host}/api")
    assert client.credentials() == (f"https://{host}/api", TOKEN)
    monkeypatch.setenv("CDSAPI_URL", f"http://{host}/api")
    with pytest.raises(InputError, match="unencrypted"):
        client.credentials()
