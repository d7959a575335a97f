"""The cells of ERA5-Land that an area needs, and the land that stands for each."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from ....common.errors import InputError, hint
from ....common.limits import MAX_FETCHED_CELLS, MAX_FETCHED_DEGREES, MAX_FETCHED_SPAN
from ...core.grid import WGS84, Grid
from ...core.progress import Log
from ...core.sphere import on_sphere
from ...core.window import Area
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


def lattice(bounds: Any, degrees: float) -> Grid:
    """The cells, centred on multiples of their size, that hold west, south, east and north."""
    west, south, east, north = np.floor(np.array(bounds) / degrees + 0.5).astype(int).tolist()
    shape = (north - south + 1, east - west + 1)
    return Grid((west - 0.5) * degrees, (north + 0.5) * degrees, degrees, degrees, shape, WGS84)


def lattice_around(bounds: Any, degrees: float) -> Grid:
    """With a cell to spare, as a point on a cell's edge may belong to the next."""
    return lattice(np.add(bounds, (-degrees, -degrees, degrees, degrees)), degrees)


def cells_of(shapes: Any) -> Cells:
    """`shapes` are `in_degrees`. The grid is the smallest that holds the cells, so that they name it."""
    rows, columns = lattice(shapes.total_bounds, DEGREES).shape
    span, advice = (
        f"{columns * DEGREES:.4g}° × {rows * DEGREES:.4g}°",
        f"Zoom in, or take it in parts{hint('area')}.",
    )
    if rows * columns > MAX_FETCHED_SPAN or columns * DEGREES > MAX_FETCHED_DEGREES:
        order = "Check that west comes before east. " if columns * DEGREES > 180 else ""
        raise InputError(
            f"The area spans {span}, which is {rows * columns:,} cells of 0.1°. The limit is "
            f"{MAX_FETCHED_CELLS:,} cells, in a box of {MAX_FETCHED_SPAN:,} that is at most "
            f"{MAX_FETCHED_DEGREES}° wide. {order}{advice}"
        )
    around = lattice_around(shapes.total_bounds, DEGREES)
    area = Area.of(around.touched(shapes), f"The area has no size. Check its shapes{hint('area')}.")
    if (count := area.inside.sum()) > MAX_FETCHED_CELLS:
        raise InputError(
            f"The area has {count:,} cells of 0.1° in {span}; the limit is {MAX_FETCHED_CELLS:,}. {advice}"
        )
    return Cells(around.part(area.window), np.flatnonzero(area.inside))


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
        for n in np.argsort(-away):  # the field nearest to land has the last word
            if np.isfinite(away[n]):
                taken[touched[wet[n]]], land[touched[wet[n]]] = nearest[n], True
        if len(found := away[np.isfinite(away)]):
            log.note(
                f"{len(found):,} field(s) or point(s) lie in a cell that is mostly water, and take the "
                f"nearest land, up to {found.max():.0f} km away."
            )
    if not land.any():
        raise InputError(f"The area is all sea or lake. Choose one on land{hint('area')}.")
    return cells._replace(at=cells.at[land]), Sites(Points(*taken[land].T), cells.zone)
