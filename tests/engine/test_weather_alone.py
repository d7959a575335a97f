"""Forecasts from weather, with a few readings or none, and from an earlier estimate."""

import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import soilcast
import xarray as xr
from soilcast.plugin.common.errors import ChoiceError, InputError
from soilcast.plugin.common.manifest import read_run

QUICK = {"model": "persistence", "leads": 3}


@pytest.fixture
def weather(readings):
    return readings.drop(columns="soil_5cm")


@pytest.fixture
def site(weather):
    """One station whose synthetic soil is 3 °C warmer than the estimate."""
    one = weather[weather.station_id == "034"]
    return one.assign(soil_5cm=soilcast.estimate(one).estimate.values[:, 0].round(2) + 3)


def kept(site, rows):
    return site.assign(soil_5cm=site.soil_5cm.iloc[rows])


@pytest.mark.parametrize("depth", [None, 20])
def test_weather_alone_gives_the_estimate_s_forecast_with_its_error(weather, cube, depth):
    for given in (weather, cube[["t2m"]]):
        found, made = soilcast.forecast(given, depth=depth, **QUICK), soilcast.estimate(given, depth=depth)
        np.testing.assert_allclose(found.forecast[0], made.estimate[-1], atol=1e-3)
        assert not (found.error <= made.error[-1]).any()
        assert f"{depth or 5} cm" in found.forecast.long_name
        assert "(estimated from weather alone)" in found.title
    assert "Air temperature" in soilcast.forecast(cube[["t2m"]], variable="t2m", **QUICK).forecast.long_name


def test_a_growers_own_file_joins_the_one_station(site, csv):
    weather, spots = csv(site.drop(columns="soil_5cm")), site.iloc[-40::10][["date", "soil_5cm"]]
    together = soilcast.forecast(kept(site, slice(-40, None, 10)), **QUICK)
    xr.testing.assert_allclose(soilcast.forecast([weather, csv(spots)], **QUICK).forecast, together.forecast)
    summer = site.iloc[130:200:5][["date", "soil_5cm"]].assign(soil_5cm=lambda each: 1.8 * each.soil_5cm + 42)
    with pytest.raises(ChoiceError, match=r"soil\.unit=F"):  # and not the unit of the air as well
        soilcast.forecast([weather, csv(summer)], **QUICK)


def test_neither_a_later_cover_nor_later_readings_have_a_say(site):
    issue, weather = "2025-03-01", site.drop(columns="soil_5cm").assign(cover="bare")
    later = weather.assign(
        cover=np.where(site.date > issue, "forest", "bare"), soil_5cm=site.soil_5cm.where(site.date > issue)
    )
    plain, changed = (soilcast.forecast(each, issue_date=issue, **QUICK) for each in (weather, later))
    np.testing.assert_allclose(plain.forecast, changed.forecast, atol=1e-5)


def test_every_job_says_that_it_is_an_estimate(run, csv, weather):
    path = csv(weather)
    assert "soil is estimated" in read_run(run("inspect", path))["found"]["title"]
    for command in (["forecast"], ["decide"], ["chart", "--lon=-29", "--lat=45"], ["backtest", "--every=30"]):
        out = run(*command, path, "--model=persistence")
        record = read_run(out)
        assert record["soil"] == ["estimated from weather alone"]
        assert all("weather alone" in each["title"] for each in (record, *record["layers"]))
    assert "scored against an estimate" in record["findings"][0]
    assert "scored against an estimate" in (out / "report.html").read_text()
    assert set(pd.read_csv(out / "scores.csv").scored_against) == {"estimate"}


def test_guidance_drives_a_forecast_from_weather_alone(weather):
    issue = weather.date.max() - pd.Timedelta("6D")
    found = [
        soilcast.forecast(
            weather.assign(ahead=weather.tmean + more * (weather.date > issue)),
            guidance="ahead",
            issue_date=issue.date(),
            leads=5,
        )
        for more in (0, 6)
    ]
    assert ((found[1].forecast - found[0].forecast)[-1] > 1).all()


