"""A point or a box in any CRS, as the numbers that the engine takes for an area."""

import math

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingException,
    QgsProject,
    QgsRectangle,
)

from ..text import tr

DEGREES = QgsCoordinateReferenceSystem("EPSG:4326")


def _in_degrees(points: list[QgsPointXY], crs: QgsCoordinateReferenceSystem) -> list[QgsPointXY]:
    """None at all if one has no longitude. Without a CRS they are taken as degrees."""
    transform = QgsCoordinateTransform(crs, DEGREES, QgsProject.instance())
    try:
        points = [transform.transform(point) for point in points]
    except QgsCsException:
        return []
    return points if all(abs(point.x()) <= 360 and math.isfinite(point.y()) for point in points) else []


def point_in_degrees(point: QgsPointXY, crs: QgsCoordinateReferenceSystem) -> tuple[float, float]:
    found = _in_degrees([point], crs)
    if not found or abs(found[0].y()) > 90:
        raise QgsProcessingException(tr("That point is off the globe. Longitude comes first, then latitude."))
    return math.remainder(found[0].x(), 360), found[0].y()


def box_in_degrees(box: QgsRectangle, crs: QgsCoordinateReferenceSystem) -> tuple[float, float, float, float]:
    """West, south, east and north. Across 180°, west is the greater."""
    edge = QgsGeometry.fromRect(box).densifyByCount(50).asPolygon()[0]  # it bends in another CRS
    ring = _in_degrees(edge, crs)
    lons, lats = [point.x() for point in ring[:1]], [point.y() for point in ring]
    if not ring or min(lats) >= 90 or max(lats) <= -90:
        raise QgsProcessingException(tr("The extent reaches off the globe. Zoom in on your land."))
    for point in ring:  # the short way from each to the next, so that 180° is no edge
        lons.append(lons[-1] + math.remainder(point.x() - lons[-1], 360))
    west, east = math.remainder(min(lons), 360), math.remainder(max(lons), 360)
    if max(lons) - min(lons) >= 359:
        west, east = -180, 180
    return west, max(min(lats), -90), east, min(max(lats), 90)
