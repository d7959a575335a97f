import json
import re

import numpy as np
import pytest
import rasterio
from real_data import real
from results import RASTERS, assert_same_forecast, bands, bounds, notes
from scipy import stats
from soilcast.plugin.common.catalogue import list_models
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.read.sample import synthetic_cube

MODELS = list(list_models("forecast"))


def test_the_hawaii_file(run):
    out = run("forecast", real("grids/era5land-hawaii.nc"))
    forecast, error, lower, upper = (bands(out, name) for name in RASTERS)
    assert forecast.shape == (10, 35, 51)
    assert np.isfinite(forecast).sum(axis=(1, 2)).tolist() == [136] * 10
    land = np.isfinite(forecast)
    assert 5 < forecast[land].min() < forecast[land].max() < 30
    assert ((lower < forecast) & (forecast < upper) & (error > 0.1) & (error < 3))[land].all()
    assert bounds(out) == pytest.approx((-159.85, 18.85, -154.75, 22.35))
    with rasterio.open(out / "error.tif") as raster:
        assert raster.descriptions[::9] == ("2019-01-01", "2019-01-10")
        assert raster.crs.to_epsg() == 4326
    record = read_run(out)
    assert (record["error_source"], record["variable"]["hour"]) == ("history", 6)
    assert record["device"] in ("CPU", "CUDA")


@pytest.mark.parametrize("model", MODELS)
def test_nothing_after_the_issue_date_reaches_a_forecast(run, save, cube, model):
    cube["stl1"][385:389, 4, 5] = np.nan  # a gap that later days could fill
    issue = str(cube.valid_time.values[390])[:10]
    changed, emptied = cube.copy(deep=True), cube.copy(deep=True)
    for name in ("stl1", "t2m"):
        changed[name][391:] = np.random.default_rng(0).uniform(
            -50, 400, changed[name][391:].shape
        )  # the sea too
        emptied[name][391:] = np.nan
    whole, *others = (
        run("forecast", save(data), "--model", model, "--issue-date", issue)
        for data in (cube, changed, emptied, cube.isel(valid_time=slice(0, 391)))
    )
    for other in others:
        assert_same_forecast(whole, other)


def test_later_days_do_not_decide_what_a_complete_day_is(run, save, cube):
    hourly = cube.isel(valid_time=slice(0, 120)).resample(valid_time="1h").interpolate()
    mixed = hourly.isel(valid_time=[*range(6, 40 * 24, 12), *range(40 * 24, 119 * 24)])
    issue = str(cube.valid_time.values[39])[:10]
    assert_same_forecast(
        *(
            run("forecast", save(data), "--issue-date", issue)
            for data in (mixed, mixed.isel(valid_time=slice(0, 80)))
        )
    )


def test_persistence_repeats_the_issue_date_and_knows_its_error(run, save, cube):
    steps = np.random.default_rng(0).normal(0, 0.5, cube.stl1.shape)
    cube["stl1"].values = 290 + steps.cumsum(axis=0)
    out = run("forecast", save(cube), "--model", "persistence", "--leads", 4)
    np.testing.assert_allclose(bands(out), np.repeat(cube.stl1.values[-1:] - 273.15, 4, 0), atol=1e-4)
    np.testing.assert_allclose(bands(out, "error").mean(axis=(1, 2)), 0.5 * np.sqrt([1, 2, 3, 4]), rtol=0.07)
    for name, share in (("lower", 0.05), ("upper", 0.95)):
        np.testing.assert_allclose(
            stats.norm.cdf(bands(out, name), bands(out), bands(out, "error")), share, atol=1e-4
        )
    own, baseline = map(float, re.findall(r"([\d.]+) °C", read_run(out)["skill"][0]))
    assert own == baseline == pytest.approx(0.5, abs=0.02)


def test_calibration_learns_a_habit_from_a_long_history(run, save):
    long = synthetic_cube(3, 3, 5 * 365)[["stl1"]].isel(latitude=[1], longitude=[1])
    habit = np.resize([2, -2, 0], 5 * 365 + 1)  # no weather does this, so the network cannot know it
    long["stl1"][:, 0, 0] = 283.15 + habit[:-1]
    learned, fresh = (
        abs(bands(run("forecast", save(data)))[0, 0, 0] - 10 - habit[-1])
        for data in (long, long.isel(valid_time=slice(-40, None)))
    )
    assert learned < 0.5 * fresh


def test_climatology_is_three_harmonics(run, save, cube):
    def seasons(dates):
        turn = 2 * np.pi * dates.astype("datetime64[D]").astype(float) / 365.2425
        return 10 + 8 * np.cos(turn) + 2 * np.sin(2 * turn) + np.cos(3 * turn)

    cube["stl1"][:] = 273.15 + seasons(cube.valid_time.values)[:, None, None]
    ahead = cube.valid_time.values[-1] + np.arange(1, 11) * np.timedelta64(1, "D")
    np.testing.assert_allclose(
        bands(run("forecast", save(cube), "--model", "climatology"))[:, 0, 0], seasons(ahead), atol=1e-3
    )


def test_a_short_history_takes_its_error_from_the_card_and_says_so(run, save, cube):
    out = run("forecast", save(cube.isel(valid_time=slice(0, 30))))
    assert read_run(out)["error_source"] == "card"
    assert "card" in notes(out)
    assert 0.2 < np.nanmedian(bands(out, "error")) < 5


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (2, 1)])
def test_tiny_grids(run, save, cube, shape):
    out = run("forecast", save(cube.isel(latitude=slice(4, 4 + shape[0]), longitude=slice(5, 5 + shape[1]))))
    assert bands(out).shape == (10, *shape)
    assert np.isfinite(bands(out)).all()
    assert bounds(out)[::3] == pytest.approx((-29.55, 48.65))


def test_the_sea_stays_empty_and_does_not_cool_the_coast(run, save, cube):
    cube["stl1"] = cube.stl1 + 15
    cube["t2m"] = cube.t2m + 15
    forecast, today = bands(run("forecast", save(cube)))[0], cube.stl1.values[-1] - 273.15
    np.testing.assert_array_equal(np.isnan(forecast), np.isnan(today))
    assert np.nanmax(np.abs(forecast - today)) < 3


def test_soil_frozen_at_exactly_zero(run, save, cube):
    cube["stl1"][-120:] = 273.15
    out = run("forecast", save(cube[["stl1"]]), "--leads", 3)
    assert np.nanmax(np.abs(bands(out))) < 1
    assert np.nanmin(bands(out, "error")) > 0


@pytest.mark.parametrize("model", [MODELS[0], "eemd-conv3d", "persistence"])
def test_an_area_changes_no_cells_forecast(run, save, tmp_path, model):
    path = save(synthetic_cube(24, 30, 100))
    ring = [
        [-28.56, 47.82],
        [-28.54, 47.82],
        [-28.54, 47.83],
        [-28.56, 47.82],
    ]  # a small field over two cells
    (tmp_path / "field.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    whole, field = (
        run("forecast", path, "--model", model),
        run("forecast", path, "--model", model, "--area", tmp_path / "field.geojson"),
    )
    assert bounds(field) == pytest.approx((-28.65, 47.75, -28.45, 47.85))
    for name in RASTERS:
        np.testing.assert_allclose(
            bands(field, name), bands(whole, name)[:, 12:13, 14:16], atol=1e-4, equal_nan=False
        )


def test_a_model_at_another_depth_says_so(run, save, cube):
    path = save(cube.rename(stl1="stl4").isel(valid_time=slice(0, 40)))
    assert "not at 100–289 cm" in notes(run("forecast", path))
