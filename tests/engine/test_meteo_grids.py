import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback_meteo import models as mock
from soilcast.plugin.engine.core.sphere import on_sphere
from soilcast.plugin.engine.read.meteo.bucket.folders import periods
from soilcast.plugin.engine.read.meteo.grids import MODELS
from soilcast.plugin.engine.read.meteo.service import (
    AIR,
    ERA5,
    IFS,
    IFS025,
    LAND,
    RAIN,
    SUN,
    DamagedError,
    Points,
)
from soilcast.plugin.engine.read.meteo.steps import checked, to_hours

NAN = np.nan


def point(lon, lat):
    return Points(np.array([lon], float), np.array([lat], float))


@pytest.mark.parametrize(
    ("model", "lon", "lat", "cell"),
    [
        (ERA5, -76.38, -11.84, 313 * 1440 + 414),
        (IFS, -73.89206, 40.808434, 992022),
        (IFS, 360 - 73.89206, 40.808434, 992022),
        (IFS, -0.001, 89.95, 0),
        (IFS, -18, -89.95, 6599679),
        (LAND, 179.96, 0, 900 * 3600),
        (LAND, 179.94, -89.9, 2 * 3600 - 1),
        (LAND, -0.04, 52, 1420 * 3600 + 1800),
    ],
)
def test_known_points(model, lon, lat, cell):
    grid = MODELS[model].grid
    assert grid.own(point(lon, lat)) == cell
    assert grid.around(point(lon, lat), 30)[0, 0] == cell


@pytest.mark.parametrize("model", [ERA5, IFS])
@given(lon=st.floats(-360, 360) | st.sampled_from([0, -0.01, 180, 179.99]), lat=st.floats(-90, 90))
def test_the_cells_around_are_all_in_reach_with_the_nearest_first(model, lon, lat):
    grid, km, *_ = MODELS[model]
    own, found = grid.own(point(lon, lat))[0], grid.around(point(lon, lat), km)[0]
    band = np.arange(max(own - 40_000, 0), min(own + 40_000, np.prod(grid.shape)))
    apart = np.linalg.norm(on_sphere(*mock.MODELS[model].grid.place(band)) - on_sphere(lon, lat), axis=1)
    distances = apart[found[found >= 0] - band[0]]
    assert distances[0] == pytest.approx(apart.min(), abs=1e-6)
    assert (np.diff(distances) > -1e-6).all()
    assert distances[-1] <= km
    assert abs(lat) > 85 or set(band[apart < km - 0.01]) <= set(found)


@pytest.mark.parametrize(
    ("model", "name", "time", "index"),
    [
        (ERA5, "chunk_939.om", "2024-01-01T00", 96),
        (IFS, "chunk_987.om", "2026-10-16T09", 369),
        (IFS025, "chunk_1517.om", "2024-01-01T00", 16),
        (IFS025, "chunk_1595.om", "2026-10-16T09", 59),
        (LAND, "year_1960.om", "1960-12-31T23", 8783),
    ],
)
def test_known_times(model, name, time, index):
    (period,) = periods(model, "", {name: "", f"{name}~": "", "master_0.om": ""})
    assert (period.first + index) * MODELS[model].step_hours == np.datetime64(time).astype(int)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (AIR, [NAN, 0, 2, 4, 6, 9, 12, NAN, NAN, NAN, 8, NAN]),
        (RAIN, [NAN, NAN, 2, 2, 2, 6, 6, NAN, NAN, 4, 4, NAN]),
        (SUN, [NAN, NAN, 6, 6, 6, 12, 12, NAN, NAN, 8, 8, NAN]),
    ],
)
def test_uneven_steps_become_hours_but_never_across_a_gap(name, expected):
    values = np.array([[0, 6, 12, NAN, 8]], np.float32)
    hourly = to_hours(name, np.array([0, 3, 5, 7, 9]), values, np.arange(-1, 11))
    np.testing.assert_allclose(hourly[0], expected, atol=1e-6)


def test_rounding_is_forgiven_and_a_few_strays_are_dropped():
    np.testing.assert_equal(checked(RAIN, np.array([[-0.1, 900, 1600, -50]]), 3), [[0, 900, NAN, NAN]])
    with pytest.raises(DamagedError, match="impossible values, such as 280"):
        checked(AIR, np.array([[1.0] * 500 + [280] * 4]), 1)
