"""No GPU code has run on a GPU yet, so all of it waits to be asked for."""

import os

from ...common.manifest import CUDA_VARIABLE


def wants_cuda() -> bool:
    return os.environ.get(CUDA_VARIABLE) == "1"
