"""What the plugin keeps in, and takes from, the QGIS profile."""

from __future__ import annotations

import json
import os
from pathlib import Path
from urllib.parse import quote, urlsplit

from qgis.core import QgsApplication, QgsAuthMethodConfig, QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..common.card import Card
from ..common.catalogue import list_models
from ..common.display import Display
from ..common.manifest import CUDA_VARIABLE
from .environment import Environment, environment_of

PYTHON_SETTING, FAHRENHEIT_SETTING = "soilcast/python", "soilcast/fahrenheit"


def home() -> Path:
    """Outside the plugin's folder, which an upgrade replaces."""
    return Path(QgsApplication.qgisSettingsDirPath()) / "soilcast"


def display() -> Display:
    """0.1.0 kept the choice with the outlook's page."""
    was = json.loads(QgsSettings().value("soilcast/pages/decide", "{}")).get("FAHRENHEIT", False)
    return Display(QgsSettings().value(FAHRENHEIT_SETTING, was, bool))


def private_environment() -> Environment:
    return environment_of(home())


def own_python() -> str:
    """An environment that the user provides, which the plugin never installs into."""
    return os.environ.get("SOILCAST_PYTHON") or QgsSettings().value(PYTHON_SETTING, "", str)


def engine_python() -> Path | None:
    if not own_python():
        return private_environment().python if private_environment().has() else None
    path = Path(own_python())
    return Environment(path).python if path.is_dir() else path


def gpu_variables() -> dict[str, str]:
    """A card that passed its test is used. With the user's own Python, the user sets the variable."""
    return {CUDA_VARIABLE: "1"} if not own_python() and private_environment().uses_gpu() else {}


def lacks_training() -> bool:
    """The user's own environment is left to the engine to judge."""
    return not own_python() and not private_environment().has("train")


def models(task: str) -> dict[str, Card]:
    """Bundled models and the user's own, by name."""
    found = list_models(task, home() / "models")
    return {Path(name).name.removesuffix(".onnx"): card for name, card in found.items()}


def model_argument(name: str) -> str:
    own = home() / "models" / f"{name}.onnx"
    return str(own) if own.is_file() else name


def proxy_variables() -> dict[str, str]:
    """QGIS's proxy as environment variables, where its password shows on no command line."""
    network = QgsNetworkAccessManager.instance()  # not the settings, whose keys QGIS 4 has renamed
    proxy = network.fallbackProxy()
    if network.useSystemProxy() or not proxy.hostName():  # Python finds the system's proxy by itself
        return {}
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    host, port = proxy.hostName().split("://")[-1].rstrip("/"), proxy.port()
    url = f"{scheme}://{login}{host}" + (f":{port}" if port else "")
    variables = {"http_proxy": url, "https_proxy": url}
    if direct := [url for url in network.noProxyList() if url]:
        variables["no_proxy"] = ",".join(urlsplit(url).hostname or url for url in direct)
    return variables | {name.upper(): value for name, value in variables.items()}


def stored_credentials(identifier: str) -> dict[str, str]:
    config = QgsAuthMethodConfig()
    QgsApplication.authManager().loadAuthenticationConfig(identifier, config, True)
    return config.configMap()
