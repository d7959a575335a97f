import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.services import CACHE_FILE
from soilcast.plugin.engine.read.meteo import store as module
from soilcast.plugin.engine.read.meteo.store import Store

WRITER = """
import itertools, pathlib, sys, time
from soilcast.plugin.engine.read.meteo.store import Store
store = Store(pathlib.Path(sys.argv[1]))
for turn in itertools.count():
    store.put("theirs", str(turn % 2), {part: bytes([turn % 2]) * 9000 for part in range(20)})
    time.sleep(0.002)
    if turn == 3:
        print(flush=True)
"""


def parts(seed, count=5):
    return {part: np.random.default_rng([seed, part + 1]).bytes(3000) for part in range(-1, count)}


def test_parts_last_until_a_new_tag_comes(tmp_path):
    with closing(Store(tmp_path / "new" / "folder")) as store:
        store.put("a", "1", {0: b"x", -1: b""})
        store.put("a", "1", {2: b"y"})
        store.put("b", "1", {0: b"z"})
    with closing(Store(tmp_path / "new" / "folder")) as store:
        assert store.get("a", "1", range(-1, 5000)) == {-1: b"", 0: b"x", 2: b"y"}
        assert store.get("a", "2", [0]) == {}
        store.put("a", "2", {1: b"w"})
        store.put("a", "1", {})
        assert store.get("a", "1", range(3)) == {}
        assert store.get("b", "1", range(3)) == {0: b"z"}


def test_the_file_shrinks_by_what_was_least_lately_used(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "CACHE_BYTES", 10**6)
    with closing(Store(tmp_path)) as store:
        for seed in range(10):
            store.put(str(seed), "", parts(seed, 80))
        store.get("0", "", [0])
    assert 500_000 < sum(file.stat().st_size for file in tmp_path.iterdir()) <= 10**6
    with closing(Store(tmp_path)) as store:
        assert [seed for seed in range(10) if store.get(str(seed), "", [0])] == [0, 8, 9]


@pytest.mark.parametrize("seed", range(40))
def test_damage_never_gives_a_wrong_part(tmp_path, seed):
    with closing(Store(tmp_path)) as store:
        for name in range(4):
            store.put(str(name), "tag", parts(name))
    random, data = np.random.default_rng(seed), bytearray((tmp_path / CACHE_FILE).read_bytes())
    # A page has its header at its start and its rows at its end.
    at = max(16384 * random.integers(len(data) // 16384) + random.integers(-400, 100), 0)
    data[at : at + 40] = random.bytes(40)
    (tmp_path / CACHE_FILE).write_bytes(data[: at if seed % 8 == 0 else None])
    with closing(Store(tmp_path)) as store:
        for name in range(4):
            assert store.get(str(name), "tag", range(-1, 5)).items() <= parts(name).items()
            store.put(str(name), "tag", parts(name))
            assert store.get(str(name), "tag", range(-1, 5)) == parts(name)


def test_a_part_under_another_number_is_absent(tmp_path):
    with closing(Store(tmp_path)) as store:
        store.put("a", "", {0: b"x"})
        with closing(sqlite3.connect(tmp_path / CACHE_FILE)) as db, db:
            db.execute("UPDATE parts SET part = 1")
        assert store.get("a", "", [0, 1]) == {}


def test_it_goes_on_when_its_files_are_deleted(tmp_path):
    with closing(Store(tmp_path)) as store:
        store.put("a", "", parts(0))
        for file in tmp_path.glob(f"{CACHE_FILE}*"):
            file.unlink()
        store.put("b", "", parts(1))
    with closing(Store(tmp_path)) as store:
        assert store.get("b", "", range(-1, 5)) == parts(1)


def test_threads_share_it_with_a_process_that_is_then_killed(tmp_path):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", WRITER, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as other:
        try:
            assert other.stdout.readline()
            with closing(Store(tmp_path)) as store, ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda seed: store.put(str(seed), "", parts(seed)), range(16)))
            assert other.poll() is None
        finally:
            other.kill()
    with closing(Store(tmp_path)) as store:
        assert all(store.get(str(seed), "", range(-1, 5)) == parts(seed) for seed in range(16))
        assert sorted(len(store.get("theirs", tag, range(20))) for tag in "01") == [0, 20]


def test_a_cache_that_another_holds_is_passed_by_and_left_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "BUSY_SECONDS", 0.01)
    with closing(Store(tmp_path)) as store:
        store.put("a", "", parts(0))
        with closing(sqlite3.connect(tmp_path / CACHE_FILE)) as db:
            db.execute("BEGIN EXCLUSIVE")
            assert store.get("a", "", [0]) == {}
            store.put("b", "", parts(1))
        assert store.get("a", "", range(-1, 5)) == parts(0)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"file.cache cannot be written: .* another cache folder \(cache=\)"):
        Store(tmp_path / "file" / "cache")
