"""Faulty days are set aside and shown, and real weather is not."""

import numpy as np
import pandas as pd
import pytest
import soilcast
from real_data import real
from results import notes, points
from soilcast.plugin.common.errors import ChoiceError, InputError
from soilcast.plugin.common.manifest import read_run

FAULTS = ("spike", "stuck", "zeros", "fahrenheit")


@pytest.fixture
def iowa(uscrn):
    return uscrn.query("station_id == '54902'").drop(columns=["ts_10cm", "ts_20cm", "ts_50cm"])


def spoiled(table, first, last, value, column="ts_5cm"):
    return table.assign(**{column: table[column].mask(table.date.between(first, last), value)})


def tomorrow(table, **options):
    return soilcast.forecast(table, leads=1, threads=1, **options).isel(lead=0)


def test_one_reading_of_60_is_set_aside_and_shown(run, csv, iowa):
    faulty = spoiled(iowa, "2018-04-10", "2018-04-10", 60)
    path = csv(faulty[faulty.date <= "2018-04-10"])
    out = run("forecast", path)
    first, (episode,) = points(out).iloc[0], points(out, "checks").itertuples()
    assert (str(first.issue_date)[:10], first.set_aside) == (
        "2018-04-10",
        "ts_5cm: sudden jump on 2018-04-10",
    )
    assert first.forecast == pytest.approx(2.6, abs=1)
    assert 0.7 < first.error < 2
    assert "1 day(s) of ts_5cm were set aside (sudden jump): 54902 on 2018-04-10" in notes(out)
    assert (episode.station_id, episode.fault, episode.days, episode.last_value) == (
        "54902",
        "sudden jump",
        1,
        60,
    )
    assert read_run(out)["layers"][-1]["file"] == "checks.gpkg"

    chart = pd.read_csv(run("chart", path, "--lon=-93.3", "--lat=41.6") / "chart.csv").set_index("date")
    assert chart.set_aside.dropna().to_dict() == {"2018-04-10": 60}
    later, clean = (tomorrow(table, issue_date="2018-07-09") for table in (faulty, iowa))
    assert later.error.item() == pytest.approx(clean.error.item(), abs=0.05)


@pytest.mark.parametrize(("value", "cause"), [(8.4, "stuck sensor"), (0, "false zero")])
@pytest.mark.parametrize("air", [["tmean"], []])
def test_three_weeks_of_one_value_give_no_forecast(iowa, value, cause, air):
    faulty = spoiled(iowa, "2018-04-25", "2018-05-15", value).drop(columns=air)
    with pytest.raises(InputError, match=f"No forecast can be issued on 2018-05-15.*54902.*{cause}"):
        tomorrow(faulty[faulty.date <= "2018-05-15"])


def test_a_stuck_station_is_withheld_at_once_in_a_backtest_too(iowa):
    both = pd.concat([spoiled(iowa, "2018-04-25", "2018-05-15", 8.4), iowa.assign(station_id="sound")])
    found = soilcast.backtest(both, start="2018-04-20", end="2018-05-20", leads=1, threads=1).isel(lead=0)
    missing = found.issue_date[found.forecast.sel(station_id="54902").isnull()].dt.strftime("%m-%d").values
    assert (missing[0], missing[-1], len(missing)) == ("04-30", "05-15", 15)
    with pytest.raises(InputError, match=r"here on 2018-05-10. ts_5cm: stuck sensor from 2018-04-30"):
        tomorrow(
            both.assign(lon=both.lon + (both.station_id == "sound")),
            issue_date="2018-05-10",
            area="-94,41,-93,42",
        )
    single = tomorrow(both, issue_date="2018-04-28")
    np.testing.assert_allclose(found.upper.sel(issue_date="2018-04-28"), single.upper, atol=1e-4)


