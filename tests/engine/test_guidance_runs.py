"""Guidance with runs: its forms, what each issue date may hear of it, and its labels."""

import json

import numpy as np
import pandas as pd
import pytest
import rasterio
import soilcast
import xarray as xr
from real_data import real
from results import notes, points
from soilcast.plugin.common.errors import ChoiceError, InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.core.guidance import Guidance
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.scratch import Cube
from soilcast.plugin.engine.core.window import Area
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.read import placing
from soilcast.plugin.engine.read.inputs import Inputs
from soilcast.plugin.jobs.forecasts import Forecast
from synthetic_rasters import DAYS, LAT, LON, celsius, grib2, grid

END = DAYS[-1]
DAY, HOUR = pd.Timedelta(days=1), pd.Timedelta(hours=1)
RUNS = pd.date_range(END - 3 * DAY, END + 2 * DAY)
ISSUE = {"issue_date": str(END.date())}
SOIL = pd.DataFrame({"station_id": "a", "date": DAYS, "lon": 10.0, "lat": 50.5, "soil": celsius()[:, 0, 0]})


def said(run, time):
    """Synthetic °C that tell the run and the date apart."""
    return 8 + (run - END) / DAY + (time - END) // DAY / 10


WANTED = [said(END, END + lead * DAY) for lead in (1, 2, 3)]


def archive(runs=RUNS, step=24, hours=96):
    rows = pd.DataFrame(
        [(run, run + at * HOUR) for run in runs for at in range(0, hours, step)],
        columns=["issue_date", "date"],
    )
    return rows.assign(station_id="a", tmean=said(rows.issue_date, rows.date))


def gridded(step=24):
    rows = archive(step=step).assign(step=lambda rows: rows.date - rows.issue_date)
    air = rows.set_index(["issue_date", "step"]).tmean.to_xarray() + 273.15
    air = air.rename(issue_date="forecast_reference_time").assign_attrs(units="K")
    return air.expand_dims(latitude=[51.0, 50, 49], longitude=[9.0, 10, 11], axis=[2, 3]).to_dataset(
        name="t2m"
    )


@pytest.fixture
def hear(tmp_path):
    """What the first place is told on the input's last day, the guidance, and the notes."""

    def call(guidance, history=SOIL, options=ISSUE, **more):
        issues = np.array([END], "datetime64[D]")
        with Workspace(tmp_path) as workspace:
            inputs = Inputs(
                Forecast(inputs=[history], guidance=guidance, **options, **more), workspace, Log()
            )
            found = inputs.guidance(opened := inputs.history(), issues)
            ahead = found.ahead(opened.area, issues, 3)
        told = {name: values[0, 0] for name, values in ahead.weather.items()}
        told |= {
            "today": ahead.today["tmean"][0, 0],
            "range": ahead.range[0, 0],
            "all": ahead.weather["tmean"],
        }
        return told | {"guidance": found, "notes": " ".join(inputs.log.notes)}

    return call


