import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from results import bands, notes
from scipy import stats
from scipy.signal import lfilter
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.products.scores import gain_p_value
from soilcast.plugin.engine.read.sample import synthetic_cube


@pytest.mark.parametrize("model", ["soilcast", "eemd-convlstm", "climatology"])
def test_each_issue_date_is_what_forecast_gives(run, save, model):
    cube = synthetic_cube(4, 5, 7 * 365 if model == "soilcast" else 4 * 365)  # longer than the model reads
    cube["stl1"][-104, 2, 2] = np.nan
    path = save(cube)
    # The model is refitted on 2025-01-08, so a fit that reads a day too many shows there.
    out = run(
        "backtest", path, "--model", model, "--start", "2024-12-17", "--end", "2025-01-20", "--every", 11
    )
    hindcast = xr.load_dataset(out / "hindcast.nc")
    assert hindcast.forecast.dims == ("issue_date", "lead", "latitude", "longitude")
    assert hindcast.sizes["issue_date"] == 4
    for issue in hindcast.issue_date.values[1:]:
        single = run("forecast", path, "--model", model, "--issue-date", str(issue)[:10])
        for name in ("forecast", "lower", "upper"):
            np.testing.assert_allclose(hindcast[name].sel(issue_date=issue), bands(single, name), atol=1e-4)


def test_scores_maps_and_report(run, save, cube):
    out = run(
        "backtest",
        save(cube),
        "--model",
        "soilcast",
        "--model",
        "conv2d",
        "--start",
        "2025-02-20",
        "--threshold",
        5,
    )
    hindcast, scores = (
        xr.load_dataset(out / "hindcast.nc").sel(lead=3),
        pd.read_csv(out / "scores.csv").set_index(["model", "lead"]),
    )
    assert scores.index.unique("model").tolist() == ["soilcast", "conv2d", "persistence", "climatology"]
    celsius = cube.stl1.astype(float) - 273.15
    observed = celsius.reindex(valid_time=hindcast.issue_date.values + np.timedelta64(3, "D")).values
    miss, change = (
        hindcast.forecast.values - observed,
        celsius.sel(valid_time=hindcast.issue_date).values - observed,
    )
    known = np.isfinite(miss)
    chance = stats.norm.sf(5, hindcast.forecast, (hindcast.upper - hindcast.forecast) / stats.norm.ppf(0.95))
    expected = {
        "brier": ((chance - (observed > 5)) ** 2)[known].mean(),
        "n": known.sum(),
        "rmse": np.sqrt(np.nanmean(miss**2)),
        "mae": np.nanmean(np.abs(miss)),
        "bias": np.nanmean(miss),
        "r2": 1 - np.nanmean(miss**2) / np.nanvar(observed),
        "skill": 1 - np.sqrt(np.nanmean(miss**2) / np.nanmean(change**2)),
        "coverage": ((hindcast.lower.values <= observed) & (observed <= hindcast.upper.values))[known].mean(),
    }
    assert scores.loc[("soilcast", 3), list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)
    assert scores.loc[("persistence", 3), "rmse"] == scores.loc[("soilcast", 3), "persistence_rmse"]
    assert bands(out, "rmse")[2, 5, 6] == pytest.approx(np.sqrt(np.nanmean(miss[:, 5, 6] ** 2)), abs=1e-4)
    report = (out / "report.html").read_text()
    assert "Reliability diagram" in report
    assert not re.search(r'(src|href)="(?!data:)', report)
    assert "overlap" not in notes(out)


def test_the_default_beats_persistence_on_real_era5_land_and_overlap_is_said(run, save, hawaii):
    out = run("backtest", save(hawaii), "--start", "2017-05-01", "--end", "2018-03-20", "--every", 3)
    scores = pd.read_csv(out / "scores.csv").query("model == 'soilcast'")
    assert (scores.skill > 0).all()
    assert scores.coverage.between(0.8, 0.97).all()
    assert "overlap the training data" in (out / "report.html").read_text()


def test_autocorrelated_noise_is_rarely_called_a_gain():
    noise = lfilter(np.ones(5), 1, np.random.default_rng(0).standard_normal((300, 365)))
    assert np.mean([gain_p_value(row, overlap=5) < 0.05 for row in noise]) < 0.11
    assert np.mean([gain_p_value(row + 1.2, overlap=5) < 0.05 for row in noise]) > 0.9


def test_a_past_issue_date_comes_with_its_actual_error(run, save, cube):
    out = run("forecast", save(cube), "--issue-date", "2025-04-07")
    actual = bands(out, "actual_error")
    np.testing.assert_allclose(actual[:3], bands(out)[:3] - (cube.stl1.values[-3:] - 273.15), atol=1e-4)
    assert np.isnan(actual[3:]).all()
    assert "persistence" in read_run(out)["findings"][-1]


def test_dates_outside_the_input(run, save, cube):
    with pytest.raises(InputError, match="No issue date from 2030"):
        run("backtest", save(cube), "--start", "2030-01-01", "--end", "2030-02-01")
