import numpy as np
import pytest
from results import bands
from soilcast.plugin.common.card import read_card
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.read.sample import synthetic_cube


@pytest.fixture
def stack(save):
    return save(synthetic_cube(5, 6, 200))


def trained(out):
    return next(out.glob("*.onnx"))


@pytest.mark.parametrize("architecture", ["conv2d", "conv3d", "convlstm", "adaptive"])
def test_each_architecture_trains_fine_tunes_and_forecasts(run, stack, architecture):
    first = trained(
        run(
            "train",
            stack,
            "--architecture",
            architecture,
            "--epochs",
            2,
            "--width",
            8,
            "--window",
            32,
            "--imfs",
            2,
        )
    )
    tuned = trained(run("train", stack, "--from", first, "--epochs", 1, "--name", "My <farm>"))
    before, after = read_card(first), read_card(tuned)
    assert (tuned.name, after.architecture, after.depth) == ("my-farm.onnx", architecture, [0, 7])
    assert np.mean(after.scores["rmse"]) < 1.02 * np.mean(
        before.scores["rmse"]
    )  # it went on from those weights
    assert np.isfinite(bands(run("forecast", stack, "--model", tuned))[:, 2, 3]).all()


def test_the_papers_settings_the_seed_and_the_last_day(run, stack, save):
    spoiled = synthetic_cube(5, 6, 200)
    spoiled["stl1"][-20:] += 9
    options = (
        "--architecture",
        "conv3d",
        "--days",
        10,
        "--imfs",
        9,
        "--epochs",
        1,
        "--width",
        4,
        "--until",
        "2025-03-21",
        "--credit",
        "x",
    )
    a, b, c = (
        trained(run("train", path, *options, "--seed", seed))
        for path, seed in ((stack, 1), (save(spoiled), 1), (stack, 2))
    )
    assert read_card(a).decomposition["imfs"] == 9
    assert a.read_bytes() == b.read_bytes()
    assert read_card(a).scores != read_card(c).scores


def test_what_cannot_be_trained(run, save, stack):
    with pytest.raises(InputError, match="too short to train"):
        run("train", save(synthetic_cube(4, 4, 60)))
    with pytest.raises(InputError, match="no weights"):
        run("train", stack, "--from", "persistence")
