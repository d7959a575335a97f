"""What the default model makes of guidance, of further weather and of other depths."""

import numpy as np
import pandas as pd
import pytest
import soilcast
import xarray as xr
from real_data import real
from soilcast.plugin.common.errors import InputError

ISSUE, MAPS = "2017-04-10", ["forecast", "error", "lower", "upper"]


@pytest.fixture(scope="module")
def archive():
    runs = pd.read_csv(real("forecasts/nws-at-uscrn.csv.gz"), dtype={"station_id": str})
    runs = runs[runs.issue_date > "2016"]
    return runs[runs.station_id.isin(runs.station_id.unique()[::6])]


@pytest.fixture(scope="module")
def stations(archive):
    daily, places = (
        pd.read_csv(real(f"stations/uscrn/{name}"), dtype={"station_id": str})
        for name in ("daily.csv.gz", "stations.csv")
    )
    daily = daily[daily.station_id.isin(archive.station_id) & daily.date.between("2015", "2017-10")]
    return daily.merge(places[["station_id", "lon", "lat"]]).drop(columns="swc_5cm")


def ratios(history, **options):
    """RMSE ÷ persistence's, by lead, on days after those that the model learned from."""
    found = soilcast.backtest(history, start="2016-09-01", end="2017-08-31", every=2, **options)
    return 1 - found.overall_skill.sel(model="soilcast").to_numpy()


def test_real_forecasts_cut_the_error_and_their_bias_is_removed(stations, archive):
    plain, guided = ratios(stations), ratios(stations, guidance=archive)
    assert (guided[:5] < 0.78 * plain[:5]).all()
    assert (guided[7:] < plain[7:]).all()  # the soil remembers the guided week
    too_warm = archive.assign(**{name: archive[name] + 4 for name in ("tmean", "tmax", "tmin")})
    np.testing.assert_allclose(ratios(stations, guidance=too_warm), guided, atol=0.01)


def test_guidance_with_no_skill_comes_to_be_ignored(stations, archive):
    runs, rng = archive[["station_id", "issue_date", "date"]], np.random.default_rng(0)
    usual = archive.groupby(["station_id", archive.date.str[:7]]).tmean.transform("mean")
    useless = runs.assign(tmean=usual + rng.normal(0, 4, len(runs)))
    assert (ratios(stations, guidance=useless) < 1.04 * ratios(stations)).all()


def test_nothing_after_the_issue_date_reaches_a_guided_forecast(stations, archive):
    rng, later, runs = np.random.default_rng(1), stations.copy(), archive.copy()
    for table, after in ((later, stations.date > ISSUE), (runs, archive.issue_date > ISSUE)):
        for name in table.select_dtypes(float).columns.difference(["lon", "lat"]):
            table.loc[after, name] += rng.uniform(0, 3, after.sum())
    later["ts_7cm"] = later.ts_5cm.where(later.date > ISSUE)  # a sensor that came later
    found, *others = (
        soilcast.forecast(history, guidance=guidance, issue_date=ISSUE, leads=21)[MAPS]
        for history, guidance in (
            (stations, archive),
            (later, runs),
            (stations[stations.date <= ISSUE], archive[archive.issue_date <= ISSUE]),
        )
    )
    assert found.forecast.notnull().sum() >= 5 * 21
    for other in others:
        xr.testing.assert_allclose(found, other.assign_coords(found.coords), atol=1e-5)


def test_a_guided_backtest_is_each_days_forecast_whatever_the_leads(stations, archive):
    test = soilcast.backtest(stations, guidance=archive, start="2016-12-20", end=ISSUE, every=37, leads=21)
    for issue, leads in (("2016-12-20", 21), (ISSUE, 4)):
        found = soilcast.forecast(stations, guidance=archive, issue_date=issue, leads=leads)
        for name in ("forecast", "lower", "upper"):
            np.testing.assert_allclose(found[name], test[name].sel(issue_date=issue)[:leads], atol=2e-3)
    assert "(RMSE, with guidance); persistence" in found.attrs["findings"]


