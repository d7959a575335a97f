"""Installing the engine, or pointing at one."""

from __future__ import annotations

import os
from functools import cache

from qgis.core import QgsSettings
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QPushButton, QWidget

from ..plugin.runtime import lock
from ..plugin.runtime.computer import this_target
from ..plugin.runtime.environment import in_profile
from ..plugin.runtime.failures import InstallError
from ..plugin.runtime.gpu import find_card
from ..plugin.runtime.installer import NO_TORCH
from ..plugin.runtime.settings import PYTHON_SETTING, home, own_python, private_environment
from ..plugin.text import tr
from .widgets import Form, Note

_card = cache(find_card)  # asking the driver can take a second


def _size(size: lock.Size) -> str:
    return tr("{:,} MB to download and {:,} MB on disk").format(size.download, size.disk)


class SetupPage(QWidget):
    asked = pyqtSignal(str)  # for a step of the installer

    def __init__(self) -> None:
        super().__init__()
        self.state, self.training_state, self.gpu_state = Note(), Note(), Note()
        self.install = QPushButton(clicked=lambda: self.asked.emit("engine"))
        self.install_training = QPushButton(
            tr("Install the training extra"), clicked=lambda: self.asked.emit("training")
        )
        self.gpu = QPushButton(
            clicked=lambda: self.asked.emit("no gpu" if private_environment().uses_gpu() else "gpu")
        )
        self.python = QgsFileWidget(enabled="SOILCAST_PYTHON" not in os.environ)
        self.python.setFilePath(own_python())
        offline = tr("Optional, as for an offline computer: a Python that has the engine's packages already.")
        form = Form(self)
        form.stack(self.state, self.install, self.training_state, self.install_training)
        form.stack(self.gpu_state, self.gpu)
        form.addSpacing(16)
        form.stack(Note(offline), self.python)
        self.python.fileChanged.connect(lambda path: QgsSettings().setValue(PYTHON_SETTING, path))

    def refresh(self) -> None:
        for widget in (self.install, self.install_training, self.gpu, self.training_state, self.gpu_state):
            widget.hide()
        if own_python():
            self.state.say(tr("SoilCast uses the Python named below, and installs nothing into it."))
            return
        try:
            sizes = lock.sizes(this_target())
        except InstallError as error:
            self.state.say(str(error), failure=True)
            return
        self._show_engine(sizes["engine"])
        if private_environment().has():
            self._show_training(sizes)
            self._show_gpu(sizes)

    def _show_engine(self, size: lock.Size) -> None:
        environment = private_environment()
        if environment.has():
            state, verb = tr("The engine is installed and up to date."), tr("Repair the engine")
        elif environment.installed().get("engine") or in_profile(home()).installed().get("engine"):
            state = tr(
                "This version of SoilCast needs other packages: at most {size}. "
                "Your models and settings are kept."
            )
            verb = tr("Update the engine")
        else:
            state = tr(
                "SoilCast needs its engine: Python packages of {size}, and about 30 MB more to download if "
                "this computer has no Python that fits. It takes a few minutes, and changes nothing in QGIS."
            )
            verb = tr("Install the engine")
        self.state.say(state.format(size=_size(size)))
        self.install.setText(verb)
        self.install.setToolTip(str(environment.folder))
        self.install.show()

    def _show_training(self, sizes: dict[str, lock.Size]) -> None:
        if "train" not in sizes:
            self.training_state.say(NO_TORCH)
        elif not private_environment().has("train"):
            needs = tr("Training and comparing models need the training extra: {}.")
            self.training_state.say(needs.format(_size(sizes["train"])))
            self.install_training.show()

    def _show_gpu(self, sizes: dict[str, lock.Size]) -> None:
        card, is_on = _card(), private_environment().uses_gpu()
        if is_on:
            self.gpu_state.say(tr("Forecasts use the graphics card, which passed its test."))
        elif card and card.build in sizes:
            offer = tr("Forecasts use the processor. Using the {} is experimental, and may be no faster: {}.")
            self.gpu_state.say(offer.format(card.name, _size(sizes[str(card.build)])))
        elif card:
            unfit = tr("Forecasts use the processor. No CUDA build fits the {} with driver {}.")
            self.gpu_state.say(unfit.format(card.name, card.driver))
        self.gpu.setText(tr("Stop using the graphics card") if is_on else tr("Try the graphics card"))
        self.gpu.setVisible(is_on or bool(card and card.build in sizes))
