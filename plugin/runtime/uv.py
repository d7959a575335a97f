"""Gets uv, which builds the environment: its wheel as the lock pins it. Standard library only."""

from __future__ import annotations

import hashlib
import html
import io
import os
import re
import urllib.request
import zipfile
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

from . import lock
from .computer import Target
from .failures import InstallError

Fetch = Callable[[str], bytes]  # raises OSError


def mirrors() -> dict[str, str]:
    """What was set up for pip holds for uv too."""
    given = os.environ.get
    found = {
        "UV_DEFAULT_INDEX": given("UV_DEFAULT_INDEX") or given("PIP_INDEX_URL"),
        "UV_FIND_LINKS": given("UV_FIND_LINKS") or ",".join(given("PIP_FIND_LINKS", "").split()),
        "SSL_CERT_FILE": given("PIP_CERT"),
    }
    return {name: value for name, value in found.items() if value}


def download(url: str) -> bytes:
    """Outside QGIS. A mirror's address may hold a login, which urllib would take for the host's name."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host).geturl())
    if login:
        request.add_unredirected_header(
            "Authorization", f"Basic {b64encode(unquote_to_bytes(login)).decode()}"
        )
    with urllib.request.urlopen(request, timeout=60) as answer:  # nosec B310
        return answer.read()


def get_uv(folder: Path, target: Target, fetch: Fetch) -> Path:
    (line,) = lock.requirements("installer")
    name = line.split()[0].replace("==", "-")
    program = folder / name / ("uv.exe" if target.system == "win32" else "uv")
    if program.exists():
        return program
    page = mirrors().get("UV_DEFAULT_INDEX", "https://pypi.org/simple").rstrip("/") + "/uv/"
    links = re.findall(rf"""href=["']([^"'#]*\b{re.escape(name)}-[^"'#]*\.whl)""", fetch(page).decode())
    link = next((each for each in links if target.takes(each.rpartition("/")[2])), None)
    if link is None:
        raise InstallError(f"The package server has no {name} for {target.name}.")
    wheel = fetch(urljoin(page, html.unescape(link)))
    if f"sha256:{hashlib.sha256(wheel).hexdigest()}" not in line:
        raise InstallError(f"The download of {name} does not match its checksum, and was thrown away.")
    partial = program.with_name("partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.write_bytes(zipfile.ZipFile(io.BytesIO(wheel)).read(f"{name}.data/scripts/{program.name}"))
    partial.chmod(0o755)
    return partial.replace(program)
