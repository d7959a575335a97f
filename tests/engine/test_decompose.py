import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from soilcast.plugin.engine.decompose.ensemble import METHODS, Decomposition, decompose
from soilcast.plugin.engine.decompose.reference import decompose_with_pyemd

DAYS = np.arange(400)
FAST, SLOW, TREND = np.sin(DAYS * 2 * np.pi / 9), 2 * np.sin(DAYS * 2 * np.pi / 70), DAYS / 100
INTERIOR = slice(60, -60)


def walks(seed, count, days):
    return 280 + np.random.default_rng(seed).standard_normal((count, days)).cumsum(axis=1)


@given(
    st.sampled_from(METHODS), st.integers(0, 999), st.integers(1, 150), st.integers(1, 10), st.integers(1, 21)
)
def test_a_fixed_number_of_parts_add_up_to_the_signal(method, seed, days, imfs, trials):
    signals = walks(seed, 3, days).round(seed % 3)  # rounding makes plateaus
    parts = decompose(signals, Decomposition(method, imfs, trials))
    assert parts.shape == (3, imfs + 1, days)
    np.testing.assert_allclose(parts.sum(axis=1), signals, rtol=0, atol=1e-9)
    assert np.abs(parts[:, :-1]).max() <= 5 * np.ptp(signals, axis=1).max()


@given(st.sampled_from(METHODS), st.integers(0, 999), st.integers(1, 4), st.integers(1, 20))
def test_neither_threads_nor_place_in_the_batch_matter(method, seed, threads, trials):
    signals, settings = walks(seed, 19, 90), Decomposition(method, 4, trials, seed=seed)
    order = np.random.default_rng(seed).permutation(19)
    whole = decompose(signals, settings)
    np.testing.assert_array_equal(decompose(signals[order], settings, threads=threads), whole[order])
    np.testing.assert_array_equal(decompose(signals[7:8], settings), whole[7:8])


DIGEST = """
import hashlib
import numpy as np
from soilcast.plugin.engine.decompose.sift import mean_modes
random, digest = np.random.RandomState(0), hashlib.sha256()
for days in (*range(3, 20), 96, 257):
    for trials in (1, 3, 16):
        signals = random.randint(-2, 3, (7, days)).cumsum(axis=1).astype(np.float32)  # with plateaus
        noise = (random.randint(-99, 99, (trials, days)) * (trials > 1) / 64).astype(np.float32)
        digest.update(mean_modes(signals, noise, 8, 10).tobytes())
print(digest.hexdigest()[:16])
"""


def test_every_instruction_set_gives_the_bits_that_stored_models_learned_from(tmp_path, capsys):
    exec(DIGEST, {})
    narrow = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}  # four lanes
    in_128_bits = subprocess.check_output([sys.executable, "-c", DIGEST], env=narrow, text=True)
    assert capsys.readouterr().out.strip() == in_128_bits.strip() == "c92410a6cd978c8f"


def test_the_seed_matters():
    a, b = (decompose(walks(0, 1, 100), Decomposition(trials=4, seed=seed)) for seed in (1, 2))
    assert np.abs(a - b).max() > 0.01


@pytest.mark.parametrize("method", METHODS)
def test_constant_and_flat_series(method):
    thaw = np.concatenate([np.zeros(150), FAST[:100] + 3])
    parts = decompose(np.stack([np.full(250, 273.15), thaw]), Decomposition(method, 5, 20))
    assert not parts[0, :-1].any()
    assert np.isfinite(parts).all()
    assert np.abs(parts[1]).max() < 6


@pytest.mark.parametrize("days", [60, 61])
def test_one_sift_subtracts_the_mean_of_two_natural_splines(days):
    x = walks(3, 1, days)[0]

    def envelope(sign):
        y = sign * x
        peaks = np.flatnonzero((y[1:-1] > y[:-2]) & (y[1:-1] > y[2:])) + 1
        values = [max(y[0], y[peaks[0]]), *y[peaks], max(y[-1], y[peaks[-1]])]
        return sign * CubicSpline([0, *peaks, days - 1], values, bc_type="natural")(np.arange(days))

    mode = decompose(x[None], Decomposition("emd", imfs=1, sifts=1))[0, 0]
    np.testing.assert_allclose(mode, x - (envelope(1) + envelope(-1)) / 2, atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_known_tones_come_apart(method):
    parts = decompose((FAST + SLOW + TREND)[None], Decomposition(method, 7))[0, :, INTERIOR]
    for tone in (FAST, SLOW):
        # Added noise may share a tone between two neighbouring modes.
        assert (
            min(np.std(pair - tone[INTERIOR]) for pair in (*parts, *(parts[:-1] + parts[1:])))
            < 0.2 * tone.std()
        )


@pytest.mark.parametrize(
    ("method", "modes", "agreement"), [("emd", 3, 0.97), ("eemd", 3, 0.93), ("ceemdan", 1, 0.85)]
)
def test_interiors_agree_with_pyemd(method, modes, agreement):
    signal, settings = walks(0, 1, 300), Decomposition(method, 4, 24)
    ours, theirs = decompose(signal, settings)[0], decompose_with_pyemd(signal, settings)[0]
    for mode in range(modes):
        assert np.corrcoef(ours[mode, INTERIOR], theirs[mode, INTERIOR])[0, 1] > agreement


@pytest.mark.parametrize("engine", ["native", "pyemd"])
def test_the_command_writes_celsius_and_keeps_the_sea_empty(run, save, cube, engine):
    cube = cube.isel(latitude=[5], longitude=slice(0, 5), valid_time=slice(0, 90))
    out = run("decompose", save(cube), "--engine", engine, "--imfs", 3, "--trials", 2)
    components = xr.load_dataset(out / "components.nc").components
    assert components.dims == ("component", "time", "latitude", "longitude")
    assert components.sizes["component"] == 4
    np.testing.assert_allclose(components.sum("component", skipna=False), cube.stl1 - 273.15, atol=1e-4)


def test_the_sea_takes_no_room_in_the_file(run, save):
    soil = np.full((70, 45, 75), np.nan, np.float32)
    soil[:, 30:34, 61:75] = walks(0, 4 * 14, 70).T.reshape(70, 4, 14) / 4 + 210  # across blocks, to the edge
    soil[:3, 31, 62] = np.nan
    axes = {
        "time": pd.date_range("2024-01-01", periods=70),
        "latitude": 50 - np.arange(45) / 10,
        "longitude": np.arange(75) / 10,
    }
    cube = xr.Dataset({"stl1": (list(axes), soil, {"units": "K"})}, axes, {"source": "synthetic"})
    path = run("decompose", save(cube), "--method=emd", "--imfs", 3) / "components.nc"
    components = xr.load_dataset(path).components
    np.testing.assert_allclose(components.sum("component", skipna=False), soil - 273.15, atol=1e-4)
    assert path.stat().st_size < components.nbytes / 4
