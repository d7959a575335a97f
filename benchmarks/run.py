"""`make bench`: prints each benchmark's figures as Markdown. `ONLY="kernel grids"` picks some."""

import importlib
import platform
import sys
import time
import warnings

from soilcast.plugin.engine.core.parallel import available_threads

# Size comes first, while this process is still small: a child's peak memory starts from its parent's.
BENCHMARKS = (
    *("size", "scaling", "install", "today", "kernel", "grids", "paper", "calibrated", "stations"),
    *("guidance", "chances", "dates", "frost", "mornings", "column", "checks", "estimates"),
    *("estimators", "carbon"),
)

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(
        f"{platform.system()} {platform.machine()}, {available_threads()} cores, Python "
        f"{platform.python_version()}"
    )
    for name in sys.argv[1:] or BENCHMARKS:
        started, module = time.monotonic(), importlib.import_module(name)
        print(f"\n## {name}: {module.__doc__}", flush=True)
        module.main()
        print(f"\n({time.monotonic() - started:.0f} s)", flush=True)
