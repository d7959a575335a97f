"""Rain, snow, extremes and radiation beside the air temperature."""

import numpy as np
import pandas as pd
import pytest
import soilcast
from real_data import real
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.read.inputs import Inputs
from soilcast.plugin.jobs.forecasts import Forecast
from synthetic_rasters import DAYS, celsius, grid, hours

RAIN = np.arange(len(DAYS)) % 5 * 2.4  # mm on each day
ISSUE = np.datetime64(DAYS[-3], "D")


def table(**columns):
    air = celsius()[:, 0, 0]
    return pd.DataFrame({"date": DAYS, "lon": 10.0, "lat": 50.0, "stl1": air, "tmean": air} | columns)


def beside_the_soil(data, tmp_path):
    """At the first place, up to the issue date; and the notes."""
    with Workspace(tmp_path) as workspace:
        source, area = Inputs(Forecast(inputs=[data]), workspace, log := Log()).history(ISSUE)
        cubes = source.weather(DAYS[:-2].to_numpy().astype("datetime64[D]"), ISSUE, area.window, log)
        return {name: cube.read(area.window)[:, 0, 0] for name, cube in cubes.items()}, " ".join(log.notes)


@pytest.mark.parametrize(
    ("name", "role", "factor"),
    [
        *[(name, "precip", 1) for name in ("precip", "Rain_mm_Tot", "PRCP", "precipitation_sum (mm)")],
        ("Rainfall (in)", "precip", 25.4),
        ("tp", "precip", 1000),
        ("snow_cm", "snow", 1),
        ("Snow depth (m)", "snow", 100),
        ("sde", "snow", 100),
        ("sd", "snow", 1000 / 3),
        ("SWE (mm)", "snow", 1 / 3),
    ],
)
def test_columns_of_rain_and_snow(name, role, factor):
    np.testing.assert_allclose(soilcast.read(table(**{name: RAIN / factor}))[role][:, 0], RAIN, atol=1e-4)


def test_a_blank_is_dry_only_where_its_publisher_means_that():
    rain = np.where(RAIN > 0, RAIN, np.nan)
    np.testing.assert_allclose(soilcast.read(table(**{"일강수량(mm)": rain})).precip[:, 0], RAIN, atol=1e-4)
    np.testing.assert_allclose(soilcast.read(table(rain=rain)).precip[:, 0], rain, atol=1e-4)


def test_namesakes_are_no_water():
    data = table(sd=0.3, tp=0.2, precipitation_probability=40, snowfall=1).rename(columns={"stl1": "soil"})
    assert set(soilcast.read(data)) == {"soil", "tmean"}


def test_unusable_water_is_left_out_with_a_note(tmp_path):
    fahrenheit = table(rain=0.1).rename(columns={"tmean": "tmean_F"})
    for data, cause in ((table(rain="1,234", station="a"), "comma"), (fahrenheit, "no unit")):
        found, notes = beside_the_soil(data, tmp_path)
        assert not found
        assert cause in notes
        assert "tmean" in soilcast.read(data)


def test_a_stations_hours_give_totals(tmp_path):
    air = celsius(hours(1))[:, 0, 0]
    hourly = pd.DataFrame({"date": hours(1), "soil": air, "tair": air, "rain": np.repeat(RAIN / 24, 24)})
    found, _ = beside_the_soil(hourly, tmp_path)
    assert found.keys() == {"precip"}
    np.testing.assert_allclose(found["precip"], RAIN[:-2], atol=1e-3)
    assert beside_the_soil(table(), tmp_path)[0] == {}


def era5(step, *, running):
    """Each stamp has the hour before it, or the day so far."""
    hourly = pd.Series(np.repeat(RAIN / 24, 24), hours(1) + pd.Timedelta("1h"))
    totals = hourly.groupby(hours(1).floor("D")).cumsum() if running else hourly * np.tile([0.5, 1.5], 480)
    totals = (totals if running or step == 1 else hourly).reindex(hours(step))
    data = grid(times=hours(step)).merge(grid("t2m", hours(step)))
    ones = data.t2m * 0 + 1
    rain = (ones * totals.to_numpy()[:, None, None] / 1000).assign_attrs(units="m")
    return data.assign(tp=rain, sd=(0.03 * ones).assign_attrs(units="m of water equivalent"))


@pytest.mark.parametrize(("step", "running"), [(1, False), (1, True), (6, True)])
def test_era5s_totals_and_snow(step, running):
    found = soilcast.read(era5(step, running=running)).isel(latitude=0, longitude=0)
    np.testing.assert_allclose(found.precip[1:-1], RAIN[1:-1], atol=1e-3)
    np.testing.assert_allclose(found.snow, 10, atol=1e-3)
    np.testing.assert_allclose(soilcast.read(soilcast.read(era5(step, running=running))).snow, 10, atol=1e-3)


def test_a_grids_weather_ends_with_the_issue_date(tmp_path):
    data = era5(1, running=True)
    found, _ = beside_the_soil(data, tmp_path)
    assert found.keys() == {"precip", "snow"}
    np.testing.assert_allclose(found["precip"][1:], (23 * RAIN[1:-2] + RAIN[:-3]) / 24, atol=1e-3)
    later = data.where(data.time < ISSUE + 1, data * 1.01)
    np.testing.assert_equal(beside_the_soil(later, tmp_path)[0], found)
    assert beside_the_soil(grid().merge(grid("t2m")), tmp_path)[0] == {}


def test_published_files():
    for name, role in (("met-eireann/dly575.csv", "precip"), ("uscrn", "precip")):
        assert 0.5 < soilcast.read(real(f"formats/stations/{name}"))[role].mean() < 6
    found = soilcast.read(real("formats/era5/grib-era5land-allvars/download.grib"))
    assert found.precip.min() >= 0
    assert found.snow.count()
