"""What a source string points at."""

import re
from pathlib import Path

GRID_SUFFIXES = (
    *(".nc", ".nc4", ".netcdf", ".cdf", ".tif", ".tiff", ".zip", ".zarr"),
    *(".grib", ".grb", ".grib1", ".grib2", ".grb2"),
)
SPREADSHEET_SUFFIXES, VECTOR_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods"), (".gpkg", ".shp", ".geojson")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz", *SPREADSHEET_SUFFIXES, *VECTOR_SUFFIXES)


def split_source(source: str) -> tuple[Path, str | None]:
    """The path, and the variable that a GDAL source such as NETCDF:"file":stl1 names."""
    found = re.fullmatch(r'(?:NETCDF|ZARR|HDF5):"?(.+?)"?:/*([^:"\\]+)', source, re.I)
    if found:
        return Path(found[1]), found[2]
    return Path(re.sub(r"^/vsizip/(.+?\.zip).*", r"\1", source, flags=re.I)), None


def is_zarr(path: Path) -> bool:
    return any((path / marker).exists() for marker in ("zarr.json", ".zgroup", ".zmetadata"))


def is_table(path: Path) -> bool:
    """A file of stations or series, or a folder of those with no rasters in it."""
    suffixes = {child.suffix.lower() for child in path.iterdir()} if path.is_dir() else {path.suffix.lower()}
    return bool(suffixes & set(TABLE_SUFFIXES)) and not suffixes & set(GRID_SUFFIXES)
