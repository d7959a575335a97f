"""Which CUDA build, if any, an NVIDIA card and its driver can run. Standard library only."""

from __future__ import annotations

import re
import shutil
from typing import NamedTuple

from .child import run_child
from .computer import numbers

# The least compute capability and driver of each, newest first, by NVIDIA's release notes.
BUILDS = {"cuda13": ((7, 5), (580,)), "cuda12": ((6, 0), (528, 33))}


class Card(NamedTuple):
    name: str
    capability: str
    driver: str

    @property
    def build(self) -> str | None:
        fits = (
            build
            for build, (capability, driver) in BUILDS.items()
            if numbers(self.capability) >= capability and numbers(self.driver) >= driver
        )
        return next(fits, None)


def find_card() -> Card | None:
    """The first, as onnxruntime takes it. A driver too old to answer is too old to use."""
    if tool := shutil.which("nvidia-smi"):
        said = run_child([tool, "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"])
        if found := re.search(r"^(.+), ([\d.]+), ([\d.]+)$", "\n".join(said.tail), re.M):
            return Card(*found.groups())
    return None
