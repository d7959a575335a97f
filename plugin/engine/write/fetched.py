"""What a job fetched, kept so that its forecast can be made again."""

from pathlib import Path

import pandas as pd
import xarray as xr

from ...jobs.shared import FETCHED_FILES
from .netcdf import write_netcdf
from .output import Output, write_csv


def write_fetched(path: Path, data: xr.Dataset) -> None:
    """Compression leaves next to nothing of the cells that were not fetched."""
    data = data.copy()
    for each in data.values():
        each.encoding |= {"zlib": True, "complevel": 1}
    write_netcdf(path, data)


def write_guidance(guidance: xr.Dataset | pd.DataFrame, output: Output) -> None:
    if isinstance(guidance, xr.Dataset):
        write_fetched(output.folder / FETCHED_FILES[0], guidance)
    else:
        write_csv(output.folder / FETCHED_FILES[1], guidance)
