"""The same data in any form gives the same forecast, in the right place."""

import zipfile

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from rasterio.transform import from_origin
from real_data import real
from results import assert_same_forecast, bands, bounds, notes
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.core.grid import WGS84
from soilcast.plugin.engine.read.rasters.order import cell_order
from soilcast.plugin.engine.read.rasters.stamps import split_stamp


@pytest.fixture
def data(hawaii):
    return hawaii.isel(valid_time=slice(-100, None))


def write_tif(path, data, names=None, values=None, **profile):
    values = data.stl1.values if values is None else values
    corner = from_origin(data.longitude[0].item() - 0.05, data.latitude[0].item() + 0.05, 0.1, 0.1)
    profile = {"driver": "GTiff", "crs": "EPSG:4326", "transform": corner} | profile
    path.parent.mkdir(exist_ok=True)
    with rasterio.open(
        path,
        "w",
        count=len(values),
        height=values.shape[1],
        width=values.shape[2],
        dtype=values.dtype,
        **profile,
    ) as raster:
        raster.write(values)
        if names is not None:
            raster.descriptions = tuple(names)
    return path


def stamps(data, pattern):
    return data.valid_time.dt.strftime(pattern).values.tolist()


def halves(data):
    return data.isel(valid_time=slice(0, 60)), data.isel(valid_time=slice(60, None))


def hourly(data):
    days = data.valid_time.dt.floor("D")
    cycle = [
        data.assign_coords(valid_time=days + np.timedelta64(h, "h")) + 4 * np.sin(h * np.pi / 12)
        for h in range(24)
    ]
    return xr.concat(cycle, "valid_time").sortby("valid_time")


def packed(data, save, folder):
    paths = []
    for half, scale, offset in zip(halves(data), (0.0006, 0.0009), (290, 285), strict=True):
        encoding = {
            "stl1": {"dtype": "int16", "scale_factor": scale, "add_offset": offset, "_FillValue": -32767}
        }
        paths.append(save(half.rename(valid_time="time"), format="NETCDF3_64BIT", encoding=encoding))
    return paths[::-1]


def expver(data, save, folder):
    final = data.valid_time < data.valid_time[70]
    return [
        save(
            xr.concat(
                [data.where(final), data.where(~final)], xr.DataArray([1, 5], dims="expver")
            ).expand_dims(number=[0])
        )
    ]


def zipped(data, save, folder):
    with zipfile.ZipFile(folder / "download.nc", "w") as archive:
        for i, half in enumerate(halves(data)):
            archive.write(save(half), f"data_{i}.nc")
    return [folder / "download.nc"]


def masked(data, save, folder):
    share = data.stl1.isel(valid_time=[0]).notnull() * 0.6 + 0.3
    return [save(data.fillna(299.0)), save(share.drop_attrs().to_dataset(name="lsm"))]


def zarr(data, save, folder):
    data.to_zarr(folder / "era5.zarr", consolidated=False)
    return [folder / "era5.zarr"]


def daily_tifs(data, save, folder):
    for day, stamp in enumerate(stamps(data, "%Y_%m_%d")):
        write_tif(
            folder / "days" / f"soil_{stamp}.TIF",
            data,
            values=np.nan_to_num(data.stl1.values[[day]] - 273.15, nan=-9999),
            nodata=-9999,
        )
    return [folder / "days"]


def earth_engine(data, save, folder):
    names = [
        f"{stamp}_{name}"
        for stamp in stamps(data, "%Y%m%d")
        for name in ("soil_temperature_level_1", "snow_depth")
    ]
    values = np.nan_to_num(np.stack([data.stl1, data.stl1 * 0], 1).reshape(-1, *data.stl1.shape[1:]))
    return [write_tif(folder / "export.tif", data, names, values)]


def translated(data, save, folder):
    rasterio.shutil.copy(f'NETCDF:"{save(data)}":stl1', folder / "translated.tif", driver="GTiff")
    return [folder / "translated.tif"]


