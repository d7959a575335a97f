"""Where the panel's runs go."""

import zlib
from datetime import datetime
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QStandardPaths

from ..plugin.text import numbered


def default_base() -> Path:
    """Beside the project or, while it is unsaved, in the user's documents."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(QgsProject.instance().homePath() or documents) / "SoilCast"


def run_folder(base: str, job: str, stacks: object = None) -> Path:
    """A new dated folder. A batch always gets the same one for its `stacks`, so that it can resume."""
    parent = default_base().parent / Path(base).expanduser() if base else default_base()
    if stacks:
        return parent / f"{job}_{Path(str(stacks)).name[:40]}_{zlib.crc32(str(stacks).encode()):08x}"
    names = numbered(f"{datetime.now():%Y-%m-%d_%H%M%S}_{job}", "_")
    return next(parent / name for name in names if not (parent / name).exists())