@pytest.mark.parametrize("column", ["ts_5cm", "ts_5cm (°C)"])
def test_one_station_in_fahrenheit_among_sixty_is_named_and_converted(uscrn, column):
    table = uscrn[uscrn.date.between("2017-09-01", "2018-04-05")][
        ["station_id", "date", "lon", "lat", "ts_5cm"]
    ]
    table = table[table.station_id.isin(["54902", *table.station_id.unique()[:59]])]
    faulty = table.assign(ts_5cm=table.ts_5cm.mask(table.station_id == "54902", table.ts_5cm * 1.8 + 32))
    found, clean = (tomorrow(each.rename(columns={"ts_5cm": column})) for each in (faulty, table))
    np.testing.assert_allclose(found.forecast, clean.forecast, atol=0.01)
    assert found.forecast.sel(station_id="54902") < 3
    assert "were converted: 54902 from" in found.notes


def test_one_station_in_celsius_among_fahrenheit(uscrn):
    table = uscrn[uscrn.date.between("2018-03-01", "2018-06-01")][
        ["station_id", "date", "lon", "lat", "ts_5cm"]
    ]
    faulty = table.assign(ts_5cm=table.ts_5cm.where(table.station_id == "54902", table.ts_5cm * 1.8 + 32))
    np.testing.assert_allclose(soilcast.read(faulty, units="F").soil, soilcast.read(table).soil, atol=0.01)


@pytest.fixture
def march():
    """Synthetic Iowa soil of 33 to 41 °F."""
    days = pd.date_range("2018-02-15", "2018-03-31")
    soil = np.linspace(34, 40, len(days)) + np.sin(np.arange(len(days)))
    return pd.DataFrame({"station": "a", "date": days, "lon": -93.3, "lat": 41.6, "soil_5cm": soil.round(1)})


@pytest.mark.parametrize("dropped", [[], ["lon", "lat"]])
def test_unlabelled_fahrenheit_in_march_is_asked_about(march, dropped):
    with pytest.raises(ChoiceError, match=r"may be °F. State its units \(units=\)") as asked:
        soilcast.decide(march.drop(columns=dropped))
    assert ("°F", "units", "F") in asked.value.found["answers"]
    assert tomorrow(march.drop(columns=dropped), units="F").forecast.item() == pytest.approx(4.6, abs=1)


def test_the_same_numbers_are_celsius_in_the_outback_or_when_the_user_says_so(march):
    for table, options in ((march.assign(lon=134, lat=-24), {}), (march, {"units": "C"})):
        assert soilcast.read(table, **options).soil[-1].item() == pytest.approx(march.soil_5cm.iloc[-1])


def test_probes_in_unlabelled_fahrenheit_are_asked_about(march):
    job = {"history": real("grids/us-1deg.nc"), "variable": "ts", "area": "-94,41,-93,42", "probes": march}
    job |= {"issue_date": "2018-03-31", "model": "persistence", "leads": 1}
    with pytest.raises(InputError, match=r"°F.*soil.unit=F"):
        soilcast.forecast(**job)
    assert soilcast.forecast(**job, column="soil.unit=F").forecast.max() < 8
    with pytest.raises(InputError, match="differ from their cells by more than soil can"):
        soilcast.forecast(**job, column="soil.unit=C")


def test_guidance_has_its_own_unit(iowa):
    past, ahead = iowa[iowa.date <= "2018-03-20"], iowa[iowa.date.between("2018-03-21", "2018-03-30")]
    celsius = ahead[["station_id", "date", "tmean"]]
    fahrenheit = celsius.assign(tmean=celsius.tmean * 1.8 + 32)
    past_in_f = past.assign(ts_5cm=past.ts_5cm * 1.8 + 32, tmean=past.tmean * 1.8 + 32)
    with pytest.raises(ChoiceError, match=r"°F.*guidance.unit=F"):
        tomorrow(past, guidance=fahrenheit)
    right = soilcast.forecast(past, guidance=celsius).forecast
    for history, guidance, options in (
        (past, fahrenheit, {"column": "guidance.unit=F"}),
        (past_in_f, celsius.rename(columns={"tmean": "tmean_C"}), {"units": "F"}),
        (past_in_f, celsius, {"units": "F"}),
        (past_in_f, fahrenheit, {"units": "F"}),
    ):
        found = soilcast.forecast(history, guidance=guidance, **options).forecast
        np.testing.assert_allclose(found, right, atol=0.02)


