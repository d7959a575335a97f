"""Local days from hours, and one model's days in another's terms."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from soilcast.plugin.engine.read.meteo.days import local_days, zone_of
from soilcast.plugin.engine.read.meteo.joining import UNKNOWN_OFFSET, Join

SEEDS = st.integers(0, 2**32 - 1)


@given(st.integers(-11, 12), st.integers(0, 71))
def test_an_hour_counts_on_its_local_day_and_a_sum_ends_at_its_stamp(zone, hour):
    days = np.datetime64("2024-02-28") + np.arange(3)
    hourly = np.zeros((1, 24 * 5), np.float32)
    hourly[0, 24 + hour - zone] = 24  # so many hours after local midnight
    found = {
        name: local_days(name, hourly, np.datetime64("2024-02-27T00"), zone, days)[:, 0]
        for name in ("stl1", "tmax", "precip")
    }
    assert found["stl1"].tolist() == (found["tmax"] / 24).tolist() == [day == hour // 24 for day in range(3)]
    assert found["precip"].tolist() == [24 * (day == (hour - 1) // 24) for day in range(3)]


def test_a_day_that_lacks_an_hour_is_empty_and_zones_follow_the_sun():
    days, hourly = np.datetime64("2024-01-01") + np.arange(2), np.ones((1, 47), np.float32)
    found = np.hstack([local_days("tmean", hourly, np.datetime64("2024-01-01T00"), z, days) for z in (0, 1)])
    np.testing.assert_array_equal(found, [[1, np.nan], [np.nan, 1]])
    assert zone_of(np.array([106.7, -93.5, 266.5, -155.5, 179, -179])).tolist() == [7, -6, -6, -10, 12, 12]


def pair(seed, memory, sites=1):
    """Synthetic: the other is 4 °C warmer, give or take 0.8."""
    rng = np.random.default_rng(seed)
    own = rng.normal(size=(120, sites)).cumsum(axis=0)
    noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(200, sites)), axis=0)[80:]
    return own, own + 4 + 0.8 * noise


@given(SEEDS, st.integers(1, 100))
def test_an_offset_rests_on_no_later_day(seed, day):
    own, other = pair(seed, 0.7)
    changed = np.where(np.arange(120)[:, None] > day, 50, own)
    asked = np.array([day]), np.array([day + 6])
    np.testing.assert_array_equal(Join(own, other).offset(*asked), Join(changed, other).offset(*asked))


@given(SEEDS, st.sampled_from([0, 0.6, 0.9]), st.sampled_from([1, 6]))
def test_the_doubt_is_the_error_that_is_left(seed, memory, gap):
    own, other = pair(seed, memory, 2000)
    offset, doubt = Join(own, other).offset(np.array([100]), np.array([100 + gap]))
    miss = np.sqrt(np.mean((other[100 + gap] - offset - own[100 + gap]) ** 2))
    assert miss < 1.1 * 0.8 * np.sqrt(1 - memory ** (2 * gap)) + 0.03  # near the least that it can be
    assert 0.8 < miss / np.sqrt(np.mean(doubt**2)) < 1.25


def test_with_no_shared_day_nothing_is_removed_and_the_doubt_is_large():
    own, other = pair(0, 0)
    own[60:], other[:60] = np.nan, np.nan
    assert [each.item() for each in Join(own, other).offset(np.array([70]), np.array([70]))] == [
        0,
        UNKNOWN_OFFSET,
    ]
