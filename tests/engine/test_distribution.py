"""A forecast's distribution, and the chances over several days that come from it."""

import numpy as np
import pandas as pd
import pytest
import soilcast
from hypothesis import given, strategies
from scipy import stats
from soilcast.plugin.engine.models.mixture import Mixture
from soilcast.plugin.engine.models.series import Series
from soilcast.plugin.engine.models.tile import Record
from soilcast.plugin.engine.models.uncertainty import Rehearsal
from soilcast.plugin.engine.products.chances import Ties, spell_chances


@given(strategies.integers(0, 2**32 - 1))
def test_a_mixtures_figures_are_those_of_its_draws(seed):
    rng = np.random.default_rng(seed)
    parts = rng.dirichlet([1, 1, 1], 1), rng.normal(0, 1, (1, 3)), 10 ** rng.uniform(-1.7, 0.5, (1, 3))
    mixture = Mixture(*parts, np.zeros((1, 1)))
    part = rng.choice(3, 200_000, p=mixture.weight[0])
    draws, level = rng.normal(mixture.centre[0, part], mixture.width[0, part]), rng.normal(size=1)
    assert mixture.error == pytest.approx(np.sqrt(np.mean(draws**2)), rel=0.02)
    assert mixture.chance_above(level) == pytest.approx(np.mean(draws > level), abs=0.005)
    assert mixture.excess(level) == pytest.approx(np.maximum(draws - level, 0).mean(), abs=0.02)
    rounded = mixture._replace(step=np.full((1, 1), 0.1))
    assert rounded.chance_above(np.zeros(1)) == pytest.approx(np.mean(draws.round(1) > 0), abs=0.005)
    lower, upper = mixture.interval()
    assert lower <= 0 <= upper
    assert mixture.chance_above(lower) == pytest.approx(
        max(0.95, *mixture.chance_above(np.zeros(1))), abs=1e-4
    )
    assert mixture.chance_above(upper) == pytest.approx(
        min(0.05, *mixture.chance_above(np.zeros(1))), abs=1e-4
    )
    assert mixture.widened(np.array([2.0])).error == pytest.approx(np.hypot(mixture.error, 2))


def test_spells_follow_both_ties():
    near, back = 0.8, -0.6
    far = near**2 + back * (1 - near**2)
    margins = np.array([0.3, 0.8, 0.1])
    exact = stats.multivariate_normal(cov=[[1, near, far], [near, 1, near], [far, near, 1]]).cdf(margins)
    ties = Ties(np.full((3, 1), near), np.array([[0], [0], [back]]))
    above = stats.norm.cdf(margins)[:, None]
    assert spell_chances(above, ties, 3).item() == pytest.approx(exact, abs=0.015)
    assert spell_chances(above, ties._replace(rebound=np.zeros((3, 1))), 3).item() > exact + 0.025


def test_the_ties_are_measured_on_past_misses():
    rng, days = np.random.default_rng(0), np.arange("2023-01-01", "2024-01-01", dtype="datetime64[D]")
    misses = rng.multivariate_normal(
        [0, 0, 0], [[1, 0.8, 0.46], [0.8, 1, 0.8], [0.46, 0.8, 1]], (20, len(days))
    )
    rehearsal = Rehearsal(Series.of(np.zeros((len(days), 20))), days, np.array([len(days) - 1]))
    record = Record(*rehearsal.record(misses, np.ones_like(misses)).mean(axis=0).T)
    assert record.memory[1:] == pytest.approx(0.8, abs=0.02)
    assert record.rebound == pytest.approx([0, 0, -0.46], abs=0.04)


@pytest.fixture(scope="module")
def north(uscrn):
    return uscrn[uscrn.lat > 46][["station_id", "date", "lon", "lat", "tmean", "ts_5cm"]]


def test_thawing_soil_can_only_go_up(north):
    """On real stations where ice holds the soil at 0 °C in spring."""
    today = north[north.date == "2018-03-25"].set_index("station_id").ts_5cm
    held = today.index[today.between(-0.3, 0.1)]
    found = soilcast.forecast(north, issue_date="2018-03-25").sel(station_id=held.to_numpy(), lead=7)
    assert len(held) >= 3
    assert np.median((found.upper - found.forecast) / (found.forecast - found.lower)) > 1.3


def test_a_sensor_that_reads_exactly_zero_is_frozen():
    days = pd.date_range("2023-09-01", "2024-02-01")  # synthetic: an autumn, then two months of ice
    cooling = np.linspace(15, -8, len(days)) + np.random.default_rng(0).normal(0, 0.5, len(days))
    history = pd.DataFrame({"date": days, "soil_5cm": cooling.round(1).clip(0), "lon": 25.0, "lat": 62.0})
    assert soilcast.decide(history).chance_frozen[0] > 80


def test_the_interval_and_the_chances_are_of_one_distribution(north):
    one = north[north.station_id == north.dropna().station_id.iloc[-1]]
    one = one.assign(ts_5cm=one.ts_5cm + 0.013)  # so that no reading is rounded
    found = soilcast.forecast(one, issue_date="2018-04-05").isel(station_id=0, lead=4)
    for bound, chance in ((found.lower, 95), (found.upper, 5)):
        decided = soilcast.decide(one, issue_date="2018-04-05", threshold=bound.item())
        assert decided.chance_above.isel(station_id=0, lead=4) == pytest.approx(chance, abs=0.1)
