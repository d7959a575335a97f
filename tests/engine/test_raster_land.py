"""The sea, constants that stand for no data, and our own results are not soil."""

import shutil
import zipfile

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import soilcast
import xarray as xr
from real_data import real
from released import HERE
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.read.rasters import stack
from synthetic_rasters import DAYS, celsius, grid, persistence, write_day


def known(data, **options):
    return persistence(data, **options).forecast[0].notnull()


def test_era5_with_no_mask_is_empty_over_the_sea():
    data = grid(lat=np.arange(54, 51.9, -0.25), lon=np.arange(3, 7.1, 0.25))
    found = persistence(data)
    land = found.forecast[0].notnull()
    assert land.sel(latitude=52.25, longitude=6)  # Deventer
    assert not land.sel(latitude=slice(54, 52.25), longitude=slice(3, 4.25)).any()
    assert "Natural Earth" in found.notes
    assert (
        soilcast.estimate(data.rename(stl1="t2m")).estimate[-1].notnull().values.tolist()
        == land.values.tolist()
    )
    assert known(data.assign(lsm=xr.ones_like(data.stl1[0]).drop_attrs())).all()


def test_the_mask_goes_round_the_globe():
    land = known(grid(lat=np.array([67.25, 67, 66.75]), lon=np.arange(179.5, 192, 0.25)))
    assert land.sel(latitude=67, longitude=[179.75, 180, 180.25, 191]).values.tolist() == [1, 1, 1, 0]


def test_fine_grids_keep_their_coast_and_small_islands_their_cells():
    lat, lon = np.arange(52.4, 52.3, -0.02), np.arange(4, 4.9, 0.02)  # the shore is at 4.53° E
    land = known(grid(lat=lat, lon=lon))
    assert land.sel(longitude=slice(4.48, None)).all()
    assert not land.sel(longitude=slice(4.2)).any()
    for lat, lon in (
        ([32.5, 32.25, 32], [-65, -64.75, -64.5]),
        ([45, 44.75], [-30, -29.75]),
    ):  # Bermuda; nothing
        found = persistence(grid(lat=np.array(lat), lon=np.array(lon)))
        assert found.forecast.count() in (1, 2, 4)
        assert "may be the sea's" in found.notes


@pytest.mark.parametrize("fill", [np.nan, 273.15, 0, 295])
def test_hawaii_keeps_its_land_however_the_sea_is_stored(fill):
    data = xr.load_dataset(real("grids/era5land-hawaii.nc")).isel(valid_time=slice(-40, None))
    np.testing.assert_array_equal(known(data.fillna(fill)), data.stl1[-1].notnull())
    assert data.stl1[-1].count() == 136


def test_a_coastal_field_is_not_chilled_by_a_sea_of_zeros(hawaii):
    field = geopandas.GeoDataFrame(geometry=[shapely.box(-155.06, 19.415, -155.007, 19.46)], crs=4326)
    zeros = (hawaii - 273.15).fillna(0).drop_attrs()
    found = soilcast.decide(zeros, fields=field, threshold=10, leads=3)
    assert found.field_forecast[0, 0] == pytest.approx(19.5, abs=0.1)
    assert found.field_chance_frozen.max() < 0.001
    assert "never change" in found.notes


def test_soil_at_its_freezing_point_survives_and_later_days_have_no_say():
    days = pd.date_range("2023-01-01", periods=400)
    data = grid(times=days)
    winter = np.clip(np.arange(400) - 100, 0, 50)[:, None, None] * 0.2
    data["stl1"][:] = 273.15 + winter + np.random.default_rng(0).normal(0, 0.4, data.stl1.shape)
    data["stl1"][:120, 0, 0] = data["stl1"][:, 0, 1] = 273.15  # under snow; no data
    for issue, expected in ((90, [0, 0]), (399, [10, np.nan])):
        for given in (data, data.isel(time=slice(issue + 1))):
            found = persistence(given, issue_date=days[issue]).forecast[0, 0, :2]
            np.testing.assert_allclose(found, expected, atol=1.5)
    assert soilcast.read(data).soil[:, 0, 0].count() == 400


def test_a_strip_of_nothing_but_sea_follows_the_others(hawaii, monkeypatch):
    monkeypatch.setattr(stack, "SLAB_VALUES", 4 * 30)
    data = hawaii.isel(valid_time=slice(-40, None))
    np.testing.assert_array_equal(known(data.fillna(273.15)), data.stl1[-1].notnull())


def test_a_constant_far_from_the_other_cells_is_no_data():
    data = grid()
    data["stl1"][:, 1, 1] = 273.15
    assert known(data).sum() == 11


@pytest.fixture
def days(tmp_path):
    for day, values in zip(DAYS, celsius(), strict=True):
        write_day(tmp_path / f"days/{day:%F}.tif", values)
    return tmp_path / "days"


def test_our_results_among_daily_files_move_no_date(run, save, days, tmp_path):
    out = run("forecast", days, "--model=persistence")
    shutil.copy(out / "forecast.tif", days / "next week.tif")
    shutil.copy(out / "error.tif", days)
    shutil.copy(run("estimate", save(grid("t2m", DAYS + pd.Timedelta("9D")))) / "estimate.tif", days)
    released = HERE / "project/results"
    shutil.copy(released / "grid/forecast.tif", days / "plan.tif")
    for path in (*released.glob("grid/*.tif"), *released.glob("sowing/[cds]*.tif")):
        shutil.copy(path, days / f"old {path.name}")
    hindcast = persistence(grid())[["forecast"]].expand_dims("issue_date").drop_attrs()
    hindcast.to_netcdf(days / "hindcast.nc")
    with zipfile.ZipFile(tmp_path / "days.zip", "w") as archive:
        for path in days.iterdir():
            archive.write(path, path.name)
    for inputs in ([days], [tmp_path / "days.zip"], sorted(days.iterdir())):
        found = persistence(*inputs)
        assert found.issue_date == DAYS[-1]
        np.testing.assert_allclose(found.forecast[0], celsius()[-1], atol=0.01)
        assert "results of SoilCast" in found.notes
    assert persistence(days / "estimate.tif").issue_date == DAYS[-1] + pd.Timedelta("9D")
    for inputs, options in (
        ([out / "forecast.tif"], {}),
        ([out], {}),
        ([hindcast], {}),
        ([grid()], {"guidance": out / "forecast.tif"}),
    ):
        with pytest.raises(InputError, match="result of SoilCast"):
            soilcast.forecast(inputs, **options)


def test_a_users_file_is_not_ours_by_its_name(days):
    (days / f"{DAYS[-1]:%F}.tif").rename(last := days / "forecast.tif")
    with rasterio.open(last, "r+") as raster:
        raster.descriptions = (f"{DAYS[-1]:%F}",)
    assert persistence(days).issue_date == DAYS[-1]


def test_a_sea_of_255_does_not_turn_celsius_into_kelvin(hawaii):
    data = hawaii.isel(valid_time=slice(-40, None))
    found = persistence((data - 273.15).fillna(255).drop_attrs())
    np.testing.assert_allclose(found.forecast, persistence(data).forecast, atol=0.01)


@pytest.mark.parametrize(
    ("name", "sea", "land", "facts"),
    [("sftlf", 20, 100, {}), ("mask", 0, 1, {"standard_name": "land_binary_mask"})],
)
def test_masks_in_per_cent_or_under_a_standard_name(name, sea, land, facts):
    mask = np.where(np.tri(3, 4), land, sea)
    np.testing.assert_array_equal(known(grid().assign({name: (("lat", "lon"), mask, facts)})), mask == land)