def with_lead(rows, name, unit):
    return rows.assign(**{name: (rows.date - rows.issue_date) // unit}).drop(columns="date")


TABLES = {
    "plain": archive(),
    "shuffled": archive().sample(frac=1, random_state=0),
    "twice": pd.concat([archive()] * 2),
    **{name: archive().rename(columns={"issue_date": name}) for name in ("Run", "init_time", "Issued (UTC)")},
    "unknown name": archive().rename(columns={"issue_date": "stand"}),
    "forecast_date is the run": archive().rename(
        columns={"issue_date": "forecast_date", "date": "target_date"}
    ),
    "forecast_date is the day": archive().rename(columns={"date": "forecast_date"}),
    "reference": archive(step=6).rename(columns={"issue_date": "reference_time", "date": "valid_time"}),
    "lead": with_lead(archive(), "lead", DAY),
    "hours": with_lead(archive(step=3), "step", HOUR),
    "fxx": with_lead(archive(step=1), "fxx", HOUR),
    "no run": archive()
    .assign(lead_days=np.tile(range(4), 6))
    .drop(columns="issue_date")
    .rename(columns={"date": "valid_date"}),
    "cfgrib": archive(step=6)
    .assign(step=lambda r: r.date - r.issue_date)
    .rename(columns={"issue_date": "time", "date": "valid_time"}),
    "extremes": archive()
    .assign(tmax=lambda r: r.tmean + 4, tmin=lambda r: r.tmean - 4)
    .drop(columns="tmean"),
    "kelvin": archive().assign(tmean=lambda rows: rows.tmean + 273.15),
    "members": pd.concat(
        [archive().assign(member=n, tmean=lambda r, n=n: r.tmean + n - 1) for n in range(3)]
    ),
    "stacked": archive().assign(rain=1.0).melt(["station_id", "issue_date", "date"], var_name="parameter"),
    "another id nearby": pd.concat(
        [
            archive().assign(station_id="b", lon=10.1, lat=50.5),
            archive().assign(station_id="c", lon=11, lat=50, tmean=0),
        ]
    ),
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_of_runs(form, hear, csv):
    for guidance in (TABLES[form], csv(TABLES[form])):
        told = hear(guidance)
        np.testing.assert_allclose(told["tmean"], WANTED, atol=1e-4)
        assert f"runs after {END.date()} were left out" in told["notes"]
        assert not told["guidance"].tags


def test_a_date_that_moves_with_its_lead_is_the_valid_one(hear):
    told = hear(archive([END]).drop(columns="issue_date").assign(lead=range(4)))
    np.testing.assert_allclose([told["tmean"], told["range"]], [WANTED, [1, 2, 3]], atol=1e-4)


def test_the_leads_settle_the_order_of_a_lone_runs_date(hear, csv):
    path = csv(archive([END]), date_format="%m/%d/%Y")
    np.testing.assert_allclose(hear(path)["tmean"], WANTED, atol=1e-4)


def as_cfgrib(data):
    data = data.rename(forecast_reference_time="time")
    return data.assign_coords(valid_time=data.time + data.step)


def by_valid_time(name):
    air = (
        archive().set_index(["issue_date", "date"]).tmean.to_xarray().rename(issue_date="reftime", date=name)
    )
    return air.expand_dims(latitude=[51.0, 50], longitude=[10.0, 11]).to_dataset(name="t2m")


def at_stations(data):
    data = data.isel(latitude=0, longitude=[0, 1]).rename(longitude="station")
    return data.assign_coords(station_id=("station", ["a", "b"])).drop_vars(["station", "latitude"])


GRIDS = {
    "daily": lambda: [gridded()],
    "six-hourly": lambda: [gridded(6)],
    "cfgrib": lambda: [as_cfgrib(gridded(6))],
    "steps first": lambda: [as_cfgrib(gridded(6)).transpose("step", ...)],
    "a file a run": lambda: [gridded(6).isel(forecast_reference_time=i) for i in range(len(RUNS))],
    "cfgrib, a file a run": lambda: [as_cfgrib(gridded(6)).isel(time=i) for i in range(len(RUNS))],
    "a file a step": lambda: [gridded().isel(step=i) for i in range(4)],
    "bare leads": lambda: [
        gridded().rename(step="lead", forecast_reference_time="init").assign_coords(lead=range(4))
    ],
    "runs by times": lambda: [by_valid_time("time")],
    "runs by valid times": lambda: [by_valid_time("valid_time")],
    "stations": lambda: [at_stations(gridded())],
}


@pytest.mark.parametrize("form", GRIDS)
def test_netcdf_of_runs(form, hear, save):
    for guidance in (GRIDS[form](), [save(each) for each in GRIDS[form]()]):
        told = hear(guidance, SOIL if form == "stations" else grid())
        np.testing.assert_allclose(told["tmean"], WANTED, atol=1e-3)
        assert not told["guidance"].tags


def test_a_soils_horizon_is_no_lead():
    data = grid().assign(tau=grid().stl1 * 0, clay=("horizon", [20, 30]))
    np.testing.assert_array_equal(soilcast.read(data.assign_coords(horizon=[1, 2])).time, DAYS)


@pytest.mark.parametrize("kind", ["table", "netcdf"])
def test_totals_of_each_step_or_since_the_run_began(kind, hear):
    rows, data = archive(step=6, hours=102), gridded(6)
    hours = (rows.date - rows.issue_date) / HOUR
    rain = (data.t2m * 0 + data.step / np.timedelta64(1, "h") / 2000).assign_attrs(units="m")
    forms = {
        "table": [
            rows.assign(t2m=rows.pop("tmean"), tp=hours / 2000),
            archive(step=6, hours=102).assign(rain=3.0),
        ],
        "netcdf": [data.assign(tp=rain), data.assign(precip=(rain * 0 + 3).assign_attrs(units="mm"))],
    }
    for guidance in forms[kind]:
        np.testing.assert_allclose(hear(guidance)["precip"][:2], 12, atol=1e-3)


def surface(category, number):
    return (0, category, number, 1, 0, 0, 255, 0, 0)


def gfs_step(run, step):
    """Extremes, radiation and rain start afresh every six hours. It rains 0.5 mm an hour."""
    air, ones, since = (0, 0, 0, 103, 0, 2, 255, 0, 0), np.ones((3, 4)), (step - 1) // 6 * 6
    kelvin = ones * (said(run.floor("D"), run + step * HOUR) + 273.15)
    messages = [grib2(kelvin, run, air, step=step), grib2(0.07 * ones, run, surface(1, 11), step=step)]
    if step:
        period, sun = {"step": since, "length": step - since}, 100 if step - since == 3 else 150
        messages += [
            grib2(ones * 290, run, (0, 0, 4, *air[3:]), process=2, **period),
            grib2(ones * sun, run, surface(4, 192), process=0, **period),
            grib2(ones * (step - since) / 2, run, surface(1, 8), process=1, **period),
            grib2(ones * step / 2, run, surface(1, 8), process=1, length=step),
        ]
    return b"".join(messages)


def test_a_folder_of_gfs_runs(hear, tmp_path):
    for run in (END - DAY, END + 12 * HOUR, END + DAY):
        (folder := tmp_path / "gfs" / f"gfs.{run:%Y%m%d}" / f"{run:%H}" / "atmos").mkdir(parents=True)
        for step in range(0, 51, 3):
            (folder / f"gfs.t{run:%H}z.pgrb2.0p25.f{step:03d}").write_bytes(gfs_step(run, step))
    told = hear(tmp_path / "gfs", grid())
    # The noon run lacks its first morning, which the run before has, and the end of its last day.
    assert told["today"] == pytest.approx(7.5, abs=0.01)
    expected = {
        "tmean": WANTED[0],
        "precip": 12,
        "rs": 150 * 0.0864,
        "snow": 7,
        "tmax": 16.85,
        "tmin": WANTED[0],
    }
    for name, value in expected.items():
        np.testing.assert_allclose(told[name], [value, np.nan, np.nan], atol=0.02, err_msg=name)


def test_ecmwfs_totals_run_from_the_start(hear, tmp_path):
    ones, air = np.ones((3, 4)), (0, 0, 0, 103, 0, 2, 255, 0, 0)
    messages = [
        message
        for step in (*range(0, 36, 3), *range(36, 78, 6))
        for message in (
            grib2(ones * 281, END, air, centre=98, step=step),
            grib2(ones * step / 2000, END, surface(1, 193), centre=98, process=1, length=step),
            grib2(ones * step * 5e5, END, surface(4, 7), centre=98, process=1, length=step),
        )
    ]
    (path := tmp_path / "oper-fc.grib2").write_bytes(b"".join(messages))
    told = hear(path)
    np.testing.assert_allclose([told["precip"][:2], told["rs"][:2]], 12, atol=0.05)


def test_the_newest_of_a_days_runs_counts(hear):
    rows = archive([END, END + 12 * HOUR], step=6, hours=72)
    by_hour = rows.assign(issue_hour=rows.issue_date.dt.hour, issue_date=END)
    for told in map(hear, (rows, by_hour)):
        assert told["today"] == pytest.approx(8.25)
        np.testing.assert_allclose(told["tmean"], [8.6, 8.7, np.nan], atol=1e-4)
    assert np.isnan(hear(rows[rows.issue_date > END])["today"])


def test_a_stale_run_serves_the_dates_that_it_reaches(hear):
    told = hear(archive(RUNS[:2]))
    np.testing.assert_allclose(told["tmean"], [said(RUNS[1], END + DAY), np.nan, np.nan])
    assert told["range"][0] == 3
    assert f"is of {RUNS[1].date()}" in told["notes"]


@pytest.mark.parametrize("guidance", [archive(), gridded()], ids=["table", "grid"])
def test_later_runs_bridge_only_without_an_issue_date(guidance, hear):
    told = hear(guidance, options={})
    np.testing.assert_allclose(told["tmean"], [9.1, 10.2, 10.3], atol=1e-3)
    assert told["guidance"].tags == [f"as of {RUNS[-1].date()}"]


def test_a_bridge_is_ten_days_at_most(hear):
    for days, as_of in ((10, np.datetime64(END + 10 * DAY, "D")), (11, None)):
        assert hear(archive([END, END + days * DAY]), options={})["guidance"].as_of == as_of


def test_later_runs_have_no_say(hear):
    rows = archive()
    later = archive(RUNS[-2:], step=1, hours=500).assign(tmean=85.0, station_id="b")
    plain, mixed = hear(rows[rows.issue_date <= END]), hear(pd.concat([later, rows]))
    np.testing.assert_array_equal(plain["tmean"], mixed["tmean"])
    assert mixed["guidance"].longest_lead(np.array([END], "datetime64[D]")) == 3


def test_every_output_says_as_of(run, csv, save):
    path, tag = csv(archive().assign(lon=10, lat=50.5)), f"as of {RUNS[-1].date()}"
    point = ("--lon", 10, "--lat", 50.5)
    commands = (("forecast", save(grid())), ("decide", csv(SOIL)), ("chart", csv(SOIL), *point))
    maps, sowing, chart = folders = [run(*command, "--guidance", path) for command in commands]
    with rasterio.open(maps / "error.tif") as raster:
        assert raster.tags()["as_of"] == tag[6:]
    assert {*points(sowing, "chances").as_of, *pd.read_csv(chart / "chart.csv").as_of} == {tag[6:]}
    for record in map(read_run, folders):
        assert record["as_of"] == tag[6:]
        assert all(tag in each["title"] for each in (record, *record["layers"]))
    found = soilcast.forecast(SOIL, guidance=path)
    assert found.as_of == tag[6:]
    assert all(tag in each.long_name for each in found.values())


def test_what_is_no_forecast_or_is_unclear_is_refused(hear):
    rows = archive()
    for guidance, message in (
        (rows.assign(issue_date=rows.date, date=rows.issue_date), "no forecast"),
        (archive(RUNS[-2:]), "first run is of"),
        (archive([END - 9 * DAY]), "say nothing of the days after"),
        (archive([END - 60 * DAY], hours=2000), "past 46 days"),
        (rows.drop(columns="date"), "Add valid_date or lead"),
        (rows.drop(columns="issue_date").assign(lead=1), "issue_date or valid_date"),
        (pd.concat([rows, rows.assign(tmean=1)]), "several values"),
        (pd.concat([rows.assign(station_id=name) for name in "bc"]), "no coordinates"),
        (pd.concat([rows.assign(station_id=name, lon=3, lat=40) for name in "bc"]), "within 50 km"),
        ([rows, rows.drop(columns="issue_date")], "has no issue dates"),
    ):
        with pytest.raises(InputError, match=message):
            hear(guidance)


def test_days_before_their_run_are_left_out(hear):
    hindsight = archive([END + 2 * DAY]).assign(date=lambda rows: rows.date - DAY)
    told = hear(hindsight, options={})
    assert np.isnan(told["tmean"][0])
    assert "dated before their run" in told["notes"]


def test_runs_in_fahrenheit(hear):
    rows = archive().assign(tmean=lambda rows: rows.tmean * 1.8 + 32)
    with pytest.raises(ChoiceError, match="°F"):
        hear(rows)
    np.testing.assert_allclose(hear(rows, column="guidance.unit=F")["tmean"], WANTED, atol=1e-4)


@pytest.mark.parametrize("lead", [1, 3])
def test_an_absurd_day_gives_way_to_the_run_before(lead, hear):
    rows = archive(hours=120 if lead == 1 else 96)
    rows.loc[(rows.issue_date == END) & (rows.date == END + lead * DAY), "tmean"] = -60
    told, wanted = hear(rows), list(WANTED)
    wanted[lead - 1] = said(END - DAY, END + DAY) if lead == 1 else np.nan
    np.testing.assert_allclose(told["tmean"], wanted, atol=1e-4)
    assert f"set aside: a's run of {END.date()}" in told["notes"]


def test_a_cold_front_is_no_spike(hear):
    rows = archive(hours=120)
    rows.loc[rows.date > END + DAY, "tmean"] -= 28
    np.testing.assert_allclose(hear(rows)["tmean"], np.subtract(WANTED, [0, 28, 28]), atol=1e-4)


def test_runs_that_change_their_unit_are_refused(hear):
    def in_fahrenheit(run):
        rows = archive()
        return rows.assign(tmean=rows.tmean.mask(rows.issue_date == run, rows.tmean * 1.8 + 32))

    with pytest.raises(InputError, match=f"between °C and °F at a's run of {(END - DAY).date()}"):
        hear(in_fahrenheit(END - DAY))
    np.testing.assert_allclose(hear(in_fahrenheit(END + DAY))["tmean"], WANTED, atol=1e-4)


def test_a_bridging_run_may_begin_after_the_tenth_lead(hear):
    rows = archive([END + 10 * DAY]).query("date > issue_date")
    told = hear(rows, options={})
    assert told["guidance"].as_of == END + 10 * DAY
    assert f"covers 3 day(s), from {(END + 11 * DAY).date()} to {(END + 13 * DAY).date()}" in told["notes"]


@pytest.mark.parametrize("where", ["later", "elsewhere"])
def test_extremes_give_the_air_whoever_else_has_a_mean(where):
    own = SOIL.assign(tmax=SOIL.soil + 6 + 3 * np.sin(np.arange(len(SOIL))), tmin=SOIL.soil - 4)
    other = own.assign(station_id="b") if where == "elsewhere" else own[:3].assign(date=DAYS[-3:] + 3 * DAY)
    both = pd.concat([own, other.assign(tmean=other.soil)])
    alone, beside = (soilcast.forecast(rows, **ISSUE).sel(station_id="a") for rows in (own, both))
    np.testing.assert_allclose(beside.forecast, alone.forecast, atol=1e-4)


def test_a_table_serves_the_cells_near_it(hear):
    told = hear(archive().assign(lon=LON[0], lat=LAT[0]), grid())
    assert np.isfinite(told["all"][:, 0, 0]).reshape(3, 4).sum(axis=1).tolist() == [3, 3, 0]
    assert "6 place(s) are not in the guidance" in told["notes"]


def test_a_limit_counts_the_guidances_own_cells(hear, monkeypatch):
    fine = grid(lat=50.5 - 0.01 * np.arange(40), lon=10.1 + 0.01 * np.arange(40))
    assert hear(gridded(), fine)["guidance"].values["tmean"].cube.shape == (16, 4, 1)
    monkeypatch.setattr(placing, "MAX_GUIDANCE_VALUES", 63)
    with pytest.raises(InputError, match="limit is 63"):
        hear(gridded(), fine)


@pytest.mark.parametrize("bridged", [False, True])
def test_each_day_hears_the_newest_run_that_has_a_value(bridged, tmp_path):
    rng, first, area = np.random.default_rng(0), np.datetime64("2024-01-01"), Area.everything((3, 1))
    runs, ranges = np.nonzero(rng.random((25, 9)) < 0.5)
    values = np.where(rng.random((len(runs), 3)) < 0.7, np.arange(len(runs))[:, None], np.nan)
    cubes = {"tmean": Cube(tmp_path, area.window, [values])}
    guidance = Guidance(first + runs + ranges, first + runs, cubes, as_of=first + 22 if bridged else None)
    ahead = guidance.ahead(area, first + np.arange(5, 20), 6)
    for site, day, lead in np.ndindex(3, 15, 6):
        known = runs <= (22 if bridged and day == 14 else day + 5)
        rows = np.flatnonzero(known & (runs + ranges == day + lead + 6) & np.isfinite(values[:, site]))
        expected = (rows[-1], ranges[rows[-1]]) if len(rows) else (np.nan, np.nan)
        np.testing.assert_equal(
            (ahead.weather["tmean"][site, day, lead], ahead.range[site, day, lead]), expected
        )


def test_a_backtest_with_no_runs_is_a_bound(run, csv):
    history = SOIL.assign(tmean=SOIL.soil + np.sin(np.arange(40)))
    nearly = history[["station_id", "date"]].assign(tmean=history.tmean + 0.2)
    one_day = ("--start", DAYS[-4].date(), "--end", DAYS[-4].date())
    out = run("backtest", csv(history), *one_day, "--guidance", csv(nearly))
    assert "soilcast (bound)" in set(pd.read_csv(out / "scores.csv").model)
    assert "has no runs" in notes(out)
    assert not read_run(run("backtest", csv(history), *one_day, "--guidance", csv(archive())))["bound"]


def test_observed_air_with_issue_dates_is_a_bound(hear):
    history = SOIL.assign(tmean=SOIL.soil + np.sin(np.arange(40)))
    rows = archive(DAYS[-9:]).drop(columns="tmean").merge(history[["date", "tmean"]], how="left").fillna(9)
    assert hear(rows, history)["guidance"].bound


@pytest.fixture(scope="module")
def nws(uscrn):
    """A real station's readings, and the real forecasts for it."""
    runs = pd.read_csv(real("forecasts/nws-at-uscrn.csv.gz"), dtype={"station_id": str})
    return uscrn.query("station_id == '03060'")[["station_id", "date", "tmean", "ts_5cm"]], runs.query(
        "station_id == '03060'"
    )


def test_a_history_that_ends_within_the_archive_gets_its_own_days_run(nws):
    history, runs = nws[0].query("date <= '2017-04-10'"), nws[1]
    whole, known, stale = (
        soilcast.forecast(history, guidance=each)
        for each in (runs, runs.query("issue_date <= '2017-04-10'"), runs.query("issue_date < '2017-04-10'"))
    )
    xr.testing.assert_equal(whole, known)
    assert np.abs(whole.forecast - stale.forecast).max() > 0.01
    assert "repeated" not in whole.notes
    assert "as_of" not in whole.attrs


def test_later_runs_move_neither_a_forecast_nor_a_backtest(nws):
    (history, runs), day = nws, "2017-03-20"
    changed = runs.assign(tmean=runs.tmean + 8 * (runs.issue_date > day))
    forecast = soilcast.forecast(history, guidance=runs, issue_date=day)
    xr.testing.assert_equal(forecast, soilcast.forecast(history, guidance=changed, issue_date=day))
    test = soilcast.backtest(history, guidance=changed, start=day, end="2017-03-30", every=5)
    np.testing.assert_allclose(test.forecast[0], forecast.forecast, atol=1e-4)
    assert not json.loads(test.bound)


def test_the_new_york_archive():
    folder = real("forecasts/open-meteo-new-york")
    history = SOIL.assign(date=pd.date_range(end="2023-10-07", periods=40), soil=SOIL.soil + 10)
    found = soilcast.forecast(history, guidance=folder)
    assert "observed.csv" in found.notes
    assert "covers" not in found.notes
