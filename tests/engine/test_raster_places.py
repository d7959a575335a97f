"""NetCDF in the layouts of land and weather models: where cells and stations are, and how deep."""

import numpy as np
import pandas as pd
import pyproj
import pytest
import soilcast
import xarray as xr
from soilcast.plugin.common.errors import ChoiceError, InputError
from soilcast.plugin.engine.read.memory import as_frame, station_data
from synthetic_rasters import DAYS, LAT, LON, assert_read, celsius, grid, hours, persistence, write_day

LAMBERT = {
    "grid_mapping_name": "lambert_conformal_conic",
    "standard_parallel": [50.0, 50.0],
    "longitude_of_central_meridian": 8.0,
    "latitude_of_projection_origin": 50.0,
    "earth_radius": 6_371_229,
}
ROTATED = {
    "grid_mapping_name": "rotated_latitude_longitude",
    "grid_north_pole_latitude": 39.25,
    "grid_north_pole_longitude": -162.0,
}
X, Y = 100 + 20.0 * np.arange(4), 50 - 20.0 * np.arange(3)  # km


def degrees(crs, x, y):
    return pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*np.meshgrid(x, y))


def on_axes(**facts):
    return grid("tsoil", **facts).drop_vars(["lat", "lon"]).rename(lat="j", lon="i")


def with_degrees(data, lon, lat):
    return data.assign(
        east=(("j", "i"), lon, {"units": "degrees_east"}), north=(("j", "i"), lat, {"units": "degrees_north"})
    )


def in_km(mapping):
    axes = {
        dim: (dim, values, {"standard_name": f"projection_{name}_coordinate", "units": "km"})
        for dim, name, values in (("i", "x", X), ("j", "y", Y))
    }
    return on_axes(grid_mapping="lcc").assign_coords(axes).assign(lcc=((), 0, mapping))


def assert_placed(data, lon, lat, values):
    """The cell of the maps that holds each point has that point's value."""
    found = soilcast.read(data)
    x, y = pyproj.Transformer.from_crs(4326, found.crs.crs_wkt, always_xy=True).transform(lon, lat)
    at = {dim: xr.DataArray(np.ravel(v)) for dim, v in zip(found.soil.dims[1:], (y, x), strict=True)}
    np.testing.assert_allclose(found.soil[0].sel(at, method="nearest"), np.ravel(values), atol=0.01)
    return found


def test_projected_grids_keep_their_cells():
    lon, lat = degrees(pyproj.CRS.from_cf(LAMBERT), X * 1000, Y * 1000)
    keys = {"gridType": "lambert", "LoVInDegrees": 8.0} | {
        f"{k}InDegrees": 50.0 for k in ("Latin1", "Latin2", "LaD")
    }
    shifted = in_km(LAMBERT | {"false_easting": 300.0})
    for data in (
        in_km(LAMBERT),
        in_km(LAMBERT).transpose("i", "time", "j").sortby("j"),
        shifted.assign_coords(i=shifted.i.copy(data=X + 300)),
        with_degrees(shifted, lon, lat),  # the projection is wrong, and the degrees right
        with_degrees(on_axes(**{f"GRIB_{key}": value for key, value in keys.items()}), lon, lat),
    ):
        assert assert_placed(data, lon, lat, celsius()[0]).soil.shape == (40, 3, 4)


def test_degrees_for_each_cell():
    lon, lat = np.meshgrid(LON, LAT)
    for data in (with_degrees(on_axes(), lon, lat), with_degrees(on_axes(), lon, lat).transpose("i", ...)):
        assert_read(assert_placed(data, lon, lat, celsius()[0]), "Soil temperature")
    listed = (
        with_degrees(on_axes(), lon, lat).stack(land=("j", "i"), create_index=False).isel(land=slice(1, None))
    )
    found = soilcast.read(listed.expand_dims("row"))  # as JULES lists its land
    np.testing.assert_allclose(found.soil[0].values.ravel(), [np.nan, *celsius()[0].ravel()[1:]], atol=0.01)


