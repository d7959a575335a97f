"""The installer as an algorithm, so that the panel runs it like any other. It is not in the toolbox."""

import traceback
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingException

from ..runtime.child import CancelledError
from ..runtime.engine import logged_failure
from ..runtime.environment import Installer, InstallError
from ..runtime.settings import private_environment, proxy_variables
from ..text import tr


class InstallAlgorithm(QgsProcessingAlgorithm):
    def name(self) -> str:
        return "install"

    def displayName(self) -> str:
        return tr("Install the SoilCast engine")

    def createInstance(self) -> "InstallAlgorithm":
        return InstallAlgorithm()

    def initAlgorithm(self, configuration: Any = None) -> None:
        self._proxy = proxy_variables()  # in the main thread, where QGIS may ask for its master password

    def processAlgorithm(self, values: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        def report(done: float, text: str) -> None:
            feedback.setProgress(100 * done)
            feedback.setProgressText(text)

        installer = Installer(private_environment(), report, feedback.isCanceled, self._proxy)
        try:
            installer.install(train=values["TRAIN"])
        except CancelledError:
            return {}
        except InstallError as error:
            raise QgsProcessingException(str(error)) from None
        except Exception:
            details = traceback.format_exc().splitlines()
            raise QgsProcessingException(logged_failure(tr("The installation failed"), details)) from None
        return {"INSTALLED": True}
