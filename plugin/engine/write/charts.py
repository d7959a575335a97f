"""Charts that several reports draw."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.grid import Grid
from .rasters import colour_range
from .report import colour_map


def draw_map(
    axes: Any,
    places: Grid | pd.DataFrame,
    values: np.ndarray,
    title: str,
    ramp: str,
    scale: tuple[float, float] | None = None,
) -> None:
    """Cells or stations, with a colour bar."""
    low, high = scale or colour_range(values)
    colours = {"cmap": colour_map(ramp), "vmin": low, "vmax": high}
    if isinstance(places, Grid):
        east, south = places.west + places.dx * places.shape[1], places.north - places.dy * places.shape[0]
        drawn = axes.imshow(
            values, extent=(places.west, east, south, places.north), interpolation="nearest", **colours
        )
    else:
        drawn = axes.scatter(
            places.lon, places.lat, c=values.ravel(), s=30, edgecolors="#555", linewidths=0.4, **colours
        )
    axes.set(title=title, facecolor="#c4c9cf")
    axes.tick_params(labelsize=7)
    axes.figure.colorbar(drawn, ax=axes, location="bottom", shrink=0.8, aspect=25)


def draw_agreement(
    axes: Any, observed: np.ndarray, predicted: np.ndarray, title: str, labels: tuple[str, str]
) -> None:
    axes.scatter(observed, predicted, s=4, alpha=0.25, linewidths=0, rasterized=True)
    if np.isfinite(observed).any():
        axes.axline((np.nanmean(observed),) * 2, slope=1, color="#555", linewidth=0.8, marker="")
    axes.set(title=title, xlabel=labels[0], ylabel=labels[1])