def test_guidance_in_fahrenheit_is_told_by_the_input_where_the_season_cannot(iowa):
    past = iowa[iowa.date <= "2018-01-02"]  # after a week of −19 °C
    ahead = pd.DataFrame({"date": pd.date_range("2018-01-03", periods=5), "tmean": [3, 5, 2, 8, 12]})
    with pytest.raises(ChoiceError, match="The guidance is too hot"):
        tomorrow(past, guidance=ahead)


@pytest.mark.parametrize("year", [2081, 2019, 2008])
@pytest.mark.parametrize("sort", [False, True])
def test_a_mistyped_year_is_set_aside(uscrn, year, sort):
    table = uscrn[uscrn.date.between("2018-01-01", "2018-04-10")].dropna().reset_index(drop=True)
    table = table[table.station_id.isin(table.station_id.unique()[:10])]
    faulty = table.copy()
    faulty.loc[150, "date"] = faulty.date[150].replace(year=year)
    found = soilcast.read(faulty.sort_values("date") if sort else faulty)
    clean = soilcast.read(table.drop(150)).soil
    np.testing.assert_array_equal(found.soil.sel(station_id=clean.station_id), clean)
    assert f"were set aside: {year}-" in found.notes


@pytest.mark.parametrize("year", ["2918", "1018", "0218"])
def test_a_wild_year_in_a_file_is_set_aside(csv, iowa, year):
    table = iowa[iowa.date <= "2018-04-10"].astype({"date": str}).replace("2018-03-01", f"{year}-03-01")
    found = soilcast.read(csv(table))
    assert (found.sizes["time"], f"set aside: {year}-03-01 in line" in found.notes) == (831, True)


def test_a_lone_last_day_counts_when_it_is_the_issue_date(uscrn):
    table = uscrn[uscrn.station_id.isin(uscrn.station_id.unique()[:5]) & (uscrn.date >= "2018-03-01")]
    later = (table.station_id == table.station_id.iloc[0]) & (table.date >= "2018-05-25")
    whole = table[(table.date <= "2018-05-15") | later]
    found = [
        tomorrow(each, issue_date="2018-05-25").upper for each in (whole, whole[whole.date <= "2018-05-25"])
    ]
    assert found[0].count() == 1
    np.testing.assert_array_equal(*found)


def test_a_mistyped_year_that_gives_the_next_day(iowa):
    table = iowa[iowa.date <= "2018-04-10"]
    faulty = table.replace({"date": {pd.Timestamp("2017-04-11"): pd.Timestamp("2018-04-11")}})
    assert soilcast.read(faulty).time[-1] == np.datetime64("2018-04-10")


def test_a_spike_in_the_air_reaches_no_estimate(iowa):
    weather = iowa[iowa.date.between("2018-01-01", "2018-06-30")].drop(columns="ts_5cm")
    found, blank = (
        soilcast.estimate(spoiled(weather, "2018-03-01", "2018-03-01", v, "tmean")) for v in (55, np.nan)
    )
    np.testing.assert_array_equal(found.estimate, blank.estimate)
    assert "of tmean were set aside" in found.notes


def test_the_default_depth_is_chosen_from_the_days_up_to_the_issue_date(uscrn):
    table = spoiled(uscrn.query("station_id == '54902'"), "2016-01-01", "2018-04-01", np.nan)
    assert '"ts_10cm"' in tomorrow(table, issue_date="2018-04-10", model="persistence").attrs["variable"]
    assert '"ts_5cm"' in tomorrow(table, issue_date="2018-06-10", model="persistence").attrs["variable"]


