"""One form for M5P, random forests and XGBoost, and its ONNX graph.

The stock converters have no linear leaves, and cannot put a model for each station in one file.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper

from .export import OPSET


class Tree(NamedTuple):
    """By node, the root first. A row goes left where its feature is at most the threshold."""

    feature: np.ndarray  # -1 at a leaf
    threshold: np.ndarray  # float32
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray  # (node, output)

    @classmethod
    def leaf(cls, values: np.ndarray) -> "Tree":
        return cls(np.array([-1]), np.zeros(1, np.float32), np.zeros(1, int), np.zeros(1, int), values[None])

    def apply(self, x: np.ndarray) -> np.ndarray:
        node = np.zeros(len(x), int)
        while len(moving := np.flatnonzero(self.feature[node] >= 0)):
            at = node[moving]
            node[moving] = np.where(
                x[moving, self.feature[at]] <= self.threshold[at], self.left[at], self.right[at]
            )
        return self.values[node]


class Forest(NamedTuple):
    """The estimate is the sum of `constant` trees, plus the linear model in `linear`'s leaf."""

    linear: Tree
    constant: list[Tree]


def by_station(trees: Sequence[Tree], column: int, first: int = 0) -> Tree:
    """One tree that finds a station's own by its number in `column`."""
    if len(trees) == 1:
        return trees[0]
    half = len(trees) // 2
    a, b = by_station(trees[:half], column, first), by_station(trees[half:], column, first + half)
    second = 1 + len(a.feature)
    return Tree(
        np.concatenate([[column], a.feature, b.feature]),
        np.concatenate([[first + half - 0.5], a.threshold, b.threshold]).astype(np.float32),
        np.concatenate([[1], a.left + 1, b.left + second]),
        np.concatenate([[second], a.right + 1, b.right + second]),
        np.vstack([a.values[:1], a.values, b.values]),
    )


def _ensemble(trees: Sequence[Tree], output: str) -> onnx.NodeProto:
    tree_ids = np.repeat(np.arange(len(trees)), [len(tree.feature) for tree in trees])
    node_ids = np.concatenate([np.arange(len(tree.feature)) for tree in trees])
    feature, threshold, left, right, values = (np.concatenate(part) for part in zip(*trees, strict=True))
    leaf, outputs = feature < 0, values.shape[1]
    return helper.make_node(
        "TreeEnsembleRegressor",
        ["weather"],
        [output],
        domain="ai.onnx.ml",
        n_targets=outputs,
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_featureids=np.where(leaf, 0, feature).tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_values=np.where(leaf, 0.0, threshold).tolist(),
        nodes_truenodeids=np.where(leaf, 0, left).tolist(),
        nodes_falsenodeids=np.where(leaf, 0, right).tolist(),
        target_treeids=np.repeat(tree_ids[leaf], outputs).tolist(),
        target_nodeids=np.repeat(node_ids[leaf], outputs).tolist(),
        target_ids=list(range(outputs)) * int(leaf.sum()),
        target_weights=values[leaf].ravel().astype(float).tolist(),
    )


def forest_graph(forests: Sequence[Forest]) -> onnx.ModelProto:
    """Its input is the features, then the station's position among `forests`."""
    count = forests[0].linear.values.shape[1] - 1
    linear = by_station([forest.linear for forest in forests], count)
    constant = [
        by_station(trees, count) for trees in zip(*(forest.constant for forest in forests), strict=True)
    ]
    numbers = {
        "keep": np.array([1] * count + [0], np.float32),
        "one": np.array([0] * count + [1], np.float32),
        "axis": np.array([1]),
    }
    nodes = [
        _ensemble([linear], "coefficients"),
        _ensemble(constant or [Tree.leaf(np.zeros(1))], "sum"),
        helper.make_node("Mul", ["weather", "keep"], ["kept"]),  # the station's place is the intercept's
        helper.make_node("Add", ["kept", "one"], ["terms"]),
        helper.make_node("Mul", ["terms", "coefficients"], ["products"]),
        helper.make_node("ReduceSum", ["products", "axis"], ["line"]),
        helper.make_node("Add", ["line", "sum"], ["estimate"]),
    ]
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", n])]
        for name, n in (("weather", count + 1), ("estimate", 1))
    ]
    constants = [onnx.numpy_helper.from_array(values, name) for name, values in numbers.items()]
    graph = helper.make_graph(nodes, "estimator", ends[0], ends[1], constants)
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", 3)]
    )
