"""Reads what a command wrote."""

import geopandas
import numpy as np
import rasterio
import xarray as xr
from loopback_meteo import Meteo
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.read.meteo.service import IFS, LAND, SOILS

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


def history(folder):
    return xr.load_dataset(folder / "history.nc")


def true_days(server, place, first, count, zone=-6, *, model=LAND, variable=SOILS[0]):
    """Local days' means in the mock's world, also those that its reanalysis has yet to publish."""
    hours = np.datetime64(first, "D").astype("datetime64[h]") - zone + np.arange(24 * count)
    later = Meteo(run=server.run + np.timedelta64(60 * (model != IFS), "D"))
    return later.truth(model, variable, *place, hours).reshape(count, 24).mean(axis=1)
