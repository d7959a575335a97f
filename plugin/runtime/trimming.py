"""Takes out of the installed packages what the engine never opens. Standard library only."""

import re
from pathlib import Path

# Of paths under site-packages. `make setup` trims too, so every test runs without these.
UNUSED_FILE = re.compile(
    r"""
    (dask|distributed|matplotlib|numba|pandas|pyogrio|scipy|xarray)/(.+/)?tests/
    | torch/(test|include)/
    | onnxruntime/capi/libonnxruntime\.so\.  # for programs in C; the Python module has its own copy
    | imagecodecs/_(?!aec|shared)[\w.-]+\.(so|pyd)$  # some sixty codecs, where GRIB needs one
    | imagecodecs(\.libs|/\.dylibs)/(?!libaec)
    | .+\.(c|cc|cpp|pyx)$
    """,
    re.VERBOSE,
)


def trim(environment: Path) -> None:
    for packages in (*environment.glob("lib/python*/site-packages"), environment / "Lib" / "site-packages"):
        for path in list(packages.rglob("*.*")):
            if UNUSED_FILE.match(path.relative_to(packages).as_posix()) and path.is_file():
                path.unlink()
