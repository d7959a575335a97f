"""`make lock`: pins resources/requirements/*.txt for every computer, as lock.txt and sizes.json.

Pins stay as they are where they can; delete lock.txt to get the newest. Each computer gets Linux's
versions, which the tests run on, wherever those have wheels for it.
"""

import io
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import requests
import tomllib
from soilcast.plugin.common.about import ROOT
from soilcast.plugin.runtime import lock
from soilcast.plugin.runtime.computer import PYTHONS, TARGETS, Target, this_target
from soilcast.plugin.runtime.trimming import UNUSED_FILE
from soilcast.plugin.runtime.uv import download, get_uv

_SESSION = requests.Session()
Wheels = dict[str, list[dict[str, Any]]]  # by pin

UNUSED = (
    # onnxruntime asks for these on behalf of its converters.
    *("coloredlogs", "flatbuffers", "humanfriendly", "mpmath", "protobuf", "pyreadline3", "sympy"),
    *("dill", "multiprocess", "pathos", "pox", "ppft"),  # PyEMD asks for these, and never imports them
)
# PyPI's torch for Linux needs gigabytes of CUDA. These are PyTorch's own CPU builds, for each of PYTHONS.
CPU_TORCH = {
    "x86_64": (
        "6746dbcbeb526eb61330b76b41ff1b4eb848951103a892eeb080dfa2b264667b",
        "4ca4a9394b0c771238a4f73590fdbbc4debad85ed0fa63d026ae1b085da7d6e2",
        "3fbf9c9d1f3c10c2d59d04aca426dee9ccc6ceb32d255c61e93acc3b4f75fae6",
    ),
    "aarch64": (
        "84453b69508ec79902f899c5ed9495acb9e2bbe9fda5f1d5d6f19e3c3842e1a7",
        "6f307c2c32d764ffc6ff6893b801fad6d4752f3e67966cb8abf1843427c02604",
        "0b8f7d0423027ae8b90c7977c627f3379f325363a08224dffad9b4b2d684a83d",
    ),
}
CPU_TORCH_PIN, CPU_TORCH_BYTES = "torch==2.13.0+cpu", (192_000_000, 570_000_000)  # of x86_64
ENGINE_BYTES = 17_000_000, 105_000_000  # beside its wheels: uv, and on disk the bytecode too
CPU_TORCH_NEEDS = ["filelock", "fsspec", "jinja2", "networkx", "setuptools", "sympy", "typing-extensions"]


def uv_program() -> str:
    return str(get_uv(ROOT / ".venv-tools", this_target(), download))


def wanted(name: str) -> list[str]:
    return re.findall(r"^\w.*", (lock.FOLDER / f"{name}.txt").read_text("utf-8"), re.M)


def resolve(lines: list[str], target: Target, python: str, preferred: list[str], *options: str) -> str:
    """What uv makes of the lines for one computer, from wheels alone."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "pylock.toml" if "pylock.toml" in options else "pins.txt")
        if preferred:
            out.write_text("\n".join(preferred))
        command = [uv_program(), "pip", "compile", "-", "--quiet", "--no-config", "--only-binary=:all:"]
        command += ["--prerelease=disallow", "--no-annotate", "--no-header", f"--python={sys.executable}"]
        command += [f"--python-platform={target.triple}", f"--python-version={python}", f"-o={out}", *options]
        variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": target.oldest}
        subprocess.run(command, input="\n".join(lines), text=True, env=variables, check=True)
        return out.read_text("utf-8")


def wheels_of(pins: list[str], target: Target, python: str) -> Wheels:
    found = tomllib.loads(resolve(pins, target, python, [], "--no-deps", "--format", "pylock.toml"))
    return {f"{each['name']}=={each['version']}": each["wheels"] for each in found["packages"]}


def _pinned(lines: list[str], target: Target, preferred: list[str]) -> list[str]:
    """One set of versions for all the Pythons. A later one may add a package, and change none."""
    for python in PYTHONS:
        lines = lines + resolve(lines, target, python, preferred).split()
    return sorted({line for line in lines if re.fullmatch(r"[\w-]+==[\w.]+", line)})


def _parts(target: Target, preferred: list[str]) -> dict[str, list[str]]:
    everything = _pinned(wanted("engine"), target, preferred)
    engine = [pin for pin in everything if pin.split("==")[0] not in UNUSED]
    parts = {"installer": wanted("installer"), "engine": engine}
    extras = {"train": wanted("train")} if target.name != "macOS Intel" else {}  # torch's last was 2.2
    if target.system == "linux":
        extras["train"].remove(CPU_TORCH_PIN.removesuffix("+cpu"))
        extras["train"] += CPU_TORCH_NEEDS
    if target.name in ("Linux x64", "Windows x64"):
        extras |= {name: wanted(name) for name in ("cuda12", "cuda13")}
    for name, lines in extras.items():
        had = engine if name == "train" else everything
        parts[name] = [pin for pin in _pinned(everything + lines, target, preferred) if pin not in had]
        if name == "train":  # and of what the engine left out, only what training needs
            needed = {pin.split("==")[0] for pin in _pinned(lines, target, preferred)}
            parts[name] = [pin for pin in parts[name] if pin.split("==")[0] in needed]
    return parts


class _Remote(io.BytesIO):
    """A wheel of which only the list of contents is fetched."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._at = url, size, 0

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def read(self, count: int | None = None) -> bytes:
        last = self._at + count - 1 if count else ""
        answer = _SESSION.get(self._url, headers={"Range": f"bytes={self._at}-{last}"}, timeout=300)
        answer.raise_for_status()
        self._at += len(answer.content)
        return answer.content


