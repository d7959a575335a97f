"""The engine's private virtual environment. Standard library only: `make setup` runs it too."""

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..common.about import ROOT
from .child import Exit, engine_command, run_child
from .interpreter import find_python, is_usable

TORCH_INDEX = "https://download.pytorch.org/whl/"
_STAMP = "soilcast.json"
_EXPECTED_PIP_LINES = 150
_PIP_STEP = re.compile(r"\s*(Collecting [\w.-]+|Downloading \S+ \(.*\)|Installing collected packages)")
_CAUSES = {
    "No space left|Errno 28|Errno 122": "The disk is full. Free 2 GB (6 GB with an NVIDIA GPU)",
    "ProxyError|Tunnel connection": "The proxy refused the download. Check Settings → Options → Network",
    "CERTIFICATE_VERIFY_FAILED": "A certificate is not trusted. Set PIP_CERT to your organisation's",
    "NewConnectionError|ConnectTimeout|ReadTimeout|Failed to resolve|Connection broken": (
        "The package server cannot be reached. Check the connection and QGIS's proxy settings"
    ),
    "Missing dependencies for SOCKS": "pip cannot use a SOCKS proxy. Set an HTTP proxy in QGIS",
    "No matching distribution|ResolutionImpossible": "A package is not available for this Python or computer",
    "Permission denied|Access is denied": "The folder cannot be written, or the engine is still running",
}


class InstallError(Exception):
    pass


def requirements(part: str) -> list[str]:
    return (ROOT / "resources" / "requirements" / f"{part}.txt").read_text(encoding="utf-8").splitlines()


def has_nvidia_gpu() -> bool:
    tool = shutil.which("nvidia-smi")
    return bool(tool) and any(line.startswith("GPU ") for line in run_child([str(tool), "-L"]).tail)


def packages(part: str, gpu: bool) -> list[str]:
    runtime = "onnxruntime-gpu[cuda,cudnn]" if gpu else "onnxruntime"
    return [re.sub(r"^onnxruntime\b", runtime, line) for line in requirements(part)]


@dataclass
class Environment:
    folder: Path

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    def installed(self) -> dict[str, list[str]]:
        """The requirements that each part was installed from; empty once its Python is gone."""
        try:
            return json.loads((self.folder / _STAMP).read_bytes()) if self.python.exists() else {}
        except (OSError, ValueError):
            return {}

    def has(self, part: str = "engine") -> bool:
        """False too when a plugin upgrade has changed what the part needs."""
        return self.installed().get(part) == requirements(part)

    def mark(self, parts: dict[str, list[str]]) -> None:
        (self.folder / _STAMP).write_text(json.dumps(parts), encoding="utf-8")


