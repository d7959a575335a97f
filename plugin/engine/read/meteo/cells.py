"""The cells of ERA5-Land that an area needs, and the land that stands for each."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from ....common.errors import InputError, hint
from ....common.limits import MAX_FETCHED_CELLS, MAX_FETCHED_SPAN
from ...core.grid import WGS84, Grid
from ...core.progress import Log
from ...core.sphere import on_sphere
from .days import Sites, zone_of
from .service import Points, Service

DEGREES = 0.1
COAST_KM = 20  # from a field to the middle of the land cell that it takes
_FIELD_CELLS = 4  # a shape that touches more is an area, whose sea stays empty


class Cells(NamedTuple):
    grid: Grid
    at: np.ndarray  # rising flat positions

    @property
    def points(self) -> Points:
        return Points(*self.grid.centres(*np.divmod(self.at, self.grid.shape[1])))

    @property
    def zone(self) -> int:
        """One for all, or the map would show where two meet."""
        return int(zone_of(self.grid.x.mean()))

    @property
    def key(self) -> str:
        return hashlib.sha256(np.round(np.array(self.points) / DEGREES).astype(np.int32).data).hexdigest()


def in_degrees(shapes: Any) -> Any:
    """A GeoSeries whose longitudes go on past 180° where it lies across it."""
    import shapely

    shapes = shapes[~shapes.is_empty].to_crs(4326)
    lon, lat = shapely.get_coordinates(shapes.to_numpy()).T
    if not (len(lon) and (np.abs(lon) <= 540).all() and (np.abs(lat) <= 90).all()):
        raise InputError(
            "The area is not on the globe. Check its CRS, and that longitudes come first, as in "
            "west,south,east,north."
        )
    start = min((-180, 0), key=lambda start: np.ptp((lon - start) % 360).round(6))
    turned = shapely.transform(
        shapes.to_numpy(), lambda xy: xy - np.outer((xy[:, 0] - start) // 360, (360, 0))
    )
    return type(shapes)(turned, index=shapes.index, crs=4326)


def lattice(bounds: Any, degrees: float) -> Grid:
    """The cells, centred on multiples of their size, that hold west, south, east and north."""
    west, south, east, north = np.floor(np.array(bounds) / degrees + 0.5).astype(int).tolist()
    shape = (north - south + 1, east - west + 1)
    return Grid((west - 0.5) * degrees, (north + 0.5) * degrees, degrees, degrees, shape, WGS84)


def cells_of(shapes: Any) -> Cells:
    """`shapes` are `in_degrees`."""
    grid = lattice(shapes.total_bounds, DEGREES)
    span, size = "{1:.3g}° × {0:.3g}°".format(*np.multiply(grid.shape, DEGREES)), int(np.prod(grid.shape))
    if size > MAX_FETCHED_SPAN:
        raise InputError(
            f"The area spans {span}, which is {size:,} cells of 0.1°. The limit is {MAX_FETCHED_CELLS:,} "
            f"cells, within a span of {MAX_FETCHED_SPAN:,}. Zoom in, or take it in parts{hint('area')}."
        )
    at = np.flatnonzero(grid.touched(shapes))
    if len(at) > MAX_FETCHED_CELLS:
        raise InputError(
            f"The area has {len(at):,} cells of 0.1° in {span}; the limit is {MAX_FETCHED_CELLS:,}. Zoom in, "
            f"or take it in parts{hint('area')}."
        )
    return Cells(grid, at)


def _nearest_land(service: Service, fields: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of longitude and latitude, the middle of that cell and how far it is."""
    across = int(2 / max(np.cos(np.radians(np.abs(fields[:, 1]).max())), 0.2)) + 1
    steps = np.mgrid[-across : across + 1, -2:3].reshape(2, -1).T
    around = ((np.round(fields / DEGREES)[:, None] + steps) * DEGREES).round(1).clip((-999, -90), (999, 90))
    away = np.linalg.norm(on_sphere(*around.T).reshape(len(steps), -1, 3) - on_sphere(*fields.T), axis=2).T
    asked, order = np.unique(around[away <= COAST_KM], axis=0, return_inverse=True)
    land = np.zeros(away.shape, bool)
    land[away <= COAST_KM] = service.land(Points(*asked.T))[order.ravel()]
    away = np.where(land, away, np.inf)
    return around[np.arange(len(fields)), away.argmin(axis=1)], away.min(axis=1)


def on_land(service: Service, cells: Cells, shapes: Any, log: Log) -> tuple[Cells, Sites]:
    """Without sea and lakes. A field that touches no land cell takes the nearest."""
    import shapely

    taken = np.transpose(cells.points)
    land = np.array(service.land(cells.points))
    touched = (
        [] if land.all() else [np.searchsorted(cells.at, at) for at, _ in cells.grid.shares(shapes, land)]
    )
    if wet := [n for n, at in enumerate(touched) if 0 < len(at) <= _FIELD_CELLS and not land[at].any()]:
        nearest, away = _nearest_land(
            service, shapely.get_coordinates(shapely.centroid(shapes.iloc[wet].array))
        )
        for n in np.argsort(-away)[np.isinf(away).sum() :]:  # the field nearest to land has the last word
            taken[touched[wet[n]]], land[touched[wet[n]]] = nearest[n], True
        if len(found := away[np.isfinite(away)]):
            log.note(
                f"{len(found):,} field(s) or point(s) lie in a cell that is mostly water, and take the "
                f"nearest land, up to {found.max():.0f} km away."
            )
    if not land.any():
        raise InputError(f"The area is all sea or lake. Choose one on land{hint('area')}.")
    return cells._replace(at=cells.at[land]), Sites(Points(*taken[land].T), np.full(land.sum(), cells.zone))
