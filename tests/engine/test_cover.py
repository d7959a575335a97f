"""A day counts when its readings cover it. The readings are synthetic."""

import numpy as np
import pandas as pd
import pytest
import soilcast
from hypothesis import given
from hypothesis import strategies as st
from soilcast.plugin.common.errors import InputError


def true_mean(times):
    return 12 + 3 * np.sin(times.day_of_year.to_numpy() / 3) + times.day_of_year.to_numpy() / 100


def logger(*stretches):
    """Soil with a daily swing of 4 °C either way, warmest at 15:00."""
    times = pd.DatetimeIndex(np.concatenate([pd.date_range(*each, inclusive="left") for each in stretches]))
    swing = 4 * np.cos(2 * np.pi * (times.hour + times.minute / 60 - 15) / 24)
    return pd.DataFrame({"date": times, "soil_5cm": true_mean(times) + swing})


def hourly(first="2024-03-01", last="2024-05-01", step="1h"):
    return first, last, None, step


def assert_means(table, last, days, tolerance=0.02):
    soil = soilcast.read(table).soil[:, 0].to_series().dropna()
    assert (str(soil.index[-1])[:10], len(soil)) == (last, days)
    np.testing.assert_allclose(soil, true_mean(soil.index), atol=tolerance)


@pytest.mark.parametrize("hours", [[15], [0], range(7, 19), [8, 16]])
def test_a_logger_that_goes_to_some_hours_gives_no_daily_mean(hours):
    table = logger(hourly(last="2024-07-01"))
    table = table[(table.date < "2024-04-20") | table.date.dt.hour.isin(hours)]
    assert_means(table, "2024-04-19", 50)
    with pytest.raises(InputError, match="too few hours of the day from 2024-04-20"):
        soilcast.forecast(table, issue_date="2024-06-15")


def test_daylight_alone_is_never_a_daily_mean():
    table = logger(hourly())
    with pytest.raises(InputError, match=r"no usable readings.*too few hours"):
        soilcast.read(table[table.date.dt.hour.between(7, 18)])


@pytest.mark.parametrize(("hours", "label"), [([15], 15), ([8, 16], 8), ([7, 14, 21], None), ([3, 15], None)])
def test_readings_by_hand_are_a_mean_or_are_labelled_with_their_hour(hours, label):
    table = logger(hourly())
    soil = soilcast.read(table[table.date.dt.hour.isin(hours)]).soil
    swing = 4 * np.cos(2 * np.pi * (label - 15) / 24) if label else 0
    assert soil.attrs.get("soilcast_hour") == label
    np.testing.assert_allclose(soil[:, 0], true_mean(soil.indexes["time"]) + swing, atol=0.45)


def test_a_last_day_cut_at_six_after_a_change_to_ten_minutes():
    assert_means(logger(hourly(), hourly("2024-05-01", "2024-05-04 06:00", "10min")), "2024-05-03", 64)


def test_a_change_to_hourly_steps_loses_no_day():
    assert_means(logger(hourly(step="10min"), hourly("2024-05-01", "2024-05-21")), "2024-05-20", 81)


@given(st.integers(0, 99), st.sampled_from(["10min", "30min", "1h"]))
def test_a_few_lost_readings_lose_no_day(seed, step):
    table = logger(hourly(step=step)).sample(frac=0.98, random_state=seed)
    assert_means(table, "2024-04-30", 61, 0.1)


def test_a_table_of_days_may_follow_a_loggers(csv):
    days = pd.date_range("2024-05-01", "2024-05-10")
    tables = [logger(hourly()), pd.DataFrame({"date": days, "soil_5cm": true_mean(days)})]
    soil = soilcast.read(*(csv(table.assign(station="a")) for table in tables)).soil
    np.testing.assert_allclose(soil[:, 0], true_mean(pd.date_range("2024-03-01", "2024-05-10")), atol=0.01)


@pytest.mark.parametrize(("value", "hours"), [(60, 1), (-20, 2), (85, 5), (0, 5)])
def test_readings_that_leap_do_not_reach_the_mean(value, hours):
    table = logger(hourly())
    table.loc[1000 : 999 + hours, "soil_5cm"] = value
    assert_means(table, "2024-04-30", 61, 0.15)
    assert f"{hours} reading(s) of soil_5cm" in soilcast.read(table).notes


def test_a_downpour_on_hot_ground_is_no_leap():
    table = logger(hourly("2024-06-01", "2024-08-01", "10min"))
    since = (table.date - pd.Timestamp("2024-07-20 15:00")) / pd.Timedelta(hours=20)
    table["soil_5cm"] += 20 - 16 * np.exp(-since.abs()) * (since > 0)
    np.testing.assert_allclose(
        soilcast.read(table).soil[:, 0], table.resample("D", on="date").mean().soil_5cm, atol=1e-3
    )


@pytest.mark.parametrize(("statistic", "shift"), [("min", -4), ("max", 4)])
def test_the_statistic_of_each_day(statistic, shift):
    table = logger(hourly())
    found = soilcast.forecast(table, statistic=statistic, model="persistence").forecast
    assert found[0].item() == pytest.approx(true_mean(pd.DatetimeIndex(["2024-04-30"]))[0] + shift, abs=0.01)
    assert f"daily {statistic}imum" in found.long_name
    with pytest.raises(InputError, match=f"one value a day, which is not its {statistic}imum"):
        soilcast.read(table[table.date.dt.hour == 9], statistic=statistic)


def test_a_lone_midnight_after_days_and_then_hours_is_no_daily_mean():
    days = pd.date_range("2024-02-01", "2024-02-29")
    table = pd.concat(
        [pd.DataFrame({"date": days, "soil_5cm": true_mean(days)}), logger(hourly(last="2024-05-01 01:00"))]
    )
    assert_means(table, "2024-04-30", 90)


def test_a_spike_among_four_readings_leaves_no_daily_mean():
    table = logger(hourly(step="6h"))
    table.loc[101, "soil_5cm"] = 50
    assert_means(table, "2024-04-30", 60)
