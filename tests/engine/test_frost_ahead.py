"""The frost forecast, "more than" a depth, and the charts of frost."""

import numpy as np
import pandas as pd
import pytest
import soilcast
import xarray as xr
from results import bands, notes, points
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.models.mixture import Z90, Mixture
from soilcast.plugin.engine.products.frost_ahead import TITLES, depths_ahead, thaw_date

DAYS = pd.date_range("2023-11-01", "2024-02-10")
ISSUE, COLUMNS = "2024-01-31", ["soil_5cm", "soil_20cm", "soil_50cm"]
PROFILES = {"deep": (-9, -7, -4), "mild": (9, 9, 10), "some": (-8, -3, 5)}


def synthetic(profile, seed=0):
    """(day, depth). It cools from November, and is at `profile` from January."""
    noise = np.random.default_rng(seed).normal(0, 0.3, (len(DAYS), 1)) * [1, 0.6, 0.3]
    share = np.clip(np.arange(len(DAYS)) / 60, 0, 1)[:, None]
    return (10 + share * (np.array(profile) - 10) + noise).round(2)


@pytest.fixture
def table():
    return pd.concat(
        pd.DataFrame(synthetic(profile, n), columns=COLUMNS).assign(station_id=name, date=DAYS, lon=n, lat=50)
        for n, (name, profile) in enumerate(PROFILES.items())
    ).reset_index(drop=True)


@pytest.fixture
def grid():
    soil = np.stack([synthetic(profile, n) for n, profile in enumerate(PROFILES.values())], -1)
    levels = {
        name: (("time", "lat", "lon"), soil[:, [n, n]], {"units": "degC"}) for n, name in enumerate(COLUMNS)
    }
    return xr.Dataset(levels, {"time": DAYS, "lat": [51.0, 50.0], "lon": [0.0, 1.0, 2.0]})


def test_depths_miss_together_and_a_thawed_layer_ends_with_the_frost():
    error = Mixture.normal(np.full(2, 1 / Z90))
    levels = [(np.array(values, float), error) for values in ([-2, 1], [2, -0.5], [5, 3])]
    found = depths_ahead(levels, np.array([10, 20, 50.0]))
    assert [found[f"frost_{part}"][0] for part in ("lower", "forecast", "upper")] == pytest.approx(
        [12.5, 15, 17.5], abs=0.02
    )
    assert (found["frost_lower"][1], found["thaw_lower"][1]) == (0, 0)
    assert found["thaw_forecast"][1] == pytest.approx(10 + 10 / 1.5, abs=0.02)
    assert 19 < found["thaw_upper"][1] <= 20  # at neither end of the interval


@pytest.mark.parametrize(
    ("frost", "date"),
    [
        ([9, 5, 0, 4], 2),
        ([0, 0, 0, 0], 0),
        ([0, 0, 7, 0], 3),
        ([0, 0, 0, 6], 99),
        ([-50, -50, -50, 30], 99),
        ([9, np.nan, 0, 0], np.nan),
    ],
)
def test_the_thaw_date(frost, date):
    today, *ahead = np.array(frost, float)[:, None]
    assert thaw_date(today, np.array(ahead)).item() == pytest.approx(date, nan_ok=True)


def test_stations_say_more_than_in_inches_and_open_on_the_newest(run, csv, table):
    out = run("frost", csv(table), "--fahrenheit", "--leads", 4)
    ahead, days, seasons = (
        points(out, name).groupby("station_id").last() for name in ("frost_forecast", "days", "seasons")
    )
    columns = [(ahead, f"frost_{part}") for part in ("forecast", "lower", "upper")]
    for rows, name in [*columns, (days, "frost_depth"), (seasons, "max_frost_depth")]:
        assert rows[name].tolist() == pytest.approx([9999, 0, 31.25 / 2.54], abs=2.5)
        assert rows[f"{name}_text"].tolist() == [
            "More than 19.7 in",
            "0 in",
            f"{round(rows[name].some, 1):g} in",
        ]
    assert ahead.lead.tolist() == [4] * 3
    assert points(out, "thaw_date").thaw_date_text[:2].tolist() == ["Not within the forecast", "No frost"]
    assert days.period_text.tolist() == ["Frozen", "Unfrozen", "Frozen"]
    frozen = table[table.soil_5cm <= 0].date.iloc[0]
    assert seasons.first_freeze_text.deep == f"{frozen.day} {frozen:%b}"
    record = read_run(out)
    layers = {layer["column"]: layer for layer in record["layers"]}
    assert list(layers)[:2] == ["frost_forecast", "thaw_date"]
    assert layers["frost_forecast"]["classes"][-1][:2] == [9999, "More than 19.7 in"]
    assert layers["frost_depth"]["steps"][layers["frost_depth"]["first"]] == "2024-02-10"
    said = str([record[key] for key in ("layers", "findings", "notes")])
    assert "persistence" in said
    assert "°C" not in said
    assert " cm" not in said


