"""The convolutional networks, calibrated and plain."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from results import bands
from soilcast.plugin.common.card import CALIBRATED, read_card
from soilcast.plugin.common.catalogue import find_model, list_models
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.read.sample import synthetic_cube


def test_calibration_mends_a_network_far_from_where_it_learned(run, save):
    cube = synthetic_cube(5, 6, 600)[["stl1"]]
    cube["stl1"][:] = 299 + np.random.default_rng(0).normal(0, 0.5, cube.stl1.shape)  # changes never last
    options = ("--model", "conv2d", "--model", "conv2d-plain", "--every", 7)
    skill = pd.read_csv(run("backtest", save(cube), *options) / "scores.csv").set_index("model").skill
    assert skill["conv2d-plain"].min() < 0
    assert skill["conv2d"].min() > 0
    assert skill["conv2d"].iloc[0] > 0.1


def test_a_backtest_over_a_new_year_is_what_forecast_gives_on_a_young_record(run, save):
    path = save(synthetic_cube(4, 5, 600))  # from 2023, which only the issues of 2024 learn from
    options = ("--model", "conv2d", "--start", "2024-12-20", "--end", "2025-01-10", "--every", 7)
    hindcast = xr.load_dataset(run("backtest", path, *options) / "hindcast.nc")
    for issue in hindcast.issue_date.values[1::2]:
        single = run("forecast", path, "--model", "conv2d", "--issue-date", str(issue)[:10])
        for name in ("forecast", "upper"):
            np.testing.assert_allclose(hindcast[name].sel(issue_date=issue), bands(single, name), atol=1e-4)


def test_only_calibrated_networks_have_a_plain_form():
    plain = [name for name in list_models("forecast") if name.endswith("-plain")]
    assert len(plain) == 6
    for name in plain:
        assert find_model(name.upper(), "forecast")[1] == find_model(name[:-6], "forecast")[1]
    with pytest.raises(InputError, match="There is no model soilcast-plain"):
        find_model("soilcast-plain", "forecast")


def test_a_new_network_has_the_bundled_ones_settings(run, save):
    options = ("--architecture", "conv2d", "--no-eemd", "--epochs", 1, "--threads", 1)
    new = read_card(run("train", save(synthetic_cube(5, 6, 200)), *options) / "conv2d.onnx")
    bundled = find_model("conv2d", "forecast")[0]
    assert new.settings[CALIBRATED]
    assert (new.summary, new.settings.keys()) == (bundled.summary, bundled.settings.keys())
