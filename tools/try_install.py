"""Installs the zip's engine into an awkward folder, and times the first forecasts of the sample.

It needs only the standard library, so the GitHub workflow runs it on every system. With --no-python,
uv has to download one.
"""

import importlib
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from build_zip import build_zip


def main(*, find_python: bool) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        profile = Path(name, "Zoë Ōta's profile")
        build_zip(profile / "soilcast.zip")
        with zipfile.ZipFile(profile / "soilcast.zip") as archive:
            archive.extractall(profile)
        sys.path.insert(0, str(profile))
        runtime = importlib.import_module("soilcast.plugin.runtime.installer")
        if not find_python:
            runtime.find_python = lambda target: None  # type: ignore[attr-defined]
        environment, started = runtime.Environment(profile / "engine"), time.monotonic()
        installer = runtime.Installer(environment, lambda done, text: None)
        installer.engine()
        installer.tidy()
        size = sum(path.lstat().st_size for path in environment.folder.rglob("*"))
        print(
            f"{installer.target.name}: {size / 1e6:,.0f} MB, installed in {time.monotonic() - started:.0f} s"
        )

        def run(*arguments: str) -> float:
            started = time.monotonic()
            code, said = runtime.run_child(runtime.engine_command(environment.python, arguments))
            if code:
                sys.exit("\n".join(said))
            return time.monotonic() - started

        run("sample", f"--out={profile / 'sample'}")
        sample = str(next(profile.glob("sample/*.nc")))
        first, *later = (run("forecast", sample, f"--out={profile / f'{n}'}") for n in range(3))
        print(f"The first forecast took {first:.1f} s, and later ones {sum(later) / 2:.1f} s.")


if __name__ == "__main__":
    main(find_python="--no-python" not in sys.argv)