def test_a_column_that_may_be_soil_is_asked_about(readings):
    unnamed = readings.rename(columns={"soil_5cm": "probe_b"})
    with pytest.raises(ChoiceError, match="probe_b may be"):
        soilcast.forecast(unnamed)
    assert "weather alone" in soilcast.forecast(unnamed, column=["soil="], **QUICK).title
    blank = readings.drop(columns="soil_5cm").assign(soil_10cm=np.nan, pressure=readings.tmean + 1000)
    assert "10 cm (estimated from weather alone)" in soilcast.forecast(blank, **QUICK).forecast.long_name


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda t: t.drop(columns=["lon", "lat"]), {}, "no soil temperature.*no coordinates"),
        (lambda t: t.head(20), {}, "too short: 20"),
        (lambda t: t, {"statistic": "min"}, "only its daily mean"),
        (lambda t: t, {"issue_date": "2031-01-01"}, "no weather on 2031-01-01"),
    ],
)
def test_the_message_names_the_cause(weather, spoil, options, message):
    with pytest.raises(InputError, match=message):
        soilcast.forecast(spoil(weather), **options)


@pytest.mark.parametrize("rows", [slice(-20, None), slice(-60, None, 14), slice(-150, -40), [-1]], ids=str)
def test_a_few_readings_pull_the_estimate_and_shrink_its_error(site, rows):
    found, alone = (
        soilcast.forecast(each, leads=3) for each in (kept(site, rows), site.drop(columns="soil_5cm"))
    )
    assert found.issue_date == site.date.max()
    assert (found.forecast - alone.forecast > 1.5).all()
    assert (found.forecast - alone.forecast < 3.6).all()
    assert (found.error < alone.error).all()
    assert found.basis.item() == "estimated from weather and a few readings"


def test_readings_at_another_depth_pull_too(site):
    found, alone = (
        soilcast.forecast(each, depth=10, **QUICK)
        for each in (kept(site, slice(-20, None)), site.drop(columns="soil_5cm"))
    )
    assert 2 < (found.forecast - alone.forecast)[0] < 3
    assert (found.error < alone.error).all()


def test_a_sound_station_keeps_its_path_and_a_faulty_one_stays_withheld(run, csv, readings):
    last = readings.date > readings.date.max() - pd.Timedelta("30D")
    network = readings.assign(soil_5cm=readings.soil_5cm.where(last | (readings.station_id != "034")))
    network.loc[last & (network.station_id == "037"), "soil_5cm"] = np.nan
    network.loc[last & (network.station_id == "055"), "soil_5cm"] = 88
    found, unplaced = (soilcast.forecast(each) for each in (network, network.drop(columns=["lon", "lat"])))
    sound = {"station_id": ["034", "064"]}
    plain = soilcast.forecast(network[network.station_id.isin(sound["station_id"])])
    np.testing.assert_allclose(found.forecast.sel(sound), plain.forecast, atol=1e-5)
    assert found.forecast[0].notnull().values.tolist() == [True, True, False, True, True]
    assert unplaced.forecast[0].notnull().values.tolist() == [True, False, False, True, True]
    assert "get no forecast: 037" not in found.notes
    points = gpd.read_file(run("forecast", csv(network), "--model=persistence") / "forecast.gpkg")
    assert points.groupby("station_id").basis.first().str[:3].tolist() == ["mea", "est", "mea", "mea"]


@pytest.mark.parametrize(("days", "moves"), [(22, False), (23, True)])
def test_weather_that_may_be_a_forecast_moves_no_issue_date(site, days, moves):
    found = soilcast.forecast(kept(site, slice(-days)), **QUICK)
    assert found.issue_date == site.date.iloc[-1 if moves else -days - 1]
    assert ("basis" in found.coords) == moves


