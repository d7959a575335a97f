"""M5P: Quinlan's (1992) model tree as Wang and Witten (1997) spell it out.

It splits by standard deviation reduction, fits a linear model at every node on the attributes tested
below it, drops terms and prunes subtrees by an error that is penalised for parameters, and smooths
each leaf towards its ancestors.
"""

import numpy as np
from numba import njit

from ..models.seasons import solve
from .forest import Tree

MIN_ROWS, MIN_SPREAD, SMOOTHING = 4, 0.05, 15.0


def fit_m5p(x: np.ndarray, y: np.ndarray, *, smooth: bool = True) -> Tree:
    """Leaves hold a coefficient for each attribute, then the intercept."""
    centre = x.mean(axis=0, dtype=np.float64)
    order, start, end, feature, threshold, left = _grow(x, y.astype(np.float64))
    rows = np.column_stack([x - centre, np.ones(len(x)), y])[order]
    models = _prune(rows, start, end, feature, left)
    models[:, -1] -= models[:, :-1] @ centre

    # Smoothing is linear, so each leaf's model can take in its ancestors' once and for all.
    kept, above, own = [0], {0: np.zeros(models.shape[1])}, {0: 1.0}
    for node in kept:
        for child in (left[node], left[node] + 1) if feature[node] >= 0 else ():
            share = SMOOTHING / (end[child] - start[child] + SMOOTHING) if smooth else 0
            above[child], own[child] = above[node] + own[node] * share * models[node], own[node] * (1 - share)
            kept.append(child)
    first = np.zeros(len(left), int)
    first[kept] = np.arange(len(kept))
    values = np.array([above[node] + own[node] * models[node] for node in kept])
    return Tree(feature[kept], threshold[kept], first[left[kept]], first[left[kept]] + 1, values)


@njit(cache=True, nogil=True)
def _grow(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Node i holds rows order[start[i]:end[i]]. Its children are left[i] and left[i] + 1."""
    most = 2 * len(y)
    order, start, end = np.arange(len(y)), np.zeros(most, np.int64), np.full(most, len(y))
    feature, threshold, left = np.full(most, -1), np.zeros(most, np.float32), np.zeros(most, np.int64)
    floor, node, nodes = MIN_SPREAD * y.std(), 0, 1
    while node < nodes:
        rows = order[start[node] : end[node]]
        count, best, cut = len(rows), 0.0, 0
        target = y[rows] - y[rows].mean()
        spread, squares = target.std(), (target**2).sum()
        for attribute in range(x.shape[1] if count >= MIN_ROWS and spread > floor else 0):
            values = x[rows, attribute]
            rank = np.argsort(values)
            total = total_squares = 0.0
            for i in range(1, count - 1):
                total += target[rank[i - 1]]
                total_squares += target[rank[i - 1]] ** 2
                low, high = values[rank[i - 1]], values[rank[i]]
                if i > 1 and low < high:
                    below = np.sqrt(max(total_squares * i - total**2, 0))
                    over = np.sqrt(max((squares - total_squares) * (count - i) - total**2, 0))
                    if spread - (below + over) / count > best:
                        best, cut, feature[node] = spread - (below + over) / count, i, attribute
                        middle = np.float32((np.float64(low) + high) / 2)
                        threshold[node] = middle if middle < high else low
        if feature[node] >= 0:
            rows[:] = rows[np.argsort(x[rows, feature[node]])]
            left[node] = nodes
            start[nodes], end[nodes] = start[node], start[node] + cut
            start[nodes + 1], end[nodes + 1] = start[node] + cut, end[node]
            nodes += 2
        node += 1
    return order, start[:nodes], end[:nodes], feature[:nodes], threshold[:nodes], left[:nodes]


@njit(cache=True, nogil=True)
def _penalised(squares: float, count: int, parameters: int) -> float:
    """RMSE, raised for what the parameters could fit by chance. The factor of two is Weka's."""
    return np.sqrt(max(squares, 0) / count) * (
        (count + 2 * parameters) / (count - parameters) if count > parameters else 10
    )


@njit(cache=True, nogil=True)
def _regress(gram: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, float]:
    terms = np.flatnonzero(used)
    matrix, right, found = gram[terms][:, terms].copy(), gram[-1][terms], np.zeros(len(terms))
    for i in range(len(terms)):
        matrix[i, i] += 1e-8 * (1 + matrix[i, i])
    solve(matrix, right, found)
    model = np.zeros(len(used))
    model[terms] = found
    return model, gram[-1, -1] - (found * right).sum()


@njit(cache=True, nogil=True)
def _prune(
    rows: np.ndarray, start: np.ndarray, end: np.ndarray, feature: np.ndarray, left: np.ndarray
) -> np.ndarray:
    """Each node's model, from the leaves up. A pruned node's feature becomes -1."""
    size = rows.shape[1] - 1
    models, tested = np.zeros((len(start), size)), np.zeros((len(start), size), np.bool_)
    squares, parameters = np.zeros(len(start)), np.zeros(len(start), np.int64)
    for node in range(len(start) - 1, -1, -1):
        block, a, b = rows[start[node] : end[node]], left[node], left[node] + 1
        gram, count = block.T @ block, len(block)
        tested[node, -1] = True
        if feature[node] >= 0:
            tested[node] = tested[a] | tested[b]
            tested[node, feature[node]] = True
        used = tested[node].copy()
        model, error = _regress(gram, used)
        while True:
            drop, best = -1, _penalised(error, count, used.sum())
            for term in range(size - 1):
                if not used[term]:
                    continue
                used[term] = False
                trial, trial_error = _regress(gram, used)
                if _penalised(trial_error, count, used.sum()) <= best:
                    drop, model, error = term, trial, trial_error
                    best = _penalised(error, count, used.sum())
                used[term] = True
            if drop < 0:
                break
            used[drop] = False
        models[node], squares[node], parameters[node] = model, error, used.sum()
        if feature[node] >= 0:
            split_squares, split_parameters = squares[a] + squares[b], parameters[a] + parameters[b] + 1
            if best <= _penalised(split_squares, count, split_parameters) + 1e-9:
                feature[node] = -1
            else:
                squares[node], parameters[node] = split_squares, split_parameters
    return models
