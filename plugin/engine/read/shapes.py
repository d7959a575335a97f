"""Vector layers and areas."""

from pathlib import Path
from typing import Any

import pandas as pd

from ...common.errors import InputError, hint
from ..core.workspace import openable, readable
from .memory import source_name


def read_vector(path: str) -> Any:
    """A GeoDataFrame, or a DataFrame where the layer has no geometry."""
    import geopandas
    from pyogrio.errors import DataSourceError

    source = path if readable(path) == path else openable(Path(path))
    try:
        layers = [name for name in geopandas.list_layers(source).name if name != "layer_styles"]
        if len(layers) > 1:
            raise InputError(
                f"{path} has several layers ({', '.join(layers)}). Pick one in QGIS, or save it alone."
            )
        return geopandas.read_file(source, layer=layers[0] if layers else None)
    except (DataSourceError, UnicodeError) as error:
        raise InputError(f"{path} does not open as a vector layer. Check the path and the format.") from error


def read_features(source: Any) -> Any:
    """A GeoDataFrame that has a CRS, from a file, a GeoDataFrame, a GeoSeries or a shape in degrees."""
    import geopandas

    features = read_vector(source) if isinstance(source, str) else source
    if not isinstance(features, pd.DataFrame):
        features = geopandas.GeoDataFrame(geometry=geopandas.GeoSeries(features))
    if not isinstance(features, geopandas.GeoDataFrame) or features.geometry.isna().all():
        raise InputError(
            f"{source_name(source)} has no shapes. Pick a layer that has some, or clear the selection."
        )
    return features if features.crs else features.set_crs(4326)


def numbers_of(area: Any) -> list[float] | None:
    """Where an area is a box or a point, and not features."""
    try:
        numbers = list(map(float, area.split(",") if isinstance(area, str) else area))
    except (ValueError, TypeError):
        numbers = []
    if len(numbers) not in (2, 4) and (isinstance(area, list | tuple) or (numbers and isinstance(area, str))):
        raise InputError(
            f"{area} is not west, south, east and north, nor longitude and latitude{hint('area')}."
        )
    return numbers if len(numbers) in (2, 4) else None


def read_shapes(area: Any) -> Any:
    """A GeoSeries from features, or in degrees from west, south, east and north, or from a point."""
    import geopandas
    import shapely

    if (numbers := numbers_of(area)) is None:
        return read_features(area).geometry.dropna()
    west, south, east, north = (numbers * 2)[:4]
    if not all(abs(number) <= 1000 for number in numbers):
        raise InputError(
            f"{area} is not in degrees. Give longitudes and latitudes, or a layer{hint('area')}."
        )
    box = shapely.box(west, south, east + (360 if east < west else 0), north)
    return geopandas.GeoSeries([shapely.segmentize(box, 0.5) if box.area else box.convex_hull], crs=4326)
