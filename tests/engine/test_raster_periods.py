"""Each value's statistic, and the day that it belongs to."""

import numpy as np
import pandas as pd
import pytest
import soilcast
import xarray as xr
from soilcast.plugin.common.errors import ChoiceError, InputError
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.read.inputs import Inputs
from soilcast.plugin.engine.read.rasters.files import open_variables
from soilcast.plugin.engine.read.rasters.names import depth_in, statistic_in
from soilcast.plugin.engine.read.rasters.stack import Stack
from soilcast.plugin.jobs.forecasts import Forecast
from synthetic_rasters import DAYS, assert_read, celsius, grib1, grib2, grid, hours, persistence, write_day

TOP = "Soil temperature 0–7 cm"
AIR, GROUND = (0, 0, 0, 103, 0, 2, 255, 0, 0), (2, 0, 2, 106, 2, 0, 106, 2, 10)


def bounded(data, start, end, stamp):
    """In hours after each of its times."""
    first, last, at = (data.time.values + np.timedelta64(h, "h") for h in (start, end, stamp))
    data = data.assign(time_bnds=(("time", "two"), np.stack([first, last], axis=1)))
    return data.assign_coords(time=at)


def title(*inputs, **options):
    return persistence(*inputs, **options).forecast.long_name


@pytest.mark.parametrize(
    "data",
    [
        bounded(grid(cell_methods="area: mean where land time: mean"), 0, 24, 24),
        bounded(grid(times=hours(3), cell_methods="time: mean"), 0, 3, 3),
        bounded(grid(GRIB_stepType="instant"), 0, 23, 11),
        grid(times=DAYS + pd.Timedelta("12h"), cell_methods="time: mean"),
        grid(GRIB_stepType="instant").assign_attrs(history="cdo daymean hourly.nc daily.nc"),
        grid(times=DAYS + pd.Timedelta("12h"), cell_methods="Time:Average"),
        grid(),
    ],
)
def test_means_belong_to_the_day_that_they_cover(data):
    assert_read(soilcast.read(data), TOP)
    assert title(data) == TOP


def test_part_of_a_day_is_no_daily_mean():
    data = bounded(grid(cell_methods="time: mean"), 0, 23, 11)
    data.time_bnds[-1, 1] = DAYS[-1] + pd.Timedelta("5h")
    assert persistence(data).issue_date == DAYS[-2]


def test_other_calendars_keep_their_dates():
    times = xr.date_range("2024-02-01", periods=40, calendar="noleap", use_cftime=True)
    ends = np.stack([times, times.shift(1, "D")], axis=1)
    data = (
        grid(cell_methods="time: mean")
        .assign_coords(time=ends[:, 1])
        .assign(time_bnds=(("time", "two"), ends))
    )
    found = soilcast.read(data).soil[:, 0, 0].sel(time=["2024-02-28", "2024-02-29", "2024-03-01"])
    np.testing.assert_allclose(found, [7.7, np.nan, 7.8], atol=0.01)
    found = soilcast.read(
        grid().assign_coords(time=xr.date_range("2023-02-01", periods=40, calendar="360_day"))
    )
    np.testing.assert_allclose(
        found.soil[:, 0, 0].sel(time=["2023-02-28", "2023-03-01"]), [7.7, 8], atol=0.01
    )
    assert "30 February" in found.notes


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (grid(cell_methods="time: mean time: maximum"), "a.nc"),
        (grid(cell_methods="time:Maximum"), "a.nc"),
        (grid(long_name="Daily maximum soil temperature"), "a.nc"),
        (grid("soil_temperature_level_1_max"), "a.nc"),
        (grid(cell_methods="time: mean").assign_attrs(history="cdo -daymax in.nc"), "a.nc"),
        (grid(GRIB_stepType="instant"), "soil_temperature_level_1_0_daily-maximum.nc"),
    ],
)
def test_a_daily_maximum_never_passes_as_a_mean(save, data, name):
    with pytest.raises(ChoiceError, match="maximum") as asked:
        soilcast.read(path := save(data, name))
    assert [answer[1:] for answer in asked.value.found["answers"]] == [("statistic", "max")]
    assert_read(soilcast.read(path, statistic="max"), f"{TOP}, daily maximum")
    with pytest.raises(InputError, match="no daily minimum"):
        soilcast.read(path, statistic="min")


