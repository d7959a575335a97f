"""a fresh installation, with nothing cached, and the first forecasts after it"""

import os
import subprocess
import sys

from soilcast.plugin.common.about import ROOT


def main() -> None:
    variables = {name: value for name, value in os.environ.items() if name != "UV_CACHE_DIR"}
    subprocess.run([sys.executable, ROOT / "tools/try_install.py"], env=variables, check=True)