@pytest.mark.parametrize(
    ("network", "column", "station", "first", "last"),
    [
        ("uscrn", "ts_5cm", "03048", "2020-08-01", "2020-09-30"),  # a cold front: 14.5 °C in a day
        ("uscrn", "ts_5cm", "94078", "2020-08-01", "2020-09-30"),
        ("uscrn", "ts_5cm", "54810", "2012-10-01", "2013-05-31"),  # a winter under snow
        ("azmet", "ts_10cm", "az04", "2010-05-01", "2010-07-31"),  # water on hot ground
        ("kma", "ts_0cm", "221", "2022-03-15", "2022-05-15"),  # rain on the bare surface
    ],
)
def test_real_events_survive(network, column, station, first, last):
    daily = pd.read_csv(
        real(f"stations/{network}/daily.csv.gz"),
        usecols=["station_id", "date", "tmean", column],
        dtype={"station_id": str},
    )
    table = daily[(daily.station_id == station) & daily.date.between(first, last)]
    for each in (table, table.drop(columns="tmean")):
        np.testing.assert_allclose(soilcast.read(each).soil[:, 0], table[column], atol=1e-4)


def test_soil_may_sit_at_zero_for_months(iowa):
    table = iowa.assign(ts_5cm=iowa.ts_5cm.clip(lower=0)).dropna(subset="ts_5cm")
    table = spoiled(table, "2017-12-24", "2018-03-15", 0.0)
    for each in (table, table.drop(columns="tmean")):
        assert soilcast.read(each).soil.count() == len(table)
    assert abs(tomorrow(table, issue_date="2018-02-10").forecast) < 0.3


def test_few_real_readings_are_set_aside(uscrn):
    assert soilcast.read(uscrn).soil.count() > 0.995 * uscrn.ts_5cm.count()


def planted(soil, kind, random):
    soil, end = soil.copy(), len(soil) - random.choice([0, 0, 1, 2, 5])
    start = end - (1 if kind == "spike" else random.choice([5, 10, 21, 40]))
    soil[start:end] = {
        "spike": soil[start:end] + random.choice([-1, 1]) * random.uniform(10, 50),
        "stuck": soil[start - 1],
        "zeros": 0,
        "fahrenheit": soil[start:end] * 1.8 + 32,
    }[kind]
    return soil


@pytest.mark.parametrize(("seed", "issue"), [(0, "2017-06-05"), (1, "2017-10-20"), (2, "2018-05-25")])
def test_a_planted_fault_is_harmless_or_within_the_interval_or_named(uscrn, seed, issue):
    """Outside the frozen months, when a sensor that rests near 0 °C may well be right."""
    random, table = np.random.default_rng(seed), uscrn[uscrn.date <= issue].iloc[:, :6]
    sound = [own for _, own in table.groupby("station_id") if own.ts_5cm.tail(60).gt(3).all()]
    clean = [sound[i] for i in random.choice(len(sound), 15, replace=False)]
    faulty = [
        own.assign(station_id=own.station_id + kind, ts_5cm=planted(own.ts_5cm.to_numpy(), kind, random))
        for own in clean
        for kind in FAULTS
    ]
    found = tomorrow(pd.concat([*clean, *faulty])).to_dataframe()
    for name, row in found[found.index.str.endswith(FAULTS)].iterrows():
        right = found.forecast[name[:5]]
        withheld = np.isnan(row.forecast) and row.set_aside
        assert abs(row.forecast - right) <= 1 or row.lower <= right <= row.upper or withheld, name


@pytest.mark.parametrize("kind", FAULTS)
def test_later_days_change_no_verdict(iowa, kind):
    table = iowa[iowa.date <= "2018-05-15"].dropna()
    table = table.assign(ts_5cm=planted(table.ts_5cm.to_numpy(), kind, np.random.default_rng(3)))
    whole = soilcast.read(table).soil
    for cut in (1, 3, 8, 20):
        part = soilcast.read(table[:-cut]).soil
        np.testing.assert_array_equal(part, whole.reindex(time=part.time))


