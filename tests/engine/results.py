"""Reads what a command wrote."""

import geopandas
import numpy as np
import rasterio
from soilcast.plugin.common.manifest import read_run

RASTERS = ("forecast", "error", "lower", "upper")


def bands(folder, name="forecast"):
    with rasterio.open(folder / f"{name}.tif") as raster:
        return raster.read()


def bounds(folder):
    with rasterio.open(folder / "forecast.tif") as raster:
        return tuple(raster.bounds)


def notes(folder):
    return " ".join(read_run(folder)["notes"])


def assert_same_forecast(a, b, tolerance=0.0):
    assert np.isfinite(bands(a)).any()
    for name in RASTERS:
        np.testing.assert_allclose(bands(a, name), bands(b, name), rtol=0, atol=tolerance)


def points(folder, name="forecast"):
    return geopandas.read_file(folder / f"{name}.gpkg")


def assert_same_points(a, b, tolerance=0.0):
    first, second = (points(folder).sort_values(["station_id", "lead"]) for folder in (a, b))
    assert first.station_id.tolist() == second.station_id.tolist()
    assert first.valid_date.tolist() == second.valid_date.tolist()
    np.testing.assert_allclose(first[list(RASTERS)], second[list(RASTERS)], rtol=0, atol=tolerance)
    np.testing.assert_allclose(first.get_coordinates(), second.get_coordinates(), atol=1e-6)
