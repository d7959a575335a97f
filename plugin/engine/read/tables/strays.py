"""Rows whose date was mistyped."""

import numpy as np

from ...core.progress import Log
from .table import Table


def without_strays(times: np.ndarray, table: Table, log: Log) -> np.ndarray:
    return times
