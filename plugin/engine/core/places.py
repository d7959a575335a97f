"""A grid and a set of stations are both places, in rows and columns. Stations stand in one column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
import xarray as xr

from .sphere import nearest, on_sphere
from .window import Window

NEAREST_STATION_KM = 50


class Places(Protocol):
    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def degrees(self) -> float | None:
        """A cell's size; None for places that have no neighbours."""

    @property
    def wraps(self) -> bool:
        """Whether they go round the globe, so that the last column lies beside the first."""

    @property
    def ids(self) -> list[str]:
        """Of those that have names."""

    @property
    def coords(self) -> dict[str, Any]: ...

    def variable(self, axes: Sequence[str], values: Any, attributes: dict[str, Any]) -> xr.Variable:
        """From values over (*axes, row, column)."""

    def part(self, window: Window) -> "Places": ...

    def lon_lat(self) -> tuple[np.ndarray, np.ndarray]:
        """NaN where they are unknown."""

    def at(self, lon: float, lat: float) -> np.ndarray:
        """Marks the one place that stands for a point."""

    def touched(self, shapes: Any) -> np.ndarray:
        """Marks the places that any of a GeoSeries touches."""

    def shares(self, shapes: Any, known: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each shape, the flat positions of the places that stand for it, and their weights."""


@dataclass(frozen=True)
class Stations:
    frame: pd.DataFrame  # by id: lon, lat and whatever else is known of each
    degrees = None
    wraps = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.frame), 1

    @property
    def ids(self) -> list[str]:
        return self.frame.index.tolist()

    @property
    def attributes(self) -> pd.DataFrame:
        """The user's own columns."""
        return self.frame.drop(columns=["lon", "lat"])

    @property
    def heights(self) -> np.ndarray:
        """In metres; NaN where unknown."""
        return self.frame.reindex(columns=["elevation"]).to_numpy(float)[:, 0]

    @property
    def coords(self) -> dict[str, Any]:
        units = {"lon": "degrees_east", "lat": "degrees_north"}
        points = {name: ("station_id", self.frame[name].to_numpy(), {"units": units[name]}) for name in units}
        return {"station_id": np.array(self.ids, object), **points}

    def variable(self, axes: Sequence[str], values: Any, attributes: dict[str, Any]) -> xr.Variable:
        return xr.Variable((*axes, "station_id"), values[..., 0], attributes)

    def part(self, window: Window) -> "Stations":
        return Stations(self.frame.iloc[window.slices[0]])

    def lon_lat(self) -> tuple[np.ndarray, np.ndarray]:
        return self.frame.lon.to_numpy()[:, None], self.frame.lat.to_numpy()[:, None]

    def at(self, lon: float, lat: float) -> np.ndarray:
        distance = np.linalg.norm(on_sphere(*self.lon_lat()) - on_sphere(lon, lat), axis=1, keepdims=True)
        return (np.arange(len(distance))[:, None] == np.argsort(distance[:, 0])[0]) & np.isfinite(distance)

    def touched(self, shapes: Any) -> np.ndarray:
        import shapely

        area, (lon, lat) = shapely.union_all(shapes.to_crs(4326).make_valid().to_numpy()), self.lon_lat()
        return shapely.intersects_xy(area, lon, lat) | shapely.intersects_xy(area, lon + 360, lat)

    def shares(self, shapes: Any, known: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The stations inside, or else the nearest."""
        import shapely

        usable = np.flatnonzero(known.ravel() & self.frame.lat.notna().to_numpy())
        lon, lat = (values[usable, 0] for values in self.lon_lat())
        shapes = shapes.to_crs(4326).make_valid().to_numpy()
        shape, inside = shapely.STRtree(shapely.points(lon, lat)).query(shapes, "intersects")
        order = np.lexsort((inside, shape))
        found = np.split(inside[order], np.searchsorted(shape[order], np.arange(1, len(shapes))))
        lacking = [number for number, at in enumerate(found) if not len(at) and shapes[number]]
        if lacking and len(usable):
            centres = shapely.get_coordinates(shapely.centroid(shapes[lacking]))
            near = nearest(on_sphere(lon, lat), on_sphere(*centres.T))
            for number, at, gap in zip(lacking, near.at, near.gap, strict=True):
                found[number] = at[: int(gap <= NEAREST_STATION_KM)]
        return ((usable[at], np.ones(len(at))) for at in found[: len(shapes)])
