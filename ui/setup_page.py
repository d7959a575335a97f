"""Installing the engine, or pointing at one."""

import os

from qgis.core import QgsSettings
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QPushButton, QWidget

from ..plugin.runtime.settings import PYTHON_SETTING, lacks_training, own_python, private_environment
from ..plugin.text import tr
from .widgets import Form, Note


class SetupPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.state, self.install = Note(), QPushButton()
        self.install_training = QPushButton(tr("Install the training extra"))
        self.python = QgsFileWidget(enabled="SOILCAST_PYTHON" not in os.environ)
        self.python.setFilePath(own_python())
        offline = tr("Optional, as for an offline computer: a Python that has the engine's packages already.")
        form = Form(self)
        form.stack(self.state, self.install, self.install_training)
        form.addSpacing(16)
        form.stack(Note(offline), self.python)
        self.python.fileChanged.connect(lambda path: QgsSettings().setValue(PYTHON_SETTING, path))

    def refresh(self) -> None:
        environment = private_environment()
        if own_python():
            state = tr("SoilCast uses the Python named below, and installs nothing into it.")
        elif environment.has():
            state = tr("The engine is installed and up to date.")
            if not environment.has("train"):
                state += " " + tr("Training and comparing models need the training extra, about 300 MB more.")
        elif environment.installed().get("engine"):
            state = tr("This version of SoilCast needs newer packages. Update the engine to go on.")
        else:
            state = tr(
                "SoilCast needs its engine: about 300 MB of Python packages to download, or 2 GB with an "
                "NVIDIA GPU. They go into a folder of their own, and QGIS's packages stay as they are."
            )
        self.state.say(state)
        verb = tr("Update the engine") if environment.installed().get("engine") else tr("Install the engine")
        self.install.setText(tr("Repair the engine") if environment.has() else verb)
        self.install.setVisible(not own_python())
        self.install_training.setVisible(environment.has() and lacks_training())
