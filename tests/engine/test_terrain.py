"""Interpolation between synthetic stations follows a synthetic hill."""

import numpy as np
import pandas as pd
import pytest
import rasterio
from rasterio.transform import from_origin
from soilcast.plugin.common.errors import InputError

LAPSE = -0.007


def hill(lon, lat):
    return 200 + 1500 * np.exp(-((lon - 10.5) ** 2 + (lat - 46.5) ** 2) / 0.05)


@pytest.fixture
def terrain(tmp_path):
    def write(scale=1, west=9.5):
        lon, lat = np.meshgrid(9.505 + np.arange(200) / 100, 47.495 - np.arange(200) / 100)
        form = {"width": 200, "height": 200, "count": 1, "dtype": "float32", "crs": "EPSG:4326"}
        with rasterio.open(
            tmp_path / "dem.tif", "w", transform=from_origin(west, 47.5, 0.01, 0.01), **form
        ) as out:
            out.write(hill(lon, lat) * scale, 1)
        return tmp_path / "dem.tif"

    return write


@pytest.fixture
def valley():
    lon, lat = (each.ravel() for each in np.meshgrid([10.1, 10.35, 10.7, 10.9], [46.15, 46.4, 46.8]))
    places = pd.DataFrame({"station": range(12), "lon": lon, "lat": lat, "elevation": hill(lon, lat)})
    table = places.merge(pd.DataFrame({"date": pd.date_range("2024-05-01", periods=40)}), how="cross")
    return table.assign(soil_5cm=18 + LAPSE * table.elevation + np.sin(table.date.dt.day))


def summit(out):
    with rasterio.open(out / "forecast.tif") as raster:
        return next(raster.sample([(10.5, 46.5)]))[0]


@pytest.mark.parametrize("dropped", [[], ["elevation"]])
def test_the_summit_is_as_cold_as_its_height_says(run, csv, valley, terrain, dropped):
    job = ("forecast", csv(valley.drop(columns=dropped)), "--model", "persistence", "--leads", 1, "--rasters")
    right = 18 + LAPSE * 1700 + np.sin(9)
    assert summit(run(*job, "--terrain", terrain())) == pytest.approx(right, abs=1)
    assert summit(run(*job)) > right + 5


@pytest.mark.parametrize(
    ("form", "message"), [({"scale": 3.28}, "3.3 times as high"), ({"west": 50}, "no height at any station")]
)
def test_a_terrain_in_feet_or_of_elsewhere_is_refused(run, csv, valley, terrain, form, message):
    with pytest.raises(InputError, match=message):
        run("forecast", csv(valley), "--model", "persistence", "--terrain", terrain(**form))
