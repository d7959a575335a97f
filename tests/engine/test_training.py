import numpy as np
import onnx
import pandas as pd
import pytest
from results import bands, points
from soilcast.plugin.common.card import read_card
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.read.sample import synthetic_cube
from soilcast.plugin.engine.train import cuts
from soilcast.plugin.engine.train.loop import split_in_time


@pytest.fixture
def train(run):
    """Networks this small gain nothing from a second thread, and on a busy machine it holds them up."""
    return lambda *arguments: next(run("train", *arguments, "--epochs", 1, "--threads", 1).glob("*.onnx"))


@pytest.fixture
def stack(save):
    return save(synthetic_cube(5, 6, 200))


def weights(path):
    return {item.name: onnx.numpy_helper.to_array(item) for item in onnx.load(path).graph.initializer}


@pytest.mark.parametrize("architecture", ["conv2d", "conv3d", "convlstm", "adaptive"])
def test_each_architecture_trains_fine_tunes_and_forecasts(run, train, stack, architecture):
    small = ("--width", 8, "--window", 32, "--imfs", 2, "--trials", 2)
    first = train(stack, "--architecture", architecture, *small)
    # With another seed, a network that started afresh would be nowhere near the first.
    tuned = train(stack, "--from", first, "--seed", 1, "--name", "My <farm>")
    before, after = read_card(first), read_card(tuned)
    assert (tuned.name, after.architecture, after.depth) == ("my-farm.onnx", architecture, [0, 7])
    old, new = weights(first), weights(tuned)
    assert max(np.abs(new[name] - old[name]).max() for name in old.keys() & new.keys()) < 0.03
    assert np.mean(after.scores["rmse"]) < 1.02 * np.mean(before.scores["rmse"])
    assert np.isfinite(bands(run("forecast", stack, "--model", tuned))[:, 2, 3]).all()


def test_the_papers_settings_the_seed_and_the_last_day(train, stack, save):
    spoiled = synthetic_cube(5, 6, 200)
    spoiled["stl1"][-20:] += 9
    options = ("--architecture", "conv3d", "--days", 10, "--imfs", 9, "--until", "2025-03-21")
    options += ("--width", 4, "--trials", 2, "--credit", "x")
    a, b, c = (
        train(path, *options, "--seed", seed) for path, seed in ((stack, 1), (save(spoiled), 1), (stack, 2))
    )
    assert read_card(a).decomposition["imfs"] == 9
    assert a.read_bytes() == b.read_bytes()
    assert read_card(a).scores != read_card(c).scores


def test_more_data_joins_by_its_share(train, stack, csv):
    days = pd.date_range("2024-06-01", "2025-05-31")
    zigzag = 10 + 2 * (-1) ** np.arange(len(days))  # synthetic; persistence misses it by exactly 4 °C
    more = csv(pd.DataFrame({"date": days, "soil_5cm": 10, "soil_50cm": zigzag}))
    card = read_card(train(stack, "--also", more, "soil_50cm", 999.5, "--width", 4, "--no-eemd"))
    assert card.scores["persistence_rmse"][0] == pytest.approx(4, abs=0.01)
    assert (card.depth, card.training["start"], card.training["end"]) == ([0, 50], "2024-06-01", "2025-04-10")


def test_the_default_is_fine_tuned_on_an_archive_of_runs(run, train, csv, readings, monkeypatch):
    runs = pd.concat(
        readings[["station_id", "date", "tmean"]].assign(issue_date=readings.date - pd.Timedelta(days=lead))
        for lead in (1, 2, 3)
    ).query("station_id != '034'")
    runs["tmean"] += np.random.default_rng(0).normal(1, 1, len(runs))
    used, real = [], cuts._either_way
    monkeypatch.setattr(cuts, "_either_way", lambda runs, *rest: used.append(runs) or real(runs, *rest))
    stations = csv(readings)
    tuned = train(stations, "--from", "soilcast", "--guidance", csv(runs))
    assert {np.isfinite(each.weather["tmean"]).any(axis=(0, 1)).sum() for each in used} == {3}
    card = read_card(tuned)
    assert (card.leads, card.format, "guidance" in card.inputs) == (21, 2, True)
    guided, plain = (
        points(run("forecast", stations, "--model", tuned, "--issue-date", "2025-03-01", *more)).query(
            "lead == 3"
        )
        for more in (("--guidance", csv(runs)), ())
    )
    assert (guided.error.to_numpy() < plain.error.to_numpy()).sum() == 4
    with pytest.raises(InputError, match="as they were issued"):
        train(stations, "--guidance", stations)


def test_a_short_record_without_air_still_trains(run, train, csv, readings):
    stations = csv(readings[readings.date > "2024-12-31"].drop(columns="tmean"))
    model = train(stations, "--width", 4, "--no-eemd")
    assert "guidance" not in read_card(model).inputs
    assert points(run("forecast", stations, "--model", model, "--leads", 21)).upper.notna().sum() == 5 * 21


def test_no_training_target_lies_among_the_validation_days():
    learn, held = split_in_time(np.arange(100), leads=10)
    assert (learn.tolist(), held.tolist()) == (list(range(76)), list(range(85, 100)))


def test_what_cannot_be_trained(run, save, stack):
    with pytest.raises(InputError, match="too short to train"):
        run("train", save(synthetic_cube(4, 4, 60)))
    with pytest.raises(InputError, match="no weights"):
        run("train", stack, "--from", "persistence")
    with pytest.raises(InputError, match="is half, not a number"):
        run("train", stack, "--also", stack, "stl1", "half")
    with pytest.raises(InputError, match="trains on one grid"):
        run("train", stack, "--also", stack, "stl1", 1, "--architecture", "conv2d")
