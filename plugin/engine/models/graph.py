"""Runs an ONNX file, on CUDA where that is asked for and really works."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from ...common.card import broken
from ..core.device import wants_cuda
from ..core.parallel import checkpoint

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


@dataclass(frozen=True)
class Graph:
    """Holds the file's bytes, so that it can travel to a worker on another machine."""

    name: str
    content: bytes
    cuda: bool = field(default_factory=wants_cuda)

    @classmethod
    def open(cls, path: Path) -> "Graph":
        graph = cls(path.name, path.read_bytes())
        _session(graph)  # a broken file fails now, not in mid-run
        return graph

    @property
    def device(self) -> str:
        """The GPU wheel offers CUDA on machines with no GPU; only a session knows what ran."""
        return "CUDA" if _session(self).get_providers()[0] == _CUDA else "CPU"

    def run(self, outputs: list[str], **inputs: np.ndarray) -> list[np.ndarray]:
        """Inputs that are left out feed branches whose outputs are not wanted, and get one row of zeros."""
        checkpoint()
        try:
            return _session(self).run(outputs, _blanks(self) | inputs)
        except onnxruntime.capi.onnxruntime_pybind11_state.InvalidArgument as error:
            raise broken(self.name) from error  # the card does not describe this graph


@lru_cache(maxsize=16)
def _blanks(graph: Graph) -> dict[str, np.ndarray]:
    return {
        wanted.name: np.zeros([size if isinstance(size, int) else 1 for size in wanted.shape], np.float32)
        for wanted in _session(graph).get_inputs()
    }


@lru_cache(maxsize=16)
def _session(graph: Graph) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # tiles run side by side already
    options.log_severity_level = 4
    onnxruntime.set_default_logger_severity(4)
    onnxruntime.disable_telemetry_events()  # if the engine's variable came too late, or is not read
    choices: list[list[Any]] = [[_CPU]]
    if graph.cuda and _CUDA in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()
        choices.insert(0, [(_CUDA, {"use_tf32": 0}), _CPU])
    for providers in choices:
        try:
            return onnxruntime.InferenceSession(graph.content, options, providers=providers)
        except Exception as error:  # onnxruntime's errors share no base class
            failure = error
    raise broken(graph.name) from failure
