"""The default's choice of a model for a series. All series here are synthetic."""

import numpy as np
import pandas as pd
import pytest
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.core.plots import Plot
from soilcast.plugin.engine.models.carbon import SeriesModel
from soilcast.plugin.engine.products.carbon_choice import Candidates, choose
from soilcast.plugin.engine.products.trials import Trial


@pytest.fixture(scope="module")
def models():
    return Candidates.load()


def plot_of(values, when=None, name="synthetic"):
    when = np.arange(len(values)) if when is None else when
    return Plot(name, when.astype(float), values, np.full(len(values), np.nan), dated=False)


def table_of(rows):
    return pd.concat(
        pd.DataFrame({"plot": f"p{i}", "day": np.arange(len(row)), "soc": row}) for i, row in enumerate(rows)
    )


@pytest.mark.parametrize(("walks", "readings"), [(150, 12), (14, 70)])
def test_random_walks_get_persistence_and_no_skill_is_claimed(models, walks, readings):
    ratios, covered, chosen = [], [], []
    for values in 100 + np.random.default_rng(0).standard_normal((walks, readings)).cumsum(axis=1):
        trial = Trial.of(plot_of(values), readings // 2, readings, 5)
        found, which = choose(models, trial.plot, trial.readings, trial.targets)
        ratios.append(trial.ratio(found))
        covered.append(trial.terms(found).covered.sum() / trial.terms(found).n.sum())
        chosen.append(which[:, 0])
    assert 0.998 < np.mean(ratios) < 1.03
    assert 0.86 < np.mean(covered) < 0.97
    assert np.mean(np.concatenate(chosen) > 0) < 0.03


def test_each_series_gets_what_its_past_speaks_for(run, csv):
    noise = np.random.default_rng(1).standard_normal(90)
    falling = 200 - np.arange(90) + 0.2 * noise
    out = run("carbon", csv(table_of([falling[:9], falling, 50 + noise, 50 + noise[:9], falling[:3]])))
    first = pd.read_csv(out / "forecast.csv").query("lead == 1")
    assert first.model.tolist() == [*["Linear trend"] * 2, "Soil respiration", *["Persistence"] * 2]
    assert first.error.iloc[1] == pytest.approx(0.3, abs=0.1)  # of the trend, where persistence's is 1
    assert "Persistence stands" in " ".join(read_run(out)["findings"])


def test_the_scores_are_those_of_the_forecasts_that_were_given(run, csv):
    values = 100 - np.arange(8) + 0.1 * np.random.default_rng(1).standard_normal(8)
    path = csv(table_of([values]))
    given = pd.concat(
        pd.read_csv(run("carbon", path, "--leads", 1, "--until", day) / "forecast.csv") for day in range(2, 7)
    )
    assert set(given.model) == {"Persistence", "Linear trend"}
    scores = pd.read_csv(run("carbon", path, "--leads", 1) / "scores.csv")
    assert scores.rmse[0] == pytest.approx(np.sqrt(np.mean((given.forecast - values[3:]) ** 2)), abs=1e-3)


def test_a_model_stops_at_the_lead_from_which_it_did_worse(models):
    plot = plot_of(10 + np.abs(np.arange(59) % 24 - 12.0))  # a line that turns every twelve steps
    which = choose(models, plot, np.array([58]), plot.ahead(10)[None])[1][0]
    assert (which[0], which[-1]) == (1, 0)


def test_readings_that_the_network_learned_from_are_no_evidence_for_it():
    models, plot = Candidates.load(), plot_of(50 + np.random.default_rng(1).standard_normal(90))
    for spans, expected in (({}, 2), ({plot.name: [0, 89]}, 0)):
        models.network.card.training["spans"] = spans
        assert choose(models, plot, np.array([89]), plot.ahead(1)[None])[1][0, 0] == expected


@pytest.mark.parametrize("name", [None, "soil-respiration", "persistence", "mean"])
def test_no_later_reading_sets_the_step_the_unit_or_the_choice(models, name):
    rng = np.random.default_rng(0)
    when = np.append(2 * np.arange(21), 41 + np.arange(99))  # the usual gap halves at the 42nd reading
    values = 90 + np.concatenate([0.01 * rng.random(15), rng.standard_normal(65), -2 * np.arange(40)])
    whole = Trial.of(plot_of(values, when), 0, 120, 3)

    def forecasts(plot, rows):
        asked = plot, whole.readings[rows], whole.targets[rows]
        return np.array(SeriesModel.load(name).forecast(*asked) if name else choose(models, *asked)[0])

    within = forecasts(whole.plot, slice(None))
    assert whole.outcome[[10, 15, 60], 1].tolist() == [14, 19, 64]  # two steps on, as each knew them
    for row in (10, 33, 56, 57, 76, 110):
        alone = forecasts(whole.plot.until(whole.readings[row]), [row])
        np.testing.assert_allclose(within[:, row], alone[:, 0], rtol=1e-4)


def test_a_comparison_says_when_persistence_was_better(run, csv):
    walk = 100 + np.random.default_rng(0).standard_normal((1, 100)).cumsum(axis=1)
    out = run("carbon-compare", csv(table_of(walk)), "--model", "mean", "--leads", 1)
    assert "persistence is the safer" in read_run(out)["findings"][-1]
