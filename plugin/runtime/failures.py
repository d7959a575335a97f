"""Says why an installation failed, from its last lines. Standard library only."""

from __future__ import annotations

import re

# Windows words a missing or old runtime differently for Python's imports, ctypes and llvmlite.
NO_RUNTIME = r"DLL load failed|DLL initialization|Could not find module .*\.dll|llvmlite\.dll|WinError 126"
GET_RUNTIME = (
    "A library does not load, most often because the Microsoft Visual C++ Redistributable is missing or too "
    "old. Install it from https://aka.ms/vs/17/release/vc_redist.x64.exe"
)
# The first that fits. Windows translates its messages, but not their numbers.
_CAUSES = {
    r"No space left|quota exceeded|os error 112\b": "The disk is full. Free the room that this page names",
    r"Permission denied|Read-only|os error (5|32)\b": (
        "The folder cannot be written: the engine may still be running, or a virus scanner holds it"
    ),
    NO_RUNTIME: GET_RUNTIME,
    "Hash mismatch": "A download does not match its checksum, and was thrown away. Check your mirror",
    r"tunnel|\bproxy (auth|conn|host|serv)|\bSOCKS\b": (
        "The proxy refused the download. Check Settings → Options → Network"
    ),
    "certificate|SSL handshake": "A certificate is not trusted. Set PIP_CERT to your organisation's",
    "No solution found": "The package server lacks a package that the engine needs. Check your mirror",
    "Failed to (fetch|download)|timed out": (
        "The server cannot be reached. Check the connection and QGIS's proxy settings"
    ),
}


class InstallError(Exception):
    """Has a message for the user, and then any lines for the log."""


def explain(tail: list[str]) -> str:
    text = re.sub(r"://[^/\s]*@", "://", "\n".join(tail)).strip()  # a proxy's or mirror's password
    causes = (cause for sign, cause in _CAUSES.items() if re.search(sign, text, re.I))
    last = text.rpartition("\n")[2].strip()[:300]
    return f"{next(causes, 'The installation failed')}. Then try again.\n\nLast message: {last}"
