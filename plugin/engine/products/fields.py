"""Results for each of a user's polygons, however small."""

from typing import Any

import numpy as np
from scipy import sparse

from ..core.places import Places


def field_weights(fields: Any, places: Places, known: np.ndarray) -> sparse.csr_array:
    """(field, place), summing to one over the places that are `known`."""
    pieces = list(places.shares(fields.geometry, known))
    pieces = [(at[known.ravel()[at]], share[known.ravel()[at]]) for at, share in pieces]
    starts = np.cumsum([0, *(len(at) for at, _ in pieces)])
    shares = np.concatenate([share / (share.sum() or 1) for _, share in pieces])
    return sparse.csr_array(
        (shares, np.concatenate([at for at, _ in pieces]), starts), (len(pieces), known.size)
    )


def touched(weights: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """The places that count for any of the fields, and the weights over those alone."""
    cells, columns = np.unique(weights.indices, return_inverse=True)
    return cells, sparse.csr_array((weights.data, columns, weights.indptr), (weights.shape[0], len(cells)))


def field_means(weights: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """(step, row, column) → (step, field); NaN for a field with no data."""
    means = (weights @ values.reshape(len(values), weights.shape[1]).T).T
    return np.where(weights.sum(axis=1) > 0, means, np.nan)
