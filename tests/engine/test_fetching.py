"""Open-Meteo for a user's own input: guidance with one tick, and long histories."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from loopback_meteo import LAKE, PLACES
from results import assert_same_forecast, assert_same_points, bands, history, notes, points, true_days
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.read.meteo.service import AIR, ERA5, IFS, LAND

IOWA = PLACES["iowa"]
ZONES = {"iowa": -6, "southern": 10}


@pytest.fixture
def download(run, morning):
    def call(*options, area="-93.5,42.2"):
        return run("download", f"--area={area}", "--margin", 0, "--start", "2025-12-01", *options)

    return call


@pytest.fixture
def loggers(morning):
    """Synthetic, on two continents, to 17 April."""
    days = np.datetime64("2025-10-01") + np.arange(199)
    frames = [
        pd.DataFrame({"station": name, "date": days, "lon": PLACES[name][0], "lat": PLACES[name][1]}).assign(
            soil_5cm=true_days(morning, PLACES[name], days[0], 199, zone),
            tmean=true_days(morning, PLACES[name], days[0], 199, zone, variable=AIR),
        )
        for name, zone in ZONES.items()
    ]
    return pd.concat(frames).round({"soil_5cm": 2, "tmean": 2})


@pytest.fixture(autouse=True)
def no_token(monkeypatch, tmp_path):
    monkeypatch.delenv("CDSAPI_KEY", raising=False)
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "none"))


@pytest.mark.parametrize(("product", "model", "size"), [("era5-land", LAND, 11), ("era5", ERA5, 5)])
def test_with_no_token_a_download_is_from_the_bucket(download, morning, product, model, size):
    morning.lose_day(model, "2026-02-10")
    out = download("--product", product, area="-92.5,42.5")
    data = xr.load_dataset(out / "era5.nc")
    assert dict(data.sizes) == {"valid_time": 134, "latitude": size, "longitude": size}
    found = data.stl1.sel(latitude=42, longitude=-93) - 273.15
    truth = true_days(morning, (-93, 42), "2025-12-01", 134, model=model)
    truth[70:72] = np.nan
    np.testing.assert_allclose(found, truth, atol=1e-3)
    assert data.stl1.sel(longitude=LAKE[0], latitude=LAKE[1], method="nearest").isnull().all()
    assert "lacks 2 day(s), the latest 2026-02-10" in notes(out)


def test_a_raster_is_bridged_from_its_last_day_to_the_end_of_the_run(download, run, morning):
    data, area = download() / "era5.nc", "--area=-93.6,42.1,-93.4,42.2"
    out, alone = run("forecast", data, area, "--fetch-guidance"), run("forecast", data, area)
    record = read_run(out)
    assert (record["issue_date"], record["as_of"], len(bands(out))) == ("2026-04-13", "2026-04-19", 20)
    came = true_days(morning, (-93.6, 42.2), "2026-04-14", 10)
    ours, unguided = (np.sqrt(np.mean((bands(each)[:10, 0, 0] - came) ** 2)) for each in (out, alone))
    assert ours < 0.6 * unguided
    air = xr.load_dataset(out / "guidance.nc").t2m[-10:, 0].sel(longitude=-93.6, latitude=42.2)
    usual = true_days(morning, (-93.6, 42.2), "2026-04-10", 10, model=IFS, variable=AIR)
    np.testing.assert_allclose(air, usual, atol=0.01)  # in the download's local days
    morning.requests.clear()
    assert_same_forecast(out, run("forecast", data, area, "--guidance", out / "guidance.nc"))
    assert not morning.requests


def test_a_fine_projected_raster_gets_the_weather_of_its_place(today, run, save):
    soil = history(today(IOWA)).stl1.squeeze(drop=True)
    axes = {"y": 4_649_900 + 100.0 * np.arange(2), "x": 458_600 + 100.0 * np.arange(3)}
    data = soil.expand_dims(axes).transpose("time", ...).assign_attrs(grid_mapping="crs").to_dataset()
    data["crs"] = (), 0, {"spatial_ref": "EPSG:32615"}
    out = run("decide", save(data), "--fetch-guidance")
    fetched = (
        xr.load_dataset(out / "guidance.nc").dropna("longitude", how="all").dropna("latitude", how="all")
    )
    assert (fetched.longitude.item(), fetched.latitude.item()) == IOWA
    assert "Open-Meteo.com" in read_run(out)["credit"]
    assert np.isfinite(bands(out)).all()


def test_a_fine_raster_on_the_edge_of_the_models_cells_is_guided_whole(today, run, save):
    soil = history(today(IOWA)).stl1.squeeze(drop=True)
    data = save(soil.expand_dims(latitude=[42.3, 42.25], longitude=[-93.55, -93.5]).transpose("time", ...))
    guided, alone = bands(run("forecast", data, "--fetch-guidance")), bands(run("forecast", data))
    assert (abs(guided[:10] - alone).max(axis=0) > 0.5).all()
    assert xr.load_dataset(data.with_name("out1") / "guidance.nc").t2m[-1, 1].count() == 2


def test_stations_each_get_their_own_local_days(run, csv, loggers, morning):
    out = run("forecast", path := csv(loggers), "--fetch-guidance")
    fetched = pd.read_csv(out / "guidance.csv").set_index(["station_id", "date"])
    for name, zone in ZONES.items():
        said = true_days(morning, PLACES[name], "2026-04-18", 15, zone, model=IFS, variable=AIR)
        np.testing.assert_allclose(fetched["tmean (C)"][name]["2026-04-18":][:15], said, atol=0.01)
    assert str(points(out).valid_date.max())[:10] == "2026-05-04"
    assert_same_points(out, again := run("forecast", path, "--guidance", out / "guidance.csv"))
    assert "Open-Meteo.com" in read_run(again)["credit"]


def test_an_issue_date_gets_the_run_of_that_day_and_nothing_later(run, csv, loggers, morning, tmp_path):
    loggers.loc[loggers.station == "southern", "lon"] = -30  # at sea, in a zone of its own
    asked = (csv(loggers), "--fetch-guidance", "--issue-date", "2026-03-20")
    out, end = run("forecast", *asked), np.datetime64("2026-03-21T06")
    assert "as_of" not in read_run(out)
    assert "No weather was fetched for southern" in notes(out)
    morning.alter("^data/", lambda values, at: values + 3 * (at > end))
    morning.alter("^data_run/", lambda values, at: values + 3 * (at[0] > end))
    assert_same_points(out, run("forecast", *asked, "--cache", tmp_path / "other"))
    with pytest.raises(InputError, match="no run of 2025-12-01"):
        run("forecast", *asked[:-1], "2025-12-01")


def test_what_cannot_be_fetched_for(run, csv, loggers):
    for table, more, words in (
        (loggers[loggers.date < "2026-04-01"], (), "ends on 2026-03-31, and a forecast bridges at most 10"),
        (loggers.drop(columns=["lon", "lat"]), (), "no coordinates"),
        (loggers.assign(lon=-30.0, lat=30.0), (), "Check that they are on land"),
        (loggers, ("--guidance", "tmean"), "not both"),
    ):
        with pytest.raises(InputError, match=words):
            run("forecast", csv(table), "--fetch-guidance", *more)


def test_a_users_own_guidance_may_lie_in_the_results_folder(run, csv, loggers, tmp_path):
    out = run("forecast", path := csv(loggers), "--fetch-guidance")
    (own := tmp_path / "out1").mkdir()
    (own / "guidance.csv").write_bytes((out / "guidance.csv").read_bytes())
    assert_same_points(out, run("forecast", path, "--guidance", own / "guidance.csv"))
