import itertools

import pandas as pd
import pytest
import xarray as xr
from hypothesis import settings
from real_data import real
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.cli import execute
from soilcast.plugin.engine.read.sample import synthetic_cube
from soilcast.plugin.jobs import JOBS

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def run(tmp_path):
    """Runs a command in this process and gives its folder."""
    numbers = itertools.count()

    def call(*arguments):
        out = tmp_path / f"out{next(numbers)}"
        execute([*map(str, arguments), "--out", str(out)], lambda event: None)
        # Destinations are checked before a run against the files that its job describes.
        described = next(job for job in JOBS if job.command == arguments[0]).files()
        record = read_run(out)
        assert set(record["files"]) <= {*described, *record.get("model_files", [])}
        return out

    return call


@pytest.fixture
def save(tmp_path):
    numbers = itertools.count()

    def write(data, name=None, **options):
        path = tmp_path / (name or f"input{next(numbers)}.nc")
        path.parent.mkdir(exist_ok=True)
        data.to_netcdf(path, **options)
        return path

    return write


@pytest.fixture
def cube():
    """A small synthetic island with soil and air temperature."""
    return synthetic_cube(10, 12, 420)


@pytest.fixture
def hawaii():
    """The Big Island's part of the real ERA5-Land file."""
    return (
        xr.load_dataset(real("grids/era5land-hawaii.nc"))
        .isel(latitude=slice(19, 35), longitude=slice(36, 51))
        .drop_encoding()
    )


@pytest.fixture
def readings():
    """A synthetic table of five stations, a row a day."""
    cube = synthetic_cube(10, 12, 420) - 273.15
    frames = [
        cube.isel(latitude=row, longitude=column)
        .to_dataframe()
        .reset_index()
        .assign(station_id=f"0{row}{column}")
        for row, column in ((3, 4), (3, 7), (5, 5), (6, 4), (6, 8))
    ]
    names = {"valid_time": "date", "longitude": "lon", "latitude": "lat", "stl1": "soil_5cm", "t2m": "tmean"}
    table = (
        pd.concat(frames, ignore_index=True)
        .rename(columns=names)
        .astype({"soil_5cm": float, "tmean": float})
        .round({"soil_5cm": 1, "tmean": 1})
    )
    return table[["station_id", *names.values()]]


@pytest.fixture
def csv(tmp_path):
    numbers = itertools.count()

    def write(table, before="", **options):
        path = tmp_path / f"table{next(numbers)}.csv"
        encoding = options.pop("encoding", "utf-8")
        path.write_bytes((before + table.to_csv(index=False, **options)).encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def uscrn():
    """The real USCRN stations' readings of 2016 to 2018, with their coordinates."""
    daily, places = (
        pd.read_csv(real(f"stations/uscrn/{name}"), dtype={"station_id": str})
        for name in ("daily.csv.gz", "stations.csv")
    )
    daily = daily[daily.date.between("2016-01-01", "2018-12-31")].astype({"date": "datetime64[s]"})
    columns = ["station_id", "date", "lon", "lat", "tmean", "ts_5cm", "ts_10cm", "ts_20cm", "ts_50cm"]
    return daily.merge(places)[columns]
