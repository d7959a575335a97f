"""The surroundings look across 180°, and tiles that share them forecast as they would alone."""

import numpy as np
import pytest
import soilcast
import xarray as xr
from results import assert_same_forecast
from scipy.ndimage import gaussian_filter
from soilcast.plugin.engine.models import surroundings
from soilcast.plugin.engine.products import rollout

NEAR = 2e-4


def belt(degrees, width=360, west=-180, days=40):
    """Three rows of synthetic weather. Land lies in stretches, over the first and last columns too."""
    columns, rng = round(width / degrees), np.random.default_rng(0)
    air = 10 + 20 * gaussian_filter(rng.standard_normal((days, 3, columns)), (1, 1, 3 / degrees), mode="wrap")
    air[..., abs(np.arange(columns) * degrees % 180 - 90) < 72] = np.nan
    dims = ("valid_time", "latitude", "longitude")
    return xr.Dataset(
        {"stl1": (dims, 0.6 * air + 277, {"units": "K"}), "t2m": (dims, air + 273, {"units": "K"})},
        {
            "valid_time": np.datetime64("2025-03-01", "ns") + np.arange(days) * np.timedelta64(1, "D"),
            "latitude": 50 - degrees * np.arange(3),
            "longitude": west + degrees * np.arange(columns),
        },
        {"source": "synthetic"},
    )


def forecast(cube, **options):
    return soilcast.forecast(cube, **options).forecast.to_numpy()


@pytest.mark.parametrize(("model", "degrees"), [("soilcast", 0.5), ("soilcast", 2), ("conv2d", 2)])
def test_rolling_a_global_grid_rolls_its_forecast(monkeypatch, model, degrees):
    cube, half = belt(degrees), round(180 / degrees)
    whole = forecast(cube, model=model)
    monkeypatch.setattr(rollout, "TILE_CELL_DAYS", 200 * 400)
    rolled = forecast(cube.roll(longitude=half), model=model)
    assert np.isfinite(whole[..., [0, -1]]).all()
    np.testing.assert_allclose(rolled, np.roll(whole, half, axis=-1), atol=NEAR)


@pytest.mark.parametrize(
    ("degrees", "area"),
    [(1, "-179,40,-177,60"), (0.5, "177,40,179,60"), (0.288, "-179,40,-178,60")],  # whose last block is short
)
def test_an_area_at_the_edge_and_its_clip_see_the_other_side(run, save, degrees, area):
    path = save(belt(degrees))
    part = soilcast.forecast(path, area=area).forecast
    whole = soilcast.forecast(path).forecast.sel(longitude=part.longitude, method="nearest")
    assert np.isfinite(part).all()
    np.testing.assert_allclose(part, whole, atol=NEAR)
    stack = run("clip", path, f"--area={area}") / "stack.tif"
    np.testing.assert_allclose(forecast(stack, area=area), whole, atol=NEAR)


@pytest.mark.parametrize(("west", "lowest"), [(165, -180), (165, 0), (-15, 0)])
def test_a_region_across_either_end_of_its_longitudes_is_one_piece(west, lowest):
    cube = belt(1, 30, 40)
    moved = cube.assign_coords(longitude=(west + np.arange(30) - lowest) % 360 + lowest).sortby("longitude")
    np.testing.assert_allclose(forecast(moved), forecast(cube), atol=NEAR)


def test_neighbouring_tiles_work_out_their_surroundings_once(run, save, monkeypatch):
    path, made, make = save(belt(0.25, 15)), [], surroundings._block_shifts
    whole = run("forecast", path, "--threads", 1)
    monkeypatch.setattr(rollout, "TILE_CELL_DAYS", 200 * 25)  # twelve tiles
    monkeypatch.setattr(surroundings, "_block_shifts", lambda *given: made.append(1) or make(*given))
    assert_same_forecast(whole, run("forecast", path, "--threads", 2), NEAR)
    assert len(made) == 2
