"""Builds the engine's environment with uv, from the lock. Standard library only: `make setup` runs it too.

Every step is safe to repeat: after a failure or Cancel, the next try goes on from what is there.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..common.manifest import CUDA_VARIABLE
from . import lock
from .child import Exit, engine_command, run_child
from .computer import PYTHONS, Target, this_target
from .environment import Environment
from .failures import InstallError, explain
from .gpu import BUILDS, find_card
from .interpreter import find_python, fits, lend_libraries
from .trimming import trim
from .uv import Fetch, download, get_uv, mirrors

TORCH_INDEX = "https://download.pytorch.org/whl/cpu"
NO_TORCH = "Training needs PyTorch, which is no longer made for Macs with an Intel processor."
_DOWNLOAD = re.compile(r"\s*Download(ing|ed) (\S+)(?: \(([\d.]+)([KMG])iB\))?")


@dataclass
class Installer:
    environment: Environment
    report: Callable[[float, str], None]
    cancelled: Callable[[], bool] = lambda: False
    variables: Mapping[str, str] = field(default_factory=dict)  # proxy settings
    fetch: Fetch = download
    target: Target = field(default_factory=this_target)

    def engine(self, *, repair: bool = False, former: Environment | None = None) -> None:
        """Installs or updates it, then the extras that it had. It replaces a `former` one elsewhere."""
        environment = self.environment
        had = {*environment.installed(), *(former.installed() if former else ())}
        if not environment.python.exists():
            self._check_room("engine")
        self._create()
        for part in had:  # a new environment has lost its stamp
            if not environment.has(part):
                environment.mark(part, whole=False)

        def changing() -> None:
            for part in {"engine", *had} - set(BUILDS):  # syncing takes the training extra out
                environment.mark(part, whole=False)

        self._install("engine", ["sync", *["--reinstall"] * repair], 0.05, 0.55, fetched=changing)
        changing()
        trim(environment.folder)
        self._check(self._prepare("kernels", 0.6, 1))
        environment.mark("engine", whole=True)
        if former and former != environment:
            shutil.rmtree(former.folder, ignore_errors=True)
        try:
            if "train" in had and "train" in lock.sizes(self.target):
                self.training()
            if any(build in had and (repair or not environment.has(build)) for build in BUILDS):
                self.gpu()
        except InstallError as error:
            raise InstallError(
                f"The engine is ready, but one of its extras is not. {error.args[0]}", *error.args[1:]
            ) from None

    def training(self) -> None:
        if "train" not in lock.sizes(self.target):
            raise InstallError(NO_TORCH)
        self._check_room("train")
        self.environment.mark("train", whole=False)
        lines = lock.requirements("train")
        if self.target.system == "linux":  # PyPI has only the CUDA build
            torch = [line for line in lines if line.startswith("torch==")]
            lines = [line for line in lines if line not in torch]
            try:  # the user's mirror comes first
                self._install("train", ["install"], 0, 0.8, lines=torch)
            except InstallError:
                self._install("train", ["install", f"--default-index={TORCH_INDEX}"], 0, 0.8, lines=torch)
        self._install("train", ["install"], 0.8 * (self.target.system == "linux"), 0.95, lines=lines)
        trim(self.environment.folder)
        self._check(self._prepare("training", 0.95, 1))
        self.environment.mark("train", whole=True)

    def gpu(self) -> None:
        """The CPU's runtime stays, and the card is used only once it has given the CPU's numbers."""
        self.no_gpu()
        card = find_card()
        if card is None or card.build not in lock.sizes(self.target):
            raise InstallError(
                "No CUDA build fits this graphics card and driver. SoilCast uses the processor."
            )
        build = str(card.build)
        self._check_room(build)
        try:
            self._install(build, ["install", f"--target={self.environment.cuda}"], 0, 0.95)
            code, said = self._prepare("gpu", 0.95, 1, {CUDA_VARIABLE: "1"})
            if code:
                why = "".join(said[-1:])[:300]
                raise InstallError(f"The {card.name} failed its test, so SoilCast uses the processor. {why}")
        except BaseException:
            self.no_gpu()
            raise
        self.environment.mark(build, whole=True)

    def no_gpu(self) -> None:
        self.environment.forget(*BUILDS)
        shutil.rmtree(self.environment.cuda, ignore_errors=True)

    def tidy(self) -> None:
        """Downloads are kept only until all has gone well."""
        shutil.rmtree(self.environment.tools / "cache", ignore_errors=True)

    def _check_room(self, part: str) -> None:
        self.environment.tools.mkdir(parents=True, exist_ok=True)
        needed = lock.sizes(self.target)[part].disk
        free = shutil.disk_usage(self.environment.tools).free // 10**6
        if free < needed:
            raise InstallError(
                f"This needs {needed:,} MB in {self.environment.folder}, and {free:,} MB are free."
            )

    def _create(self) -> None:
        environment = self.environment
        if fits(environment.python, self.target):
            return
        self.report(0, "Looking for a Python")
        if python := find_python(self.target):
            self._new_environment("Creating the environment", f"--python={python}")
            lend_libraries(python, environment.folder)
        if not fits(environment.python, self.target):  # some lose their modules in an environment
            versions = f"--python=>={PYTHONS[0]},<={PYTHONS[-1]}.99"
            self._new_environment("Downloading Python", versions, "--managed-python")

    def _new_environment(self, text: str, *options: str) -> None:
        folder, uv = self.environment.folder, self._uv()
        # uv clears only what is an environment, and a stamp alone is none.
        existing = "--clear" if (folder / "pyvenv.cfg").exists() else "--allow-existing"
        self.report(0.02, text)
        self._check(self._call([uv, "venv", "--no-project", existing, *options, str(folder)]))

    def _uv(self) -> str:
        def fetch(url: str) -> bytes:
            self.report(0, "Downloading uv, which installs the rest")
            try:
                return self.fetch(url)
            except OSError as error:
                raise InstallError(explain([f"Failed to download uv: {error}"])) from None

        return str(get_uv(self.environment.tools, self.target, fetch))

    def _install(
        self,
        part: str,
        words: list[str],
        start: float,
        end: float,
        *,
        lines: list[str] | None = None,
        fetched: Callable[[], None] = lambda: None,
    ) -> None:
        """uv changes nothing until all is downloaded, and `fetched` is called then."""
        total, sizes, done = lock.sizes(self.target)[part].download, {}, 0.0

        def follow(line: str) -> None:
            nonlocal done
            if line.startswith("Prepared "):
                fetched()
            elif found := _DOWNLOAD.match(line):
                if found[3]:
                    sizes[found[2]] = float(found[3]) * {"K": 1e-3, "M": 1.05, "G": 1074}[found[4]]
                else:
                    done = min(total, done + sizes.get(found[2], 0))
                self.report(start + (end - start) * done / total, f"Downloaded {done:,.0f} of {total:,} MB")

        uv, listed = self._uv(), self.environment.tools / "requirements.txt"
        listed.write_text("\n".join(lines or lock.requirements(part)), "utf-8")
        self.report(start, "Fetching the packages")
        # By its name alone, as uv takes a space in this argument for a separator.
        source = [listed.name] if words[0] == "sync" else ["--no-deps", "-r", listed.name]
        command = [uv, f"--directory={listed.parent}", "pip", *words, *source, "--require-hashes"]
        command += ["--only-binary=:all:", f"--python={self.environment.python}"]
        self._check(self._call(command, follow))

    def _prepare(
        self, what: str, start: float, end: float, variables: Mapping[str, str] | None = None
    ) -> Exit:
        def follow(line: str) -> None:
            if line.startswith('{"progress"'):
                event = json.loads(line)
                self.report(start + (end - start) * event["progress"], event["text"])

        command = engine_command(self.environment.python, ["prepare", what])
        return run_child(command, follow, self.cancelled, {CUDA_VARIABLE: "", **(variables or {})})

    def _call(self, command: list[str], follow: Callable[[str], None] = lambda line: None) -> Exit:
        tools = self.environment.tools
        ours = {"UV_CACHE_DIR": os.environ.get("UV_CACHE_DIR", str(tools / "cache")), "UV_SYSTEM_CERTS": "1"}
        ours |= {
            "UV_PYTHON_INSTALL_DIR": str(tools / "python"),
            "UV_NO_CONFIG": "1",
            "UV_NO_WRAP": "1",
            "NO_COLOR": "1",
        }
        return run_child(command, follow, self.cancelled, {**ours, **mirrors(), **self.variables})

    @staticmethod
    def _check(result: Exit) -> None:
        if result.code:
            raise InstallError(explain(result.tail), *result.tail)


def main() -> int:
    parser = argparse.ArgumentParser(prog="launch.py install")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train", action="store_true", help="with the training extra")
    parser.add_argument("--gpu", action="store_true", help="with CUDA, if a card passes its test")
    options, said = parser.parse_args(sys.argv[2:]), set()

    def report(done: float, text: str) -> None:
        if text not in said:
            said.add(text)
            print(text, flush=True)

    try:
        installer = Installer(Environment(options.folder.absolute()), report)
        if not installer.environment.has():
            installer.engine()
        if options.train and not installer.environment.has("train"):
            installer.training()
        if options.gpu:
            installer.gpu()
        installer.tidy()
    except InstallError as error:
        print(error.args[0], file=sys.stderr)
        return 2
    return 0