@cache
def _unpacked(url: str, size: int) -> tuple[int, int]:
    """Its bytes on disk, and the longest path that Python may have to open."""
    listed = zipfile.ZipFile(_Remote(url, size)).infolist()
    files = [file for file in listed if not UNUSED_FILE.match(file.filename)]
    opened = [len(file.filename) for file in files if file.filename.endswith((".py", ".pyd", ".dll"))]
    return sum(file.file_size for file in files), max(opened, default=0)


def _size(wheels: Wheels, more: tuple[int, int]) -> lock.Size:
    chosen = [(each[0]["url"], each[0]["size"]) for each in wheels.values()]
    with ThreadPoolExecutor(16) as pool:
        disk, longest = zip(*pool.map(lambda wheel: _unpacked(*wheel), chosen), strict=True)
    download = sum(size for _, size in chosen)
    return lock.Size(round((download + more[0]) / 1e6), round((sum(disk) + more[1]) / 1e6), max(longest))


def main() -> None:
    path = lock.FOLDER / "lock.txt"
    markers: dict[tuple[bool, str, str], list[str]] = defaultdict(list)
    hashes: dict[str, set[str]] = defaultdict(set)
    sizes: dict[str, dict[str, Any]] = defaultdict(dict)
    linux: list[str] = []
    for target in TARGETS:
        before = [pin for part in ("engine", "train") if path.exists() for pin in lock.pins(part, target)]
        parts = _parts(target, linux or before)
        linux = linux or parts["engine"] + parts["train"]
        for part, pins in parts.items():
            for python in PYTHONS:
                wheels = wheels_of(pins, target, python)
                for pin, files in wheels.items():
                    hashes[pin] |= {file["hashes"]["sha256"] for file in files}
            is_cpu_torch = part == "train" and target.system == "linux"
            if is_cpu_torch:
                pins.append(CPU_TORCH_PIN)
                hashes[CPU_TORCH_PIN] |= set(CPU_TORCH[target.machine])
            for pin in pins:
                markers[part != "engine", part, pin].append(f"({target.marker})")
            more = CPU_TORCH_BYTES if is_cpu_torch else ENGINE_BYTES if part == "engine" else (0, 0)
            sizes[target.name][part] = _size(wheels, more)._asdict()
            print(target.name, part, sizes[target.name][part], file=sys.stderr)
    lines = ["# Written by `make lock`. `pip install --no-deps -r lock.txt` gives the engine without extras."]
    for (is_extra, part, pin), where in sorted(markers.items()):
        marker = f"({' or '.join(where)})" + f" and extra == '{part}'" * is_extra
        lines.append(" \\\n    --hash=sha256:".join([f"{pin} ; {marker}", *sorted(hashes[pin])]))
    path.write_text("\n".join([*lines, ""]), "utf-8")
    (lock.FOLDER / "sizes.json").write_text(json.dumps(sizes, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
