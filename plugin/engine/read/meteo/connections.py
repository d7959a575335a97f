"""Connections by the address, the proxy and the certificates that the environment names."""

import ssl
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from urllib3 import PoolManager

from ....common.errors import InputError
from .service import OfflineError, ServiceError


def plain_address(named: str, variable: str) -> str:
    """What `variable` names, without a user's name and password, which no service here takes."""
    try:
        parts = urlsplit(named)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise InputError(f"{variable} is no web address. Let it start with https://, or unset it.")


def connect(url: str, connections: int) -> PoolManager:
    """requests finds the proxy, once. Its urllib3 then sends, with less work and without ~/.netrc."""
    found = requests.Session().merge_environment_settings(url, {}, None, None, None)
    secure: dict[str, Any] = (
        {"ssl_context": _trust(found["verify"])} if url.lower().startswith("https:") else {}
    )
    if not (proxy := requests.utils.select_proxy(url, found["proxies"])):
        return PoolManager(maxsize=connections, **secure)
    try:
        proxy = requests.utils.prepend_scheme_if_needed(proxy, "http")
        return requests.adapters.HTTPAdapter(pool_maxsize=connections).proxy_manager_for(proxy, **secure)
    except ValueError:
        raise OfflineError("The proxy's address cannot be read. Check the proxy settings.") from None


@cache
def _trust(named: str | bool) -> ssl.SSLContext:
    """One for all connections: reading the certificates takes longer than a handshake."""
    path = named if isinstance(named, str) else requests.utils.DEFAULT_CA_BUNDLE_PATH
    try:
        if Path(path).is_dir():
            return ssl.create_default_context(capath=path)
        return ssl.create_default_context(cafile=path)
    except OSError:
        raise ServiceError(f"{path} holds no certificates. Check REQUESTS_CA_BUNDLE.") from None