def test_a_grid_has_a_code_for_more_than_and_its_chart_has_the_same_numbers(run, save, grid):
    path, options = save(grid), ("--issue-date", ISSUE)
    out = run("frost", path, *options)
    for name in ("frost_forecast", "frost_depth", "max_frost_depth"):
        assert bands(out, name)[-1, 0].tolist() == pytest.approx([9999, 0, 31.25], abs=3)
    assert bands(out, "thaw_date")[0, 0].tolist() == [99, 0, 99]
    drawn = run("chart", path, *options, "--of", "frost", "--lon", 2, "--lat", 50)
    chart = pd.read_csv(drawn / "chart.csv").set_index("date")
    for name in TITLES:
        np.testing.assert_allclose(chart[name].tail(10), bands(out, name)[:, 1, 2], atol=1e-3)
    np.testing.assert_allclose(chart.frost_depth[:ISSUE], bands(out, "frost_depth")[:, 1, 2], atol=1e-3)
    assert read_run(drawn)["files"] == ["chart.csv", "forecast.png"]


def test_a_grid_tells_of_faulty_readings_below_the_top(grid):
    grid = grid.copy(deep=True)
    grid.soil_20cm[80, 0, 1] += 35
    assert "of soil_20cm were set aside" in soilcast.frost(grid, issue_date=ISSUE).attrs["notes"]


def test_nothing_after_the_issue_date_reaches_the_frost(table):
    later = table.date > ISSUE
    spoiled = table.assign(soil_100cm=np.where(later, 4 + table.soil_5cm / 50, np.nan))  # a new sensor
    spoiled.loc[later, COLUMNS] += 3
    cut, whole = soilcast.frost(table[~later]), soilcast.frost(spoiled, issue_date=ISSUE)
    assert np.isinf(cut.frost_forecast).any()
    xr.testing.assert_equal(cut, whole)


def test_a_missing_deepest_sensor_gives_no_depth(table):
    table.loc[table.station_id == "some", "soil_50cm"] = np.nan
    thawing = table.assign(station_id="thawing")[table.station_id == "deep"]
    thawing.loc[thawing.date > "2024-01-25", "soil_50cm"] = np.nan  # falls silent while it is frozen
    thawing.loc[:, COLUMNS[:2]] += np.clip((thawing.date - pd.Timestamp("2024-01-20")).dt.days, 0, 14).values[
        :, None
    ]
    found = soilcast.frost(pd.concat([table, thawing])).isel(lead=0, time=-1, season=-1)
    some, thawing = found.sel(station_id="some"), found.sel(station_id="thawing")
    for name in ("frost_forecast", "frost_depth", "max_frost_depth"):
        assert (np.isnan(some[name].item()), some[f"{name}_text"].item()) == (True, "More than 20 cm")
    assert thawing[["frost_depth", "frost_forecast", "thaw_date"]].isnull().to_array().all()
    assert thawing.max_frost_depth == np.inf


def test_what_cannot_be_forecast_keeps_its_seasons_but_a_wrong_option_is_refused(run, csv, table):
    for part, why in (
        (table[table.date > "2024-01-20"], "too short"),
        (table.drop(columns=COLUMNS[1:]), "two depths"),
    ):
        out = run("frost", csv(part))
        assert read_run(out)["layers"][0]["column"] == "frozen_days"
        assert "no frost forecast" in notes(out)
        assert why in notes(out)
    with pytest.raises(InputError, match="no model"):
        soilcast.frost(table, model="none")


def test_guidance_moves_the_frost(table):
    table = table.assign(tmean=table.soil_5cm - 1)
    dates = {"station_id": "some", "date": DAYS[-1] + pd.to_timedelta(range(1, 11), "D")}
    cold, mild = (
        soilcast.frost(table, guidance=pd.DataFrame(dates).assign(tmean=air)).sel(station_id="some", lead=10)
        for air in (-18.0, -2.0)
    )
    assert cold.frost_forecast > mild.frost_forecast + 1