def test_each_statistic_is_taken_from_its_own_files(save, tmp_path):
    for name, offset in (("mean", 0), ("minimum", -0.5), ("maximum", 0.5)):
        save(grid() + offset, f"cds/stl1_daily-{name}.nc")
    assert_read(soilcast.read(tmp_path / "cds"), TOP)
    assert_read(soilcast.read(tmp_path / "cds", statistic="min"), f"{TOP}, daily minimum", -0.5)
    for day, values in zip(DAYS, celsius(), strict=True):
        for name, offset in (("10cm", 0), ("10cm_max", 0.5), ("50cm", -0.5)):
            write_day(tmp_path / f"days/soil_{name}_{day:%Y%m%d}.tif", values + offset)
    assert_read(soilcast.read(tmp_path / "days"), "Soil temperature 10 cm")
    assert_read(
        soilcast.read(tmp_path / "days", statistic="max"), "Soil temperature 10 cm, daily maximum", 0.5
    )


def test_extremes_come_from_readings_through_the_day_and_air_stays_a_mean():
    found = soilcast.read(grid(times=hours(3)).merge(grid("t2m", hours(3))), statistic="min")
    assert_read(found, f"{TOP}, daily minimum", -3)
    np.testing.assert_allclose(found.tmean, celsius(), atol=0.01)
    for data in (grid(), grid(times=hours(12))):
        with pytest.raises(InputError, match="no daily maximum"):
            soilcast.read(data, statistic="max")


@pytest.mark.parametrize(
    ("data", "statistic", "label"),
    [
        (grid(GRIB_stepType="instant"), None, f"{TOP} at 00 UTC"),
        (grid(times=hours(6), GRIB_stepType="instant"), None, TOP),
        (grid("SoilTMP0_10cm_inst", hours(6)), None, "Soil temperature 0–10 cm"),
        (grid("tsoil", hours(6), long_name="at 0.025 m"), "max", "Soil temperature 2.5 cm, daily maximum"),
    ],
)
def test_labels_survive_read_and_clip(run, save, data, statistic, label):
    daily, options = soilcast.read(data, statistic=statistic), [f"--statistic={statistic}"] * bool(statistic)
    stack = run("clip", save(data), "--area=10,50,11,51", *options)
    first = persistence(data, statistic=statistic).forecast
    assert first.long_name == label
    for again in (persistence(each).forecast for each in (daily, save(daily), stack)):
        assert again.long_name == label
        np.testing.assert_allclose(again, first, atol=1e-4)


def test_daily_means_do_not_mix_with_midnight_instants_before_the_issue_date():
    both = (
        grid(cell_methods="time: mean").isel(time=slice(35)),
        grid(cell_methods="time: point").isel(time=slice(35, 40)),
    )
    with pytest.raises(InputError, match="mixes daily values"):
        persistence(*both)
    assert title(*both, issue_date=DAYS[34]) == TOP


def test_grib_periods_and_levels(tmp_path):
    def written(message):
        path = tmp_path / "soil"
        path.write_bytes(b"".join(map(message, celsius() + 273.15, DAYS)))
        return path

    def layers(values, day):
        sot = [(2, 3, 18, 151, 0, n - 1, 151, 0, n) for n in (2, 1)]
        return grib2(values - 1, day, sot[0], centre=98) + grib2(values, day, sot[1], centre=98)

    def statistics(values, day):
        return b"".join(grib2(values + n, day, GROUND, process=n, length=24) for n in (0, 2))

    assert_read(soilcast.read(path := written(layers)), TOP)
    assert title(path) == f"{TOP} at 00 UTC"
    assert_read(soilcast.read(path := written(statistics)), "Soil temperature 0–10 cm")
    assert_read(soilcast.read(path, statistic="max"), "Soil temperature 0–10 cm, daily maximum", 2)
    assert_read(
        soilcast.read(path := written(lambda *each: grib1(*each, 3, 0, 24))), "Soil temperature 0–10 cm"
    )
    assert title(path) == "Soil temperature 0–10 cm"
    with pytest.raises(InputError, match="stands for 7 days"):
        persistence(written(lambda *each: grib1(*each, 3, 0, 168)))


def guidance(source, tmp_path, **options):
    issues = DAYS[:1].to_numpy().astype("datetime64[D]")
    with Workspace(tmp_path) as workspace:
        inputs = Inputs(Forecast(inputs=[grid()], guidance=[source], **options), workspace, Log())
        opened = inputs.history()
        return inputs.guidance(opened, issues).values["tmean"].read(opened.area.window, slice(2))


