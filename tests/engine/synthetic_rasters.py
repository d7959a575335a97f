"""Small synthetic grids whose right reading is plain, and writers for them."""

import struct

import numpy as np
import pandas as pd
import rasterio
import rasterio.shutil
import soilcast
import xarray as xr
from rasterio.io import MemoryFile
from rasterio.transform import from_origin

DAYS = pd.date_range("2023-03-01", periods=40)
LAT, LON = np.array([50.5, 50.25, 50.0]), np.array([10.0, 10.25, 10.5, 10.75])  # inland
CORNER = from_origin(9.875, 50.625, 0.25, 0.25)


def celsius(times=DAYS, shape=(3, 4)):
    """Each day and each cell has its own value. The hours swing by 3 °C about it, and peak at noon."""
    days, cells = (times.floor("D") - DAYS[0]).days.to_numpy(), np.arange(np.prod(shape)).reshape(shape)
    swing = -3 * np.cos(times.hour.to_numpy() * np.pi / 12) * (len(set(times.hour)) > 1)
    return (5 + 0.1 * days + swing)[:, None, None] + 3.6 * cells / cells.size


def hours(step):
    return pd.date_range(DAYS[0], periods=len(DAYS) * 24 // step, freq=f"{step}h")


def grid(name="stl1", times=DAYS, lat=LAT, lon=LON, **facts):
    values = celsius(times, (len(lat), len(lon))) + 273.15
    return xr.Dataset(
        {name: (("time", "lat", "lon"), values, {"units": "K"} | facts)},
        {"time": times, "lat": lat, "lon": lon},
    )


def persistence(*inputs, **options):
    return soilcast.forecast(list(inputs), model="persistence", leads=1, **options)


def assert_read(found, title, offset=0.0):
    """That `soilcast.read` gave the values of `celsius` on the right days."""
    assert found.soil.long_name == title
    np.testing.assert_array_equal(found.time, DAYS)
    np.testing.assert_allclose(found.soil, celsius() + offset, atol=0.01)


def write_day(path, values):
    path.parent.mkdir(exist_ok=True)
    with rasterio.open(path, "w", "GTiff", 4, 3, 1, "EPSG:4326", CORNER, "float32") as raster:
        raster.write(values, 1)


def grib2(kelvin, run, product, *, centre=7, step=0, process=None, length=0):
    """`product` is the discipline, category and number, then the six values of the two surfaces."""
    discipline, category, number, *surfaces = product
    values = [category, number, 2, 255, 96, 0, 0, 1, step, *surfaces]
    if process is not None:
        end = run + pd.Timedelta(hours=step + length)
        values += [end.year, end.month, end.day, end.hour, 0, 0, 1, 0, process, 2, 1, length, 255, 0]
    options = {
        "DISCIPLINE": discipline,
        "IDS": f"CENTER={centre} REF_TIME={run:%Y-%m-%dT%H:00:00Z}",
        "PDS_PDTN": 0 if process is None else 8,
        "PDS_TEMPLATE_ASSEMBLED_VALUES": " ".join(map(str, values)),
    }
    with MemoryFile() as source, MemoryFile() as target:
        with source.open("MEM", 4, 3, 1, "EPSG:4326", CORNER, "float64") as raster:
            raster.write(kelvin, 1)
            rasterio.shutil.copy(raster, target.name, "GRIB", INPUT_UNIT="K", **options)
        return bytes(target.getbuffer())


def grib1(kelvin, run, indicator, first, second):
    """NCEP's soil temperature from 0 to 10 cm, over a range of hours."""

    def three(*numbers):
        return b"".join(round(number).to_bytes(3, "big") for number in numbers)

    when = [run.year - 2000, run.month, run.day, run.hour, 0, 1, first, second, indicator]
    product = three(28) + bytes([2, 7, 96, 255, 128, 85, 112, 0, 10, *when, 0, 0, 0, 21, 0, 0, 2])
    area = three(32) + struct.pack(">BBBHH", 0, 255, 0, 4, 3) + three(50_500, 10_000) + b"\x80"
    area += three(50_000, 10_750) + struct.pack(">HHB4x", 250, 250, 0)
    data = (
        three(36) + bytes([8, 0, 0, 0, 0, 0, 0, 16]) + (kelvin * 100).round().astype(">u2").tobytes() + b"\0"
    )
    return b"GRIB" + three(108) + b"\x01" + product + area + data + b"7777"
