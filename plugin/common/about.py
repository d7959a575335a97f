"""Where the package lies and which version it is."""

import configparser
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "models"


def about(package: Path = ROOT) -> configparser.SectionProxy:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(package / "metadata.txt", encoding="utf-8")
    return metadata["general"]


def version() -> str:
    return about()["version"]