def grib2(data, save, folder):
    with (folder / "era5.grib").open("wb") as file:
        for day, stamp in enumerate(stamps(data, "%Y-%m-%dT%H:00:00Z")):
            one = write_tif(
                folder / "one.tif", data, values=np.nan_to_num(data.stl1.values[[day]], nan=9999), nodata=9999
            )
            rasterio.shutil.copy(
                one,
                folder / "one.grb2",
                driver="GRIB",
                DISCIPLINE=2,
                IDS=f"CENTER=98 REF_TIME={stamp}",
                PDS_PDTN=0,
                PDS_TEMPLATE_ASSEMBLED_VALUES="0 2 2 0 0 0 0 1 0 106 2 0 106 2 7",
                INPUT_UNIT="K",
                DECIMAL_SCALE_FACTOR=4,
            )
            file.write((folder / "one.grb2").read_bytes())
    return [folder / "era5.grib"]


FORMS = {
    "hourly": lambda data, save, folder: [save(hourly(data))],
    "lon360": lambda data, save, folder: [
        save(data.assign_coords(longitude=(data.longitude % 360).astype("f4")))
    ],
    "south first": lambda data, save, folder: [save(data.sortby("latitude").transpose("longitude", ...))],
    "newest first": lambda data, save, folder: [save(data.sortby("valid_time", ascending=False))],
    "integer dates": lambda data, save, folder: [
        save(data.assign_coords(valid_time=np.int64(stamps(data, "%Y%m%d"))).rename(valid_time="date"))
    ],
    "overlap": lambda data, save, folder: [save(data.isel(valid_time=slice(0, 70))), save(halves(data)[1])],
    "four levels": lambda data, save, folder: [
        save(data.assign(stl4=data.stl1 - 3, stl2=data.stl1 - 1, stl3=data.stl1 - 2))
    ],
    "gdal source": lambda data, save, folder: [
        f'NETCDF:"{save(data.assign(stl2=data.stl1, stl1=data.stl1 + 5))}":stl2'
    ],
    "fahrenheit": lambda data, save, folder: [
        save(data.assign(stl1=(data.stl1 * 1.8 - 459.67).assign_attrs(units="degF")))
    ],
    "stack": lambda data, save, folder: [write_tif(folder / "stack.tif", data, stamps(data, "%Y-%m-%d"))],
    **{
        form.__name__: form
        for form in (packed, expver, zipped, masked, zarr, daily_tifs, earth_engine, translated, grib2)
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_forecast(run, save, data, tmp_path, form):
    clean, other = run("forecast", save(data)), run("forecast", *FORMS[form](data, save, tmp_path))
    assert_same_forecast(clean, other, 0.02)
    assert bounds(other) == pytest.approx(bounds(clean), abs=1e-4)


@pytest.mark.parametrize(("west", "wrap"), [(-0.7, 0), (179.3, -180), (179.3, 0)])
def test_areas_across_0_and_180(run, save, data, west, wrap):
    longitudes = np.round((west + 0.1 * np.arange(15) - wrap) % 360 + wrap, 1)
    out = run("forecast", save(data.assign_coords(longitude=longitudes).sortby("longitude")))
    assert_same_forecast(out, run("forecast", save(data)), 1e-5)
    assert bounds(out)[::2] == pytest.approx((west - 0.05, west + 1.45))


@given(st.integers(-1440, 1440), st.integers(2, 1440), st.sampled_from([0, -180]))
def test_longitudes_keep_their_cells(start, count, wrap):
    x = np.sort(((start + np.arange(count)) * 0.25 - wrap) % 360 + wrap)
    order = cell_order(x, np.array([10.0]), WGS84, None, "file")
    np.testing.assert_allclose((order.grid.x - x[order.columns] + 1) % 360, 1)
    assert -180 <= order.grid.x[0] < 180


def test_a_projected_stack_keeps_its_grid(run, save, data, tmp_path):
    corner = from_origin(790_000, 2_260_000, 11_000, 11_000)
    out = run(
        "forecast",
        write_tif(tmp_path / "utm.tif", data, stamps(data, "%Y%m%d"), crs="EPSG:32604", transform=corner),
    )
    assert_same_forecast(out, run("forecast", save(data)), 0.03)
    with rasterio.open(out / "forecast.tif") as raster:
        assert (raster.crs.to_epsg(), raster.transform) == (32604, corner)


def test_an_unfinished_last_day_is_not_used(run, save, data):
    out = run("forecast", save(hourly(data).isel(valid_time=slice(0, -11))))
    assert read_run(out)["issue_date"] == "2018-12-30"
    assert_same_forecast(out, run("forecast", save(data), "--issue-date", "2018-12-30"), 0.01)


def test_a_day_with_hours_missing_is_left_out_and_named(run, save, data):
    out = run("forecast", save(hourly(data).drop_isel(valid_time=range(-60, -50))))
    assert "2018-12-29" in notes(out)
    assert_same_forecast(out, run("forecast", save(data.drop_isel(valid_time=-3))), 0.01)


def test_final_data_wins_an_overlap_and_other_data_is_refused(run, save, data):
    late = halves(data)[1]
    out = run("forecast", save(data), save((late + 0.3).assign_coords(expver="0005")))
    assert "overlap" in notes(out)
    assert_same_forecast(out, run("forecast", save(data)))
    with pytest.raises(InputError, match="repeats times"):
        run("forecast", save(data), save(late + 4))


def test_unclear_stacks_are_refused(run, save, data, tmp_path):
    dated = write_tif(tmp_path / "cut.tif", data, stamps(data, "%Y-%m-%d"))
    dated.write_bytes(dated.read_bytes()[:50_000])
    fahrenheit = write_tif(
        tmp_path / "f.tif", data, stamps(data, "%Y-%m-%d"), data.stl1.values * 1.8 - 459.67
    )
    means = halves(data.assign_coords(valid_time=data.valid_time.dt.floor("D")))[0]
    for inputs, message in (
        ([dated], "cut off"),
        ([write_tif(tmp_path / "from_2018-09-23.tif", data)], "no dates"),
        ([fahrenheit], "too hot for °C"),
        ([save(means), save(hourly(halves(data)[1]))], "mixes daily values"),
        ([save(data), save(data.isel(latitude=slice(1, None)))], "different grids"),
    ):
        with pytest.raises(InputError, match=message):
            run("forecast", *inputs)


def test_a_zip_past_the_limit_is_refused_before_it_is_unpacked(run, save, data, tmp_path, monkeypatch):
    monkeypatch.setattr("soilcast.plugin.engine.read.archives.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="would unpack to"):
        run("forecast", *zipped(data, save, tmp_path))


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("era5_2024.03.15_v2", "2024-03-15"),
        ("20240315T06_stl1", "2024-03-15T06"),
        ("x_doy2024075", "2024-03-15"),
        ("03-04-2024", "NaT"),
    ],
)
def test_dates_in_names(text, moment):
    np.testing.assert_equal(split_stamp(text)[0], np.datetime64(moment, "s"))


@pytest.mark.parametrize(
    ("folder", "first_value"),
    [
        ("cds-new-stl1-hourly", (30, 40)),
        ("cds-new-stl1-small", (28, 36)),
        ("grib-era5land-allvars", (-20, -2)),
    ],
)
def test_real_downloads_with_a_daily_soil_series(run, folder, first_value):
    assert (
        first_value[0]
        < np.nanmean(bands(run("forecast", real(f"formats/era5/{folder}")))[0])
        < first_value[1]
    )


@pytest.mark.parametrize(
    ("folder", "reason"),
    [
        ("cds-daily-stats-zip", "no soil temperature"),
        ("cds-legacy-expver", "monthly"),
        ("cds-legacy-lon360", "no soil temperature"),
        ("cds-new-lon360", "no soil temperature"),
        ("cds-new-stl1-4-onestep", "too short"),
        ("cds-steptype-unzipped", "monthly"),
        ("cds-zip-named-nc", "monthly"),
        ("grib1-era5land-stl1-monthly", "monthly"),
    ],
)
def test_other_real_downloads_are_refused_for_their_true_reason(run, folder, reason):
    with pytest.raises(InputError, match=reason):
        run("forecast", real(f"formats/era5/{folder}"))


def test_a_cut_off_grib_file(run, tmp_path):
    (tmp_path / "cut.grib").write_bytes(
        real("formats/era5/grib-era5land-allvars/download.grib").read_bytes()[:-3011]
    )
    with pytest.raises(InputError, match="cut off"):
        run("forecast", tmp_path / "cut.grib")