def test_a_backtest_equals_each_day_s_forecast_and_only_readings_are_truth(site):
    rows = [*range(300, 320), *range(340, 420)]  # they start, stop, and pass 30
    given, dates = (
        pd.concat([kept(site, rows), site.assign(station_id="whole")]),
        site.date.dt.date.to_numpy(),
    )
    hindcast = soilcast.backtest(given, start=dates[285], end=dates[365], every=20, leads=3)
    assert hindcast.forecast.notnull().all()
    assert "scored against an estimate" not in hindcast.title
    assert hindcast.overall_n.sel(model="soilcast", lead=1) == 5 + 3
    for issue in hindcast.issue_date.values:
        found = soilcast.forecast(given[given.date <= issue], leads=3)
        for name in ("forecast", "upper"):
            np.testing.assert_allclose(hindcast[name].sel(issue_date=issue), found[name], atol=1e-3)


def test_a_backtest_may_go_on_after_the_readings(site):
    given, dates = kept(site, slice(200, 240)), site.date.dt.date.to_numpy()
    hindcast = soilcast.backtest(given, start=dates[260], every=50, **QUICK)
    assert "scored against an estimate" in hindcast.title
    np.testing.assert_allclose(hindcast.forecast[:, 0, 0], site.soil_5cm.iloc[260::50], atol=1.5)
    assert soilcast.backtest(given, **QUICK).issue_date[-1] == site.date.iloc[238]


@pytest.mark.parametrize("count", [20, 30])
def test_a_backtest_covers_the_days_of_a_few_readings(site, count):
    hindcast = soilcast.backtest(kept(site, slice(100, 100 + count)), **QUICK)
    assert hindcast.overall_n.sel(model="persistence", lead=1) == count


@pytest.mark.parametrize("form", ["weather", "pulled", "estimate", "another depth"])
def test_a_gap_on_the_issue_date_keeps_the_history_s_error_and_pull(site, form):
    weather, dates = site.drop(columns="soil_5cm"), site.date.dt.date.to_numpy()
    given = {"weather": weather, "pulled": kept(site, slice(-12, None)), "another depth": site}.get(form)
    if form == "estimate":
        given = soilcast.estimate(weather).to_dataframe().reset_index()
    options = {"depth": 50 if form == "another depth" else None, **QUICK}
    holed = given.drop(given.index[-2])
    before, found = (soilcast.forecast(holed, issue_date=day, **options) for day in dates[-3:-1])
    np.testing.assert_allclose(found.forecast, before.forecast, atol=1e-4)
    assert (found.error > 0.99 * before.error).all()


def test_probes_pull_an_estimate_from_their_day_on(run, csv, weather, site):
    probes = site[["station_id", "date", "soil_5cm"]].iloc[-60:-30]
    found, alone = soilcast.estimate(weather, probes=probes), soilcast.estimate(weather)
    pulled = (found.station_id == "034") & (found.time >= probes.date.min())
    np.testing.assert_allclose(found.estimate.where(~pulled), alone.estimate.where(~pulled), atol=1e-5)
    shift, shrunk = (found.estimate - alone.estimate)[-60:, 0], (found.error / alone.error)[-60:, 0]
    assert abs(shift[5:30] - 3).max() < 0.2
    assert (shift[1:] > 1.5).all()
    assert shrunk[29] < shrunk[30] < shrunk[-1] < 1
    sooner = soilcast.estimate(weather, probes=probes[:10])
    np.testing.assert_array_equal(sooner.estimate[:-50], found.estimate[:-50])
    deeper = soilcast.estimate(weather, probes=probes, depth=20) - soilcast.estimate(weather, depth=20)
    assert 1.5 < deeper.estimate[-31, 0] < 3

    typed = pd.DataFrame({"date": probes.date, "B7": probes.soil_5cm * 1.8 + 32})
    stated = [f"--column=soil{each}" for each in ("=B7", ".unit=F", ".depth=5")]
    out = run("estimate", csv(site.drop(columns="soil_5cm")), "--probes", csv(typed), *stated)
    assert "pulled to readings" in read_run(out)["title"]
    np.testing.assert_allclose(gpd.read_file(out / "estimate.gpkg").estimate, found.estimate[:, 0], atol=0.01)