@pytest.mark.parametrize("has_degrees", [False, True])
def test_a_rotated_pole_is_resampled(has_degrees):
    x, y = -8 + 0.11 * np.arange(20), -2 + 0.11 * np.arange(16)
    lon, lat = degrees(pyproj.CRS.from_cf(ROTATED), x, y)
    data = grid("tsl", lat=y, lon=x, grid_mapping="pole").rename(lat="rlat", lon="rlon")
    data["tsl"][:] = 273.15 + lon + 2 * (lat - 45) + 0.1 * np.arange(40)[:, None, None]
    if has_degrees:
        data = data.assign_coords(lon=(("rlat", "rlon"), lon), lat=(("rlat", "rlon"), lat))
    found = soilcast.read(data.assign(pole=((), 0, ROTATED)))
    miss = found.soil[0] - found.longitude - 2 * (found.latitude - 45)
    assert abs(miss).max() < 0.3
    assert miss.count() == pytest.approx(320, rel=0.15)
    assert "rotated" in found.notes


@pytest.mark.parametrize(
    "data",
    [
        grid(lat=np.arange(3.0), lon=np.arange(4.0)),
        grid(lat=np.arange(20, 23), lon=np.arange(7, 11)).rename(lat="y", lon="x"),
        grid().rename(lat="rlat", lon="rlon"),
        in_km({}),
    ],
)
def test_axes_that_are_no_degrees_are_refused(data):
    with pytest.raises(InputError, match="where its cells are"):
        soilcast.read(data)


def layered(name, axis, count, times=DAYS):
    """Each layer is 1 °C colder than the one above."""
    data = grid(name, times)
    return data.assign(
        {name: (data[name] - xr.DataArray(np.arange(count), dims=axis)).assign_attrs(units="K")}
    )


def test_the_depth_nearest_5_cm_is_the_default():
    bounded = layered("tsl", "depth", 3).assign(ends=(("depth", "two"), [[0, 0.02], [0.02, 0.1], [0.1, 0.4]]))
    bounded = bounded.assign_coords(depth=("depth", [0.01, 0.06, 0.25], {"units": "m", "bounds": "ends"}))
    upward = layered("T_SO", "z", 4).assign_coords(z=("z", [0, -20, -60, -180], {"units": "mm"}))
    gldas = xr.merge(grid(f"SoilTMP{cm}cm_inst") - n for n, cm in enumerate(("0_10", "10_40", "100_200")))
    ecmwf = (
        layered("sot", "soilLayer", 4)
        .assign_coords(soilLayer=[1.0, 2, 3, 4])
        .assign_attrs(GRIB_centre="ecmf")
    )
    for data, options, title, offset in (
        (bounded, {}, "2–10 cm", -1),
        (bounded, {"variable": "tsl"}, "2–10 cm", -1),
        (bounded, {"variable": "tsl[depth=0.25]"}, "10–40 cm", -2),
        (bounded.isel(depth=0), {}, "0–2 cm", 0),
        (upward, {}, "6 cm", -2),
        (gldas, {}, "0–10 cm", 0),
        (ecmwf, {"variable": "stl2"}, "7–28 cm", -1),
        (grid("TSOI_10CM", long_name="soil temperature in top 10cm of soil"), {}, "0–10 cm", 0),
    ):
        assert_read(soilcast.read(data, **options), f"Soil temperature {title}", offset)


def test_layers_with_no_depths_give_the_first_and_members_are_asked_about():
    merra = xr.merge(grid(f"TSOIL{n}", long_name=f"soil_temperatures_layer_{n}") for n in (2, 1))
    for data in (layered("t_soil", "soil", 4), merra.assign(TSOIL2=merra.TSOIL2.copy(data=merra.TSOIL2 - 1))):
        assert_read(found := soilcast.read(data), "Soil temperature")
        assert "no depths" in found.notes
    with pytest.raises(ChoiceError) as asked:
        soilcast.read(layered("stl1", "number", 2).assign_coords(number=[0, 1]))
    assert [answer.value for answer in asked.value.found["answers"]] == ["stl1[number=0]", "stl1[number=1]"]


def test_the_depth_is_chosen_from_the_days_up_to_the_issue_date():
    data = layered("tsl", "depth", 2, pd.date_range(DAYS[0], periods=80))
    data = data.assign_coords(depth=("depth", [5, 20], {"units": "cm"}))
    data = data.where((data.depth == 20) | (data.time > DAYS[28]))
    assert persistence(data).forecast.long_name == "Soil temperature 5 cm"
    for given in (data, data.sel(time=slice(DAYS[31]))):
        found = persistence(given, issue_date=DAYS[31])
        assert found.forecast.long_name == "Soil temperature 20 cm"
        np.testing.assert_allclose(found.forecast[0], celsius()[31] - 1, atol=0.01)


