"""Turns parameter values into the words of an engine command."""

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
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from ..common.sources import split_source
from ..runtime.settings import model_argument
from ..text import tr
from .parameters import UNSET, Parameter, hints


@dataclass
class Features:
    """Taken in the main thread and written out in the task's, which may not touch the layer."""

    source: QgsFeatureSource
    name: str
    transforms: QgsCoordinateTransformContext
    holder: QgsVectorLayer | None = None  # keeps a layer of our own making alive

    def save(self, folder: Path) -> str:
        folder.mkdir()
        path = str(folder / f"{QgsFileUtils.stringToSafeFilename(self.name) or 'layer'}.gpkg")
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        options.layerName = "features"
        options.layerOptions = ["FID=soilcast_fid", "SPATIAL_INDEX=NO"]  # a user's `fid` may repeat
        source = self.source
        writer = QgsVectorFileWriter.create(
            path, source.fields(), source.wkbType(), source.sourceCrs(), self.transforms, options
        )
        # The engine mends invalid shapes itself.
        features = source.getFeatures(
            QgsFeatureRequest(), Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        )
        if writer.hasError() or not all(writer.addFeature(feature) for feature in features):
            raise QgsProcessingException(
                tr("{} could not be copied: {}").format(self.name, writer.errorMessage())
            )
        del writer  # closes the file
        return path


Word = str | bool | Features


def _plain_table(layer: QgsVectorLayer) -> str | None:
    """The file behind a text table with no geometry, filter, edit or added field. The engine reads its
    titles, separators and decimal commas, where QGIS may not."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    changed = (
        layer.subsetString()
        or layer.isModified()
        or layer.fields().count() != layer.dataProvider().fields().count()
    )
    is_text = Path(parts.get("path") or "").suffix.lower() in (".csv", ".txt", ".tsv", ".dat")
    return parts["path"] if is_text and not (changed or layer.isSpatial()) else None


@dataclass
class Reader:
    algorithm: QgsProcessingAlgorithm
    values: dict[str, Any]
    context: QgsProcessingContext

    def given(self, parameter: Parameter) -> Any:
        value = self.values.get(parameter.name())
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        is_null = getattr(value, "isNull", lambda: value is None or value == "")()
        return parameter.defaultValue() if is_null else value

    def words(self, parameter: Parameter) -> list[Word]:
        """One word for each time that the option is given."""
        value, kind = self.given(parameter), parameter.type()
        at = (self.values, parameter.name(), self.context)
        if value is None or value == [] or (kind == "enum" and value == UNSET):
            return []
        if hints(parameter).get("data"):
            return [self._data(item) for item in (value if isinstance(value, list) else [value])]
        if kind == "source":
            return [self._features(value)]
        if kind == "extent":
            return self._extent(at)
        if kind == "datetime":
            day = QgsProcessingParameters.parameterAsDate(parameter, value, self.context)
            if not day.isValid():
                raise QgsProcessingException(tr("{} is not a date like 2024-03-15.").format(value))
            return [day.toString(Qt.DateFormat.ISODate)]
        if kind == "number":
            return [f"{self.algorithm.parameterAsDouble(*at):.12g}"]
        if kind == "boolean":
            on = self.algorithm.parameterAsBoolean(*at)
            return [] if on == parameter.defaultValue() else [on]
        if kind == "matrix":
            cells = [str(cell or "") for cell in self.algorithm.parameterAsMatrix(*at)]
            rows = [row for row in zip(cells[::3], cells[1::3], cells[2::3], strict=False) if row[0]]
            return [
                *(f"{role}={name}" for role, name, _ in rows),
                *(f"{role}.unit={unit}" for role, _, unit in rows if unit),
            ]
        texts = (
            self.algorithm.parameterAsEnumStrings(*at)
            if kind == "enum" and parameter.allowMultiple()
            else [str(value)]
        )
        return [model_argument(text) if "task" in hints(parameter) else text for text in texts]

    def _data(self, value: Any) -> Word:
        """A path goes to the engine as it is: QGIS cannot open every file that the engine reads."""
        if isinstance(value, QgsProcessingFeatureSourceDefinition) and not (
            value.selectedFeaturesOnly or value.filterExpression or value.featureLimit > 0
        ):
            value = value.source.staticValue()
        if isinstance(value, str):
            layer = self._loaded(value)
            if layer is None and "|" not in value:
                path = split_source(value)[0]
                if path.exists() or QgsProcessingUtils.mapLayerFromString(value, self.context, False) is None:
                    return value
            value = layer or QgsProcessingUtils.mapLayerFromString(value, self.context) or value
        if isinstance(value, QgsRasterLayer):
            if value.providerType() != "gdal":
                raise QgsProcessingException(
                    tr("{} is a web or virtual layer. Pick one that is a file.").format(value.name())
                )
            return value.source()
        if isinstance(value, QgsVectorLayer) and (table := _plain_table(value)):
            return table
        return self._features(value)

    def _loaded(self, identifier: str) -> QgsMapLayer | None:
        project = self.context.project()
        return (
            project.mapLayer(identifier) if project else None
        ) or self.context.temporaryLayerStore().mapLayer(identifier)

    def _features(self, value: Any) -> Features:
        source = QgsProcessingUtils.variantToSource(value, self.context)
        if source is None:
            name = (
                value.source.staticValue()
                if isinstance(value, QgsProcessingFeatureSourceDefinition)
                else value
            )
            raise QgsProcessingException(tr("{} does not open as a layer. Check the path.").format(name))
        return Features(source, source.sourceName(), self.context.transformContext())

    def _extent(self, at: tuple[dict[str, Any], str, QgsProcessingContext]) -> list[Word]:
        box = self.algorithm.parameterAsExtent(*at)
        if box.isNull():
            return []
        layer, feature = QgsVectorLayer("Polygon", "extent", "memory"), QgsFeature()
        layer.setCrs(self.algorithm.parameterAsExtentCrs(*at))
        feature.setGeometry(QgsGeometry.fromRect(box).densifyByCount(50))  # its edges bend in another CRS
        layer.dataProvider().addFeature(feature)
        return [replace(self._features(layer), holder=layer)]
