"""Depths that are not measured."""

import numpy as np
import pandas as pd
import pytest
import soilcast
import xarray as xr
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.models.conduction import SOIL, conduct
from soilcast.plugin.engine.products import derived

DAYS = np.arange("2021-01-01", "2023-06-01", dtype="datetime64[D]")
QUICK = {"model": "persistence", "leads": 3}


def exact(depth, diffusivity=800):
    """Synthetic soil with the usual crust, under a few waves, by the periodic solution."""
    waves, time = {365.2425: 11, 41: 2, 17: 1.5, 7: 1}, DAYS.astype(int) - 205
    turns = {2 * np.pi / period: size for period, size in waves.items()}
    return 15 + sum(
        size * np.exp(1j * turn * time - SOIL.felt(depth) * np.sqrt(1j * turn / diffusivity)).real
        for turn, size in turns.items()
    )


def table(*depths, station="a"):
    columns = {f"soil_{depth}cm": exact(depth).round(2) for depth in depths}
    return pd.DataFrame({"station_id": station, "date": DAYS, "lon": -95.0, "lat": 42.0, **columns})


def rms(values):
    return np.sqrt(np.nanmean(np.square(values)))


def carried(have, depth, days=slice(None), diffusivity=800, latitude=42.0):
    levels = np.stack([exact(each, diffusivity)[days, None] for each in have])
    values, error = conduct(levels, have, depth, DAYS[days], np.array([latitude]))
    return values[:, 0] - exact(depth, diffusivity)[days], error[:, 0]


@pytest.mark.parametrize("diffusivity", [350, 3000])
@pytest.mark.parametrize(("have", "depth"), [((5, 50), 20), ((5, 20), 50), ((5, 30), 100), ((10, 30), 5)])
def test_conduction_finds_the_soil_s_own_diffusivity(have, depth, diffusivity):
    miss, _ = carried(have, depth, diffusivity=diffusivity)
    alone, _ = carried(have[:1], depth, diffusivity=diffusivity)
    assert rms(miss[-365:]) < 0.7 * rms(alone[-365:])


@pytest.mark.parametrize("start", [10, 100, 190, 280])
def test_a_month_s_record_allows_for_the_season_before_it(start):
    month = slice(start + 365, start + 395)
    miss, error = carried((5,), 100, month)
    unplaced = carried((5,), 100, month, latitude=np.nan)[1]
    assert abs(miss[-1]) < 1
    assert carried((5,), 100, slice(month.stop))[1][-1] < error[-1] < unplaced[-1]


def test_frost_is_held_back_on_its_way_down():
    found = [conduct(exact(5)[None, :, None] - cold, [5], 50, DAYS, np.array([42.0])) for cold in (0, 12)]
    (mild, mild_error), (frozen, frozen_error) = ([each[760, 0] for each in both] for both in found)
    assert frozen > mild - 12 + 1
    assert frozen_error > mild_error


def test_a_measured_depth_is_simply_chosen():
    readings = table(5, 20, 50)
    by_depth, by_name = (
        soilcast.forecast(readings, depth=20),
        soilcast.forecast(readings, variable="soil_20cm"),
    )
    xr.testing.assert_equal(by_depth, by_name)
    assert by_depth.title == by_name.title


@pytest.mark.parametrize("depth", [0, 30, 100])
def test_another_depth_gets_its_own_forecast_and_a_wider_error(depth):
    options = {"depth": depth, "issue_date": "2023-05-01", "leads": 3}
    found, measured = (soilcast.forecast(table(*have), **options) for have in ((5, 20, 50), (depth,)))
    assert abs(found.forecast - measured.forecast)[0] < 0.4
    assert (found.error > measured.error).all()
    assert f"{depth} cm (derived from other depths)" in found.forecast.long_name
    assert "actual_error" in measured
    assert "actual_error" not in found


def test_only_the_stations_that_lack_a_depth_get_the_derived_one(run, csv):
    network = pd.concat([table(5, 20), table(5, station="b")])
    found = soilcast.forecast(network, depth=20)
    assert found.basis.values.tolist() == ["measured", "derived from other depths"]
    for name, own in network.groupby("station_id"):
        alone = soilcast.forecast(own.dropna(axis=1), depth=20)
        np.testing.assert_allclose(found.error.sel(station_id=[name]), alone.error, atol=1e-5)
    record = read_run(run("decide", csv(network), "--depth", 20))
    assert record["soil"] == ["partly derived from other depths"]
    assert any(note.endswith("is added: b.") for note in record["notes"])


