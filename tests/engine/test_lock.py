"""The lock, against the package index, for computers that cannot be had here."""

from pathlib import Path, PureWindowsPath

import pytest
from build_lock import UNUSED, resolve, wanted, wheels_of
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from soilcast.plugin.runtime import environment, lock
from soilcast.plugin.runtime.computer import PYTHONS, TARGETS

each_target = pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)


@each_target
def test_each_part_resolves_to_wheels_whose_hashes_are_locked(target):
    for part in lock.sizes(target):
        lines = [line for line in lock.requirements(part) if "+cpu" not in line]  # PyPI does not have it
        for python in PYTHONS:
            found = wheels_of(lines, target, python)
            assert set(found) == {pin for pin in lock.pins(part, target) if "+cpu" not in pin}
            for pin, wheels in found.items():
                assert any(wheel["hashes"]["sha256"] in "".join(lines) for wheel in wheels), pin


@each_target
def test_the_pins_meet_the_requirements_and_lack_no_dependency(target):
    pins = lock.pins("engine", target)
    needed = resolve(pins + wanted("engine"), target, PYTHONS[-1], []).split()
    assert {pin.split("==")[0] for pin in needed if pin not in pins} <= set(UNUSED)
    for part in lock.sizes(target):
        versions = dict(pin.split("==") for pin in lock.pins(part, target))
        for need in map(Requirement, wanted(part)):
            if not need.marker or need.marker.evaluate({"sys_platform": target.system}):
                assert versions[canonicalize_name(need.name)] in need.specifier


def test_only_intel_macs_lack_training_and_no_cuda_comes_unasked():
    assert [target.name for target in TARGETS if "train" not in lock.sizes(target)] == ["macOS Intel"]
    assert not [line for part in ("engine", "train") for line in lock.requirements(part) if "nvidia" in line]


def test_windows_paths_fit_for_a_long_user_name(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    monkeypatch.setenv("LOCALAPPDATA", "C:/Users/" + "n" * 50 + "/AppData/Local")
    one, other = (environment.environment_of(Path("C:/" + "deep/" * 30, name)) for name in ("a", "b"))
    assert one != other
    longest = max(size.longest_path for size in lock.sizes(TARGETS[2]).values())
    bytecode = len("__pycache__/.cpython-313c.1234567890123")  # as Python names it while it writes
    assert len(str(PureWindowsPath(one.folder, "Lib/site-packages"))) + 1 + longest + bytecode < 260
