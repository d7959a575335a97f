"""Gross faults in a grid are set aside. The grids are synthetic unless they are Hawaii's."""

import numpy as np
import pytest
import soilcast
import xarray as xr
from real_data import real
from soilcast.plugin.common.errors import ChoiceError, InputError


def forecast(data, **options):
    return soilcast.forecast(data, model="persistence", leads=1, **options)


@pytest.fixture
def island(hawaii):
    return (hawaii.stl1 - 273.15).assign_attrs(units="degC")


@pytest.mark.parametrize(
    ("days", "value", "cause"),
    [(1, 60, "sudden jump"), (1, 0, "false zero"), (21, 0, "false zero"), (21, None, "stuck sensor")],
)
def test_a_faulty_cell_is_left_empty(island, days, value, cause):
    row, column = np.unravel_index(
        np.nanargmax(island.diff(island.dims[0])[-40:].std(axis=0)), island.shape[1:]
    )
    faulty = island.copy()
    faulty[-days:, row, column] = faulty[-days - 1, row, column] if value is None else value
    found, clean = forecast(faulty), forecast(island).forecast.copy()
    clean[:, row, column] = np.nan
    np.testing.assert_array_equal(found.forecast, clean)
    assert f"of stl1 were set aside ({cause})" in found.notes


def test_a_layer_of_zeros_is_no_frost_and_no_forecast(island):
    faulty = island.copy()
    faulty[-1] *= 0
    assert soilcast.frost(faulty).frozen_days.max() == 0
    with pytest.raises(InputError, match=r"No forecast can be issued.*false zero"):
        forecast(faulty)
    assert "set aside" not in forecast(faulty, issue_date="2018-12-01").notes


def test_a_faulty_first_day_spoils_no_later_one(island):
    faulty = island.copy()
    faulty[0] += 35
    np.testing.assert_array_equal(soilcast.read(faulty).soil[2:], soilcast.read(island).soil[2:])


def test_unlabelled_fahrenheit_in_march_is_asked_about(cube):
    march = cube.sel(valid_time=slice("2025-02-01", "2025-03-20")) - 273.15
    fahrenheit = (march.stl1 * 1.8 + 32).drop_attrs(deep=False)
    with pytest.raises(ChoiceError, match="may be °F"):
        forecast(fahrenheit)
    np.testing.assert_allclose(
        forecast(fahrenheit, units="F").forecast,
        forecast(march.stl1.drop_attrs(deep=False)).forecast,
        atol=1e-3,
    )


def test_raster_guidance_has_its_own_unit(cube):
    past, ahead = cube.isel(valid_time=slice(390)), cube.t2m.isel(valid_time=slice(380, 400))
    fahrenheit = ((ahead - 273.15) * 1.8 + 32).drop_attrs(deep=False)
    with pytest.raises(ChoiceError, match=r"guidance.unit=F"):
        soilcast.forecast(past, guidance=fahrenheit)
    found = soilcast.forecast(past, guidance=fahrenheit, column="guidance.unit=F")
    np.testing.assert_allclose(found.forecast, soilcast.forecast(past, guidance=ahead).forecast, atol=1e-3)


@pytest.mark.parametrize(
    ("first", "spoil"), [("2018-04-25", lambda soil: soil * 0), ("2018-03-17", lambda soil: soil * 1.8 + 32)]
)
def test_a_real_grid_that_goes_to_zeros_or_fahrenheit_gives_no_forecast(first, spoil):
    with xr.open_dataset(real("grids/us-1deg.nc")) as whole:
        time, y, x = whole.ts.dims
        iowa = (
            whole.ts.sel({time: slice("2017", "2018-05-15")})
            .sel({y: [41.5, 42.5], x: [-93.5, -92.5]}, method="nearest")
            .load()
        )
    with pytest.raises(InputError, match=r"No forecast can be issued|may be °F"):
        forecast(iowa.where(iowa[time] < np.datetime64(first), spoil(iowa)).assign_attrs(units="degC"))
