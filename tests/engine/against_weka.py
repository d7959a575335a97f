"""`make test-weka`. It needs Java and Weka, so its name keeps it out of `make test`."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from soilcast.plugin.engine.train.m5p import fit_m5p
from test_estimate import kma, m5p_estimates  # noqa: F401

WEKA = Path(os.environ.get("WEKA", "/usr/share/java/weka.jar")).resolve()


def test_m5p_agrees_with_wekas(kma, tmp_path):  # noqa: F811
    assert shutil.which("java"), "install Java"
    assert WEKA.exists(), "install Debian's weka package, or set WEKA to weka.jar"
    rows = kma[["tmean", "rh", "wind", "ts_0cm"]].dropna().sample(frac=1, random_state=0)
    learn, test = rows[:2500], rows[2500:]
    for name, part in (("learn", learn), ("test", test)):
        header = "".join(f"@attribute {column} numeric\n" for column in rows)
        (tmp_path / f"{name}.arff").write_text(
            f"@relation r\n{header}@data\n{part.to_csv(index=False, header=False)}"
        )
    command = [
        "java",
        "-cp",
        WEKA,
        "weka.classifiers.trees.M5P",
        "-t",
        "learn.arff",
        "-T",
        "test.arff",
        "-p",
        "0",
    ]
    lines = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout.splitlines()
    theirs = np.array([float(line.split()[2]) for line in lines if line.strip()[:1].isdigit()])
    ours = m5p_estimates(
        fit_m5p(np.float32(learn.iloc[:, :3]), learn.ts_0cm.to_numpy()), np.float32(test.iloc[:, :3])
    )
    assert np.std(ours - test.ts_0cm) == pytest.approx(np.std(theirs - test.ts_0cm), rel=0.04)
    assert np.std(ours - theirs) < 0.3 * np.std(theirs - test.ts_0cm)