@dataclass
class Installer:
    environment: Environment
    report: Callable[[float, str], None]
    cancelled: Callable[[], bool] = lambda: False
    variables: Mapping[str, str] = field(default_factory=dict)  # proxy settings
    done: float = 0.0

    def install(self, *, train: bool = False) -> None:
        """Safe to repeat: after a failure or Cancel it goes on from what is there."""
        environment = self.environment
        parts = ["engine", *(["train"] if train or "train" in environment.installed() else [])]
        self._create()
        # Until the end, no part counts as installed, though it is remembered as wanted.
        environment.mark({part: [] for part in parts})
        gpu = has_nvidia_gpu()
        # The two onnxruntime wheels overwrite each other's files.
        other = "onnxruntime" if gpu else "onnxruntime-gpu"
        if self._call(self._pip("show", other), self.done).code == 0:
            self._run(self._pip("uninstall", "-y", "onnxruntime", "onnxruntime-gpu"), self.done)
        if "train" in parts:
            self._torch(gpu)
        wanted = [line for part in parts for line in packages(part, gpu)]
        self._run(self._pip("install", "--prefer-binary", *wanted), 0.85)
        self.report(self.done, "Compiling and checking the engine")
        with tempfile.TemporaryDirectory() as folder:
            self._run(engine_command(environment.python, ["sample", "--out", folder]), 0.9)
            forecast = ["forecast", *map(str, Path(folder).glob("*.nc")), "--out", folder]
            self._run(engine_command(environment.python, forecast), 0.98)
            table = Path(folder, "synthetic.csv")  # stations have a kernel of their own
            table.write_text("date,soil\n2024-03-01,5\n2024-03-02,6\n", "utf-8")
            self._run(engine_command(environment.python, ["inspect", str(table)]), 1)
        environment.mark({part: requirements(part) for part in parts})

    def _create(self) -> None:
        environment, folder = self.environment, self.environment.folder
        if is_usable(environment.python) and self._call(self._pip("--version"), 0.05).code == 0:
            return
        self.report(0, "Creating the environment")
        python = find_python()
        if python is None:
            raise InstallError(
                "No Python 3.10 or later with the venv module was found. Install one and try again."
            )
        clear = ["--clear"] if (folder / "pyvenv.cfg").exists() else []
        self._run([str(python), "-I", "-m", "venv", "--without-pip", *clear, str(folder)], 0.02)
        if self._call([str(environment.python), "-I", "-m", "ensurepip"], 0.04).code:
            self._debian_pip()

    def _debian_pip(self) -> None:
        """Debian and Ubuntu leave ensurepip out of Python, but their pip unpacks without root."""
        unpack = 'cd "$0" && apt-get download python3-pip-whl && dpkg --extract ./*.deb .'
        with tempfile.TemporaryDirectory() as folder:
            if self._call(["/bin/sh", "-c", unpack, folder], 0.04).code:
                raise InstallError(
                    "Python has no pip. Install it (on Debian or Ubuntu, python3-venv) and try again."
                )
            wheel = next(Path(folder).rglob("pip-*.whl"))
            self._run([str(self.environment.python), "-I", f"{wheel}/pip", "install", str(wheel)], 0.04)

    def _torch(self, gpu: bool) -> None:
        """PyPI's torch is several GB of CUDA on Linux, and has no CUDA on Windows."""
        pin = next(line for line in requirements("train") if line.startswith("torch"))
        build = {("linux", False): "cpu", ("win32", True): "cu130"}.get((sys.platform, gpu))
        if build:
            command = self._pip("install", "--no-deps", f"{pin}+{build}")
            if self._call(command, 0.15).code:  # the user's own mirror comes first
                self._run([*command, "--index-url", TORCH_INDEX + build], 0.3)

    def _pip(self, *arguments: str) -> list[str]:
        quiet = ("--disable-pip-version-check", "--no-input", "--require-virtualenv")
        return [str(self.environment.python), "-I", "-X", "utf8", "-u", "-m", "pip", *quiet, *arguments]

    def _call(self, command: list[str], until: float) -> Exit:
        def follow(line: str) -> None:
            # pip gives no total, so each of its lines covers a share of what is left.
            self.done += (until - self.done) * 2 / _EXPECTED_PIP_LINES
            if found := _PIP_STEP.match(line):
                self.report(self.done, re.sub(r"\S*/", "", found[1]))

        # A user's pip settings must not send packages anywhere but here.
        private = {"PIP_USER": "0", "PIP_TARGET": "", "PIP_PREFIX": ""}
        result = run_child(command, follow, self.cancelled, {**self.variables, **private})
        self.done = max(self.done, until)
        return result

    def _run(self, command: list[str], until: float) -> None:
        code, tail = self._call(command, until)
        if code:
            raise InstallError(explain(tail))


def explain(tail: list[str]) -> str:
    text = re.sub(r"://[^/\s]*@", "://", "\n".join(tail)).strip()  # a proxy's password
    causes = (cause for sign, cause in _CAUSES.items() if re.search(sign, text))
    last = text.rpartition("\n")[2][:300]
    return f"{next(causes, 'The installation failed')}. Then try again.\n\nLast message: {last}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="launch.py install")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train", action="store_true")
    options = parser.parse_args(sys.argv[2:])
    installer = Installer(Environment(options.folder.absolute()), lambda _, text: print(text, flush=True))
    try:
        installer.install(train=options.train)
    except InstallError as error:
        print(error, file=sys.stderr)
        return 2
    return 0
