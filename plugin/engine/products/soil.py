"""The soil temperature that a job forecasts."""

import numpy as np

from ...jobs.shared import Forecasting
from ..core.history import Opened
from ..read.inputs import Inputs


def open_soil(job: Forecasting, inputs: Inputs, until: np.datetime64 | None) -> Opened:
    return inputs.history(until)
