"""`make release`: the zip and the wheel, once they pass what plugins.qgis.org checks.

The owner's addresses stand in metadata.txt alone. The panel and the wheel take them from there.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from build_lock import uv_program
from build_zip import ROOT, build_zip
from soilcast.plugin.common.about import about

_LINKS = ("homepage", "repository", "tracker")
_REQUIRED = ("name", "version", "qgisMinimumVersion", "description", "about", "author")
_RESERVED = r"(^|\.)(example|invalid|test|localhost|example\.(com|net|org))$"  # RFC 2606


def address_faults(package: Path) -> list[str]:
    metadata, faults = about(package), []
    for key in ("email", *_LINKS):
        form = r"[^@\s]+@(\S+\.\w+)" if key == "email" else r"https?://([\w.-]+\.[a-z]+)(?:[/:]\S*)?"
        found = re.fullmatch(form, metadata.get(key, ""), re.I)
        if not found or re.search(_RESERVED, found[1], re.I):
            faults.append(f"metadata.txt needs a real {key}, not '{metadata.get(key, '')}'.")
    return faults


def content_faults(package: Path) -> list[str]:
    """Of the unpacked zip."""
    metadata = about(package)
    faults = [f"metadata.txt lacks {key}." for key in _REQUIRED if not metadata.get(key)]
    if f"\n## {metadata['version']}\n" not in (package / "CHANGELOG.md").read_text("utf-8"):
        faults.append(f"CHANGELOG.md has no section for {metadata['version']}.")
    for path in package.rglob("*"):
        if path.name.startswith(".") or path.suffix in (".pyc", ".so", ".dll", ".exe", ".dylib"):
            faults.append(f"{path.relative_to(package)} is hidden or compiled.")

    def scan(*command: str) -> dict:
        done = subprocess.run([sys.executable, "-m", *command], cwd=package, stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    for found in scan("bandit", "--quiet", "--recursive", "--format=json", ".")["results"]:
        faults.append(f"Bandit, {found['filename']}:{found['line_number']}: {found['issue_text']}")
    for name, (found, *_) in scan("detect_secrets", "scan", "--all-files", "--no-verify")["results"].items():
        faults.append(f"detect-secrets, {name}:{found['line_number']}: {found['type']}")
    return faults


def _build_wheel(package: Path, folder: Path) -> None:
    """From the zip's own files, so that the two cannot differ."""
    metadata = about(package)
    owner = (
        f"authors = [{{ name = {json.dumps(metadata['author'])}, email = {json.dumps(metadata['email'])} }}]"
    )
    urls = "".join(f"\nurls.{key} = {json.dumps(metadata[key])}" for key in _LINKS)
    project = (
        (ROOT / "pyproject.toml").read_text("utf-8").replace("[project]", f"[project]\n{owner}{urls}", 1)
    )
    (package / "pyproject.toml").write_text(project, "utf-8")
    (package / "tools").mkdir()
    for name in ("py.typed", "tools/requirements.txt"):
        shutil.copyfile(ROOT / name, package / name)
    command = [uv_program(), "build", "--quiet", "--wheel", f"--python={sys.executable}"]
    subprocess.run([*command, f"--out-dir={folder}", package], check=True)


def release(folder: Path) -> list[Path]:
    with tempfile.TemporaryDirectory() as name:
        built, package = Path(name, "built"), Path(name, "soilcast")
        build_zip(archive := built / f"soilcast-{about(ROOT)['version']}.zip")
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(name)
        if faults := address_faults(package) or content_faults(package):
            sys.exit("\n".join(faults))
        _build_wheel(package, built)
        folder.mkdir(exist_ok=True)
        return [Path(shutil.copy(path, folder)) for path in sorted(built.glob("soilcast*"))]


if __name__ == "__main__":
    for made in release(Path(sys.argv[1])):
        print(f"{made}: {made.stat().st_size / 1e6:.1f} MB")
