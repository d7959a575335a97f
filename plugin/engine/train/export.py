"""Networks to ONNX and back, with no pickle between."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch

from ...common.card import CARD_KEY, Card
from ...common.errors import InputError
from ..models.graph import Graph

IR_VERSION, OPSET = 8, 17  # low, because older runtimes refuse newer files
TOLERANCE = 1e-3
Weights = dict[str, torch.Tensor]


def save_with_card(model: onnx.ModelProto, card: Card, path: Path) -> None:
    model.ir_version = IR_VERSION
    onnx.helper.set_model_props(model, {CARD_KEY: card.to_json()})
    path.write_bytes(model.SerializeToString())


def rewrite_card(card: Card, path: Path) -> None:
    save_with_card(onnx.load_from_string(path.read_bytes()), card, path)


class Signature(NamedTuple):
    examples: dict[str, np.ndarray]  # by input
    outputs: list[str]
    free_axes: dict[str, list[int]]


def export(network: torch.nn.Module, signature: Signature, card: Card, path: Path) -> float:
    """Write `network` and check the file against it on the examples. Returns the largest difference."""
    examples, outputs, free_axes = signature
    network = network.cpu().eval()
    tensors = tuple(torch.from_numpy(values) for values in examples.values())
    axes = {name: {axis: f"{name}_{axis}" for axis in free} for name, free in free_axes.items()}
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Unfolded weights keep their names, which fine-tuning reads them back by.
        torch.onnx.export(
            network, tensors, file, input_names=list(examples), output_names=outputs, dynamic_axes=axes,
            opset_version=OPSET, do_constant_folding=False, dynamo=False,
        )  # fmt: skip
    model = onnx.load_from_string(file.getvalue())
    for node in model.graph.node:
        node.doc_string = ""  # holds stack traces, with this machine's paths
    save_with_card(model, card, path)
    with torch.no_grad():
        expected = network(*tensors)
    expected = expected if isinstance(expected, tuple) else (expected,)
    found = Graph.open(path).run(outputs, **examples)
    difference = max(float(np.abs(a.numpy() - b).max()) for a, b in zip(expected, found, strict=True))
    if not difference < TOLERANCE:
        raise InputError(
            f"The ONNX export differs from the trained network by {difference:.2g}. Train again with "
            "another seed."
        )
    return difference


def load_weights(
    network: torch.nn.Module, path: Path, take: Callable[[Weights], object] | None = None
) -> None:
    """`take` puts in the weights of a file that is laid out otherwise."""
    graph = onnx.load_from_string(path.read_bytes()).graph
    stored = {item.name: torch.tensor(onnx.numpy_helper.to_array(item)) for item in graph.initializer}
    # The exporter keeps one copy of equal weights, and names the rest by Identity nodes.
    stored |= {
        n.output[0]: stored[n.input[0]]
        for n in graph.node
        if n.op_type == "Identity" and n.input[0] in stored
    }
    try:
        if take:
            take(stored)
        else:
            network.load_state_dict({name: stored[name] for name in network.state_dict()})
    except (KeyError, RuntimeError) as error:
        raise InputError(
            f"The weights of {path.name} do not fit its card. Train a new model instead."
        ) from error
