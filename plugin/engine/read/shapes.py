"""The cells that a user's area touches."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...common.errors import InputError
from ..core.grid import WGS84, Grid, Window


@dataclass(frozen=True)
class Area:
    window: Window
    inside: np.ndarray  # over the window

    @classmethod
    def everything(cls, shape: tuple[int, int]) -> "Area":
        return cls(Window.whole(shape), np.ones(shape, bool))

    @classmethod
    def of(cls, inside: np.ndarray) -> "Area":
        if not inside.any():
            raise InputError("The area lies outside the input. Choose an area that overlaps it.")
        rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
        window = Window(int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1)
        return cls(window, inside[window.slices])


def read_vector(path: str) -> Any:
    """A GeoDataFrame that has a CRS, or a DataFrame where the layer has no geometry."""
    import geopandas
    from pyogrio.errors import DataSourceError

    try:
        layers = [name for name in geopandas.list_layers(path).name if name != "layer_styles"]
        if len(layers) > 1:
            raise InputError(
                f"{path} has several layers ({', '.join(layers)}). Pick one in QGIS, or save it alone."
            )
        features = geopandas.read_file(path, layer=layers[0] if layers else None)
    except DataSourceError as error:
        raise InputError(f"{path} does not open as a vector layer. Check the path and the format.") from error
    return features.set_crs(4326) if "geometry" in features and not features.crs else features


def read_features(path: str) -> Any:
    features = read_vector(path)
    if "geometry" not in features or features.geometry.isna().all():
        raise InputError(f"{path} has no shapes. Pick a layer that has some, or clear the selection.")
    return features


def read_shapes(area: str) -> Any:
    """A GeoSeries from a vector file, or from 'west,south,east,north' in degrees."""
    import geopandas
    import shapely

    try:
        west, south, east, north = (float(number) for number in area.split(","))
    except ValueError:
        return read_features(area).geometry.dropna()
    box = shapely.box(west, south, east + (360 if east < west else 0), north)
    return geopandas.GeoSeries(
        [shapely.segmentize(box, 0.5) if box.area else shapely.convex_hull(box)], crs=WGS84.to_wkt()
    )


def touched_cells(shape: Any, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and the share of each cell that a shape in the grid's CRS covers, however small it is."""
    import shapely

    found = [(np.empty(0, int), np.empty(0, int), np.empty(0))]
    for turn in (
        (0, 360, -360) if grid.crs.is_geographic and not shape.is_empty else (0,) * (not shape.is_empty)
    ):
        corner, size = (grid.west - turn, grid.north), (grid.dx, -grid.dy)
        in_cells = shapely.make_valid(shapely.transform(shape, lambda xy: (xy - corner) / size))  # noqa: B023
        left, top, right, bottom = np.floor(np.nan_to_num(in_cells.bounds, nan=-1).clip(-1, 1e9)).astype(int)
        rows, columns = (
            axis.ravel()
            for axis in np.meshgrid(
                np.arange(max(top, 0), min(bottom + 1, grid.shape[0])),
                np.arange(max(left, 0), min(right + 1, grid.shape[1])),
            )
        )
        cells = shapely.box(columns, rows, columns + 1, rows + 1)
        shapely.prepare(in_cells)
        share = shapely.contains(in_cells, cells).astype(float)
        edge = shapely.intersects(in_cells, cells) & (share == 0)
        share[edge] = shapely.area(shapely.intersection(in_cells, cells[edge])) if in_cells.area else 1
        keep = share > 1e-9 * min(in_cells.area, 1)
        found.append((rows[keep], columns[keep], share[keep]))
    rows, columns, share = (np.concatenate(axis) for axis in zip(*found, strict=True))
    return rows, columns, share


def grid_area(area: str, grid: Grid) -> Area:
    inside = np.zeros(grid.shape, bool)
    for shape in read_shapes(area).to_crs(grid.crs.to_wkt()):
        rows, columns, _ = touched_cells(shape, grid)
        inside[rows, columns] = True
    return Area.of(inside)
