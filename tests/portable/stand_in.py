"""Makes a package `qgis` over the real PyQt6, shaped like QGIS 4.4's.

Its classes have only the names, signals and enums that the real QGIS's have, on their real Qt bases. Their
methods do nothing and give a mock, unless `behaviours.py` says otherwise.
"""

import enum
import importlib
import json
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from unittest.mock import MagicMock

import behaviours
from PyQt6 import QtCore, QtGui, QtWidgets

HERE = Path(__file__).resolve().parent
# From the source of QGIS 4.4. The QGIS that gives the other names may be older.
_SINCE_4_4 = {
    "QgsProcessingToolboxContextAction": ["isCompatibleWithAlgorithm", "trigger"],
    "QgsProcessingActionContext": ["providerId", "algorithmName"],
    "QgsProcessingGuiRegistry": [
        "registerProviderToolboxContextAction",
        "deregisterProviderToolboxContextActions",
    ],
}


class _Inert:
    def __init__(self, name):
        self._name, self._static = name, None

    def __get__(self, instance, owner):
        if instance is not None:
            return vars(instance).setdefault(self._name, MagicMock(name=self._name))
        self._static = self._static or MagicMock(name=self._name)
        return self._static


def _class(name, classes):
    if name not in classes:
        return next((vars(qt)[name] for qt in (QtCore, QtGui, QtWidgets) if name in vars(qt)), object)
    if isinstance(facts := classes[name], type):
        return facts
    base = Exception if facts["base"] == "Exception" else _class(facts["base"], classes)
    own = {each: _Inert(each) for each in facts["names"]}
    own |= {each: QtCore.pyqtSignal(*[object] * count) for each, count in facts["signals"].items()}
    for each, members in facts["enums"].items():
        own[each] = (enum.IntFlag if "Flag" in each else enum.IntEnum)(each, members)
    if not issubclass(base, (QtWidgets.QWidget, Exception)):
        own["__init__"] = lambda self, *_, **__: base.__init__(self)
    kind = type(name, (base,), own)
    if behaviour := getattr(behaviours, name, None):
        unreal = [each for each in vars(behaviour) if not (each.startswith("_") or hasattr(kind, each))]
        assert not unreal, f"The real {name} has no {unreal}."
        kind = type(name, (behaviour, kind), {})
    classes[name] = kind
    return kind


def _module(name, contents=()):
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(contents, __path__=[])
    parent, _, last = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], last, module)
    return module


def install(names):
    """With the classes that have these names."""
    command = [HERE.parents[1] / "tools" / "with-qgis", "python", HERE / "qgis_names.py", *names]
    real = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    for name, added in _SINCE_4_4.items():
        facts = real["classes"].setdefault(name, {"base": None, "names": [], "enums": {}, "signals": {}})
        facts["names"] += added
        real["modules"]["qgis.gui"].append(name)
    _module("qgis")
    for module, contents in real["modules"].items():
        _module(module, {name: _class(name, real["classes"]) for name in contents})
    _module("qgis.PyQt")
    for name in ("QtCore", "QtGui", "QtNetwork", "QtWidgets", "sip"):
        _module(f"qgis.PyQt.{name}", vars(importlib.import_module(f"PyQt6.{name}")))
    sys.modules["qgis.PyQt.QtWidgets"].QAction = QtGui.QAction
    sys.modules["osgeo"] = MagicMock()
