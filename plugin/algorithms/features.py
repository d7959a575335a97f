"""Hands a layer to the engine: by its file where that tells all, and otherwise as a copy of its features."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsFileUtils,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ..common.columns import distinct_names
from ..common.sources import split_source
from ..layers.geopackage import Stored, stored_in
from ..text import tr


@dataclass
class Features:
    """Taken in the main thread and written out in the task's, which may not touch the layer."""

    source: QgsFeatureSource
    name: str
    origin: Stored
    holder: QgsVectorLayer | None = None  # keeps a layer of our own making alive

    def save(self, folder: Path) -> str:
        folder.mkdir()
        path = str(folder / f"{QgsFileUtils.stringToSafeFilename(self.name) or 'layer'}.gpkg")
        options, source = QgsVectorFileWriter.SaveVectorOptions(), self.source
        options.driverName, options.layerName = "GPKG", "features"
        # A user's attributes may be called `fid` and `geom`.
        options.layerOptions = ["FID=soilcast_fid", "GEOMETRY_NAME=soilcast_geom", "SPATIAL_INDEX=NO"]
        fields, transforms = source.fields(), QgsCoordinateTransformContext()
        for number, name in enumerate(distinct_names(fields.names(), ["geometry"])):
            fields.rename(number, name)
        writer = QgsVectorFileWriter.create(
            path, fields, source.wkbType(), source.sourceCrs(), transforms, options
        )
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks  # the engine mends shapes
        features = source.getFeatures(QgsFeatureRequest(), unchecked)
        if writer.hasError() or not all(writer.addFeature(feature) for feature in features):
            message = tr("{} could not be copied: {}").format(self.name, writer.errorMessage())
            raise QgsProcessingException(message)
        del writer  # closes the file
        return path


def whole_layer(value: Any) -> Any:
    """Without a selection, filter or limit."""
    return value.source.staticValue() if isinstance(value, QgsProcessingFeatureSourceDefinition) else value


def features_of(value: Any, context: QgsProcessingContext) -> Features:
    source, layer = QgsProcessingUtils.variantToSource(value, context), whole_layer(value)
    if source is None:
        raise QgsProcessingException(tr("{} does not open as a layer. Check the path.").format(layer))
    layer = QgsProcessingUtils.mapLayerFromString(layer, context) if isinstance(layer, str) else layer
    return Features(source, source.sourceName(), stored_in(layer))


def outline(box: QgsRectangle, crs: Any, context: QgsProcessingContext) -> Features:
    layer, feature = QgsVectorLayer("Polygon", "extent", "memory"), QgsFeature()
    layer.setCrs(crs)
    feature.setGeometry(QgsGeometry.fromRect(box).densifyByCount(50))  # its edges bend in another CRS
    layer.dataProvider().addFeature(feature)
    return replace(features_of(layer, context), holder=layer)


def data_of(value: Any, context: QgsProcessingContext) -> str | Features:
    """A path goes to the engine as it is: QGIS cannot open every file that the engine reads."""
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        is_part = value.selectedFeaturesOnly or value.filterExpression or value.featureLimit > 0
        value = value if is_part else whole_layer(value)
    if isinstance(value, str):
        loaded = QgsProcessingUtils.mapLayerFromString(value, context, False)
        if "|" not in value and (loaded is None or split_source(value)[0].exists()):
            return value
        value = QgsProcessingUtils.mapLayerFromString(value, context) or value
    if isinstance(value, QgsRasterLayer):
        if value.providerType() != "gdal":
            message = tr("{} is a web or virtual layer. Pick one that is a file.").format(value.name())
            raise QgsProcessingException(message)
        return value.source()
    if isinstance(value, QgsVectorLayer) and _is_plain_table(value):
        return str(stored_in(value).path)
    return features_of(value, context)


def _is_plain_table(layer: QgsVectorLayer) -> bool:
    """Text with no geometry, filter, edit or added field. The engine reads its titles, separators and
    decimal commas, where QGIS may not."""
    added = layer.fields().count() != layer.dataProvider().fields().count()
    is_text = stored_in(layer).path.suffix.lower() in (".csv", ".txt", ".tsv", ".dat")
    return is_text and not (layer.subsetString() or layer.isModified() or added or layer.isSpatial())