def test_extremes_never_replace_the_air_temperature(tmp_path):
    (folder := tmp_path / "run").mkdir()
    for step, values in zip(range(0, 54, 6), celsius(hours(6)) + 273.15, strict=False):
        ends = ((2, 4), (3, -5)) if step else ()
        extremes = [grib2(values + by, DAYS[0], AIR, step=step - 6, process=n, length=6) for n, by in ends]
        (folder / f"model.t00z.f{step:03d}").write_bytes(
            b"".join([grib2(values, DAYS[0], AIR, step=step), *extremes])
        )
        (folder / f"model.t00z.f{step:03d}.idx").write_text("1:0:d=2023030100:TMP:2 m above ground:anl:")
    np.testing.assert_allclose(guidance(str(folder), tmp_path), celsius()[:2], atol=0.01)
    weather = soilcast.read(folder).isel(time=0)
    np.testing.assert_allclose([weather.tmean, weather.tmax - 7], [celsius()[0]] * 2, atol=0.01)
    with pytest.raises(InputError, match="only tmax"):
        guidance(grid("t2m", cell_methods="time: maximum"), tmp_path)


def test_a_unit_is_stated_told_by_the_values_or_assumed(tmp_path):
    bare = (grid("t2m") - 273.15).drop_attrs()
    stated = bare.assign(t2m=bare.t2m.assign_attrs(units="degC"))
    for data, unit, assumed in (
        (bare, None, True),
        (bare, "C", False),
        (stated, None, False),
        (bare + 273, None, False),
    ):
        with Workspace(tmp_path) as workspace:
            stack = Stack(open_variables([data], workspace)["t2m"], Log(), unit=unit)
            assert stack.unit_assumed(stack.days[-1]) == assumed
    np.testing.assert_allclose(
        guidance(bare * 1.8 + 32, tmp_path, column="guidance.unit=F"), celsius()[:2], atol=0.01
    )


@pytest.mark.parametrize(
    ("text", "statistic", "depth"),
    [
        ("SoilTemp00_10cm_tavg", "mean", (0, 10)),
        ("tsoil_1_5cm_min", "min", (5, 5)),
        ("tsoil_10_40cm_min", "min", (10, 40)),
        ("soil_0_10_min", "min", None),
        ("soil_30min_4in", None, (10.16, 10.16)),
        ("TSOILMAX 0.1-0.4 m below ground", "max", (10, 40)),
        ("stl1_lat_min_40", None, None),
        ("T2MMAX", "max", None),
        ("Minnesota admin climax", None, None),
        ("layer mean soil temperature, 2 in each cell", None, None),
    ],
)
def test_what_names_say(text, statistic, depth):
    assert (statistic_in(text), depth_in(text)) == (statistic, depth)


@pytest.mark.parametrize("legacy", [False, True])
def test_era5_that_xarray_averaged_is_no_instant_and_an_hour_picked_from_it_is(save, legacy):
    hourly = grid(times=hours(6)).assign_attrs(history="grib_to_netcdf-2.16")
    if not legacy:
        hourly = grid(times=hours(6), GRIB_stepType="instant")
        hourly = hourly.assign_coords(number=0, expver=("time", ["0001"] * 160))
    hourly.time.attrs["long_name"] = "time"
    hourly.time.encoding["units"] = "hours since 1900-01-01" if legacy else "seconds since 1970-01-01"
    means = hourly.resample(time="1D").mean(keep_attrs=True)
    assert title(means) == title(save(means)) == TOP
    assert title(save(hourly.isel(time=slice(0, None, 4)), "picked.nc")) == f"{TOP} at 00 UTC"


@pytest.mark.parametrize(
    ("values", "units"),
    [
        (np.arange(40), "days since 2023-03-01 00:00:00 +10:00"),
        (DAYS.strftime("%Y%m%d").astype(int) + 0.5, "day as %Y%m%d.%f"),
    ],
)
def test_local_midnights_and_absolute_times_name_their_days(save, values, units):
    assert_read(soilcast.read(save(grid().assign_coords(time=("time", values, {"units": units})))), TOP)


def test_a_spread_under_the_same_name_is_no_temperature():
    spread = grid(cell_methods="time: standard_deviation")
    spread.stl1[:] = 2
    for variable in (None, "stl1"):
        assert_read(soilcast.read(spread, grid(), variable=variable), TOP)
    with pytest.raises(InputError, match="no soil temperature, only stl1_standard_deviation"):
        persistence(spread)
