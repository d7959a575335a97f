"""Data for those who bring none."""

from ...common.errors import ChoiceError
from ...common.services import CDS
from ...jobs.data import Download, Sample
from ..core.progress import Log
from ..read.inputs import Inputs
from ..read.sample import synthetic_cube
from .result import Result


def download(job: Download, inputs: Inputs, log: Log) -> Result:
    from ..read.cds.download import fetch_era5
    from ..read.cds.store import has_token
    from ..read.meteo.download import fetch_reanalysis

    fetch = fetch_era5 if (job.source == CDS if job.source else has_token()) else fetch_reanalysis
    try:
        data, finding = fetch(job, inputs.workspace, log)
    except ChoiceError as error:
        if job.source is None:
            error.args = (
                f"{error.args[0]} There is no Climate Data Store token, or that would have been asked.",
            )
        raise
    return Result("ERA5", [finding], data, record={"data_file": job.files()[0]})


def sample(job: Sample, inputs: Inputs, log: Log) -> Result:
    return Result(data=synthetic_cube(), record={"sample": job.files()[0]})