def test_probes_that_cannot_pull_are_refused(weather, site, cube):
    probes = site[["station_id", "date", "soil_5cm"]].tail(5)
    for given, options, message in [
        (weather, {"probes": probes.assign(station_id="far")}, "no station far"),
        (weather[weather.date < probes.date.min()], {"probes": probes}, "falls in the weather's days"),
        (weather, {"probes": probes, "model": "5-cm-from-mean-temperature"}, "takes no readings"),
        (cube[["t2m"]], {"probes": probes}, "is a grid"),
    ]:
        with pytest.raises(InputError, match=message):
            soilcast.estimate(given, **options)


def test_the_pull_learns_a_site_s_cover(weather):
    one = weather[weather.station_id == "034"]
    shaded, alone = (soilcast.estimate(one, cover=cover).estimate[:, 0] for cover in ("forest", None))
    probes = one[["date"]].assign(soil_5cm=shaded.values).iloc[-210:-180]
    found = soilcast.estimate(one, probes=probes).estimate[:, 0]
    assert abs(found - shaded)[-180:].mean() < 0.75 * abs(alone - shaded)[-180:].mean()


def test_the_cover_reaches_the_estimate(weather):
    for cover in ("bare", "forest"):
        found, made = (
            soilcast.forecast(weather, cover=cover, **QUICK),
            soilcast.estimate(weather, cover=cover),
        )
        np.testing.assert_allclose(found.forecast[0], made.estimate[-1], atol=1e-3)


def test_the_weather_tells_of_what_lies_above_the_top_sensor(weather):
    one = weather[weather.station_id == "034"]
    top, deep = (soilcast.estimate(one, depth=depth).estimate.values[:, 0] + 2 for depth in (5, 50))
    misses = [
        soilcast.backtest(given.assign(soil_50cm=deep), depth=5, **QUICK).forecast[:, 0, 0] - top[-366:-1]
        for given in (one, one.drop(columns="tmean"))
    ]
    assert abs(misses[0]).mean() < 0.5 * abs(misses[1]).mean()


def test_the_departure_from_normal_is_not_the_pull(site):
    found, alone = (
        soilcast.decide(each, **QUICK)
        for each in (kept(site, slice(-20, None)), site.drop(columns="soil_5cm"))
    )
    assert abs(found.departure - alone.departure).max() < 2


@pytest.mark.parametrize("gridded", [False, True])
def test_an_estimate_keeps_its_error(run, csv, save, weather, cube, tmp_path, gridded):
    given = cube[["t2m"]] if gridded else weather
    out, made = (
        run("estimate", save(given) if gridded else csv(given), "--depth=20"),
        soilcast.estimate(given, depth=20),
    )
    expected = soilcast.forecast(given, depth=20, **QUICK)
    forms = [out, next(out.glob("estimate.[gt][pi]*")), made, save(made)]
    if gridded:
        forms += [
            [out / "estimate.tif", out / "error.tif"],
            shutil.copytree(out, tmp_path / "copy", ignore=lambda *_: ["run.json"]),
        ]
    else:
        forms += [csv(gpd.read_file(out / "estimate.gpkg").drop(columns="geometry"))]
    for number, form in enumerate(forms):
        found = soilcast.forecast(form, **QUICK)
        np.testing.assert_allclose(found.error, expected.error, atol=0.01)
        assert "(from an estimate)" in found.title
        assert number > 3 or "20 cm" in found.forecast.long_name
    np.testing.assert_allclose(soilcast.decide(made, **QUICK).error, expected.error, atol=0.01)
    (out / "error.tif").unlink(missing_ok=True)
    for bare in (made.estimate, soilcast.read(made), *[out / "estimate.tif"] * gridded):
        found = soilcast.forecast(bare, **QUICK)
        assert found.error.min() > 1.2
        assert "usual one stands in" in found.notes
    xr.testing.assert_equal(soilcast.forecast(made, depth=20, **QUICK), soilcast.forecast(made, **QUICK))
    with pytest.raises(InputError, match="lies at 20 cm"):
        soilcast.forecast(made, depth=50)