def test_frost_depth_comes_from_a_depth_axis():
    data = layered("tsl", "depth", 2).assign_coords(depth=("depth", [0.05, 0.45], {"units": "m"}))
    data["tsl"] = data.tsl * 0 + xr.DataArray([272.15, 276.15], dims="depth")
    np.testing.assert_allclose(soilcast.frost(data).frost_depth, 15, atol=0.01)


def test_wrf_files_in_a_folder(tmp_path):
    lon, lat = degrees("+proj=merc +lat_ts=50 +lon_0=10 +R=6370000", X * 1000, Y[::-1] * 1000 + 4.1e6)
    plane, times = ("Time", "south_north", "west_east"), hours(6)
    data = xr.Dataset(
        {
            "Times": ("Time", times.strftime("%Y-%m-%d_%H:%M:%S").to_numpy().astype("S19")),
            "XTIME": ("Time", np.arange(160.0), {"units": "minutes since simulation start"}),
            "ZS": ("soil_layers_stag", [0, 0.04, 0.1]),
            "TSLB": (("soil_layers_stag", *plane), [celsius(times) + 273.15 - n for n in range(3)]),
            "LANDMASK": (plane[1:], 1.0 * (np.arange(12) > 0).reshape(3, 4)),
        },
        {"XLONG": (plane[1:], lon.astype("f4")), "XLAT": (plane[1:], lat.astype("f4"))},
        {"MAP_PROJ": 3, "TRUELAT1": 50.0, "STAND_LON": 10.0},
    )
    for first in (0, 80):
        data.isel(Time=slice(first, first + 80)).to_netcdf(
            tmp_path / f"wrfout_d01_{times[first]:%F_%H_00_00}"
        )
    (tmp_path / "namelist.input").write_text("&time_control")
    found = assert_placed(tmp_path, lon, lat, np.where(data.LANDMASK, celsius()[0] - 1, np.nan))
    assert (found.soil.long_name, found.soil.shape) == ("Soil temperature 4 cm", (40, 3, 4))


def stations(form):
    """Two stations, of which the second starts five days late."""
    soil = celsius()[:, 0, :2].T[..., None] + [274.15, 273.15, 270.15]
    times, has = np.tile(DAYS.to_numpy(), (2, 1)), np.arange(40) >= np.array([[0], [5]])
    soil[~has] = np.nan
    data = xr.Dataset(
        {
            "code": ("site", np.array(["007", "Birch "], "S"), {"cf_role": "timeseries_id"}),
            "east": ("site", [10.0, 11.5], {"standard_name": "longitude"}),
            "north": ("site", [50.5, 49.0], {"standard_name": "latitude"}),
            "alt": ("site", [120.0, 480.0], {"units": "m"}),
        },
        {"z": ("z", [0.01, 0.05, 0.5], {"units": "m", "positive": "down"})},
    )
    facts, owner = {"standard_name": "soil_temperature", "units": "K"}, np.nonzero(has)[0]
    if form == "orthogonal":
        return data.assign(ts=(("site", "t", "z"), soil, facts), t=DAYS)
    if form == "incomplete":
        padded = np.where(has, times, np.datetime64("NaT"))
        return data.assign(ts=(("site", "obs", "z"), soil, facts), time=(("site", "obs"), padded))
    data = data.assign(ts=(("obs", "z"), soil[has], facts), time=("obs", times[has]))
    if form == "contiguous":
        return data.assign(count=("site", has.sum(axis=1), {"sample_dimension": "obs"}))
    return data.assign(owner=("obs", owner, {"instance_dimension": "site"})).sortby("time")


@pytest.mark.parametrize("form", ["orthogonal", "incomplete", "contiguous", "indexed"])
def test_cf_time_series_are_stations(save, form):
    for given in (stations(form), save(stations(form))):
        found = soilcast.read(given)
        assert found.soil.long_name == "Soil temperature 5 cm"
        assert found.station_id.values.tolist() == ["007", "Birch"]
        assert (found.lon.values.tolist(), found.lat.values.tolist()) == ([10, 11.5], [50.5, 49])
        assert found.soil.count("time").values.tolist() == [40, 35]
        np.testing.assert_allclose(found.soil[-1], celsius()[-1, 0, :2], atol=0.01)


