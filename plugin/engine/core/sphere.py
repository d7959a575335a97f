"""Distances on the globe."""

from typing import Any, NamedTuple

import numpy as np

EARTH_KM = 6371.0
_NEIGHBOURS = 8


class Neighbours(NamedTuple):
    at: np.ndarray  # (point, neighbour), the nearest first
    weights: np.ndarray  # by inverse squared distance
    gap: np.ndarray  # to the nearest, km

    def mean(self, values: np.ndarray) -> np.ndarray:
        """(..., station) → (..., point)."""
        return (values[..., self.at] * self.weights).sum(axis=-1)


def on_sphere(lon: Any, lat: Any) -> np.ndarray:
    """Points in km, so that distances hold near the poles and across 180°."""
    lon, lat = np.radians(np.ravel(lon)), np.radians(np.ravel(lat))
    return EARTH_KM * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1)


def nearest(stations: np.ndarray, points: np.ndarray, skip: int = 0) -> Neighbours:
    from scipy.spatial import KDTree

    ranks = range(1 + skip, min(_NEIGHBOURS + skip, len(stations)) + 1)
    distance, index = KDTree(stations).query(points, ranks)
    weights = 1 / np.maximum(distance, 0.001) ** 2
    return Neighbours(index, weights / weights.sum(axis=1, keepdims=True), distance[:, 0])
