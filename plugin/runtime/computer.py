"""The five kinds of computer that the engine's lock is made for. Standard library only."""

from __future__ import annotations

import platform
import re
import sys
from typing import NamedTuple

from .failures import InstallError

PYTHONS = ("3.11", "3.12", "3.13")


class Target(NamedTuple):
    name: str
    system: str  # as sys.platform
    machine: str  # as the engine's platform.machine()
    oldest: str  # of macOS or glibc: wheels for anything older are no longer made
    triple: str  # as uv calls it

    @property
    def marker(self) -> str:
        """Windows on ARM runs the x64 engine, and still calls its machine ARM64."""
        system = f"sys_platform == '{self.system}'"
        return system if self.system == "win32" else f"{system} and platform_machine == '{self.machine}'"

    def takes(self, tag: str) -> bool:
        """Whether a wheel's name, or a Python's `sysconfig.get_platform()`, is of this system and machine."""
        system = {"win32": "win", "darwin": "macosx", "linux": "(many)?linux"}[self.system]
        return bool(re.search(rf"\b{system}[\w.-]*{self.machine}", tag))


TARGETS = (
    Target("Linux x64", "linux", "x86_64", "2.28", "x86_64-manylinux_2_28"),
    Target("Linux ARM", "linux", "aarch64", "2.28", "aarch64-manylinux_2_28"),
    Target("Windows x64", "win32", "amd64", "", "x86_64-pc-windows-msvc"),
    Target("macOS ARM", "darwin", "arm64", "14.0", "aarch64-apple-darwin"),
    Target("macOS Intel", "darwin", "x86_64", "13.0", "x86_64-apple-darwin"),
)


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def this_target() -> Target:
    machine, title, version = platform.machine().lower(), "glibc", ""
    if sys.platform == "win32":
        machine = machine.replace("arm64", "amd64")
    elif sys.platform == "darwin":
        # An Intel QGIS on Apple silicon sees an Intel machine, and macOS 10.16. The kernel tells the truth.
        machine = "arm64" if "ARM64" in platform.version() else machine
        title, version = "macOS", f"{numbers(platform.release())[0] - 9}.0"
    else:
        version = platform.libc_ver()[1]
    for target in TARGETS:
        if (target.system, target.machine) == (sys.platform, machine):
            if numbers(version) < numbers(target.oldest):
                raise InstallError(f"On this computer the engine needs {title} {target.oldest} or later.")
            return target
    raise InstallError(f"The engine's packages are not made for {sys.platform} on {machine}.")
