"""Fits the three kinds of tree model."""

import json
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xgboost
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

from ..models.estimator_inputs import MEMORY_SETS
from .forest import Forest, Tree
from .m5p import fit_m5p

MAX_ROWS = 300_000  # neighbouring days say much the same, so more add time and little else


class Fitted(NamedTuple):
    predict: Callable[[np.ndarray], np.ndarray]  # by the library that trained it
    forest: Callable[[], Forest]


def fit_trees(
    method: str, input_set: str, x: np.ndarray, y: np.ndarray, *, pooled: bool, seed: int, threads: int
) -> Fitted:
    if len(x) > MAX_ROWS:
        rows = np.random.default_rng(seed).choice(len(x), MAX_ROWS, replace=False)
        x, y = x[rows], y[rows]
    if method == "m5p":
        tree = fit_m5p(x, y)
        return Fitted(
            lambda x: (tree.apply(x) * np.column_stack([x, np.ones(len(x))])).sum(axis=1),
            lambda: Forest(tree, []),
        )
    if method == "forest":
        return _forest(x, y, seed, threads)
    return _boosted(x, y, memory=input_set in MEMORY_SETS, pooled=pooled, seed=seed, threads=threads)


def _at_most(threshold: np.ndarray) -> np.ndarray:
    """The float32 that parts float32 values as this float64 does."""
    single = threshold.astype(np.float32)
    return np.where(single > threshold, np.nextafter(single, -np.inf), single)


def _forest(x: np.ndarray, y: np.ndarray, seed: int, threads: int) -> Fitted:
    model = RandomForestRegressor(
        50,
        min_samples_leaf=5,
        max_leaf_nodes=1000,
        max_samples=min(len(x), 20_000),
        random_state=seed,
        n_jobs=threads,
    ).fit(x, y)

    def forest() -> Forest:
        trees = [member.tree_ for member in model.estimators_]
        constant = []
        for t in trees:
            children, values = (t.children_left, t.children_right), t.value[:, 0] / len(trees)
            constant.append(Tree(t.feature.clip(-1), _at_most(t.threshold), *children, values))
        return Forest(Tree.leaf(np.zeros(x.shape[1] + 1)), constant)

    return Fitted(model.predict, forest)


def _boosted(x: np.ndarray, y: np.ndarray, *, memory: bool, pooled: bool, seed: int, threads: int) -> Fitted:
    line = np.append(np.zeros(x.shape[1]), y.mean())
    rounds, settings = 100, {"max_depth": 5, "eta": 0.1}
    if memory:
        # Soil follows past weather almost linearly. Trees then only have to learn the bends, and
        # the line carries on where they would level off.
        # One station has few seasons, and a loosely held line would learn them by heart.
        ridge = Ridge((0.01 if pooled else 1.0) * len(x)).fit(x.astype(np.float64), y)
        line = np.append(ridge.coef_, ridge.intercept_)
        rounds = 250
        settings = {"max_depth": 5 if pooled else 4, "eta": 0.05, "subsample": 0.7, "colsample_bynode": 0.4}
        settings["min_child_weight"] = max(10, len(x) // 1000)

    def straight(x: np.ndarray) -> np.ndarray:
        return x @ line[:-1] + line[-1]

    data = xgboost.DMatrix(x, y - straight(x), nthread=threads)
    booster = xgboost.train(
        settings | {"base_score": 0, "seed": seed, "nthread": threads, "max_bin": 128}, data, rounds
    )

    def forest() -> Forest:
        constant = []
        for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
            left, numbers = np.array(tree["left_children"]), np.array(tree["split_conditions"], np.float32)
            feature = np.where(left < 0, -1, tree["split_indices"])
            # XGBoost tests "less than", and keeps a leaf's value where a split has its threshold.
            right = np.array(tree["right_children"])
            constant.append(Tree(feature, np.nextafter(numbers, -np.inf), left, right, numbers[:, None]))
        return Forest(Tree.leaf(line), constant)

    return Fitted(lambda x: straight(x) + booster.inplace_predict(x), forest)
