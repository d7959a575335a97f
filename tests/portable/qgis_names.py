"""Prints, as JSON, what the real QGIS's classes hold. Runs in QGIS's Python, and takes the classes' names."""

import enum
import json
import sys

from qgis import core, gui
from qgis.PyQt.QtCore import QObject, pyqtSignal


def members(owner, kind):
    if issubclass(kind, enum.Enum):
        return {name: member.value for name, member in kind.__members__.items()}
    return {name: int(value) for name in dir(owner) if type(value := getattr(owner, name, None)) is kind}


def describe(kind, classes):
    base = next((each for each in kind.__bases__ if issubclass(each, (QObject, Exception))), None)
    facts = {"base": base and base.__name__, "names": [], "enums": {}, "signals": {}}
    classes[kind.__name__] = facts
    if base and base.__name__.startswith("Qgs"):
        describe(base, classes)
    for name in set(dir(kind)) - set(dir(base or object)):
        value = getattr(kind, name, None)
        if isinstance(value, pyqtSignal):
            arguments = value.signatures[0].partition("(")[2]
            facts["signals"][name] = 0 if arguments == ")" else arguments.count(",") + 1
        elif isinstance(value, type) and issubclass(value, (int, enum.Enum)):
            facts["enums"][name] = members(kind, value)
        elif not name.startswith("_") and not isinstance(value, (int, enum.Enum)):  # Qt6 wants enums scoped
            facts["names"].append(name)


if __name__ == "__main__":
    classes, modules = {}, {}
    for module in (core, gui):
        modules[module.__name__] = [name for name in sys.argv[1:] if hasattr(module, name)]
        for name in modules[module.__name__]:
            describe(getattr(module, name), classes)
    print(json.dumps({"modules": modules, "classes": classes}))
