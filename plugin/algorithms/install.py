"""The installer as an algorithm, so that the panel runs it like any other. It is not in the toolbox."""

import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.core import QgsBlockingNetworkRequest, QgsProcessingAlgorithm, QgsProcessingException
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkRequest

from ..runtime import problems
from ..runtime.child import CancelledError, Exit
from ..runtime.engine import logged_failure
from ..runtime.environment import in_profile
from ..runtime.failures import InstallError
from ..runtime.installer import Installer
from ..runtime.settings import home, private_environment, proxy_variables
from ..text import tr


def _fetch(url: str, feedback: Any) -> bytes:
    """Through QGIS, which knows the proxy. Its Python on a Mac has no certificates of its own."""
    request = QgsBlockingNetworkRequest()
    code = request.get(QNetworkRequest(QUrl(url)), True, feedback)
    if feedback.isCanceled():
        raise CancelledError
    if code != QgsBlockingNetworkRequest.ErrorCode.NoError:
        raise OSError(request.errorMessage())
    return bytes(request.reply().content())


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

        try:
            environment, fetch = private_environment(), partial(_fetch, feedback=feedback)
            installer = Installer(environment, report, feedback.isCanceled, self._proxy, fetch)
            steps: dict[str, Callable[[], None]] = {
                "engine": partial(installer.engine, repair=environment.has(), former=in_profile(home())),
                "training": installer.training,
                "gpu": installer.gpu,
                "no gpu": installer.no_gpu,
            }
            steps[values["STEP"]]()
            installer.tidy()
        except CancelledError:
            return {}
        except InstallError as error:
            message, log = error.args[0], list(error.args)
        except Exception:
            log = traceback.format_exc().splitlines()
            message = logged_failure(tr("The installation failed"), log)
        else:
            return {"INSTALLED": True}
        problems.remember([f"install {values['STEP']}"], Exit(1, log), "", self._proxy)
        raise QgsProcessingException(message)
