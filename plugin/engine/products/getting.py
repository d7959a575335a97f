"""Data for those who bring none."""

from ...jobs.data import Download, Sample
from ..core.progress import Log
from ..read.inputs import Inputs
from ..read.sample import synthetic_cube
from .result import Result


def download(job: Download, inputs: Inputs, log: Log) -> Result:
    from ..read.cds.download import fetch_era5

    data, finding = fetch_era5(job, inputs.workspace, log)
    return Result("ERA5", [finding], data, record={"data_file": job.files()[0]})


def sample(job: Sample, inputs: Inputs, log: Log) -> Result:
    return Result(data=synthetic_cube(), record={"sample": job.files()[0]})
