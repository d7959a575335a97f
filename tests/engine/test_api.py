"""The Python functions against the commands."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
import soilcast
import xarray as xr
from real_data import ROOT
from results import RASTERS, bands, points
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine import api
from soilcast.plugin.engine.read.sample import synthetic_cube


def assert_same(a, b, names=RASTERS):
    for name in names:
        assert np.isfinite(a[name]).any()
        np.testing.assert_array_equal(a[name], b[name])


def test_the_docs_examples_run(monkeypatch):
    whole = synthetic_cube()
    monkeypatch.setattr(
        api, "synthetic_cube", lambda: whole.isel(latitude=slice(15, 25), longitude=slice(22, 36))
    )
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    assert len(examples) == 4
    exec("\n".join(examples), {})


@pytest.mark.parametrize(
    ("command", "options", "names"),
    [
        ("forecast", {"issue_date": "2025-04-03", "leads": 4}, [*RASTERS, "actual_error"]),
        ("backtest", {"start": "2025-03-20", "every": 4}, ["rmse", "persistence_rmse", "skill", "r2"]),
        ("decide", {"threshold": 7, "days": 2}, ["sowing_date", "usual_date", "chance_above", "departure"]),
        ("frost", {"area": "-29.7,48.4,-29.2,48.7"}, ["frozen_days", "thawing_index", "period"]),
        ("estimate", {"depth": 10, "start": "2025-03-01"}, ["estimate", *RASTERS[1:], "outside"]),
    ],
)
def test_a_dataset_gives_the_commands_rasters(run, save, command, options, names, tmp_path):
    cube = synthetic_cube(10, 12, 480)
    before = cube.copy(deep=True)
    out = run(
        command, save(cube), *(f"--{name.replace('_', '-')}={value}" for name, value in options.items())
    )
    found = getattr(soilcast, command)(cube, **options)
    for name in names:
        assert np.isfinite(bands(out, name)).any()
        np.testing.assert_array_equal(found[name].astype("f4").squeeze(), bands(out, name).squeeze())
    assert all({"units", "long_name"} <= found[name].attrs.keys() for name in names)
    assert found.findings.split("\n") == read_run(out)["findings"]
    assert "synthetic" in found.source
    xr.testing.assert_identical(cube, before)
    found.to_netcdf(tmp_path / "saved.nc")


def test_a_dataframe_gives_the_commands_points(run, csv, readings):
    before = readings.copy()
    found = soilcast.forecast(readings, rasters=True, cell=10)
    out = run("forecast", csv(readings), "--rasters", "--cell", 10)
    written = points(out).set_index(["station_id", "lead"])
    for name in RASTERS:
        np.testing.assert_allclose(found[name].T.to_series(), written[name], atol=1e-5)
    np.testing.assert_array_equal(found.interpolated_error, bands(out, "error"))
    assert found.valid_date.dt.strftime("%F").values.tolist()[0] == "2025-04-11"
    assert json.loads(found.attrs["model"])["name"] == "soilcast"
    assert json.loads(found.settings)["inputs"] == ["the DataFrame"]
    pd.testing.assert_frame_equal(readings, before)


def test_hindcast_scores_and_components_equal_the_files(run, save, cube):
    options = ("--start=2025-04-01", "--leads=3")
    out, found = run("backtest", save(cube), *options), soilcast.backtest(cube, start="2025-04-01", leads=3)
    assert_same(xr.load_dataset(out / "hindcast.nc"), found, ("forecast", "lower", "upper"))
    scores = pd.read_csv(out / "scores.csv").set_index(["model", "lead"]).rmse
    np.testing.assert_allclose(found.overall_rmse.to_series()[scores.index], scores, rtol=1e-5)
    written = xr.load_dataset(run("decompose", save(cube), "--method=emd") / "components.nc")
    assert_same(written, soilcast.decompose(cube, method="emd"), ["components"])


def projected(cube):
    crs = ((), 0, {"crs_wkt": geopandas.GeoSeries(crs=32633).crs.to_wkt()})
    axes = {"y": 5e6 - 1e4 * np.arange(10), "x": 4e5 + 1e4 * np.arange(12), "spatial_ref": crs}
    return cube.rename(latitude="y", longitude="x").assign_coords(axes)


@pytest.mark.parametrize(
    "form",
    [
        lambda cube, table: cube,
        lambda cube, table: projected(cube),
        lambda cube, table: cube.rename(stl1="skt").assign_coords(
            valid_time=cube.valid_time + pd.Timedelta("12h")
        ),
        lambda cube, table: table.assign(soil_5cm=table.soil_5cm * 1.8 + 32).rename(
            columns={"soil_5cm": "soil_20cm_F"}
        ),
    ],
)
def test_what_read_gives_forecasts_as_its_input_does(cube, readings, save, form):
    given = form(cube, readings)
    daily, direct = soilcast.read(given), soilcast.forecast(given)
    assert daily.soil.dims[0] == "time"
    assert 0 < daily.soil.mean() < 20
    for again in (
        soilcast.forecast(daily),
        *([soilcast.forecast(save(daily))] if daily.soil.ndim == 3 else []),
    ):
        assert_same(direct, again)
        assert again.forecast.long_name == direct.forecast.long_name
        xr.testing.assert_equal(again.coords.to_dataset(), direct.coords.to_dataset())


def test_what_read_gives_estimates_as_its_input_does(cube, readings):
    grid = cube[["t2m"]].assign(d2m=cube.t2m - 4, tmax=cube.t2m + 5, tmin=cube.t2m - 5)
    table = readings.drop(columns="soil_5cm").assign(tmax=30, tmin=-5, **{"wind km/h": 9, "rh": 60})
    for given in (grid, table):
        daily = soilcast.read(given)
        assert "soil" not in daily
        assert "humidity" in soilcast.estimate(daily).findings
        assert_same(soilcast.estimate(given, depth=0), soilcast.estimate(daily, depth=0), ["estimate"])


def test_one_series_in_every_form(readings):
    table = readings[readings.station_id == "055"].drop(columns=["tmean", "lon", "lat"])
    series = table.set_index("date").soil_5cm
    forms = (
        series,
        series.rename_axis(None).rename(None),
        series.to_xarray(),
        series.to_frame("A"),
        series.set_axis(series.index.date),
    )
    for form in (
        *forms,
        table.set_index(["station_id", "date"]),
        series.to_xarray().expand_dims(station_id=["A"]),
    ):
        assert_same(soilcast.forecast(table, leads=2), soilcast.forecast(form, leads=2))


def test_areas_fields_guidance_and_probes_in_memory(run, save, csv, cube, readings, tmp_path):
    box = (-29.62, 48.42, -29.38, 48.68)
    fields = geopandas.GeoDataFrame(index=["home"], geometry=[shapely.box(*box)], crs=4326).to_crs(3857)
    fields.to_file(tmp_path / "fields.gpkg")
    air, probes = cube.t2m + 1, readings.assign(soil_5cm=readings.soil_5cm + 2)
    files = ("--guidance", save(air), "--probes", csv(probes), "--fields", tmp_path / "fields.gpkg")
    out = run("decide", save(cube), "--issue-date=2025-03-25", "--area={},{},{},{}".format(*box), *files)
    for area in (box, shapely.box(*box), fields):
        issue = pd.Timestamp("2025-03-25")
        found = soilcast.decide(cube, issue_date=issue, area=area, guidance=air, probes=probes, fields=fields)
        np.testing.assert_array_equal(found.forecast, bands(out))
    written = pd.read_csv(out / "fields.csv").forecast
    np.testing.assert_allclose(found.field_forecast.sel(field="home"), written, atol=0.006)


def test_a_lone_reading_a_day_keeps_its_hour_in_any_part_of_what_read_gives(cube):
    daily = soilcast.read(cube.assign_coords(valid_time=cube.valid_time + pd.Timedelta("6h")))
    with pytest.raises(soilcast.InputError, match="one reading a day, at 06 UTC"):
        soilcast.estimate(daily)
    mean = soilcast.forecast(
        daily.mean(["latitude", "longitude"], keep_attrs=True), issue_date=daily.time[-9]
    )
    assert mean.forecast.long_name == "Soil temperature 0–7 cm at 06 local time"
    assert mean.valid_date[0] == daily.time[-8]


def test_the_inputs_own_air_is_exact_guidance_however_it_is_given(save, cube):
    path, options = save(cube), {"issue_date": "2025-03-31", "leads": 3}
    assert_same(
        soilcast.forecast(path, guidance=path, **options),
        soilcast.forecast(cube, guidance=cube.t2m, **options),
    )


def test_a_crs_that_xarray_decoded(save, cube):
    named = projected(cube).rename(spatial_ref="projection").reset_coords("projection")
    path = save(named.assign(stl1=named.stl1.assign_attrs(grid_mapping="projection"))[["stl1", "projection"]])
    with xr.open_dataset(path, decode_coords="all") as data:
        assert "32633" in soilcast.read(data).crs.crs_wkt


def test_later_days_in_memory_move_no_forecast(cube):
    spoiled = cube.where(cube.valid_time <= np.datetime64("2025-03-01"), cube + 9)
    assert_same(*(soilcast.forecast(data, issue_date="2025-03-01") for data in (cube, spoiled)))


def test_errors_name_keywords(cube):
    for history, options, message in (
        (cube, {"leads": 2.5}, r"whole number from 1 to 21 \(leads=\)"),
        (cube, {"issue_date": "soon"}, r"not a date .* \(issue_date=\)"),
        (cube.rename(stl1="a", t2m="b").drop_attrs(), {}, r"\(variable=\)"),
        (np.zeros(40), {}, "ndarray is no input"),
        (cube, {"column": {"soil": "x"}}, "not ROLE=COLUMN"),
        (cube, {"variable": ["stl1"]}, "no variable"),
        (cube, {"guidance": pd.Series([1.0])}, "Series has no dates"),
        (cube.stl1[:, 4:6, 5].to_dataframe().unstack(), {}, "several levels"),
        (cube, {"area": (1, 2, 3)}, "west, south, east"),
    ):
        with pytest.raises(soilcast.InputError, match=message):
            soilcast.forecast(history, **options)
    model = inspect.signature(soilcast.forecast).parameters["model"]
    assert (model.default, model.kind, model.annotation) == ("soilcast", model.KEYWORD_ONLY, str | Path)


def test_a_large_result_stays_lazy_and_outlives_its_run(cube, monkeypatch):
    loaded = soilcast.read(cube)
    monkeypatch.setattr(api, "_LOADED_BYTES", 0)
    lazy = soilcast.read(cube)
    assert lazy.soil.chunks
    assert not loaded.soil.chunks
    xr.testing.assert_equal(
        lazy.isel(time=slice(5, None, 7), latitude=4), loaded.isel(time=slice(5, None, 7), latitude=4)
    )


def test_long_work_shows_a_bar(cube, monkeypatch, capsys):
    monkeypatch.setattr(api, "_BAR", api._BAR | {"delay": 0, "mininterval": 0, "miniters": 0})
    soilcast.forecast(cube)
    assert re.search(r"Forecasting +\d+%", capsys.readouterr().err)


def test_importing_the_package_loads_none_of_the_engine():
    script = "import sys, soilcast, soilcast.plugin.jobs; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not re.search("engine|numpy|pandas|xarray", loaded)