def test_a_backtest_equals_each_day_s_forecast_and_later_readings_move_nothing():
    readings = table(5, 10, 20)
    readings.loc[readings.date.between("2023-03-05", "2023-03-25"), "soil_20cm"] = np.nan
    for depth in (20, 40):
        hindcast = soilcast.backtest(
            readings, depth=depth, start="2023-03-01", every=12, end="2023-04-10", leads=3
        )
        assert hindcast.forecast.notnull().any("lead").all()
        for issue in hindcast.issue_date.values.astype("datetime64[D]"):
            found = soilcast.forecast(
                readings[readings.date <= issue], depth=depth, leads=3, issue_date=str(issue)
            )
            for name in ("forecast", "upper"):
                np.testing.assert_allclose(hindcast[name].sel(issue_date=issue), found[name], atol=1e-3)


def test_a_sensor_that_starts_after_the_issue_date_moves_nothing():
    readings, options = table(5, 10, 20, 50), {"depth": 100, "issue_date": "2021-09-01", **QUICK}
    readings.loc[readings.date <= "2021-09-01", ["soil_10cm", "soil_20cm"]] = np.nan
    found, without = (soilcast.forecast(each, **options) for each in (readings, table(5, 50)))
    np.testing.assert_allclose(found.forecast, without.forecast, atol=1e-5)


def test_a_faulty_level_stops_no_other_and_is_itself_withheld():
    readings = table(5, 20, 50)
    readings.loc[len(readings) - 25 :, "soil_20cm"] = 88
    with pytest.raises(InputError, match="not sound"):
        soilcast.forecast(readings, depth=20)
    assert abs(soilcast.forecast(readings, depth=30, **QUICK).forecast[0] - exact(30)[-1]) < 0.3
    unclear = table(5, 50).assign(soil_20cm=exact(20) * 1.8 + 45)
    for depth in (5, 10):
        assert abs(soilcast.forecast(unclear, depth=depth, **QUICK).forecast[0] - exact(depth)[-1]) < 0.4


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ({"soil_5cm": "soil"}, {"depth": 20}, "does not give the depth of soil"),
        ({}, {"depth": 20, "variable": "soil_5cm"}, "lies at 5 cm, not at 20 cm"),
        ({"soil_5cm": "skt"}, {"depth": 20}, "skin temperature, not the soil's"),
        ({"soil_5cm": "soil_5cm_max"}, {"depth": 20, "statistic": "max"}, "only daily means"),
        ({}, {"depth": 101}, "from 0 to 100"),
    ],
)
def test_the_message_names_the_cause(names, options, message):
    with pytest.raises(InputError, match=message):
        soilcast.forecast(table(5).rename(columns=names), **options)


def test_spot_readings_alone_give_no_other_depth_either():
    with pytest.raises(InputError, match="one reading every 7 days"):
        soilcast.forecast(table(5)[::7], depth=20)


def test_a_grid_s_layer_stands_for_its_middle_and_pieces_leave_no_seams(cube, monkeypatch):
    layers = cube.assign(stl2=cube.stl1.rolling(valid_time=4, min_periods=1).mean().assign_attrs(units="K"))
    for depth, name in ((5, "stl1"), (20, "stl2")):
        xr.testing.assert_equal(
            *(soilcast.forecast(layers, **QUICK, **o) for o in ({"depth": depth}, {"variable": name}))
        )
    whole = soilcast.forecast(layers, depth=10, **QUICK)
    assert "10 cm (synthetic) (derived from other depths)" in whole.forecast.long_name
    assert (whole.forecast[0].notnull() == cube.stl1[-1].notnull()).all()
    monkeypatch.setattr(derived, "PIECE_CELL_DAYS", 2000)
    xr.testing.assert_equal(soilcast.forecast(layers, depth=10, **QUICK), whole)


def test_real_soil_is_met_better_than_by_the_nearest_sensor(uscrn):
    some = uscrn[uscrn.station_id.isin(uscrn.dropna().station_id.unique()[1::12])]
    found = soilcast.backtest(some.drop(columns="ts_50cm"), depth=50, every=7, **QUICK).sel(lead=1)
    later = some.set_index(["date", "station_id"]).to_xarray().sel(date=found.issue_date + pd.Timedelta("1D"))
    assert rms(found.forecast - later.ts_50cm) < 0.8 * rms(later.ts_20cm - later.ts_50cm)
    assert ((found.lower < later.ts_50cm) & (later.ts_50cm < found.upper)).sum() > 0.8 * (
        found.lower + later.ts_50cm
    ).count()