@pytest.mark.parametrize("days", [1, 10])
def test_zeros_in_the_first_rows_spoil_no_later_day(uscrn, days):
    table = uscrn.query("station_id == '63856' and date >= '2017-07-01'")[["date", "lon", "lat", "ts_5cm"]]
    found = (
        soilcast.read(spoiled(table, "2017-07-01", f"2017-07-{days:02d}", 0)).soil[:, 0].to_series().dropna()
    )
    assert found.min() > 0
    np.testing.assert_allclose(
        found["2017-07-14":], table.query("date >= '2017-07-14'").ts_5cm.dropna(), atol=1e-4
    )


def test_a_station_in_fahrenheit_is_found_without_coordinates(uscrn):
    table = uscrn[uscrn.date.between("2018-02-01", "2018-04-05")][["station_id", "date", "ts_5cm"]]
    faulty = table.assign(ts_5cm=table.ts_5cm.mask(table.station_id == "54902", table.ts_5cm * 1.8 + 32))
    np.testing.assert_allclose(soilcast.read(faulty).soil, soilcast.read(table).soil, atol=0.01)


@pytest.mark.parametrize(
    ("first", "spoil", "cause"),
    [
        ("2018-05-06", lambda soil: soil + 15, "sudden jump"),
        ("2018-05-06", lambda soil: soil - 20, "sudden jump"),
        ("2018-04-25", lambda soil: 8.4 + np.arange(len(soil)) % 3 // 2 / 10, "stuck sensor"),
        ("2018-04-25", lambda soil: np.arange(len(soil)) % 3 // 2 / 10, "false zero"),
        ("2018-04-25", lambda soil: -127, "impossible value"),
        ("2018-04-25", lambda soil: soil + 273.15, "impossible value"),
    ],
)
def test_a_fault_that_lasts_gives_no_forecast(iowa, first, spoil, cause):
    table = iowa[iowa.date <= "2018-05-15"].copy()
    table.loc[table.date >= first, "ts_5cm"] = spoil(table.ts_5cm[table.date >= first])
    with pytest.raises(InputError, match=f"issued on 2018-05-15.*{cause}"):
        tomorrow(table)


@pytest.mark.parametrize(("first", "value"), [("2018-06-01", 8.4), ("2018-06-01", 0), ("2018-01-10", 0)])
def test_a_sensor_that_was_dead_from_the_start_gives_no_forecast(iowa, first, value):
    with pytest.raises(InputError, match=r"stuck sensor|false zero"):
        tomorrow(iowa[iowa.date.between(first, "2018-08-01")].drop(columns="tmean").assign(ts_5cm=value))


def test_zero_in_a_fahrenheit_table_is_a_false_zero(iowa):
    table = iowa[iowa.date <= "2018-01-20"].drop(columns="tmean")
    faulty = spoiled(table.assign(ts_5cm=table.ts_5cm * 1.8 + 32), "2018-01-19", "2018-01-20", 0)
    found = tomorrow(faulty, units="F")
    assert -5 < found.forecast < tomorrow(table).forecast < found.upper
    assert "false zero" in found.set_aside.item()


def test_a_label_that_cannot_be_right_is_asked_about_once(march):
    labelled = march.rename(columns={"soil_5cm": "soil_5cm (°C)"})
    with pytest.raises(ChoiceError, match="may be °F"):
        soilcast.read(labelled)
    assert soilcast.read(labelled, units="C").soil.min() > 30


@pytest.mark.parametrize(
    "typed", [{"2017-10-28": "2018-10-28"}, {"2018-03-01": "2081-03-01", "2018-03-02": "2081-03-02"}]
)
def test_mistyped_years_at_the_end_of_a_sorted_table(iowa, typed):
    table = iowa[iowa.date <= "2018-05-15"].replace(
        {"date": {pd.Timestamp(a): pd.Timestamp(b) for a, b in typed.items()}}
    )
    assert soilcast.read(table.sort_values("date")).time[-1] == np.datetime64("2018-05-15")
