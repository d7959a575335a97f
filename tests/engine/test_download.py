import numpy as np
import pytest
import xarray as xr
from loopback_store import TOKEN, LoopbackStore, synthetic_kelvin
from results import bands
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.cli import execute
from soilcast.plugin.engine.read.cds import fetch
from soilcast.plugin.engine.read.cds import store as client
from soilcast.plugin.engine.read.cds.cache import Cache


@pytest.fixture
def store(monkeypatch, tmp_path):
    server = LoopbackStore()
    (tmp_path / "cdsapirc").write_text(f"url: {server.url}\nkey: {TOKEN}\n")
    for name in ("CDSAPI_KEY", "CDSAPI_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "cdsapirc"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(fetch, "FIRST_POLL_SECONDS", 0.01)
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


def test_the_queues_state_is_shown(store, tmp_path):
    events = []
    execute(
        [
            "download",
            "--area=5,52,5,52",
            "--margin=0",
            "--start=2024-04-01",
            f"--cache={tmp_path}",
            f"--out={tmp_path}/out",
        ],
        events.append,
    )
    said = " ".join(event.get("text", "") for event in events)
    assert "queued: 1" in said
    assert "running: 1" in said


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
    store.most_days, store.rate_limited = 9, 2
    assert xr.load_dataset(download() / "era5.nc").stl1.notnull().all()
    assert len(store.days_asked()) == len(set(store.days_asked())) == 51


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
        ("most_days", 0, "too costly"),
        ("rate_limited", 99, "rate limit"),
    ],
)
def test_refusals_are_explained(download, store, setting, value, message):
    setattr(store, setting, value)
    with pytest.raises(InputError, match=message):
        download()


def test_a_bad_or_missing_token(download, monkeypatch, tmp_path, store):
    monkeypatch.setenv("CDSAPI_KEY", "wrong-token")
    with pytest.raises(InputError, match="does not accept the token") as raised:
        download()
    assert "wrong-token" not in str(raised.value)
    monkeypatch.delenv("CDSAPI_KEY")
    (tmp_path / "cdsapirc").write_text(f"url: {store.url}\n")
    with pytest.raises(InputError, match="no Climate Data Store token"):
        download()


def test_a_redirect_to_another_server_does_not_carry_the_token(store):
    with LoopbackStore() as other:
        store.moved_to, other.last_day = other.url, "2024-05-05"
        assert client.Store("synthetic").last_day() == np.datetime64("2024-05-05")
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