def test_a_time_series_keeps_heights_and_depths_by_station():
    data = stations("orthogonal").isel(z=1, drop=True).assign(depth=("site", [5, 10], {"units": "cm"}))
    table = as_frame(*station_data([data]))[0].groupby("station_id").last()
    assert table.elevation.tolist() == [120, 480]
    assert table[["soil_5cm", "soil_10cm"]].notna().to_numpy().tolist() == [[True, False], [False, True]]


def test_stations_that_read_gave_come_back_from_a_file(readings, save):
    daily = soilcast.read(readings)
    xr.testing.assert_allclose(soilcast.read(save(daily)).soil, daily.soil)


def test_time_axes_by_any_name_and_on_any_clock():
    local = grid(times=hours(6)).assign_coords(time=hours(6).tz_localize("UTC").tz_convert("Asia/Tokyo"))
    steps = grid().rename(time="step").assign_coords(step=pd.to_timedelta(np.arange(40), "D"), time=DAYS[0])
    for data in (
        grid().rename(time="datetime"),
        grid().rename(time="moment"),
        grid().assign_coords(time=DAYS.tz_localize("Europe/Berlin")),
        local,
        steps,
    ):
        assert_read(soilcast.read(data), "Soil temperature 0–7 cm")


def test_a_time_series_says_which_statistic_it_is():
    data = stations("orthogonal")
    data["spread"] = data.ts.assign_attrs(cell_methods="t: standard_deviation")
    data.ts.attrs["cell_methods"] = "t: point"
    assert persistence(data).forecast.long_name == "Soil temperature 5 cm at 00 local time"


def test_a_file_or_a_variable_for_each_depth_is_kept_apart():
    data = layered("tsl", "depth", 3).assign_coords(depth=("depth", [1, 5, 20], {"units": "cm below ground"}))
    files = [data.isel(depth=at) for at in range(3)]
    assert_read(soilcast.read(*files), "Soil temperature 5 cm", -1)
    assert_read(soilcast.read(*files, variable="tsl[depth=20cm]"), "Soil temperature 20 cm", -2)
    own = {f"tsl_{key}": each.tsl.variable.copy() for key, each in zip("abc", files, strict=True)}
    for name, variable in own.items():
        variable.encoding["coordinates"] = f"depth_{name}"
    depths = {f"depth_{name}": each.depth.variable for name, each in zip(own, files, strict=True)}
    assert_read(
        soilcast.read(xr.Dataset(own, grid().coords).assign_coords(depths)), "Soil temperature 5 cm", -1
    )


def test_a_level_above_the_ground_is_no_depth():
    data = layered("tsl", "z", 3).assign_coords(z=("z", [5, -6, -20], {"units": "cm", "positive": "up"}))
    assert_read(soilcast.read(data), "Soil temperature 6 cm", -1)


@pytest.mark.parametrize(
    ("wanted", "other", "depth"),
    [
        ("soil_{}_05cm", "soil_{}_10cm", "5"),
        ("soil_2in_{}", "soil_4in_{}", "5.08"),
        ("soil_temp_5cm_{}", "soil_moisture_5cm_{}", "5"),
    ],
)
def test_daily_files_are_told_apart_by_their_names(tmp_path, wanted, other, depth):
    for day, values in zip(DAYS[:3].strftime("%Y%m%d"), celsius(), strict=False):
        write_day(tmp_path / f"days/{wanted.format(day)}.tif", values)
        write_day(tmp_path / f"days/{other.format(day)}.tif", values + 0.5)
    found = soilcast.read(tmp_path / "days").soil
    assert found.long_name == f"Soil temperature {depth} cm"
    np.testing.assert_allclose(found, celsius()[:3], atol=0.01)


def test_a_projection_in_other_words_than_cfs():
    utm = pyproj.CRS(32632)
    lon, lat = degrees(utm, X * 1000 + 5e5, Y * 1000 + 55e5)
    in_metres = {key: value for key, value in utm.to_cf().items() if key != "crs_wkt"}
    for data in (
        in_km(in_metres),
        in_km({"epsg_code": "EPSG:32632"}),
        in_km({}).assign_attrs(proj4="+proj=utm +zone=32 +datum=WGS84"),
    ):
        data = data.assign_coords(i=data.i.copy(data=X + 500), j=data.j.copy(data=Y + 5500))
        assert_placed(data, lon, lat, celsius()[0])
    with pytest.raises(InputError, match="outside its projection"):
        soilcast.read(data.assign_coords(i=data.i.copy(data=X * 1000)))
