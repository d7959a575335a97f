"""Puts a result into a GeoPackage that exists, in place of our earlier one and beside all else."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from osgeo import gdal, ogr
from qgis.core import QgsMapLayer, QgsProviderRegistry

from ..common.manifest import Layer
from ..text import numbered, tr
from .steps import SPEC_PROPERTY

_STYLES = "layer_styles"


class Stored(NamedTuple):
    """Where data lies."""

    path: Path
    table: str = ""  # none stands for the whole file

    def source(self) -> str:
        return f"{self.path}|layername={self.table}" if self.table else str(self.path)

    def is_at(self, path: Path, table: str) -> bool:
        same_table = not (self.table and table) or self.table.lower() == table.lower()
        return same_table and self.path.resolve() == path.resolve()


def stored_in(layer: QgsMapLayer) -> Stored:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Stored(Path(parts.get("path") or ""), parts.get("layerName") or "")


def exists(path: Path) -> bool:
    return path.suffix.lower() == ".gpkg" and path.is_file() and path.stat().st_size > 0


def open_to_change(path: Path) -> gdal.Dataset:
    gdal.UseExceptions()  # as Processing's own algorithms do
    ogr.UseExceptions()
    try:
        return gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE, ["GPKG"])
    except RuntimeError as error:
        raise OSError(tr("{} is no GeoPackage, or is locked or read-only").format(path)) from error


def is_shared(package: gdal.Dataset) -> bool:
    return len(set(_select(package, "table_name FROM gpkg_contents")) - {_STYLES}) > 1


@contextmanager
def merging(source: Path, target: Path, spec: Layer) -> Iterator[Stored]:
    """One transaction, committed if the block ends well. So QGIS may have the file open meanwhile."""
    package, new = open_to_change(target), gdal.OpenEx(str(source), gdal.OF_VECTOR)
    try:
        package.StartTransaction()
        layer = new.GetLayer(0)
        taken = _select(package, "lower(name) FROM sqlite_master")
        names = numbered(layer.GetName(), "_")
        table = next(name for name in names if name not in taken or _is_ours(package, name, layer, spec))
        _replace(package, table, layer)
        if styles := new.GetLayerByName(_STYLES):
            _replace_style(package, table, styles)
        yield Stored(target, table if is_shared(package) else "")
        package.CommitTransaction()
    except RuntimeError as error:
        raise OSError(f"{target}: {error}") from error
    finally:
        with suppress(RuntimeError):  # there is nothing to roll back after a commit
            package.RollbackTransaction()


def _select(package: gdal.Dataset, query: str) -> list[Any]:
    rows = package.ExecuteSQL(f"SELECT {query}")
    values = [row.GetField(0) for row in rows]
    package.ReleaseResultSet(rows)
    return values


def _is_ours(package: gdal.Dataset, table: str, new: ogr.Layer, spec: Layer) -> bool:
    """It has our style and columns, and none that a user added. A plain table never has a style."""
    if (old := package.GetLayerByName(table)) is None:
        return False
    before, now = ({field.name for field in layer.schema} for layer in (old, new))
    if old.GetGeomType() == ogr.wkbNone:
        return before == now
    styles = list(package.GetLayerByName(_STYLES) or ())
    styled = any(row["f_table_name"] == table and SPEC_PROPERTY in (row["styleQML"] or "") for row in styles)
    return styled and {spec.column, spec.step_column} - {None} <= before <= now


def _replace(package: gdal.Dataset, table: str, layer: ogr.Layer) -> None:
    """It keeps its place among the layers, since a bare path opens the first. `table` is our name."""
    lists, row = ("gpkg_contents", "gpkg_geometry_columns"), f"WHERE table_name = '{table}'"
    places = [(name, place) for name in lists for place in _select(package, f"rowid + 0 FROM {name} {row}")]
    if package.GetLayerByName(table):
        package.DeleteLayer(table)
    _append(_create_like(package, table, layer), layer)
    for name, place in places:
        package.ExecuteSQL(f"UPDATE {name} SET rowid = {place} {row}")  # nosec B608


def _replace_style(package: gdal.Dataset, table: str, new: ogr.Layer) -> None:
    """Styles that the user saved for our layer stay, though not as its default."""
    styles, (style,) = package.GetLayerByName(_STYLES) or _create_like(package, _STYLES, new), list(new)
    for row in [row for row in styles if row["f_table_name"] == table]:
        if row["styleName"] == style["styleName"]:
            styles.DeleteFeature(row.GetFID())
        else:
            row["useAsDefault"] = False
            styles.SetFeature(row)
    style["f_table_name"] = table
    _append(styles, [style])


def _create_like(package: gdal.Dataset, table: str, layer: ogr.Layer) -> ogr.Layer:
    """GDAL's CopyLayer cannot run inside a transaction."""
    options = [f"FID={layer.GetFIDColumn()}", "SPATIAL_INDEX=NO"]
    copy = package.CreateLayer(table, layer.GetSpatialRef(), layer.GetGeomType(), options)
    copy.CreateFields(layer.schema)
    return copy


def _append(layer: ogr.Layer, features: Iterable[ogr.Feature]) -> None:
    for feature in features:
        row = ogr.Feature(layer.GetLayerDefn())
        row.SetFrom(feature)
        layer.CreateFeature(row)
    layer.SyncToDisk()
