"""The QGIS half on Python 3.9 and PyQt6, with a stand-in for QGIS. `make test-portable` runs it."""

import importlib.util
import os
import re
import sys
import tempfile
import time

import behaviours
import pytest
import stand_in
from PyQt6.QtCore import QEvent
from PyQt6.QtWidgets import QApplication

ROOT = stand_in.HERE.parents[1]
SOURCES = sorted(
    path
    for pattern in ("plugin/**/*.py", "ui/*.py")
    for path in ROOT.glob(pattern)
    if "engine" not in path.relative_to(ROOT).parent.parts
)

os.environ.pop("LD_LIBRARY_PATH", None)  # it is for Qt here, and not for the real QGIS or the engine
os.environ.update(QT_QPA_PLATFORM="offscreen", SOILCAST_CROPS=os.devnull, SOILCAST_PYTHON=str(ROOT / ".venv"))
APPLICATION, _PROFILE = QApplication([]), tempfile.TemporaryDirectory()
os.environ["SOILCAST_PROFILE"] = _PROFILE.name

_texts = "".join(path.read_text("utf-8") for path in (*SOURCES, *stand_in.HERE.glob("*.py")))
stand_in.install(set(re.findall(r"\bQg(?:s[A-Z]|is)\w*", _texts)))
_spec = importlib.util.spec_from_file_location("soilcast", ROOT / "__init__.py")
sys.modules["soilcast"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["soilcast"])


@pytest.fixture(autouse=True)
def raised(monkeypatch):
    """An exception in a slot or an event handler fails the test."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    yield errors
    APPLICATION.processEvents()
    if errors:
        raise errors[0]


@pytest.fixture
def wait_until(raised):
    def wait(condition):
        while not (condition() or raised):
            APPLICATION.processEvents()
            time.sleep(0.005)
        if raised:
            raise raised.pop()

    return wait


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """As QGIS starts it in a new profile, with its panel open."""
    from qgis.gui import QgisInterface

    monkeypatch.setenv("SOILCAST_PROFILE", str(tmp_path))
    plugin = sys.modules["soilcast"].classFactory(QgisInterface())
    plugin.initGui()
    plugin.iface.mainWindow().show()
    plugin.panel.show()
    yield plugin
    plugin.unload()
    APPLICATION.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    behaviours.only.cache_clear()


@pytest.fixture
def panel(plugin):
    return plugin.panel