@pytest.mark.parametrize("change", ["a later start", "later drivers"])
def test_an_archive_that_changes_within_a_backtest(stations, archive, change):
    if change == "a later start":
        runs = archive[archive.issue_date > "2017-04-07"]
    else:
        later = np.where(archive.issue_date > ISSUE, 1, np.nan)
        runs = archive.assign(rs=15 * later, precip=later)
    test = soilcast.backtest(stations, guidance=runs, start="2017-03-31", end="2017-04-20", every=10)
    found = soilcast.forecast(stations, guidance=runs, issue_date=ISSUE)
    np.testing.assert_allclose(found.forecast, test.forecast.sel(issue_date=ISSUE), atol=1e-4)


def test_other_stations_have_no_say(stations, archive):
    """Though they have longer histories, and runs with extremes."""
    one = archive.station_id.iloc[0]
    history = stations[(stations.station_id != one) | (stations.date > "2016-11-13")]
    runs = archive.copy()
    runs.loc[runs.station_id == one, ["tmax", "tmin"]] = np.nan
    alone, among = (
        soilcast.forecast(each, guidance=runs, issue_date=ISSUE).sel(station_id=one)[MAPS]
        for each in (history[history.station_id == one], history)
    )
    assert alone.forecast.notnull().all()
    xr.testing.assert_allclose(alone, among, atol=1e-4)


def one_run(stations, days=15, **changes):
    """What came after the issue date, as if it had been forecast."""
    run = stations[stations.date.between("2017-04-11", str(np.datetime64(ISSUE) + days))]
    run = run[["station_id", "date", "tmean", "tmax", "tmin", "rs", "precip"]].assign(issue_date=ISSUE)
    return run.assign(**changes)


def test_leads_follow_the_guidance_up_to_three_weeks(stations):
    for days, leads in ((4, 10), (15, 15), (30, 21)):
        found = soilcast.forecast(stations, guidance=one_run(stations, days), issue_date=ISSUE)
        assert found.sizes["lead"] == leads
    assert "(RMSE, without guidance)" in found.attrs["findings"]
    assert (found.error.sel(lead=21) > 1.5 * found.error.sel(lead=1)).sum() == found.error.sel(lead=1).count()
    with pytest.raises(InputError, match="Conv3D forecasts 10 days at most"):
        soilcast.forecast(soilcast.sample(), model="conv3d", leads=11)


def test_sun_warms_and_snow_shields(stations):
    def level(**changes):
        found = soilcast.forecast(stations, guidance=one_run(stations, **changes), issue_date=ISSUE)
        return found.forecast.sel(lead=slice(2, 5)).mean().item()

    assert level(rs=27.0) > level(rs=6.0) + 0.2
    frost = {"tmean": -12.0, "tmax": -7.0, "tmin": -17.0, "precip": 0.0}
    assert level(snow_cm=30.0, **frost) > level(snow_cm=0.0, **frost) + 0.2


def test_measured_depths_help_each_other(stations):
    soil = stations.drop(columns=["tmean", "tmax", "tmin", "rh", "rs", "precip"])
    alone = soil.drop(columns=["ts_5cm", "ts_10cm", "ts_50cm"])
    assert ratios(soil, variable="ts_20cm")[0] < 0.9 * ratios(alone)[0]


def test_a_month_in_the_tropics_leans_on_persistence():
    days = pd.date_range("2024-03-01", periods=400)
    walk = 27 + np.random.default_rng(2).normal(0, 0.8, len(days))  # synthetic

    def change(latitude, length):
        history = pd.DataFrame({"date": days, "soil_5cm": walk, "lon": 90.0, "lat": latitude})[-length:]
        history.iloc[-1, 1] = 29.5
        return 29.5 - soilcast.forecast(history).forecast[0].item()

    assert 0 < change(24, 30) < 0.4 * change(30, 30)
    assert change(24, 400) > 0.8 * change(30, 400)
