"""The little that the stand-in's classes do. Each class here goes before the inert one of its name."""

import os
import sys
from functools import cache
from unittest.mock import MagicMock

from PyQt6.QtCore import QDateTime, QSettings, Qt, QTimer
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QComboBox, QDateTimeEdit, QDoubleSpinBox, QLineEdit, QMainWindow


def _new(name, *arguments):
    return (vars(sys.modules["qgis.core"]) | vars(sys.modules["qgis.gui"]))[name](*arguments)


only = cache(_new)  # QGIS has one of each, and a test gets its own


class Qgis:
    versionInt = staticmethod(lambda: 40400)
    version = staticmethod(lambda: "4.4.0")


class QgsSettings:
    def __init__(self):
        super().__init__()
        file = QSettings(os.environ["SOILCAST_PROFILE"] + "/QGIS4.ini", QSettings.Format.IniFormat)
        self.value, self.setValue, self.remove = file.value, file.setValue, file.remove
        self.allKeys = file.allKeys


class QgsApplication:
    qgisSettingsDirPath = staticmethod(lambda: os.environ["SOILCAST_PROFILE"])
    locale = staticmethod(lambda: "en")
    getThemeIcon = staticmethod(lambda name: QIcon())
    processingRegistry = staticmethod(lambda: only("QgsProcessingRegistry"))
    taskManager = staticmethod(lambda: only("QgsTaskManager"))


class QgsNetworkAccessManager:
    instance = staticmethod(lambda: only("QgsNetworkAccessManager"))

    def useSystemProxy(self):
        return True


class QgsGui:
    processingGuiRegistry = staticmethod(lambda: only("QgsProcessingGuiRegistry"))


class QgisInterface:
    def __init__(self):
        super().__init__()
        self.mainWindow = cache(lambda: QMainWindow())

    def mapCanvas(self):
        return only("QgsMapCanvas")

    def activeLayer(self):
        return None

    def addDockWidget(self, area, dock):
        self.mainWindow().addDockWidget(area, dock)


class QgsMapCanvas:
    def scene(self):
        return MagicMock()


class QgsPointXY:
    def __init__(self, x, y):
        self.x, self.y = lambda: x, lambda: y


class QgsReferencedPointXY:
    def __init__(self, point, crs):
        self.x, self.y, self.isNull = point.x, point.y, lambda: False


class QgsCoordinateTransform:
    def transform(self, point):
        return point


class QgsProject:
    instance = staticmethod(lambda: only("QgsProject"))
    _entry = ""

    def mapLayers(self):
        return {}

    def mapLayer(self, identifier):
        return None

    def homePath(self):
        return os.environ["SOILCAST_PROFILE"]

    def writePath(self, path):
        return path

    def readEntry(self, scope, key):
        return self._entry, True

    def writeEntry(self, scope, key, text):
        self._entry = text


class QgsMapLayer:
    def __init__(self, *_):
        super().__init__()
        kept = {}
        self.customProperty, self.setCustomProperty = kept.get, kept.__setitem__
        self.name, self.setName = lambda: kept.get("name"), lambda name: kept.update(name=name)


class QgsProcessingRegistry:
    _provider = None

    def addProvider(self, provider):
        self._provider = provider

    def providerById(self, identifier):
        return self._provider

    def algorithmById(self, identifier):
        return next(each for each in self._provider.algorithms() if f"soilcast:{each.name()}" == identifier)


class QgsProcessingProvider:
    def refreshAlgorithms(self):
        self._algorithms = []
        self.loadAlgorithms()

    def addAlgorithm(self, algorithm):
        algorithm.provider = lambda: self
        self._algorithms.append(algorithm)
        algorithm.initAlgorithm()

    def algorithms(self):
        return self._algorithms


class _Parameter:
    def __init__(self, facts):
        self.facts, self.name, self.type = facts, lambda: facts["name"], lambda: facts["parameter_type"]
        self.checkValueIsAcceptable = self.setGuiDefaultValueOverride = lambda *_: True
        self.valueAsJsonObject = lambda value, context: str(value)


class QgsProcessingParameters:
    @staticmethod
    def parameterFromVariantMap(facts):
        return _Parameter(facts)


class QgsProcessingAlgorithm:
    def __init__(self):
        super().__init__()
        self._parameters = []
        self.addParameter, self.parameterDefinitions = self._parameters.append, self._parameters.copy

    def checkParameterValues(self, values, context):
        return True, ""

    def destinationParameterDefinitions(self):
        return [each for each in self._parameters if each.type().endswith("Destination")]

    def parameterAsString(self, values, name, context):
        return values.get(name) or ""

    parameterAsEnumStrings = parameterAsMatrix = parameterAsFileOutput = parameterAsPoint = parameterAsString

    def parameterAsDouble(self, values, name, context):
        default = next(each.facts["default"] for each in self._parameters if each.name() == name)
        return default if values.get(name) is None else values[name]

    parameterAsBoolean = parameterAsDouble

    def parameterAsDateTime(self, values, name, context):
        return QDateTime.fromString(values[name], Qt.DateFormat.ISODate)


class QgsProcessingModelAlgorithm:
    def fromFile(self, path):
        self.name = lambda: path
        return True


class QgsProcessingUtils:
    tempFolder = staticmethod(lambda context: os.environ["SOILCAST_PROFILE"])
    mapLayerFromString = staticmethod(lambda *_: None)


class QgsFeedback:
    def isCanceled(self):
        return False

    def setProgress(self, percent):
        self.progressChanged.emit(float(percent))


class QgsProcessingAlgRunnerTask:
    """Runs in the main thread. Any exception but Processing's own fails the test."""

    def __init__(self, algorithm, values, context, feedback, flags):
        super().__init__()
        own, given = algorithm.createInstance(), (values, context, feedback)
        own.initAlgorithm()
        is_prepared = own.prepareAlgorithm(*given)
        self.isCanceled = lambda: not is_prepared

        def run():
            try:
                results = own.processAlgorithm(*given)
            except sys.modules["qgis.core"].QgsProcessingException as error:
                feedback.reportError(str(error))
                results = {}
            self.executed.emit(bool(results), results)

        self.run = run


class QgsTaskManager:
    def addTask(self, task):
        QTimer.singleShot(0, task.run)


class QgsDoubleSpinBox:
    def setClearValue(self, value, text=""):
        self._cleared = value
        self.setSpecialValueText(text)

    def clear(self):
        QDoubleSpinBox.setValue(self, self._cleared)


class QgsDateEdit:
    _is_null = True

    def setDate(self, day):
        self._is_null = False
        QDateTimeEdit.setDate(self, day)

    def clear(self):
        self._is_null = True

    def isNull(self):
        return self._is_null


class QgsCheckableComboBox:
    def setItemCheckState(self, index, state):
        self.model().item(index).setCheckState(state)

    def checkedItemsData(self):
        items = map(self.model().item, range(self.count()))
        return [self.itemData(each.row()) for each in items if each.checkState() == Qt.CheckState.Checked]


class QgsAuthConfigSelect:
    def __init__(self):
        super().__init__()
        box = QComboBox(self, editable=True)
        self.configId, self.setConfigId = box.currentText, box.setCurrentText


class QgsFileWidget:
    def __init__(self, **properties):
        super().__init__(**properties)
        line = QLineEdit(self)
        self.filePath, self.setFilePath, self.lineEdit = line.text, line.setText, lambda: line
