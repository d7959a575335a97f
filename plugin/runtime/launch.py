"""Runs the engine or its installer from the plugin's own folder, in whichever Python starts this file.

So the engine is always the plugin's version, and always imported as `soilcast`: the folder's name
varies, and numba's cache breaks under two names.
"""

import importlib.util
import os
import sys
from pathlib import Path


def main() -> int:
    root = Path(__file__).resolve().parents[2]
    spec = importlib.util.spec_from_file_location("soilcast", root / "__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError("the plugin's __init__.py is missing")
    sys.modules["soilcast"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["soilcast"])
    if os.environ.get("SOILCAST_CUDA") == "1":  # the installer keeps that build of onnxruntime apart
        sys.path.insert(0, str(Path(sys.prefix, "cuda")))
    entries = {"install": "runtime.installer", "prepare": "engine.prepare"}
    entry = entries.get("".join(sys.argv[1:2]), "engine.cli")
    return importlib.import_module(f"soilcast.plugin.{entry}").main()


if __name__ == "__main__":
    sys.exit(main())
