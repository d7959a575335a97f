"""Runs a script's `main(arguments)` in the real QGIS desktop, with the zip installed in a clean profile.

After --no-window, the script runs in QGIS's Python instead. Either way QGIS draws off screen with a font
of our own, so it needs no display and looks the same on every machine.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from html import escape
from pathlib import Path

import matplotlib
from build_zip import ROOT, build_zip

_WITH_QGIS = str(ROOT / "tools" / "with-qgis")
_SETTINGS = """[PythonPlugins]
soilcast=true
processing=true
[qgis]
checkVersion=false
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
[app]
fontPointSize=9
news-feed\\items\\httpsfeedqgisorg\\disabled=true
[fonts]
downloadMissingFonts=false
[plugins]
automatically-check-for-updates=false
"""
_FONTS = """<fontconfig>
  <dir>{fonts}</dir>
  <cachedir>{cache}</cachedir>
  <match><edit name="family" mode="append"><string>DejaVu Sans</string></edit></match>
</fontconfig>
"""
# QGIS holds on to standard output and ignores a script's exit, so both are taken back.
_STARTER = """
import json, os, runpy, sys, traceback
from qgis.PyQt.QtCore import QTimer

def start():
    sys.stdout = sys.stderr = open(1, "w", buffering=1, encoding="utf-8", closefd=False)
    script, *arguments = json.loads(os.environ["SOILCAST_SCRIPT"])
    sys.path.insert(0, os.environ["SOILCAST_TOOLS"])
    try:
        code = runpy.run_path(script)["main"](arguments)
    except BaseException:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    os._exit(int(code or 0))

QTimer.singleShot(0, start)
"""


def lend_kernels(package: Path) -> None:
    """Saves a copy of the package a minute of compiling. numba knows a kernel by its source's hash."""
    for path in ROOT.glob("plugin/engine/**/__pycache__/*.nb[ic]"):
        (target := package / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


def _prepare(home: Path) -> dict[str, str]:
    """Makes the profile, and gives the variables that go with it."""
    profile = home / "profiles" / "default"
    build_zip(home / "soilcast.zip")
    with zipfile.ZipFile(home / "soilcast.zip") as archive:
        archive.extractall(profile / "python" / "plugins")
    lend_kernels(profile / "python" / "plugins" / "soilcast")
    (profile / "QGIS").mkdir()
    for name in ("QGIS3.ini", "QGIS4.ini"):
        (profile / "QGIS" / name).write_text(_SETTINGS)
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    settings = _FONTS.format(fonts=escape(str(fonts)), cache=escape(str(home)))
    (home / "fonts.conf").write_text(settings, encoding="utf-8")
    return {
        "SOILCAST_PYTHON": sys.executable,
        "SOILCAST_PROFILE": str(profile),
        "FONTCONFIG_FILE": str(home / "fonts.conf"),
        "QT_FONT_DPI": "96",  # any other scales the window and blurs it
        "QT_LOGGING_RULES": "*.warning=false",
        "QT_QPA_PLATFORM": "offscreen",
    }


def _screen() -> list[str]:
    """What goes before the desktop's command. Off screen, QGIS 3.40 crashes on the empty clipboard."""
    is_old = "from qgis.core import Qgis; exit(Qgis.versionInt() < 34400)"
    if subprocess.run([_WITH_QGIS, "python", "-c", is_old]).returncode == 0:
        return ["env", "DISPLAY="]  # QGIS refuses to start without the variable
    x11 = ["env", "-u", "QT_QPA_PLATFORM"]
    if shutil.which("xvfb-run"):
        return [*x11, "xvfb-run", "--auto-servernum", "--server-args=-screen 0 1366x768x24"]
    if os.environ.get("DISPLAY") or sys.platform == "darwin":
        return x11
    sys.exit(
        "Before 3.44, the QGIS desktop needs a display or Xvfb. "
        "With micromamba, `make QGIS_ENV=.qgis ...` gets a newer one."
    )


def main(arguments: list[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="soilcast-qgis-") as name:
        home = Path(name)
        variables = _prepare(home)
        if arguments[0] == "--no-window":
            plugins = Path(variables["SOILCAST_PROFILE"], "python", "plugins")
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(plugins), os.getenv("PYTHONPATH")]))
            command = [_WITH_QGIS, "python", *arguments[1:]]
        else:
            (home / "start.py").write_text(_STARTER)
            variables |= {"SOILCAST_SCRIPT": json.dumps(arguments), "SOILCAST_TOOLS": str(ROOT / "tools")}
            options = ["--nologo", "--noversioncheck", "--profiles-path", name, "--code", f"{name}/start.py"]
            command = [*_screen(), _WITH_QGIS, "qgis", *options]
        return subprocess.run(command, env=os.environ | variables).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
